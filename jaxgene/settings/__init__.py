"""All the settings of an experiment, and its `.toml` file."""

import logging
import math
from pathlib import Path
from typing import Any, Self

import pydantic
import tomli_w

from jaxgene.core import files, outputs
from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.core.schema import Schema, setting, spelling
from jaxgene.games.identity import agree
from jaxgene.genome.mutate import MutationSettings
from jaxgene.genome.settings import BodySettings
from jaxgene.settings.rules import ArenaSettings, Physics, Rules
from jaxgene.settings.selection import SelectionSettings
from jaxgene.settings.world import WorldSettings

FORMAT_VERSION = 1
log = logging.getLogger(__name__)
MAX_GENERATIONS = 10_000_000
MAX_POPULATION = 100_000
MAX_FIGHTS = 5_000_000  # a generation


class OutputSettings(Schema):
    """What a run keeps. None of these alters its results."""

    keep_checkpoints: int = setting(3, "How many of the newest checkpoints to keep.", ge=2)
    trajectory_every: int = setting(
        50, "Generations between stored fights of the champion; 0 stores none.", ge=0
    )
    tensorboard: bool = setting(False, "Also log the metrics for TensorBoard.")


SECTIONS: dict[str, type[Schema]] = {
    "body": BodySettings,
    "world": WorldSettings,
    "arena": ArenaSettings,
    "mutation": MutationSettings,
    "selection": SelectionSettings,
    "output": OutputSettings,
}
# No two settings share a name, so a flag or a keyword need not name its section.
SECTION_OF = {name: section for section, kind in SECTIONS.items() for name in kind.model_fields}


