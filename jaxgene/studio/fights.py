"""Routes that fight. They take turns, which bounds what they take from a run."""

import dataclasses
import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from jaxgene.analysis import matches
from jaxgene.api import fighting
from jaxgene.core import checksums
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.pack import packed
from jaxgene.settings import Settings
from jaxgene.settings.origins import origin_in
from jaxgene.sim import replays
from jaxgene.sim.engines import open_arena
from jaxgene.store.match_setup import MatchSetup, resolve_match
from jaxgene.studio.folder import Fighter, Folder
from jaxgene.studio.following import opened
from jaxgene.view import page
from jaxgene.view.packing import pack_fight
from jaxgene.view.trajectory import Trajectory

MAX_STARTS = 256
_MOST_STEPS, _MOST_VIDEO_SECONDS = 600_000, 60
_FIGHT_BYTES = 2_000_000
_Number = Annotated[int, Field(ge=1, le=MAX_STARTS)]  # of fights, or of one in a series
_Side = Literal["a", "b"]
turn, _filming = threading.Lock(), threading.Lock()


def warm_up() -> None:
    """JAX starts, and the kernel is loaded or built, before anyone is waiting."""
    with turn:
        fighting.fight(dummy(), dummy(), starts=1, fight_seconds=0.1)


class _Blue(Trajectory):
    """The second's attempt, in a game for one."""

    blue = True


class Match(BaseModel, extra="forbid"):
    """Who fights, and by which rules."""

    a: Fighter
    b: Fighter
    game: str = ""  # with none, that of the arena that they carry
    any_bearing: bool = False
    stamp: str = ""  # of those that are named, if the page would know of a change

    @property
    def changes(self) -> dict[str, Any]:
        return {"game": self.game} if self.game else {}

    def meeting(self, folder: Folder) -> MatchSetup:
        """Two creatures of one name are told apart by their colours."""
        pair = [folder.creature(self.a), folder.creature(self.b)]
        named = [
            own for own, given in zip(pair, (self.a, self.b), strict=True) if isinstance(given, str)
        ]
        if self.stamp and self.stamp != _stamp(named):
            raise JaxgeneError("a fighter's file has just changed. Its fights are on their way.")
        if pair[0].name == pair[1].name:
            colours = zip(pair, ("orange", "blue"), strict=True)
            pair = [dataclasses.replace(c, name=f"{c.name} ({colour})") for c, colour in colours]
        return resolve_match(pair, None, self.changes)


def stamp(folder: Folder, names: Annotated[list[str], Field(max_length=2)]) -> str:
    """Changes whenever the creatures of these names do."""
    return _stamp(list(map(folder.creature, names)))


def _stamp(creatures: list[Creature]) -> str:
    return checksums.of(repr([(packed(c).digest, c.name, c.origin) for c in creatures]).encode())


def check_length(settings: Settings, fights: int) -> None:
    if fights * settings.arena.fight_seconds / settings.world.time_step > _MOST_STEPS:
        raise JaxgeneError("these fights are too long for so many. Choose fewer, or another game.")


def series(folder: Folder, match: Match, starts: _Number) -> dict[str, Any]:
    pair, settings, _ = match.meeting(folder)
    check_length(settings, starts)
    with turn:
        score = fighting.fight(*pair, starts=starts, any_bearing=match.any_bearing, **match.changes)
    roles = sorted(settings.rules.game.roles, key=lambda role: role != score.role)
    game = {"solo": settings.rules.game.solo, "roles": roles, "game": settings.arena.game}
    return dataclasses.asdict(score) | game | {"names": [creature.name for creature in pair]}


def fight(folder: Folder, match: Match, fight: _Number = 1, side: _Side = "a") -> dict[str, Any]:
    return pack_fight(_replay(folder, match, fight, side), _FIGHT_BYTES)


def champion(folder: Folder, name: str, generation: int, member: str = "") -> dict[str, Any]:
    """Its best fight. Another `member` meets the champion, or that of the other role."""
    run = opened(folder, name)
    generation = run.index(generation)
    own = folder.creature(f"{name}@{generation}:{member}") if member else None
    with turn:
        if own and own.origin and own.origin.member != run.metrics[generation]["champion"]:
            second = own.origin.species in run.species[1:]
            pair = [own, matches.champions(run, generation)[0 if second else -1]]
            seen = replays.record_creatures(open_arena(run.settings.rules), pair, swap=second)
        else:
            seen, pair = replays.champion_fight(run, generation)
    return pack_fight(seen, _FIGHT_BYTES, pair=pair)


def export(
    folder: Folder,
    match: Match,
    ending: Literal["html", "mp4"],
    fight: _Number = 1,
    side: _Side = "a",
) -> bytes:
    """For the browser to save."""
    seen = _replay(folder, match, fight, side)
    if ending == "html":
        return page.replay_page(seen).encode()
    if seen.time[-1] > _MOST_VIDEO_SECONDS:
        raise JaxgeneError("this fight is too long to film here. Save it as a page.")
    with _filming, tempfile.TemporaryDirectory(prefix=".video-", dir=folder.path) as name:
        seen.save(path := Path(name, "fight.mp4"))
        return path.read_bytes()


def _replay(folder: Folder, match: Match, fight: int, side: str) -> Trajectory:
    """In a game for one, `side` says whose attempt to show."""
    shown, settings, arena = match.meeting(folder)
    if settings.rules.game.solo:  # alone, it still plays in the arena of the two
        shown = [dataclasses.replace(shown[side == "b"], origin=origin_in(settings, None))]
    how: dict[str, Any] = {"start": fight - 1, "any_bearing": match.any_bearing, **match.changes}
    with turn:
        seen = fighting.replay(*shown, **how)
    seen = dataclasses.replace(seen, arena=str(arena))
    return _Blue(**vars(seen)) if seen.solo and side == "b" else seen
