"""The report: one page on a run, or on how several compare."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import oslex
from matplotlib.colors import to_hex

from jaxgene.analysis import family, matches
from jaxgene.analysis.progress import spread
from jaxgene.genome.creature import Creature, dummy
from jaxgene.phenotype.develop import grow
from jaxgene.sim import replays
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.match_setup import ArenaUsed
from jaxgene.store.run import Run
from jaxgene.view import charts, formulas, page
from jaxgene.view.packing import pack_fight
from jaxgene.view.render import portrait
from jaxgene.view.scene import standing
from jaxgene.view.zoo_map import zoo_map

_GALLERY = 12
_FIGHT_BYTES = 3_600_000  # shared among the gallery
_ANCESTOR_BYTES = 120_000
_CYCLING = {
    "share": "Results that no ladder explains",
    "triples": "Trios that beat each other in a ring",
}


def report_page(runs: Sequence[Run], found: dict[str, Any], backend: Choice = "auto") -> str:
    return _one(runs[0], found, backend) if len(runs) == 1 else _several(runs, found, backend)


def _one(run: Run, found: dict[str, Any], backend: Choice) -> str:
    progress = found["progress"]
    champions = [(c.name, formulas.summarise(c)) for c in matches.champions(run, -1)]
    zoo, fights = zoo_map(run, backend) if run.settings.selection.scheme == "zoo" else (None, [])
    shown = [(run, g, f"Generation {g}") for g in spread(run.generations, _GALLERY)]
    line = _family(run, progress["starts"], fights, backend)
    return page.render(
        "run",
        **_gallery(shown, fights, backend),
        run=run,
        metrics=run.table("metrics"),
        zoo=zoo,
        progress=progress,
        figures=charts.of_report([run], found),
        sentences=found["verdict"],
        arena=ArenaUsed(**found["arena"]),
        cycling=[
            [label, *(f"{value:.1%}" for value in progress["cyclic"][name].values())]
            for name, label in _CYCLING.items()
        ],
        champions=[
            [f"{name}: {formulas.headline(summary)}", *formulas.motor_lines(summary)]
            for name, summary in champions
        ],
        game=run.settings.rules.game,
        family=line,
        example=oslex.quote("{}@{generation}:{member}".format(run.label, **line[-1]))
        if line
        else "",
    )


def _family(
    run: Run, starts: int, fights: list[dict[str, Any]], backend: Choice
) -> list[dict[str, Any]]:
    """The ancestors' cards. It adds their fights to `fights`."""
    cards, arena = [], open_arena(run.settings.rules, backend)
    for step in family.milestones(run, starts, backend):
        pair = [step.ancestor.creature, dummy()]
        cards.append(step._asdict() | step.ancestor._asdict() | _card(pair[0], "", (), len(fights)))
        fight = replays.record_creatures(arena, pair)
        fights.append(pack_fight(fight, _ANCESTOR_BYTES, pair=pair))
    return cards


def _record(progress: dict[str, Any], key: str) -> str:
    """Of the last champion."""
    if alone := progress.get("alone"):
        return f"{alone['mean'][-1]:.1f} {alone['unit']} alone" if key == "panel" else ""
    panel = progress[key]
    moving, still = (
        "-".join(f"{100 * shares[name][-1]:.0f}" for name in ("won", "drawn", "lost"))
        for shares in (panel, panel["motionless"])
    )
    return f"{moving} ({still})"


def _several(runs: Sequence[Run], found: dict[str, Any], backend: Choice) -> str:
    versus, wins = found["progress"], np.array(found["progress"]["wins"])
    rows = [
        [
            f"{i + 1}. {own['run']}",
            versus["names"][label],
            own["generations"],
            *(_record(own["progress"], key) for key in ("panel", "panel_2")),
            len(own["progress"]["dominance"]),
            "{value:.0%} ({noise:.0%})".format(**own["progress"]["cyclic"]["share"]),
            f"{wins[i].sum()} to {wins[:, i].sum()}",
        ]
        for label, members in versus["groups"].items()
        for i, own in ((i, found["runs"][i]) for i in members)
    ]
    duels = [
        [
            *(versus["names"][duel[side]] for side in ("group", "against")),
            "{won}-{drawn}-{lost}".format(**duel),
            "none decided" if duel["share"] is None else f"{duel['share']:.0%}",
            "needs two seeds each"
            if duel["low"] is None
            else f"{duel['low']:.0%} to {duel['high']:.0%}",
        ]
        for duel in versus["head_to_head"]
    ]
    shown = [(run, run.generations - 1, f"{k + 1}. {run.name}") for k, run in enumerate(runs)]
    return page.render(
        "runs",
        **_gallery(shown, [], backend),
        rows=rows,
        figures=charts.of_report(runs, found),
        effects=list(map(_effect, versus["effects"])),
        legend=[(name, to_hex(f"C{k}")) for k, name in enumerate(versus["names"].values())],
        sentences=found["verdict"],
        arena=ArenaUsed(**found["arena"]) if found["arena"] else "They met in the arenas of both.",
        versus=versus,
        duels=duels,
        wins=[[n, *row] for n, row in enumerate(wins.tolist(), 1)],
    )


def _effect(found: dict[str, Any]) -> list[str]:
    interval = "needs two seeds" if found["low"] is None else "{low:+.3f} to {high:+.3f}"
    names = (" with ".join(found[key]) for key in ("of", "against"))
    kind = "interaction" if found["of"][1:] else "effect"
    return [kind, *names, f"{found['effect']:+.3f}", interval.format(**found)]


def _gallery(
    shown: list[tuple[Run, int, str]], before: list[dict[str, Any]], backend: Choice
) -> dict[str, Any]:
    """The cards of these champions, and the page's fights: those `before`, and then theirs."""
    cards, fights = [], list(before)
    for run, generation, label in shown:
        fight, pair = replays.champion_fight(run, generation, backend)
        fights.append(pack_fight(fight, min(_FIGHT_BYTES // len(shown), 300_000), pair=pair))
        cards.append(_card(pair[0], label, run.species[:1], len(fights) - 1))
        if run.species:
            pair = list(matches.champions(run, generation))
            arena = open_arena(run.settings.rules, backend)
            fight = replays.record_creatures(arena, pair[::-1], swap=True)
            fights.append(pack_fight(fight, _ANCESTOR_BYTES, pair=pair[::-1]))
            cards.append(_card(pair[1], label, run.species[1:], len(fights) - 1))
    return {"cards": cards, "fights": fights}


def _card(creature: Creature, label: str, role: tuple[str, ...], fight: int) -> dict[str, Any]:
    body = grow(creature)
    picture = portrait(standing(body), (260, 190))
    return {"fight": fight, "picture": picture, "label": label, "role": role, "spheres": len(body)}
