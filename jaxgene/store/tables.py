"""Tables as NumPy columns, and as CSV."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from jaxgene.core import outputs
from jaxgene.games.outcomes import Table


def joined(parts: Sequence[Table]) -> Table:
    """One after another. Where a part lacks a column, it has NaN there, or empty text."""
    kinds = {name: column.dtype.kind for part in parts for name, column in part.items()}
    return {
        name: np.concatenate([_column(p, name, kind) for p in parts])
        for name, kind in kinds.items()
    }


def _column(part: Table, name: str, kind: str) -> np.ndarray:
    return part[name] if name in part else np.full(length(part), "" if kind == "U" else np.nan)


def length(table: Table) -> int:
    return len(next(iter(table.values())))


def write_csv(path: str | Path, parts: Iterable[Table], overwrite: bool) -> None:
    """A part at a time, so all must have the same columns."""
    with (
        outputs.creating(path, ".csv", overwrite) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file)
        for k, part in enumerate(parts):
            writer.writerows([part] * (k == 0))
            columns = (column.astype(str).tolist() for column in part.values())
            writer.writerows(zip(*columns, strict=True))
