"""A champion's ancestors, one after another, as a page or a video."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from jaxgene.analysis import family
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import grow
from jaxgene.sim import replays
from jaxgene.sim.arena import Arena
from jaxgene.store.run import Run
from jaxgene.view import page, video
from jaxgene.view.film import Film, Size
from jaxgene.view.packing import pack_fight
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing
from jaxgene.view.trajectory import Trajectory

ENDINGS = (".html", *video.WRITERS)
_ON_A_PAGE, _IN_A_VIDEO = 48, 12
_SECONDS, _FIGHT_BYTES = 5, 100_000  # of each


class Reel:
    """The first seconds of several films, in turn."""

    def __init__(self, films: Sequence[Film]) -> None:
        self._films, self.size = films, films[0].size
        self._starts = np.cumsum([0, *(min(film.time[-1] + 1, _SECONDS) for film in films)])
        self.time = self._starts[-1:]

    def frame(self, time: float) -> Image.Image:
        k = int(np.searchsorted(self._starts[:-1], time, "right")) - 1
        return self._films[k].frame(time - self._starts[k])


def write_lineage(
    run: Run, last: int, arena: Arena, opponent: Creature, path: Path, ending: str, size: Size
) -> int:
    """Of the champion of generation `last`. Gives how many ancestors it shows."""
    cards, fights = [], []
    for step in family.ancestors(run, _ON_A_PAGE if ending == ".html" else _IN_A_VIDEO, last):
        seen = replays.record_creatures(arena, [step.creature, opponent])
        said = f"Generation {step.generation}: {', '.join(step.changes) or 'the first'}."
        fights.append(Trajectory(**vars(seen), arena=said))
        cards.append((said, step.creature))
    if ending == ".html":
        text = page.render(
            "lineage",
            run=run,
            cards=[(said, portrait(standing(grow(own)), (260, 190))) for said, own in cards],
            fights=[
                pack_fight(fight, _FIGHT_BYTES, pair=[own, opponent])
                for fight, (_, own) in zip(fights, cards, strict=True)
            ],
        )
        path.write_bytes(text.encode())
    else:
        video.WRITERS[ending](Reel([Film(fight, size, 0) for fight in fights]), path)
    return len(fights)
