"""Who fights whom, and who breeds. The defaults are the paper's rules."""

from typing import Any, Literal

import pydantic

from jaxgene.core.errors import suggest
from jaxgene.core.schema import Schema, setting, spelling
from jaxgene.games.game import Game
from jaxgene.genome.mutate import MEMORIES
from jaxgene.genome.neurons import NEURON_TYPES
from jaxgene.genome.settings import MAX_SPHERES

# For each of a game's two roles: the bounds of the body, and the settings that tighten them.
SPECIES_LIMITS = tuple(
    {bound: f"{role}_{bound}" for bound in ("max_spheres", "max_mass")}
    for role in ("predator", "prey")
)
FOUNDING = ("founder_spheres", "founder_limbs", "founder_draws")  # they shape random creatures
_OWN = "In chase: a tighter {} for the {}; 0 for none."


class SelectionSettings(Schema):
    """Selection and breeding."""

    scheme: Literal["tournament", "species", "champion", "random", "racing", "zoo"] = setting(
        "tournament",
        "Who fights whom, and who breeds. The paper's is tournament.",
    )
    scoring: Literal["paper", "margin", "attack"] = setting(
        "paper",
        "How fights are scored for breeding. Under margin, a loser keeps only half, and a draw in"
        " combat leans to whoever came closer. Under attack, a draw is no better than a loss, and"
        " a quick win counts more.",
    )
    brain: Literal["graph", "reflex"] = setting(
        "graph",
        "What founders are born with: the paper's graph of neurons, or reflexes, which evolve far "
        "faster. Given founders that have no reflexes gain them by mutation.",
    )
    freeze: Literal["none", "body", "brain"] = setting(
        "none", "What breeding may not change. A frozen body is that of the founders."
    )
    founder_spheres: int = setting(
        5,
        "The fewest spheres of a random creature in generation 0, if max_spheres allows.",
        ge=1,
        le=10,
    )
    founder_limbs: int = setting(
        0,
        "A random creature is a root with so many limbs, or one more; 0 gives any small graph.",
        ge=0,
        le=4,
    )
    founder_draws: int = setting(
        1, "A random creature is the one, of so many, whose root is least exposed.", ge=1, le=100
    )
    tournament_size: int = setting(4, "How many creatures compete to be one parent.", ge=2, le=64)
    mutation_share: float = setting(
        0.5, "The share of parents that are mutated. The rest are crossed.", ge=0, le=1
    )
    breeding_tries: int = setting(
        20, "Tries for a valid offspring before the parent is copied.", ge=1, le=1000
    )
    clean_variation: bool = setting(
        False, "Drop an offspring's unused genes, and breed again if it is just like its parent."
    )
    neuron_types: tuple[str, ...] = setting(
        (), "The only types that new neurons may have; none given means all."
    )
    elite: int = setting(
        0, "How many of the best go on unchanged, in each island or species.", ge=0
    )
    hall_of_fame: int = setting(
        0, "How many past champions each tournament also faces.", ge=0, le=64
    )
    fitness_sharing: bool = setting(False, "Weigh a win by how seldom that opponent loses.")
    islands: int = setting(1, "How many groups fight and breed apart.", ge=1)
    cohorts: int = setting(
        1,
        "How many equal parts of the population take turns, so that one breeds while a GPU fights "
        "another. Each is an island, or has its share of the islands.",
        ge=1,
        le=64,
    )
    migration_interval: int = setting(
        10, "Generations between migrations from one island to the next.", ge=1
    )
    migrants: int = setting(
        1, "How many of an island's best breed on the next island at a migration.", ge=0
    )
    any_bearing_share: float = setting(
        0.0, "The share of fights in which both creatures start facing a random way.", ge=0, le=1
    )
    opponent_starts: int = setting(
        6, "Fights against each fixed opponent. Racing has heat_rounds in each heat.", ge=1, le=1000
    )
    heats: int = setting(
        3,
        "Under racing: the heats of a generation. Each but the last drops the worse half.",
        ge=1,
        le=20,
    )
    heat_rounds: int = setting(
        2, "Under racing: how often creatures are paired at random in a heat.", ge=1, le=64
    )
    dummy_heat: bool = setting(False, "Under racing: a heat against dummy comes before the others.")
    exposure_cost: float = setting(
        0.0,
        "Under racing, in combat: the points that a wholly exposed root costs in each fight.",
        ge=0,
        le=1000,
    )
    rivals: int = setting(
        4, "Under zoo: how many opponents decide which creature keeps a cell.", ge=1, le=20
    )
    predator_max_spheres: int = setting(
        0, _OWN.format("max_spheres", "predators"), ge=0, le=MAX_SPHERES
    )
    predator_max_mass: float = setting(0.0, _OWN.format("max_mass", "predators"), ge=0, le=1e7)
    prey_max_spheres: int = setting(0, _OWN.format("max_spheres", "prey"), ge=0, le=MAX_SPHERES)
    prey_max_mass: float = setting(0.0, _OWN.format("max_mass", "prey"), ge=0, le=1e7)

    @pydantic.field_validator("neuron_types", mode="before")
    @classmethod
    def _known_types(cls, given: Any) -> Any:
        """In the table's order, so that the order in which they were given changes no run."""
        given = [given] if isinstance(given, str) else given
        if not isinstance(given, list | tuple | set | frozenset):
            return given
        wanted = {spelling(str(name)): str(name) for name in given}
        found = tuple(name for name in NEURON_TYPES if wanted.pop(spelling(name), None))
        for name in wanted.values():
            raise ValueError(f"there is no type {name[:100]!r}. {suggest(name, NEURON_TYPES)}")
        return found

    @property
    def group_count(self) -> int:
        return 2 if self.scheme == "species" else self.islands

    def check(self, population: int, add_state: float) -> None:
        """Raises `ValueError` if these cannot work with those two settings."""
        kinds = self.neuron_types or NEURON_TYPES
        if add_state and not ("add" in kinds and any(kind in kinds for kind in MEMORIES)):
            raise ValueError(
                "add_state builds a memory from an add neuron and an integrate or smooth one. "
                "Put those in neuron_types, or set add_state = 0."
            )
        if self.scheme == "species" and self.islands > 1:
            raise ValueError("two species cannot also be split into islands. Set islands = 1.")
        unused = ["hall_of_fame", "fitness_sharing", "islands", *["elite"] * (self.scheme == "zoo")]
        for name in unused if self.scheme in ("racing", "zoo") else ():
            if self._is_set(name):
                raise ValueError(f"{self.scheme} has no use for {name}. Leave out that setting.")
        self._check_groups(population, max(self.group_count, self.cohorts))
        if self.cohorts > 1 and (
            self.hall_of_fame or self.scheme in ("species", "champion", "zoo")
        ):
            raise ValueError(
                "cohorts take turns only under the schemes tournament, racing and random, with no "
                "hall_of_fame. Set cohorts = 1."
            )
        if population % self.cohorts or (self.islands > 1 and self.islands % self.cohorts):
            raise ValueError(
                f"{self.cohorts} cohorts need equal shares of the population, and of any islands. "
                "Make those multiples of cohorts, or set cohorts = 1."
            )

    def check_opponents(self) -> None:
        """Raises `ValueError` if these cannot train against fixed opponents."""
        if self.hall_of_fame:
            raise ValueError(
                "fixed opponents take the place of hall_of_fame. Leave out one of them."
            )
        if self.scheme in ("species", "champion", "zoo"):
            raise ValueError(
                f"the scheme {self.scheme} chooses its own opponents. Leave out opponents, or set "
                "scheme to tournament or racing."
            )

    def check_game(self, game: Game, population: int) -> None:
        """Raises `ValueError` if these cannot train creatures for that game."""
        schemes: tuple[str, ...] = ()
        unused = [name for limits in SPECIES_LIMITS for name in limits.values()]
        reason = "has one species"
        if game.solo:
            schemes, reason = ("tournament", "racing", "random"), "has no opponent"
            unused += ["hall_of_fame", "fitness_sharing"]
        if game.roles:
            schemes = ("tournament", "species", "champion", "racing", "random")
            unused, reason = ["hall_of_fame", "islands", "cohorts"], "has two species"
        if schemes and self.scheme not in schemes:
            raise ValueError(
                f"{game.name} {reason}, so the scheme {self.scheme} does not suit it. Choose from: "
                f"{', '.join(schemes)}."
            )
        for name in filter(self._is_set, unused):
            raise ValueError(f"{game.name} {reason}, so it cannot use {name}. Leave that out.")
        if game.roles:
            self._check_groups(population, 2)

    def _is_set(self, name: str) -> bool:
        return getattr(self, name) != type(self).model_fields[name].default

    def _check_groups(self, population: int, count: int) -> None:
        smallest = population // count
        group = "the population" if count == 1 else "the smallest island or species"
        for name in ("tournament_size", "elite", "migrants"):
            if getattr(self, name) > smallest:
                raise ValueError(
                    f"{name} {getattr(self, name)} is larger than {group}, which is {smallest}. "
                    f"Lower {name}, or raise population."
                )
