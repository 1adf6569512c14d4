"""Reading a run folder. Needs no JAX, and works while training goes on."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxgene import games
from jaxgene.core import checksums, files, outputs
from jaxgene.core.display import Displayed
from jaxgene.core.errors import DamageError, JaxgeneError, one_line, suggest, whole_number
from jaxgene.core.layout import Layout
from jaxgene.core.schema import spelling
from jaxgene.evolution import logged
from jaxgene.evolution.births import OPERATORS
from jaxgene.games.outcomes import Table, columns, physics_of
from jaxgene.genome.creature import Creature, read_creature
from jaxgene.genome.encode import decode
from jaxgene.settings.origins import origin_in
from jaxgene.store import agents, ancestry, history, info, storage, tables

log = logging.getLogger(__name__)
TABLES = ("metrics", "creatures", "fights", "ancestry")
STRENGTH = "strength"  # a table that only `Runs` has
NEWICK = (".nwk", ".newick")


class Run(Displayed):
    """The run in the folder `path`, as it stood when opened. `settings` is its `Settings`, and
    `metrics` has a dict for each generation. A `generation` counts from 0, and -1 is the latest. In
    a notebook, a run shows its champion and its curves.

        run = jaxgene.Run("runs/demo")
        print(run.champion(25).name, run.table("metrics")["mean_spheres"])
    """

    def __init__(self, path: str | Path) -> None:
        self.path, self.label = files.resolved(path), str(path)  # the label is for people
        self.layout = Layout(self.path)
        self.info, self.settings = info.read(self.layout)
        self.metrics = history.read_rows(self.layout, self.info["version"] > 1)
        self._named: set[str] = set()

    def __repr__(self) -> str:
        return f"<Run {one_line(self.label)}: {self.generations} generations>"

    @property
    def name(self) -> str:
        return self.layout.run_name

    @property
    def own_code(self) -> dict[str, str]:
        """The names of the user's own strategy, fitness, mutation and game, by those roles."""
        game = self.settings.arena.game
        return (self.info["custom"] or {}) | ({} if game in games.BUILT_IN else {"game": game})

    @property
    def generations(self) -> int:
        """How many have been fought."""
        return len(self.metrics)

    @property
    def fights_so_far(self) -> np.ndarray:
        """How many had been simulated by the end of each generation."""
        return np.cumsum([history.simulated(row) for row in self.metrics], dtype=int)

    @property
    def species(self) -> tuple[str, ...]:
        """The roles in its game, such as `("predator", "prey")`. Most games have none."""
        row = self.metrics[0] if self.metrics else {}
        roles = [name.removesuffix("_champion") for name in row if name.endswith("_champion")]
        return tuple(sorted(roles, key=lambda role: row[f"{role}_champion"] != row["champion"]))

    @property
    def logged(self) -> tuple[list[str], list[str]]:
        """The names of its strategy's own columns, and of its own metrics."""
        rows = list(self.metrics) if "strategy" in (self.info["custom"] or ()) else ()
        return logged.own_names((key for row in rows for key in row), self.species)

    def champion(self, generation: int = -1, species: str | None = None) -> Creature:
        """A generation's best. Of two `species` it is the first's, unless one is named:
        `run.champion(25, "prey")`."""
        generation = self.index(generation)
        if species is not None:
            return self._champion_of(generation, species)
        path, known = self.layout.champion(generation), {}
        with contextlib.suppress(DamageError):
            known = history.checksums_beside(self.layout, generation)
        with self.despite_damage("It is rebuilt from the history."):
            self.check(path, known)
            return self._at_home(read_creature(path), generation)
        member = self.metrics[generation]["champion"]
        return self._at_home(self.population(generation)[member], generation)

    def _champion_of(self, generation: int, species: str) -> Creature:
        roles = {spelling(role): role for role in self.species}
        if (role := roles.get(spelling(str(species)))) is None:
            advice = suggest(str(species), self.species) if roles else "Its game has only one."
            raise JaxgeneError(f"{self.path} has no species {species!r:.60}. {advice}")
        member = self.population(generation)[self.metrics[generation][f"{role}_champion"]]
        return dataclasses.replace(member, name=f"{self.name}@{generation}:{role}")

    def _at_home(self, champion: Creature, generation: int) -> Creature:
        origin = origin_in(self.settings, generation, self.name)
        place = {
            "member": self.metrics[generation]["champion"],
            "species": (*self.species, None)[0],
        }
        origin = origin.model_copy(update=place)
        return Creature(champion.genotype, f"{self.name}@{generation}", "", champion.body, origin)

    def population(self, generation: int = -1) -> list[Creature]:
        """All the creatures of a generation, in the order of their member numbers."""
        generation = self.index(generation)
        genotypes = decode(self.read(generation, "genotypes")["genotypes"].tobytes())
        body, origin = self.settings.body, origin_in(self.settings, generation, self.name)
        roles = self._roles(generation).tolist() if self.species else [None] * len(genotypes)
        origins = (
            origin.model_copy(update={"member": i, "species": s}) for i, s in enumerate(roles)
        )
        return [
            Creature(genotype, f"{self.name}@{generation}:{own.member}", "", body, own)
            for genotype, own in zip(genotypes, origins, strict=True)
        ]

    def _roles(self, generation: int) -> np.ndarray:
        return self.read(generation, "species")["species"].astype(str)

    def cells(self, generation: int = -1) -> dict[str, Creature]:
        """The creature in each cell of a zoo, by the cell's name. Other runs have none."""
        generation = self.index(generation)
        if "cells" not in self.metrics[generation]:
            return {}
        names = self.read(generation, "cells")["cells"].astype(str).tolist()
        return {
            name: dataclasses.replace(member, name=f"{self.name}@{generation}:{name}")
            for name, member in zip(names, self.population(generation), strict=True)
            if name
        }

    def table(self, name: str, generation: int | None = None) -> Table:
        """A table as NumPy columns, for one generation or for all. `name` is "metrics",
        "creatures", "fights" or "ancestry", which docs/files.md#tables describes.

        The result goes straight into `pandas.DataFrame`.
        """
        return tables.joined(list(self._parts(name, generation)))

    def export(
        self, name: str, path: str | Path, generation: int | None = None, *, overwrite: bool = False
    ) -> None:
        """Write the table of that `name` as CSV, or the `ancestry` as Newick if `path`
        ends in `.nwk`. A file that is there needs `overwrite`, unless jaxgene wrote it or the
        table begins with all that it holds."""
        if Path(path).suffix.lower() in NEWICK:
            if name != "ancestry":
                raise JaxgeneError(f"only the ancestry is a tree. Write {name} to a .csv file.")
            outputs.write(path, ancestry.newick(self.table(name, generation)), ".nwk", overwrite)
            return
        tables.write_csv(path, self._parts(name, generation), overwrite)

    def _parts(self, name: str, generation: int | None) -> Iterator[Table]:
        if name not in TABLES:
            raise JaxgeneError(f"there is no table {name!r}. Choose from: {', '.join(TABLES)}.")
        last = self.index(-1 if generation is None else generation)
        if name == "ancestry":
            yield ancestry.individuals(self._up_to(last, self._creatures))
            return
        if name == "metrics":  # whose earlier rows may lack columns that were added since
            rows = self.metrics if generation is None else [self.metrics[last]]
            keys = dict.fromkeys(key for row in (self.metrics[-1], *self.metrics) for key in row)
            yield {key: np.array([row.get(key, np.nan) for row in rows]) for key in keys}
            return
        varied = self._varied(last) if name == "fights" and generation is None else []
        fights = functools.partial(self._fights, varied=varied)
        creatures = functools.partial(self._creatures, own=self.logged[0])
        part = fights if name == "fights" else creatures
        yield from self._up_to(last, part) if generation is None else [part(last)]

    def _up_to(self, last: int, part: Callable[[int], Table]) -> Iterator[Table]:
        whole = 0
        for generation in range(last + 1):
            with self.despite_damage():
                yield part(generation)
                whole += 1
        if not whole:
            raise DamageError(f"{self.path} has lost all of its history. Restore it from a copy.")

    def fighters(self, generation: int, numbers: Sequence[int]) -> list[Creature]:
        """The creatures that a generation's `fights` table calls by these `numbers`."""
        generation, members = self.index(generation), self.population(generation)
        guests = self._guests(generation) if min(numbers, default=0) < 0 else []
        # Only a guest with no brain can be an agent, so other runs need not read their opponents.
        if any(not any(node.inputs for node in guest.genotype.nodes) for guest in guests):
            guests = agents.with_policies_of(self.opponents, guests)
        return [
            self.champion(n - len(members))
            if n >= len(members)
            else members[n]
            if n >= 0
            else guests[-1 - n]
            for n in map(int, numbers)
        ]

    @property
    def opponents(self) -> list[Creature]:
        """The fixed opponents, as they were when the run began."""
        return [self._opponent(number) for number in range(len(self.settings.opponents))]

    def _opponent(self, number: int) -> Creature:
        path, known = self.layout.opponent(number), self.info.get("files", {})
        try:
            self.check(path, known)
            return agents.read_fighter(path)
        except DamageError:
            with contextlib.suppress(DamageError):
                for guest in self._guests(0):
                    if checksums.of(guest.to_json().encode()) == known.get(self.layout.name(path)):
                        return guest
            raise

    def _guests(self, generation: int) -> list[Creature]:
        stored = self.read(generation, "guest_genotypes", "guest_labels")
        return storage.creatures_from(stored["guest_genotypes"], stored["guest_labels"])

    def read(self, generation: int, *names: str, optional: str = "") -> storage.Arrays:
        """Arrays of a generation's history."""
        return history.read(self.layout, generation, *names, optional=optional)

    def check(self, path: Path, known: dict[str, str]) -> None:
        """Raises `DamageError` if its checksum is among those `known`, and does not match."""
        expected = known.get(self.layout.name(path))
        if expected and checksums.of(files.read_bytes(path)) != expected:
            raise DamageError(f"{path} has changed since it was written. Restore it from a copy.")

    @contextlib.contextmanager
    def despite_damage(self, outcome: str = "What it held is left out.") -> Iterator[None]:
        """A damaged file ends the block, and is named once."""
        try:
            yield
        except DamageError as error:
            if str(error) not in self._named:
                self._named.add(str(error))
                log.warning("%s. %s", str(error).rpartition(". ")[0], outcome)

    def _creatures(self, generation: int, own: Sequence[str] = ()) -> Table:
        names = ("parents", "operator", "unchanged", "fitness", "spheres", "live_neurons")
        keys = {name: f"column_{name}" for name in own}
        stored = self.read(
            generation, *names, optional=" ".join(["cells parent_gaps", *keys.values()])
        )
        parents = stored.pop("parents")
        added = {name: stored.pop(key, np.full(len(parents), np.nan)) for name, key in keys.items()}
        born = np.where(parents < 0, -1, generation - 1 - stored.pop("parent_gaps", 0))
        if self.species:
            stored["species"] = self._roles(generation)
        if "cells" in stored:
            stored["cell"] = stored.pop("cells").astype(str)
        return {
            "generation": np.full(len(parents), generation),
            "member": np.arange(len(parents)),
            "primary": parents[:, 0],
            "secondary": parents[:, 1],
            **stored,
            "operator": np.array(OPERATORS)[stored["operator"]],
            "primary_generation": born[:, 0],
            "secondary_generation": born[:, 1],
        } | added

    def _varied(self, last: int) -> list[str]:
        """The settings of the world that a strategy has set in any generation, which need not be
        in all."""
        if "strategy" not in (self.info["custom"] or ()):
            return []
        tables = self._up_to(last, lambda g: physics_of(self.read(g, "outcomes")["outcomes"]))
        return sorted({name for table in tables for name in table})

    def _fights(self, generation: int, varied: Sequence[str] = ()) -> Table:
        stored = self.read(generation, "outcomes", optional="scores")
        outcomes, numbers = stored["outcomes"], np.arange(len(stored["outcomes"]))
        a, b = stored.get("scores", outcomes["fitness"]).T.astype(float)
        table = {"generation": np.full_like(numbers, generation), "fight": numbers}
        own = dict.fromkeys(varied, np.full(len(outcomes), np.nan)) | physics_of(outcomes)
        physics = {
            name: np.where(
                np.isnan(values), np.float32(getattr(self.settings.world, name)), values
            ).astype(np.float32)
            for name, values in own.items()
        }
        table |= {name: column for name, column in columns(outcomes).items() if name not in own}
        return table | {"score_a": a, "score_b": b} | physics

    def index(self, generation: int) -> int:
        """The generation's number, counting from the end if negative. It must exist."""
        generation = whole_number("generation", generation, -(2**63), 2**63)
        if not self.generations:
            raise JaxgeneError(
                f"{self.path} has not finished a generation yet. Wait, or resume it."
            )
        if not -self.generations <= generation < self.generations:
            raise JaxgeneError(
                f"{self.path} has no generation {generation}. Choose from 0 to "
                f"{self.generations - 1}."
            )
        return generation % self.generations
