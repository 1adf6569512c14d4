"""Routes that fight. They take turns, which bounds what they take from a run."""

import dataclasses
import tempfile
import threading
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from jaxgene.api import fighting
from jaxgene.core.errors import JaxgeneError
from jaxgene.genome.creature import Creature, dummy
from jaxgene.store import replays
from jaxgene.store.meeting import gather
from jaxgene.studio.folder import Fighter, Folder
from jaxgene.studio.following import opened
from jaxgene.view import page
from jaxgene.view.packing import pack_fight
from jaxgene.view.trajectory import Trajectory

MAX_STARTS = 256
_MOST_STEPS, _MOST_VIDEO_SECONDS = 600_000, 60
_FIGHT_BYTES = 2_000_000
_Number = Annotated[int, Field(ge=1, le=MAX_STARTS)]  # of fights, or of one in a series
_turn, _filming = threading.Lock(), threading.Lock()


def warm_up() -> None:
    """JAX starts, and the kernel is loaded or built, before anyone is waiting."""
    with _turn:
        fighting.fight(dummy(), dummy(), starts=1, fight_seconds=0.1)


def series(
    folder: Folder,
    a: Fighter,
    b: Fighter,
    starts: _Number,
    any_bearing: bool = False,
) -> dict[str, Any]:
    pair, settings, _ = gather(_pair(folder, a, b), None, {})
    if starts * settings.arena.fight_seconds / settings.world.time_step > _MOST_STEPS:
        raise JaxgeneError("these fights are long. Ask for fewer starts, or use `jaxgene fight`.")
    with _turn:
        score = fighting.fight(*pair, starts=starts, any_bearing=any_bearing)
    return dataclasses.asdict(score) | {"names": [creature.name for creature in pair]}


def fight(
    folder: Folder, a: Fighter, b: Fighter, fight: _Number = 1, any_bearing: bool = False
) -> dict[str, Any]:
    return pack_fight(_replay(_pair(folder, a, b), fight, any_bearing), _FIGHT_BYTES)


def champion(folder: Folder, name: str, generation: int) -> dict[str, Any]:
    run = opened(folder, name)
    with _turn:
        seen, pair = replays.champion_fight(run, run.index(generation))
    return pack_fight(seen, _FIGHT_BYTES, pair=pair)


def export(
    folder: Folder,
    a: Fighter,
    b: Fighter,
    ending: Literal["html", "mp4"],
    fight: _Number = 1,
    any_bearing: bool = False,
) -> bytes:
    """For the browser to save."""
    seen = _replay(_pair(folder, a, b), fight, any_bearing)
    if ending == "html":
        return page.replay_page(seen).encode()
    if seen.time[-1] > _MOST_VIDEO_SECONDS:
        raise JaxgeneError("this fight is too long to film here. Use `jaxgene replay`.")
    with _filming, tempfile.TemporaryDirectory(prefix=".video-", dir=folder.path) as name:
        seen.save(path := Path(name, "fight.mp4"))
        return path.read_bytes()


def _pair(folder: Folder, a: Fighter, b: Fighter) -> list[Creature]:
    """Two of one name are told apart by their colours."""
    pair = [folder.creature(a), folder.creature(b)]
    if pair[0].name != pair[1].name:
        return pair
    colours = zip(pair, ("orange", "blue"), strict=True)
    return [dataclasses.replace(one, name=f"{one.name} ({colour})") for one, colour in colours]


def _replay(pair: list[Creature], fight: int, any_bearing: bool) -> Trajectory:
    with _turn:
        return fighting.replay(*pair, start=fight - 1, any_bearing=any_bearing)
