"""The report: one page on a run, or on how several compare."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import tomli_w

from jaxgene.analysis import family
from jaxgene.analysis.progress import spread
from jaxgene.backends import Choice
from jaxgene.phenotype.develop import grow
from jaxgene.runs import replays
from jaxgene.runs.run import Run
from jaxgene.view import formulas, page, plots
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing
from jaxgene.view.zoo_map import zoo_map

_GALLERY, _PEDIGREE_DEPTH = 12, 30
_FIGHT_BYTES = 5_000_000  # shared among the gallery


def report_page(runs: Sequence[Run], found: dict[str, Any], backend: Choice = "auto") -> str:
    if len(runs) > 1:
        title, cards = f"{len(runs)} runs", [(run, run.generations - 1) for run in runs]
    else:
        title = runs[0].name
        cards = [(runs[0], generation) for generation in spread(runs[0].generations, _GALLERY)]
    zoo = len(runs) == 1 and runs[0].settings.selection.scheme == "zoo"
    chart, fights = zoo_map(runs[0], backend) if zoo else ("", [])
    champions, theirs = _gallery(cards, len(runs) > 1, len(fights), backend)
    gallery, fights = f"{chart}{champions}{page.viewer()}", fights + theirs
    sections = _several(runs, found, gallery) if len(runs) > 1 else _one(runs[0], found, gallery)
    return page.page(
        f"jaxgene: {title}", f"<main><h1>{escape(title)}</h1>{''.join(sections)}</main>", fights
    )


def _one(run: Run, found: dict[str, Any], gallery: str) -> list[str]:
    table, progress, line = run.table("metrics"), found["progress"], family.family_line(run)
    champion = formulas.summarise(run.champion())
    return [
        page.text(
            f"Generations: {run.generations}. Population: {len(run.population())}. Fights: "
            f"{run.fights_so_far[-1]:,} simulated, and {table['invalid'].sum():,} invalid. Time: "
            f"{table['seconds'].sum() / 60:.1f} minutes on {run.info['history'][-1]['device']}, "
            "counting any runs that shared its batches."
        ),
        gallery,
        "<h2>The run</h2>",
        _figure(plots.curves(run), "Fitness, decided fights, size, neurons, diversity and speed"),
        "<h2>Progress</h2>",
        page.text(
            f"Champions sampled: {len(progress['generations'])}. Each two fought "
            f"{progress['starts']} times, over both seats. Steady progress fills the CIAO plot "
            "with blue; cycling shows as bands. A panel is a fixed set of champions from other "
            "runs. Armour alone draws many fights, so the dashed lines show how the same bodies do "
            "when they are held still."
        ),
        _figure(plots.progress(progress), "CIAO plot, master tournament, ratings and panels"),
        page.table(
            ["Sign of cycling", "Measured", "From noise alone", "Its 95th percentile"],
            [
                [label, *(f"{value:.1%}" for value in progress["cyclic"][name].values())]
                for name, label in (
                    ("share", "Results that no ladder explains"),
                    ("triples", "Trios that beat each other in a ring"),
                )
            ],
        ),
        "<h2>Behaviour</h2>",
        _figure(plots.behaviour(found["behaviour"]), "Speed, tracking, wiring and crippled share"),
        "<h2>The last champion and its family</h2>",
        _plain("\n".join([formulas.headline(champion), *formulas.motor_lines(champion)])),
        _figure(plots.pedigree(family.ancestors(run, _PEDIGREE_DEPTH), line), "Family tree"),
        page.table(
            ["Creature", "Made by", "Spheres", "Live neurons", "What changed"],
            map(_step, reversed(line)),
        ),
        "<h2>Settings</h2><details><summary>config.toml</summary>",
        _plain(tomli_w.dumps(run.settings.model_dump())),
        "</details>",
    ]


def _step(step: dict[str, Any]) -> list[Any]:
    mate = f" with {step['generation'] - 1}:{step['secondary']}" if step["secondary"] >= 0 else ""
    name, changes = (
        f"{step['generation']}:{step['member']}",
        "; ".join(step["changes"]) or "nothing",
    )
    changes = changes if step["has_parent"] else ""
    return [name, step["operator"] + mate, step["spheres"], step["live_neurons"], changes]


def _record(panel: dict[str, Any]) -> str:
    moving, still = (
        "-".join(f"{100 * shares[name][-1]:.0f}" for name in ("won", "drawn", "lost"))
        for shares in (panel, panel["motionless"])
    )
    return f"{moving} ({still})"


def _several(runs: Sequence[Run], found: dict[str, Any], gallery: str) -> list[str]:
    versus, wins = found["progress"], np.array(found["progress"]["wins"])
    rows = [
        [
            f"{i + 1}. {own['run']}",
            label,
            own["generations"],
            *(_record(own["progress"][key]) for key in ("panel", "panel_2")),
            len(own["progress"]["dominance"]),
            "{value:.0%} ({noise:.0%})".format(**own["progress"]["cyclic"]["share"]),
            f"{wins[i].sum()} to {wins[:, i].sum()}",
        ]
        for label, members in versus["groups"].items()
        for i, own in ((i, found["runs"][i]) for i in members)
    ]
    duels = [
        [
            duel["group"],
            duel["against"],
            "{won}-{drawn}-{lost}".format(**duel),
            "none decided" if duel["share"] is None else f"{duel['share']:.0%}",
            "needs two seeds each"
            if duel["low"] is None
            else f"{duel['low']:.0%} to {duel['high']:.0%}",
        ]
        for duel in versus["head_to_head"]
    ]
    numbers = range(1, len(runs) + 1)
    return [
        page.table(
            [
                "Run",
                "Settings",
                "Generations",
                "Panel 1: % won-drawn-lost (held still)",
                "Panel 2",
                "Dominant",
                "Cyclic (noise)",
                "Won to lost",
            ],
            rows,
        ),
        _figure(plots.groups(runs, found), "Each run's curves, coloured by its settings"),
        "<h2>Head to head</h2>",
        page.text(
            f"Each run's last three champions after {versus['fights_each']:,} fights. Each two "
            f"runs fought {versus['fights_a_pair']} times; a row holds that run's wins."
        ),
        page.table(
            [
                "Group",
                "Against",
                "Won-drawn-lost",
                "Share of decided fights",
                "95% interval over seeds",
            ],
            duels,
        )
        * bool(duels),
        page.table(
            ["Run", *map(str, numbers)],
            ([n, *row] for n, row in zip(numbers, wins.tolist(), strict=True)),
        ),
        gallery,
    ]


def _gallery(
    cards: list[tuple[Run, int]], named: bool, first: int, backend: Choice
) -> tuple[str, list[dict[str, Any]]]:
    buttons, fights = [], []
    for k, (run, generation) in enumerate(cards):
        body = grow(run.champion(generation))
        fight = replays.champion_fight(run, generation, backend)
        fights.append(page.pack_fight(fight, min(_FIGHT_BYTES // len(cards), 400_000)))
        label = f"{k + 1}. {run.name}" if named else f"Generation {generation}"
        picture = page.image(portrait(standing(body), (260, 190)), "")
        buttons.append(
            f'<button class="card" data-fight="{first + k}">{picture}{escape(label)}'
            f"<br>spheres: {len(body)}</button>"
        )
    note = page.text("Pick a champion to play its best fight of that generation.")
    return f'<h2>Champions</h2>{note}<div class="gallery">{"".join(buttons)}</div>', fights


def _plain(text: str) -> str:
    return f"<pre>{escape(text)}</pre>"


def _figure(figure: Any, alt: str) -> str:
    return page.image(plots.png(figure), alt)
