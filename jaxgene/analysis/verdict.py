"""A report's findings in a few plain sentences. The first is the answer."""

from typing import Any

import numpy as np
from scipy import stats

from jaxgene.analysis.compare import duel

_FEWEST = 8  # champions, which make two to a quarter


def of_one(progress: dict[str, Any]) -> list[str]:
    """It holds the last quarter of the sampled champions against the first, and the third."""
    generations, wins = progress["generations"], np.array(progress["wins"])
    if len(generations) < _FEWEST:
        return [
            "It is too early to say whether this run improved.",
            f"That takes {_FEWEST} champions to compare, and this report has {len(generations)}.",
        ]
    first, _, third, last = (part.tolist() for part in np.array_split(range(len(generations)), 4))
    whole, lately = (duel(wins, last, other, progress["starts"]) for other in (first, third))
    earned = np.mean([progress[key]["earned"] for key in ("panel", "panel_2")], axis=0)
    at_home, abroad = _direction(whole), _change(earned[first], earned[last])
    answers = {
        (1, 1): "This run improved, against its own past and against strangers.",
        (1, 0): "This run improved against its own past. Against strangers that does not show.",
        (0, 1): "This run improved against strangers. Against its own past that does not show.",
        (0, 0): "These fights do not show that this run improved.",
    }
    worse = "The signs disagree." if 1 in (at_home, abroad) else "This run got worse."
    return [
        answers.get((at_home, abroad), worse),
        f"Its champions from generation {generations[last[0]]} on met those up to generation "
        f"{generations[first[-1]]}. They {_record(whole)}",
        f"Against champions of other runs, the early ones won {earned[first].mean():.0%} of their "
        f"fights and the late ones {earned[last].mean():.0%}, less what their bodies win by "
        f"standing still. That is {'more than' if abroad else 'no more than'} luck could explain.",
        (
            "Its last quarter did no better or worse than the one before, as far as can be seen.",
            "It was still improving in its last quarter.",
            "It fell back in its last quarter.",
        )[_direction(lately)]
        + " This is one run, and another seed may go another way.",
    ]


def of_several(versus: dict[str, Any]) -> list[str]:
    duels, names = versus["head_to_head"], list(versus["groups"])
    if not duels:
        return ["These runs have the same settings, so they differ only by luck."]
    winners = [d["group" if _direction(d) > 0 else "against"] for d in duels if _direction(d)]
    best = [name for name in names if winners.count(name) == len(names) - 1]
    answer = (
        f"The runs with “{best[0]}” beat all the others, by more than luck explains."
        if best
        else "Some settings beat others, but none beats them all."
        if winners
        else "These fights do not show that any of these settings is better than another."
    )
    return [
        answer,
        *(
            f"Against “{d['against']}”, “{d['group']}” {_record(d)}"
            for d in duels[: len(names) - 1]
        ),
    ]


def _record(found: dict[str, Any]) -> str:
    counts = "won {won:,}, drew {drawn:,} and lost {lost:,}.".format(**found)
    if found["low"] is None:
        return f"{counts} That is too little to allow for luck."
    side = (
        "the whole range would have to lie above that to show a gain",
        "this is a gain",
        "this is a loss",
    )[_direction(found)]
    return (
        f"{counts} Allowing for luck, with 95% confidence, that is {found['low']:.0%} to "
        f"{found['high']:.0%} of the fights that someone won. Equals would win 50%, so {side}."
    )


def _direction(found: dict[str, Any]) -> int:
    return 0 if found["low"] is None else (found["low"] > 0.5) - (found["high"] < 0.5)


def _change(early: np.ndarray, late: np.ndarray) -> int:
    """1 or -1 if it is beyond chance in a t-test at 5%, and otherwise 0."""
    counts = len(early), len(late)
    freedom, gain = sum(counts) - 2, late.mean() - early.mean()
    variance = (early.var() * counts[0] + late.var() * counts[1]) / freedom
    error = np.sqrt(variance * (1 / counts[0] + 1 / counts[1])) + 1e-3
    return int(np.sign(gain)) * bool(abs(gain) / error > stats.t.ppf(0.975, freedom))
