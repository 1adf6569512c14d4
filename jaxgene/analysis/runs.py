"""Many runs as one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.outcomes import Table
from jaxgene.settings import OutputSettings
from jaxgene.store import contents, names, tables
from jaxgene.store.run import NEWICK, STRENGTH, Run

NO_FACTORS = {"seed", "game_id", *OutputSettings.model_fields}


class Runs(Sequence[Run]):
    """All the runs under `folders`, as `--seeds` and `sweep` make them: a sequence of `Run`.
    Its tables go straight into `pandas.DataFrame`.

        table = jaxgene.Runs("runs/demo").table("metrics")
        print(table["run"], table["seed"], table["generation"])
    """

    def __init__(self, *folders: str | Path) -> None:
        self._runs = [run for run in map(Run, names.run_folders(folders)) if run.generations]
        if not self._runs:
            raise JaxgeneError(
                "none of these runs has finished a generation. Wait, or resume them."
            )

    def __len__(self) -> int:
        return len(self._runs)

    def __getitem__(self, index: Any) -> Any:
        return self._runs[index]

    def table(self, name: str) -> Table:
        """The table of that `name` of every run, as in `Run.table`, with columns for the `run`,
        its `seed`, and each setting in which the runs differ.

        The table "strength" has a row for each run: how its champions do against a common panel,
        after equal fights. See docs/study.md#strength.
        """
        return tables.joined(list(self._parts(name)))

    def export(self, name: str, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the table of that `name` to `path`, as CSV. `overwrite` is as in `Run.export`."""
        if Path(path).suffix.lower() in NEWICK:
            raise JaxgeneError("a family tree is that of one run. Name one, or write a .csv file.")
        tables.write_csv(path, [self.table(name)], overwrite)

    def _parts(self, name: str) -> Iterator[Table]:
        differing = factors(self._runs)
        if name == STRENGTH:
            from jaxgene.analysis.strength import at_equal, strengths

            found = strengths(self._runs, at_equal(self._runs, "fights")[1])
        for k, run in enumerate(self._runs):
            own = (
                {key: v[k : k + 1] for key, v in found.items()}
                if name == STRENGTH
                else run.table(name)
            )
            about = {"run": run.label, "seed": run.settings.seed}
            # A setting such as `fights` has the name of a column.
            about |= {f"{key}_setting" if key in own else key: v[k] for key, v in differing.items()}
            yield {key: np.full(tables.length(own), value) for key, value in about.items()} | own


def factors(runs: Sequence[Run]) -> dict[str, list[Any]]:
    """Each setting in which they differ, with its value in each: a number, a flag or text. The
    user's own code counts as a setting."""
    labels = zip(runs, contents.labels(runs), strict=True)
    each = [run.settings.flat() | label for run, label in labels]
    keys = [key for key in dict.fromkeys(k for own in each for k in own) if key not in NO_FACTORS]
    found = {key: [_cell(own.get(key, "")) for own in each] for key in keys}
    return {key: values for key, values in found.items() if len(set(values)) > 1}


def _cell(value: Any) -> Any:
    if isinstance(value, dict):
        return " ".join(f"{name}={low}:{high}" for name, (low, high) in value.items())
    return " ".join(value) if isinstance(value, list | tuple) else value
