"""The report's figures."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jaxgene.core.errors import printable
from jaxgene.runs.run import Run

Findings = dict[str, Any]
_SHARE = (-0.03, 1.03)
_CURVES = {
    "Fitness a fight": {"mean_fitness": "mean", "champion_fitness": "champion"},
    "Share of fights decided": {"decided_share": ""},
    "Spheres": {"mean_spheres": "mean", "champion_spheres": "champion"},
    "Live neurons": {"mean_live_neurons": "mean", "champion_live_neurons": "champion"},
    "Diversity": {"body_diversity": "bodies, m", "gene_diversity": "genes"},
    "Fights a second": {"fights_per_second": ""},
}


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def grid(rows: int, columns: int, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    figure = Figure((11, height * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.set_xlabel("generation")
    return figure, panels


def lines(
    axes: Axes, title: str, x: Sequence[float], series: dict[str, Any], share: bool = False
) -> None:
    for k, (label, y) in enumerate(series.items()):
        axes.plot(x, y, label=label, marker="o" * (len(x) < 30), ms=3, lw=1.2, zorder=9 - k)
    axes.set_ylim(*(_SHARE if share else (0, 1.05 * axes.get_ylim()[1])))
    axes.set_title(title, size=11, pad=20)
    if len(series) > 1:  # above the plot, where it hides nothing
        axes.legend(
            loc="lower center", bbox_to_anchor=(0.5, 0.97), ncols=3, frameon=False, fontsize=8
        )


def curves(run: Run) -> Figure:
    figure, panels = grid(2, 3)
    table = run.table("metrics")
    for axes, (title, columns) in zip(panels, _CURVES.items(), strict=True):
        series = {label: table[name] for name, label in columns.items()}
        lines(axes, title, table["generation"].tolist(), series, "Share" in title)
    return figure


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


def progress(found: Findings) -> Figure:
    figure, (matrix, master, elo, first, second, gain) = grid(2, 3, 3.2)
    x = found["generations"]
    figure.colorbar(ciao(matrix, found), label="wins less losses")
    matrix.set_title("CIAO: against ancestors", size=11, pad=20)
    lines(master, "Master tournament (stars: dominant)", x, {"": found["master"]}, True)
    dominant = [found["master"][x.index(g)] for g in found["dominance"]]
    master.plot(found["dominance"], dominant, "*", color="C1", ms=12, zorder=10)
    rated = found["ratings"]
    elo.errorbar(x, rated["elo"], np.subtract(rated["high"], rated["elo"]), fmt="o-", ms=3, lw=1.2)
    elo.set_title("Elo rating, with 95% interval", size=11, pad=20)
    for axes, key in ((first, "panel"), (second, "panel_2")):
        record = found[key]
        shares = {name: record[name] for name in ("won", "drawn", "lost")}
        lines(axes, f"Against panel {record['version']} (dashed: held still)", x, shares, True)
        for k, name in enumerate(shares):
            axes.plot(x, record["motionless"][name], "--", color=f"C{k}", lw=0.8, alpha=0.6)
    earned = {
        f"panel {found[key]['version']}": found[key]["earned"] for key in ("panel", "panel_2")
    }
    lines(gain, "Wins beyond those of the still body", x, earned, True)
    gain.set_ylim(min(-0.03, *(min(y) - 0.03 for y in earned.values())))
    return figure


def behaviour(found: Findings) -> Figure:
    figure, (speed, hits, exposure, wiring, crippled, spare) = grid(2, 3)
    spare.set_axis_off()
    best, everyone = found["champions"], found["populations"]
    lines(
        speed,
        "Champion's speed at the dummy, m/s",
        best["generations"],
        {"": best["speed"]},
    )
    labels = {
        "hit_rate": "facing",
        "tracking": "any bearing",
        "tracking_blinded": "and blinded",
    }
    series = {label: best[name] for name, label in labels.items()}
    lines(hits, "Champion's hits on the dummy", best["generations"], series, True)
    lines(exposure, "Exposure of its root", best["generations"], {"": best["exposure"]}, True)
    series = {route: everyone[route] for route in ("root", "child", "spinal")}
    lines(wiring, "Share with wiring between spheres", everyone["generations"], series, True)
    lines(
        crippled,
        "Share that is crippled",
        everyone["generations"],
        {"": everyone["crippled_share"]},
        True,
    )
    return figure


def pedigree(edges: list[tuple[int, int, int, bool]], line: list[Findings]) -> Figure:
    figure, (axes,) = grid(1, 1, 3.8)
    segments = [[(g - 1, parent), (g, member)] for g, member, parent, _ in edges]
    colours = ["#9aa1ab" if primary else "#96c8f5" for *_, primary in edges]
    axes.add_collection(LineCollection(segments, colors=colours, lw=0.7))
    line = [
        step for step in line if step["generation"] >= min((g for g, *_ in edges), default=1) - 1
    ]
    axes.plot(
        *([step[key] for step in line] for key in ("generation", "member")),
        "o-",
        color="#dc3c14",
        ms=4,
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_ylabel("member")
    axes.set_title(
        "Recent ancestors. Red: the line below; grey: primary parents; blue: secondary", size=11
    )
    return figure


def binned(values: np.ndarray, most: int = 80) -> np.ndarray:
    """Means of neighbours, so that the noise of one long run does not hide the others."""
    return np.array([part.mean() for part in np.array_split(values, min(most, len(values)))])


def groups(runs: Sequence[Run], found: Findings) -> Figure:
    figure, panels = grid(2, 3)
    titles = (
        "Wins on panel 1, less the still body's",
        "Hits on the dummy from any bearing",
        "Share of fights decided",
    )
    titles += ("Mean spheres", "Mean live neurons", "Diversity of bodies, m")  # type: ignore[assignment]
    for k, (label, members) in enumerate(found["progress"]["groups"].items()):
        for i in members:
            own, table = found["runs"][i], runs[i].table("metrics")
            sampled, fights = (
                np.array(own["progress"]["fights_so_far"]) / 1000,
                runs[i].fights_so_far / 1000,
            )
            series = [
                (sampled, own["progress"]["panel"]["earned"]),
                (sampled, own["behaviour"]["champions"]["tracking"]),
            ]
            series += [
                (binned(fights), binned(table[name]))
                for name in ("decided_share", "mean_spheres", "mean_live_neurons", "body_diversity")
            ]
            for axes, (x, y) in zip(panels, series, strict=True):
                name = (
                    textwrap.fill(printable(label), 60)
                    if i == members[0] and axes is panels[0]
                    else None
                )
                axes.plot(
                    x, y, color=f"C{k}", lw=1, alpha=0.8, label=name, marker="o" * (len(x) == 1)
                )
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, size=11)
        axes.set_xlabel("thousand simulated fights")
    for text in figure.legend(loc="outside lower center", ncols=2, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure
