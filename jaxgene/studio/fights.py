"""Routes that fight. They take turns, which bounds what they take from a run."""

import dataclasses
import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from jaxgene.api import fighting
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import dummy
from jaxgene.settings.origins import origin_in
from jaxgene.sim import replays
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
_turn, _filming = threading.Lock(), threading.Lock()


def warm_up() -> None:
    """JAX starts, and the kernel is loaded or built, before anyone is waiting."""
    with _turn:
        fighting.fight(dummy(), dummy(), starts=1, fight_seconds=0.1)


class Match(BaseModel, extra="forbid"):
    """Who fights, and by which rules."""

    a: Fighter
    b: Fighter
    game: str = ""  # with none, that of the arena that they carry
    any_bearing: bool = False

    @property
    def changes(self) -> dict[str, Any]:
        return {"game": self.game} if self.game else {}

    def meeting(self, folder: Folder) -> MatchSetup:
        """Two creatures of one name are told apart by their colours."""
        pair = [folder.creature(self.a), folder.creature(self.b)]
        if pair[0].name == pair[1].name:
            colours = zip(pair, ("orange", "blue"), strict=True)
            pair = [dataclasses.replace(c, name=f"{c.name} ({colour})") for c, colour in colours]
        return resolve_match(pair, None, self.changes)


def series(folder: Folder, match: Match, starts: _Number) -> dict[str, Any]:
    pair, settings, _ = match.meeting(folder)
    if starts * settings.arena.fight_seconds / settings.world.time_step > _MOST_STEPS:
        raise JaxgeneError("these fights are long. Ask for fewer starts, or use `jaxgene fight`.")
    with _turn:
        score = fighting.fight(*pair, starts=starts, any_bearing=match.any_bearing, **match.changes)
    roles = sorted(settings.rules.game.roles, key=lambda role: role != score.role)
    game = {"solo": settings.rules.game.solo, "roles": roles}
    return dataclasses.asdict(score) | game | {"names": [creature.name for creature in pair]}


def fight(folder: Folder, match: Match, fight: _Number = 1, side: _Side = "a") -> dict[str, Any]:
    return pack_fight(_replay(folder, match, fight, side), _FIGHT_BYTES)


def champion(folder: Folder, name: str, generation: int) -> dict[str, Any]:
    run = opened(folder, name)
    with _turn:
        seen, pair = replays.champion_fight(run, run.index(generation))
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
        raise JaxgeneError("this fight is too long to film here. Use `jaxgene replay`.")
    with _filming, tempfile.TemporaryDirectory(prefix=".video-", dir=folder.path) as name:
        seen.save(path := Path(name, "fight.mp4"))
        return path.read_bytes()


def _replay(folder: Folder, match: Match, fight: int, side: str) -> Trajectory:
    """In a game for one, `side` says whose attempt to show."""
    shown, settings, arena = match.meeting(folder)
    if settings.rules.game.solo:  # alone, it still plays in the arena of the two
        shown = [dataclasses.replace(shown[side == "b"], origin=origin_in(settings, None))]
    how: dict[str, Any] = {"start": fight - 1, "any_bearing": match.any_bearing, **match.changes}
    with _turn:
        return dataclasses.replace(fighting.replay(*shown, **how), arena=str(arena))
