"""`progress.jsonl`: the checks of progress that a run makes as it trains, one a line.

They are derived from the champions. A line that is damaged is left out, and nothing else suffers.
"""

import contextlib
from typing import Any, NamedTuple

from jaxgene.core import checksums, files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout

NONE_YET = "Its progress has not been checked yet."
_VERDICT = "analysis/verdict.json"


class Check(NamedTuple):
    """A few fights of the champions of generations `first` to `generation`."""

    first: int
    generation: int
    fights: int  # against the panel, or alone in a game for one
    score: float  # the share of those won, less that of the same bodies held still; or their mean
    variance: float  # of that, from fight to fight
    unit: str  # of the score in a game for one, and otherwise empty
    won: int  # by the last quarter's champions, against the first quarter's; none if alone
    drawn: int
    lost: int
    work: float  # what it cost, in simulated seconds times spheres
    trend: str = ""  # of the run so far: "improved", "unclear", "mixed" or "worse"
    sentence: str = ""  # the same, with its evidence
    scores: Any = ()  # `score` for each of its champions
    duels: Any = ()  # [2, late, early] `won` and `lost`, by the two champions that fought

    @property
    def past(self) -> float:
        """The score against the run's own past, from 0 to 1, with a draw as a half."""
        return (self.won + self.drawn / 2) / (self.won + self.drawn + self.lost)


def scalars(check: Check) -> dict[str, float]:
    """For TensorBoard."""
    if check.unit:
        return {"progress/score": check.score}
    return {"progress/against_panel": check.score, "progress/against_past": check.past}


def read(layout: Layout, generations: int) -> list[Check]:
    """Those that need no more than so many generations, oldest first."""
    with contextlib.suppress(JaxgeneError, TypeError):
        records = map(checksums.unsealed, files.read_bytes(layout.progress).splitlines(True))
        found = [Check(**record) for record in records if record]
        return [check for check in found if check.generation < generations]
    return []


def write(layout: Layout, checks: list[Check]) -> None:
    files.write(layout.progress, b"".join(checksums.sealed(check._asdict()) for check in checks))


def read_verdict(layout: Layout, generations: int) -> list[str]:
    """The report's, if it was made of just these generations."""
    with contextlib.suppress(JaxgeneError):
        stored = checksums.unsealed(files.read_bytes(layout.path / _VERDICT)) or {}
        if stored.get("of") == _last(layout, generations):
            return stored["sentences"]
    return []


def write_verdict(layout: Layout, generations: int, sentences: list[str]) -> None:
    """A folder that cannot be written just keeps none."""
    with contextlib.suppress(JaxgeneError):
        record = {"of": _last(layout, generations), "sentences": sentences}
        files.write(layout.path / _VERDICT, checksums.sealed(record))


def _last(layout: Layout, generations: int) -> list[Any]:
    return [generations, checksums.of(files.read_bytes(layout.champion(generations - 1)))]
