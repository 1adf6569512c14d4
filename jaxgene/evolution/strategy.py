"""What a strategy is, and what it is told. See "Your own strategy" in docs/strategies.md."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from jaxgene.evolution import breed
from jaxgene.evolution.births import ELITE, Birth, identity
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.hall import Hall
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.evolution.species import limited
from jaxgene.games.outcomes import Table
from jaxgene.games.starts import key_of
from jaxgene.genome.creature import Creature
from jaxgene.settings import Settings
from jaxgene.settings.origins import origin_in

CELL = r"[a-z]{1,9}[0-9]{1,9}"


class Fights(NamedTuple):
    """A batch that a strategy asks for: `starts` fights for each of the `pairs` [F, 2], which are
    indices of `creatures`. In `chase` the first of a pair is the predator, and in `walk` a single
    index stands for each pair.

    `physics` gives settings of the world a value for each pair, or one for all:
    `Fights([a, b], [(0, 1), (0, 1)], physics={"friction": [0.3, 1.0]})`.

        asked = jaxgene.Fights([jaxgene.load("buggy"), jaxgene.load("worm")], [(0, 1)], starts=4)
    """

    creatures: Sequence[Creature]
    pairs: Sequence[Sequence[int]] | Sequence[int] | np.ndarray
    starts: int = 1
    physics: Mapping[str, ArrayLike] | None = None


class Generation(NamedTuple):
    """What a strategy's `tell` gives to end a generation.

    There is an example in docs/strategies.md#your-own-strategy.

    Args:
        state: What the strategy must remember for the next generation.
        population: The creatures that the run's history keeps.
        champion: The index of the best. The default is the fittest. In a game with roles, it may be
            a pair, with one for each role.
        fitness: One number for each creature. The default is its mean over its fights.
        cells: The place that each holds in an archive, such as "c7", or "" for none.
        species: In a game with roles, each one's role. The default is the one that it played most.
        columns: Your own numbers for the `creatures` table, one for each creature, by name. Each
            also gives the metrics `mean_NAME` and `champion_NAME`.
        metrics: Your own numbers for this generation's row of metrics, by name.
    """

    state: Any
    population: Sequence[Creature]
    champion: int | Sequence[int] | None = None
    fitness: Sequence[float] | np.ndarray | None = None
    cells: Sequence[str] | None = None
    species: Sequence[str] | None = None
    columns: Mapping[str, ArrayLike] | None = None
    metrics: Mapping[str, float] | None = None


class Turn:
    """What a strategy is told of the generation at hand, and its means of breeding. `settings`,
    `generation` and `opponents` are those of the run. All its random draws follow from the seed and
    the generation, so a resumed run repeats them.

    There is an example in docs/strategies.md#your-own-strategy.
    """

    def __init__(
        self,
        settings: Settings,
        generation: int,
        opponents: Sequence[Creature] = (),
        founders: Sequence[Creature] | None = None,
        breeder: Breeder | None = None,
        hall: Hall | None = None,
        run: str | None = None,
        cohort: int = 0,
    ) -> None:
        """Only the turn that `init` gets has `founders`. `run` is the name of its folder."""
        self.settings, self.generation, self.opponents = settings, generation, tuple(opponents)
        self._founders, starting = founders, founders is not None
        self.round = 0  # batches that have been told in this generation, before the one at hand
        self._seed = settings.seed + (cohort << 63)  # which no other run or cohort has
        seed = [self._seed, generation, *[1] * starting]
        self.rng = np.random.default_rng(seed)  # the only source of chance that a strategy may use
        self.notes: dict[Any, Any] = {}  # the strategy's own, until the generation ends
        self.asked = Fights((), np.zeros((0, 2), int))  # the batch at hand
        self.scores: np.ndarray | None = None  # [F, 2] by pair, if `tell` has scores of its own
        # The paper's strategy fills it, under `hall_of_fame`.
        self.hall = hall or Hall()
        self.origin = origin_in(settings, generation, run)  # which the run's creatures carry
        self.births: dict[int, Birth] = {}
        self._breeder = breeder or Breeder()
        self._random = Random(f"{self._seed}/{'init' if starting else generation}/breed")

    def founders(self) -> list[Creature]:
        """For `init`: the run's founders and mutants of them, or random creatures, to make up
        `population`."""
        if self._founders is None:
            raise ValueError("only init is given founders. Keep them in the state")
        return self.register([Birth(founder) for founder in self._founders])

    def random_creature(self) -> Creature:
        """A small valid creature with no parents."""
        return self.register([breed.random_founder(self.settings, self._random)])[0]

    def mutate(self, parent: Creature, operator: Mutation | None = None) -> Creature:
        """A valid mutant of `parent`, which the history records. `operator(parent, rng)` makes it
        in place of the run's mutation."""
        bound, own = self._bound(parent), operator or self._breeder.mutation
        return self.register([breed.mutant(bound, self.settings, self._random, own)])[0]

    def cross(self, primary: Creature, secondary: Creature) -> Creature:
        """`primary` with some of the genes of `secondary`. The history records both parents."""
        bound, own = self._bound(primary), self._breeder.mutation
        return self.register([breed.hybrid(bound, secondary, self.settings, self._random, own)])[0]

    def breed(self, parents: Sequence[Creature], species: str | None = None) -> list[Creature]:
        """One offspring for each of `parents`, bred as in the paper: `mutation_share` of them are
        mutants, and the rest crosses. With a `species`, such as "prey", they keep to its limits."""
        if species is None:
            return self.breed_apart([parents])[0]
        own, body = limited(self.settings, species), self.settings.body
        [born] = self._breeder.breed([list(map(self._bound, parents))], own, self._random)
        return self.register([birth._replace(child=birth.child.copy(body=body)) for birth in born])

    def breed_apart(self, groups: Sequence[Sequence[Creature]]) -> list[list[Creature]]:
        """`breed` for several `groups` at once, none of which crosses with another."""
        bound = [list(map(self._bound, group)) for group in groups]
        return list(map(self.register, self._breeder.breed(bound, self.settings, self._random)))

    def register(self, births: Sequence[Birth]) -> list[Creature]:
        """Keeps them for the history. Those that have no origin from elsewhere get the run's, so
        that one which the user's code saves or fights takes the run's rules with it."""
        children = [birth[0] for birth in births]
        self.births.update(zip(map(identity, children), births, strict=True))
        self.assign_origin([child for child in children if child.origin is None])
        return children

    def assign_origin(self, creatures: Iterable[Creature]) -> None:
        for creature in creatures:
            creature.__dict__["origin"] = self.origin

    def crown(self, champion: Creature, generation: int) -> Creature:
        """A copy that the history of later generations knows as that generation's champion. It
        numbers one a generation, so those of two species are given -1, and are stored as guests."""
        return self.register([Birth(champion.copy(), ELITE, True, crowned=generation)])[0]

    def start_key(self, start: int) -> np.uint64:
        """For that start of each pair in this round. The key of a generation's first start is as
        it was before there could be more."""
        return key_of(self._seed, self.generation, *(self.round, start) * bool(self.round or start))

    def _bound(self, parent: Creature) -> Creature:
        """Under the run's bounds, as its offspring will be."""
        body = self.settings.body
        if parent.with_genes("breed from").body is body or parent.body == body:
            return parent
        return self.register(
            [Birth(Creature(parent.genotype, parent.name, body=body), parents=(parent,))]
        )[0]


class Strategy(Protocol):
    """Decides who fights and who breeds. It keeps nothing on itself: all that it must remember is
    in its state, which is made of creatures, arrays, numbers, text, lists, tuples and dicts.

    Each method gets the `turn`, a `Turn`, and the last two get the `state`.
    There is an example in docs/strategies.md#your-own-strategy.
    """

    def init(self, turn: Turn) -> Any:
        """The state in which generation 0 begins."""

    def ask(self, state: Any, turn: Turn) -> Fights:
        """The next batch of `Fights`."""

    def tell(self, state: Any, results: Table, turn: Turn) -> Any:
        """Gets that batch's `results`, the columns of `fight_many` but for `swapped`. Gives the new
        state, to be asked again, or a `Generation`."""
