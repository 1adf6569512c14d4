"""Training's progress on standard error: a bar on a terminal, plain lines elsewhere."""

import sys
from collections import deque
from pathlib import Path
from statistics import mean, median

from rich import progress as rich
from rich.console import Console
from rich.table import Column

from jaxgene.core.errors import one_line
from jaxgene.games import Game
from jaxgene.store.checks import Check
from jaxgene.store.history import Row
from jaxgene.store.status import invalid_share
from jaxgene.training.loop import Step


class Progress:
    def __init__(self) -> None:
        self._recent = deque[float](maxlen=9)
        self._bar: rich.Progress | None = None
        self._checks: dict[Path, Check] = {}

    def announce(self, device: str) -> None:
        print(f"Running on {device}.", file=sys.stderr)
        if sys.stderr.isatty():
            text = rich.TextColumn("{task.description}", markup=False, table_column=Column())
            columns = (rich.BarColumn(bar_width=12), text)  # which wraps on a narrow terminal
            self._bar = rich.Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
            self._task = self._bar.add_task("starting", total=None)
            self._bar.start()

    def report(self, step: Step) -> None:
        rows = step.rows
        generation = min(row["generation"] for row in rows)
        self._recent.append(rows[0]["seconds"])
        minutes, seconds = divmod(round(median(self._recent) * (step.last - generation)), 60)
        invalid = invalid_share(rows)
        text = (
            f"generation {generation}/{step.last}"
            f"  {rows[0]['fights_per_second']:,.0f} fights/s"
            f"  device {rows[0]['device_busy']:.0%} busy"
            f"  {_results(rows, step.game)}"
            + f"  {invalid:.0%} invalid" * (invalid >= 0.005)
            + _trends([check.trend for check in step.checks.values()])
            + f"  {minutes}:{seconds:02d} left"
        )
        if self._bar:
            done = generation + 1
            self._bar.update(self._task, completed=done, total=step.last + 1, description=text)
        else:
            print(text, file=sys.stderr, flush=True)
        self._tell_news(step.checks)

    def _tell_news(self, checks: dict[Path, Check]) -> None:
        """A line for each new check. It stays above a bar."""
        for path, check in checks.items():
            if check != self._checks.get(path):
                line = one_line(f"{path.name}@{check.generation}: {check.sentence}")
                if self._bar:
                    self._bar.console.print(line, markup=False, highlight=False, emoji=False)
                else:
                    print(line, file=sys.stderr, flush=True)
        self._checks = checks

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _results(rows: list[Row], game: Game) -> str:
    """What says most about a generation's fights, in that game."""
    if game.solo:
        return f"best {max(row['champion_fitness'] for row in rows):.1f} {one_line(game.unit)}"
    if game.roles:
        won = mean(row[f"{game.roles[0]}_won_share"] for row in rows)
        return f"{game.roles[0]} wins {won:.0%}"
    return f"{sum(row['decided'] for row in rows) / sum(row['fights'] for row in rows):.0%} decided"


def _trends(trends: list[str]) -> str:
    if len(trends) > 1:
        return f"  {trends.count('improved')} of {len(trends)} improved"
    return "".join(f"  trend: {trend}" for trend in trends)
