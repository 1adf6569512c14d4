"""The parts of a chart."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Findings = dict[str, Any]


def png(figure: Figure, dpi: int = 100) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()


def grid(
    rows: int, columns: int, height: float = 2.9, width: float = 11
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.set_xlabel("generation")
    return figure, panels


def colour(k: int) -> str:
    """Orange and then blue, as the two sides and roles are in a replay."""
    return f"C{k ^ 1 if k < 2 else k}"


def lines(axes: Axes, x: Sequence[float], series: dict[str, Any], share: bool) -> None:
    for k, (label, y) in enumerate(series.items()):
        axes.plot(
            x, y, c=colour(k), label=label, marker="o" * (len(x) < 30), ms=3, lw=1.2, zorder=9 - k
        )
    least = min(0.0, *(min(y, default=0) for y in series.values()))
    axes.set_ylim(*((least - 0.03, 1.03) if share else (1.05 * least, 1.05 * axes.get_ylim()[1])))
    if len(series) > 1:  # above the plot, where it hides nothing
        axes.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 0.97),
            ncols=3,
            frameon=False,
            fontsize=9,
            handlelength=1,
            columnspacing=1,
        )


def ciao(axes: Axes, progress: Findings) -> Any:
    generations = progress["generations"]
    table = np.full((len(generations),) * 2, np.nan)
    for i, row in enumerate(progress["ciao"]):
        table[i, :i] = row
    ticks = sorted({round(k) for k in np.linspace(0, len(generations) - 1, 4).tolist()})
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [str(generations[k]) for k in ticks])
    axes.set(xlabel="ancestor", ylabel="champion", facecolor="#e6e9ed")
    return axes.imshow(table, cmap="RdBu", vmin=-1, vmax=1, origin="lower")


def binned(values: np.ndarray, most: int = 80) -> np.ndarray:
    """Means of neighbours, so that the noise of one long run does not hide the others."""
    return np.array([part.mean() for part in np.array_split(values, min(most, len(values)))])
