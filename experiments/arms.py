"""The measurements behind docs/findings.md: the open question."""

import itertools
from pathlib import Path

import numpy as np

from experiments.findings import save, say
from jaxgene.analysis import progress, ratings
from jaxgene.store.names import find_runs
from jaxgene.view import plots

CHAMPIONS, STARTS = 20, 6
ERAS = (29, 99, 199, 299, 399)


def arms(folder: Path, figures: Path) -> None:
    """Is progress open-ended or cyclic?"""
    runs = find_runs([folder / "paper"])
    found = [progress.measure_progress(run, CHAMPIONS, STARTS) for run in runs]
    say("dominant generations", (f["dominance"] for f in found))
    for name in ("share", "triples"):
        for key in ("value", "noise", "noise_high"):
            say(f"cyclic {name}, {key}", (f["cyclic"][name][key] for f in found))
    quarters = np.array_split(np.arange(CHAMPIONS), 4)
    for key, part in itertools.product(("score", "earned"), quarters):
        say(
            f"panel 1, {key}, samples {part[0]} to {part[-1]}",
            (float(np.array(f["panel"][key])[part].mean()) for f in found),
        )
    for part, name in ((quarters[0], "first"), (quarters[2], "third")):
        tables = [np.array(f["wins"]) for f in found]
        cells = np.ix_(quarters[3], part)
        say(
            f"last quarter against the {name}",
            (f"{t[cells].sum()}-{t.T[cells].sum()}" for t in tables),
        )

    figure, panels = plots.grid(1, len(runs), 2.5)
    for axes, run, f in zip(panels, runs, found, strict=True):
        image = plots.ciao(axes, f)
        axes.set_title(f"seed {run.settings.seed}", size=11)
    figure.colorbar(image, label="wins less losses", shrink=0.8)
    save(figure, figures / "ciao.png")

    figure, (panel, spheres, diversity) = plots.grid(1, 3)
    for run, f in zip(runs, found, strict=True):
        table = run.table("metrics")
        panel.plot(f["generations"], f["panel"]["score"], lw=1.2, label=f"seed {run.settings.seed}")
        spheres.plot(table["mean_spheres"], lw=1)
        diversity.plot(table["body_diversity"], lw=0.7)
    for axes, title in (
        (panel, "Score against the panel"),
        (spheres, "Mean spheres"),
        (diversity, "Diversity of bodies, m"),
    ):
        axes.set_title(title, size=11)
    figure.legend(loc="outside lower center", ncols=len(runs), frameon=False)
    save(figure, figures / "curves.png")


def eras(folder: Path, _: Path) -> None:
    """Late champions against early ones of the other runs, which they have never met."""
    runs, each = find_runs([folder / "paper"]), 3
    champions = [run.champion(g - back) for run in runs for g in ERAS for back in range(each)]
    shape = (len(runs), len(ERAS), each)
    pairs = ratings.all_pairs(len(champions))
    run_of, era_of, _back = np.unravel_index(pairs, shape)
    pairs = pairs[(run_of[:, 0] != run_of[:, 1]) & (era_of[:, 0] != era_of[:, 1])]

    def compute() -> list:
        table = progress.win_table(runs[0].settings.rules, champions, pairs, 4)
        return table.reshape(shape * 2).sum(axis=(2, 5)).tolist()

    wins = np.array(progress.cached(runs[0], "eras", champions, 4, compute))
    for later, generation in list(enumerate(ERAS))[1:]:
        for earlier in range(later):
            won, lost = wins[:, later, :, earlier], wins[:, earlier, :, later].T
            say(
                f"generation {generation} against {ERAS[earlier]}: won, lost, share, low, high",
                (won.sum(), lost.sum(), *ratings.group_share(won, lost, True).values()),
            )
    won, lost = wins[:, :, :, 1].sum(axis=2), wins[:, 1].sum(axis=0)
    for era, generation in enumerate(ERAS):
        if era != 1:
            say(
                f"by run, generation {generation} against the others' {ERAS[1]}",
                (f"{w}-{n}" for w, n in zip(won[:, era], lost[:, era], strict=True)),
            )
