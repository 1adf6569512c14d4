"""The one rule for whose arena creatures meet in, and the record of whose it was."""

import dataclasses
import functools
import logging
import os
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from jaxgene.core.errors import one_line
from jaxgene.core.schema import spelling
from jaxgene.genome.creature import Creature
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import warn_of_clamping
from jaxgene.phenotype.limits import mismatches, weigh_in
from jaxgene.phenotype.pack import packed
from jaxgene.settings import Settings
from jaxgene.settings.origins import RULE_NAMES, departures, paper, settings_of
from jaxgene.settings.rules import unusable
from jaxgene.settings.unused import RULES, warn_of_others
from jaxgene.store import names
from jaxgene.store.names import Named, SettingsLike

log = logging.getLogger(__name__)
_MOST_NOTES = 10


@dataclasses.dataclass(frozen=True)
class ArenaUsed:
    """The `arena` of a result: which settings its fights were fought under, and why those. Printed,
    it is a sentence. The rule is in docs/commands.md#whose-arena-is-used.

        print(jaxgene.fight("buggy", "worm", starts=2, gravity=1.6).arena)
    """

    source: Literal["settings", "creature", "run", "paper"]  # what supplied the settings
    name: str  # of the experiment, the creature or the run, if it has one
    rules: dict[str, Any]  # the settings of physics, world and arena that differ from the paper's
    changed: tuple[str, ...] = ()  # those that flags or keywords then changed
    notes: tuple[str, ...] = ()  # on creatures that grow beyond their opponents' limits

    def __str__(self) -> str:
        whose = f"that of {one_line(self.name) or 'the given settings'}"
        whose = "the paper's" if self.source == "paper" else whose
        values = {name: f"{name} {value}" for name, value in self.rules.items()}
        names = (name for name in dict.fromkeys([*values, *self.changed]) if name in self.changed)
        asked = ", ".join(values.pop(name, f"the paper's {name}") for name in names)
        own = ", ".join(values.values()) or "the paper's rules" * (self.source != "paper")
        whose += f" ({own})" * bool(own) + f", changed as asked ({asked})" * bool(asked)
        return " ".join([f"Arena: {whose}.", *self.notes])


_GIVEN = ArenaUsed("settings", "", {})


class MatchSetup(NamedTuple):
    creatures: list[Creature]
    settings: Settings
    arena: ArenaUsed


def arena_of_run(name: str, settings: Settings, opponents: Sequence[Creature] = ()) -> ArenaUsed:
    notes = mismatches(opponents, [settings.body])[:_MOST_NOTES]
    return ArenaUsed("run", name, _shown(settings), notes=tuple(notes))


def _shown(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in departures(settings).items() if name != "game_id"}


def choose_arena(
    creatures: Sequence[Creature], settings: SettingsLike, changes: dict[str, Any]
) -> tuple[Settings, ArenaUsed]:
    """That of `settings`; or else the one that the first creature to carry one evolved in; or else
    the paper's. `changes` then override single settings."""
    if settings is None:
        chosen, used = _first_carried(creatures)
        chosen = chosen.changed(**_left_behind(chosen, changes) | changes) if changes else chosen
    elif isinstance(settings, Settings):
        chosen, used = settings.changed(**changes) if changes else settings, _GIVEN
    else:
        chosen = names.load_experiment(settings, changes)
        used = dataclasses.replace(_GIVEN, name=os.fspath(settings))
    given = set(map(spelling, changes))
    changed = tuple(name for name in (*RULE_NAMES, "world", "arena") if spelling(name) in given)
    return chosen, dataclasses.replace(used, rules=_shown(chosen), changed=changed)


def _left_behind(carried: Settings, changes: dict[str, Any]) -> dict[str, Any]:
    """The defaults of the settings that do not follow a creature into another game."""
    asked = {spelling(name): value for name, value in changes.items()}
    game = Settings(game=asked["game"]) if "game" in asked else carried
    if game.arena.game == carried.arena.game:
        return {}
    dropped = {"ring_radius", "ring_shrink", *unusable(game.rules.game)}
    return {name: getattr(paper().arena, name) for name in dropped if spelling(name) not in asked}


def _first_carried(creatures: Sequence[Creature]) -> tuple[Settings, ArenaUsed]:
    for creature in creatures:
        if chosen := settings_of(creature.origin, creature.name):
            warn_of_other_arenas(creatures, chosen, creature.name)
            return chosen, ArenaUsed("creature", creature.name, {})
    return paper(), ArenaUsed("paper", "", {})


def warn_of_other_arenas(creatures: Sequence[Creature], chosen: Settings, whose: str) -> None:
    """Name the first creature from each."""
    ours, named = departures(chosen), {chosen.rules}
    for creature in creatures:
        own = settings_of(creature.origin, creature.name)
        if own and own.in_place_of(chosen).rules not in named:
            named.add(own.rules)
            theirs = departures(own)
            keys = [key for key in sorted(ours | theirs) if ours.get(key) != theirs.get(key)]
            log.warning(
                "%s evolved in another arena (%s); using that of %s.",
                *(one_line(creature.name), ", ".join(keys), one_line(whose)),
            )


def _told_apart(creatures: list[Creature], named: Sequence[Named]) -> list[Creature]:
    """Different creatures of one name are called as they were given."""
    pairs = list(zip(creatures, named, strict=True))
    firsts = {creature.name: (creature, given) for creature, given in reversed(pairs)}
    shared = {
        c.name for c, given in pairs if given is not firsts[c.name][1] and c != firsts[c.name][0]
    }
    return [
        dataclasses.replace(creature, name=one_line(str(given)))
        if creature.name in shared and isinstance(given, str | os.PathLike)
        else creature
        for creature, given in pairs
    ]


def resolve_match(
    named: Sequence[Named],
    settings: SettingsLike,
    changes: dict[str, Any],
    parts: Collection[str] = RULES,
    checked: bool = True,
) -> MatchSetup:
    """Load creatures, and choose their arena. Each keeps its own body bounds, except where others
    are asked for. `parts` are those of the settings that the caller uses.
    Unless `checked`, a body may be invalid."""
    creatures = _told_apart([names.load(name) for name in named], named)
    chosen, arena = choose_arena(creatures, settings, changes)
    asked = {spelling(name) for name in changes} | ({"body"} if settings is not None else set())
    bounds = {name: value for name, value in chosen.body if asked & {spelling(name), "body"}}
    warn_of_others(changes, parts)
    bound = functools.cache(lambda body: BodySettings(**body.model_dump() | bounds))
    for i, creature in enumerate(creatures):
        if bounds and bound(creature.body) != creature.body:
            creatures[i] = dataclasses.replace(creature, body=bound(creature.body))
        if checked:
            packed(creatures[i])
            weigh_in(creatures[i], bounds.get("max_mass", 0), chosen.world.density)
    warn_of_clamping(creatures if checked else ())
    fighting = creatures if "arena" in parts else []
    notes = mismatches(fighting, list(dict.fromkeys(c.body for c in fighting)))[:_MOST_NOTES]
    for note in notes:
        log.warning("%s", note)
    return MatchSetup(creatures, chosen, dataclasses.replace(arena, notes=tuple(notes)))