class Settings(Schema):
    """An experiment: all the settings of a run, checked and unchangeable. docs/settings.md lists
    them, with their units. Give `values` by their names alone, and read each from its section.

        settings = jaxgene.Settings(game="sumo", max_spheres=8).changed(seed=3)
        print(settings.body.max_spheres)
        settings.save("sumo.toml")
    """

    version: int = setting(
        FORMAT_VERSION, "The version of the file's format.", ge=1, le=FORMAT_VERSION
    )
    generations: int = setting(
        400, "How many generations the run has in all, numbered from 0.", ge=1, le=MAX_GENERATIONS
    )
    fights: int = setting(
        0,
        "Stop after the generation in which this many fights have been simulated; 0 is no limit. "
        "It lifts the limit on generations, unless that is given too.",
        ge=0,
        lt=2**63,
    )
    population: int = setting(40, "How many creatures a generation has.", ge=2, le=MAX_POPULATION)
    seed: int = setting(
        0,
        "Chooses all that is random. The same settings and seed give the same run.",
        ge=0,
        lt=2**63,
    )
    physics: Physics = setting("spheres", "The physics engine.")
    founders: tuple[str, ...] = setting(
        (), "Creatures to start from, in place of random ones; mutants of them fill the rest."
    )
    opponents: tuple[str, ...] = setting(
        (), "Fixed creatures that everyone fights, in place of each other.", max_length=1000
    )
    body: BodySettings = pydantic.Field(default_factory=BodySettings)
    world: WorldSettings = pydantic.Field(default_factory=WorldSettings)
    arena: ArenaSettings = pydantic.Field(default_factory=ArenaSettings)
    mutation: MutationSettings = pydantic.Field(default_factory=MutationSettings)
    selection: SelectionSettings = pydantic.Field(default_factory=SelectionSettings)
    output: OutputSettings = pydantic.Field(default_factory=OutputSettings)

    def __init__(self, /, **values: Any) -> None:
        super().__init__(**values)

    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def load(cls, path: str | Path, **changes: Any) -> Self:
        """Read the experiment file at `path`. `changes` override it, before it is checked."""
        data = files.read_toml(files.resolved(path))
        if not data:
            log.warning("%s sets nothing, so the paper's rules hold.", path)
        version = next((value for key, value in data.items() if spelling(key) == "version"), 0)
        files.check_version(version, FORMAT_VERSION, path)
        names = _replaced(changes)
        data = {
            key: _without(value, names) if _is_section(key, value) else value
            for key, value in _without(data, names).items()
        }
        origin = f"{path} with the given changes" if changes else str(path)
        return cls.parse(data | changes, origin)._as_given(changes)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write it to `path`, as `.toml`. `overwrite` is as in `Creature.save`."""
        outputs.write(path, self.to_toml(), ".toml", overwrite)

    def flat(self) -> dict[str, Any]:
        """Every setting by its name alone."""
        result: dict[str, Any] = {}
        for name, value in self.model_dump().items():
            result.update(value if name in SECTIONS else {name: value})
        return result

    def changed(self, **changes: Any) -> Self:
        """A copy with these `changes`."""
        return type(self)(**_without(self.flat(), _replaced(changes)) | changes)._as_given(changes)

    def _as_given(self, changes: dict[str, Any]) -> Self:
        """A value among the `changes` takes the place of a range that was inherited."""
        given, drawn = set(map(spelling, changes)), self.arena.randomise.given
        fixed = [name for name in drawn if spelling(name) in given]
        if "randomise" not in given and fixed:
            return self.changed(randomise={k: span for k, span in drawn.items() if k not in fixed})
        for name in fixed:
            if getattr(self.world, name) != WorldSettings.model_fields[name].default:
                raise JaxgeneError(f"{name} is given both a value and a range. Leave out one.")
        return self

    def in_place_of(self, stored: "Settings") -> Self:
        """With the ID of that one's game, if this one's gives the same results."""
        ours, theirs = self.arena.game_id, stored.arena.game_id
        return self.changed(game_id=theirs) if ours != theirs and agree(ours, theirs) else self

    def differences(self, other: "Settings") -> dict[str, tuple[Any, Any]]:
        theirs = other.flat()
        return {name: (v, theirs[name]) for name, v in self.flat().items() if v != theirs[name]}

    def ends_at(self, generations: int, fights: int) -> bool:
        """Whether a run is complete after so many generations and simulated fights."""
        return generations >= self.generations or 0 < self.fights <= fights

    def last_generation(self, generations: int, fights: int) -> int:
        """Of a run that has had so many. Under a budget, if those to come take as many fights."""
        total = self.generations
        if self.fights and fights:
            total = min(total, math.ceil(self.fights * generations / fights))
        return max(total, generations) - 1

    @property
    def rules(self) -> Rules:
        return Rules(self.physics, self.world, self.arena)

    @classmethod
    def respell(cls, data: dict[Any, Any]) -> dict[str, Any]:
        """Also moves each setting that is given by its name alone into its section."""
        bare = {spelling(name): name for name in SECTION_OF}
        result = super().respell(_without(data, set(bare)))
        for key, value in result.items():
            if key in SECTIONS and not isinstance(value, dict | Schema):
                raise ValueError(_not_a_section(key, value))
        for key, value in data.items():
            if name := bare.get(spelling(str(key))):
                section = result.get(SECTION_OF[name], {})
                section = section.model_dump() if isinstance(section, Schema) else section
                if _without(section, {spelling(name)}) != section:
                    raise ValueError(
                        f"{name!r} is given twice, alone and in its section. Keep one."
                    )
                result[SECTION_OF[name]] = section | {name: value}
        for name in ("founders", "opponents"):
            if isinstance(result.get(name), str):
                result[name] = [result[name]]
        if _is_budget(result.get("fights", 0)):
            result.setdefault("generations", MAX_GENERATIONS)
        for section, kind in SECTIONS.items():
            for key in result[section] if isinstance(result.get(section), dict) else ():
                _refuse_misplaced(str(key), section, kind)
        return result

    @classmethod
    def advise(cls, key: str) -> str:
        return suggest(key.lower(), [*cls.model_fields, *SECTION_OF])

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        self.rules.checked()
        self.selection.check(self.population, self.mutation.add_state)
        size = self.selection.tournament_size
        fights = self.population * size * (size - 1 + 2 * self.selection.hall_of_fame) // 2
        if self.selection.scheme == "racing":
            fights = self.population * self.selection.heat_rounds
        if self.selection.scheme == "zoo":
            fights = self.population * 2 * (1 + self.selection.rivals)
        if self.opponents:
            self.selection.check_opponents()
            racing = self.selection.scheme == "racing"
            each = self.selection.heat_rounds * 2 if racing else self.selection.opponent_starts
            fights = self.population * len(self.opponents) * each
        if fights > MAX_FIGHTS:
            raise ValueError(
                f"that makes {fights:,} fights a generation, over the limit of {MAX_FIGHTS:,}. "
                f"Lower population or {'opponent_starts' if self.opponents else 'tournament_size'}."
            )
        return self


def _is_budget(value: Any) -> bool:
    return str(value).strip("0. ") != ""


def _is_section(key: str, value: Any) -> bool:
    return spelling(key) in SECTIONS and isinstance(value, dict | Schema)


def _replaced(changes: dict[str, Any]) -> set[str]:
    """The spellings of the settings that `changes` take the place of."""
    lifts = any(spelling(name) == "fights" and _is_budget(v) for name, v in changes.items())
    tables = (dict(value) for key, value in changes.items() if _is_section(key, value))
    within = (spelling(str(name)) for table in tables for name in table)
    given = {*map(spelling, changes), *within}
    return given | {*["generations"] * lifts, *["gameid"] * ("game" in given)}


def _not_a_section(name: str, value: Any) -> str:
    own = " Give a function of your own to evolve as fitness=, mutate= or within a strategy=."
    return (
        f"{name} is a section, so it takes a table of settings such as "
        f"{next(iter(SECTIONS[name].model_fields))}, not {value!r:.60}.{own * callable(value)}"
    )


def _without(table: dict[Any, Any], spellings: set[str]) -> dict[Any, Any]:
    return {key: value for key, value in table.items() if spelling(str(key)) not in spellings}


def _refuse_misplaced(key: str, section: str, kind: type[Schema]) -> None:
    for name in (*Settings.model_fields, *SECTION_OF):
        if spelling(name) == spelling(key) and name not in kind.model_fields:
            place = f"under [{SECTION_OF[name]}]" if name in SECTION_OF else "above every section"
            raise ValueError(f"{key!r} is under [{section}]. Move it {place}.")
