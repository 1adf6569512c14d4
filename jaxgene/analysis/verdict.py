"""A report's findings in a few plain sentences. The first is the answer."""

from typing import Any, NamedTuple

import numpy as np

from jaxgene.analysis import ratings, trend
from jaxgene.analysis.trend import Evidence, Trend
from jaxgene.games.game import level_of

FEWEST = 8  # champions, which make two to a quarter


class _Quarter(NamedTuple):
    # A champion that was sampled in several of its generations is one piece of evidence.
    places: np.ndarray  # of its distinct champions, among those sampled
    generations: np.ndarray


def of_one(progress: dict[str, Any]) -> list[str]:
    """It holds the last quarter of the sampled champions against the first, and the third."""
    generations = np.array(progress["generations"])
    if len(generations) < FEWEST:
        return [
            "It is too early to say whether this run improved.",
            f"That takes {FEWEST} champions to compare, and this report has {len(generations)}.",
        ]
    places = np.searchsorted(generations, progress["same_as"])
    parts = np.array_split(range(len(generations)), 4)
    first, _, third, last = (_Quarter(np.unique(places[k]), generations[k]) for k in parts)
    (whole, counts), (recent, _) = (_compared(progress, last, other) for other in (first, third))
    alone = progress.get("alone")
    return [
        *(
            _of_scores(alone, whole, first, last)
            if alone
            else _of_fights(progress, whole, counts, first, last)
        ),
        (
            "Its last quarter did no better or worse than the one before, as far as can be seen.",
            "It was still improving in its last quarter.",
            "It fell back in its last quarter.",
        )[recent.versus_panel if alone else recent.versus_ancestors]
        + " This is one run, and another seed may go another way.",
    ]


def _compared(progress: dict[str, Any], late: _Quarter, early: _Quarter) -> tuple[Trend, dict]:
    """Two who are both on both sides say nothing about which is better, nor does one alone."""
    ours, theirs, scores = late.places, early.places, _scores(progress)
    counted = ~np.outer(np.isin(ours, theirs), np.isin(theirs, ours)) & ("alone" not in progress)
    wins = np.array(progress["wins"])
    won, lost = (table[np.ix_(ours, theirs)] * counted for table in (wins, wins.T))
    level = level_of(progress["alone"]["unit"]) if "alone" in progress else 0
    evidence = Evidence(scores[theirs], scores[ours], won, lost, len(late.generations), level)
    found = trend.estimate(evidence)
    return found, ratings.counts(won, lost, progress["starts"] * counted)


def _scores(progress: dict[str, Any]) -> np.ndarray:
    """[champions, 2] each one's score, and its variance from the luck of its fights."""
    if alone := progress.get("alone"):
        return np.column_stack([alone["mean"], alone["variance"]])
    records = [progress[key] for key in ("panel", "panel_2")]
    won = np.array([[record["won"], record["motionless"]["won"]] for record in records])
    noise = (won * (1 - won)).sum(axis=1) / [[record["fights"]] for record in records]
    earned = np.mean([record["earned"] for record in records], axis=0)
    return np.column_stack([earned, noise.sum(axis=0) / len(records) ** 2])


def _of_fights(
    progress: dict[str, Any], whole: Trend, counts: dict, early: _Quarter, late: _Quarter
) -> list[str]:
    first, last = early.places, late.places
    records, earned = [progress[key] for key in ("panel", "panel_2")], _scores(progress)[:, 0]
    answers = {
        (1, 1): "This run improved, against its own past and against strangers.",
        (1, 0): "This run improved against its own past. Against strangers that does not show.",
        (0, 1): "This run improved against strangers. Against its own past that does not show.",
        (0, 0): "These fights do not show that this run improved.",
    }
    worse = "The signs disagree." if whole.word == "mixed" else "This run got worse."
    by_role = {
        role: np.mean([record["earned_as"][role] for record in records], axis=0)
        for role in records[0]["earned_as"]
    }
    roles = "".join(
        f" As {role}, they went from {_percent(own[first])} to {_percent(own[last])}."
        for role, own in by_role.items()
    )
    turns = f", taking turns as {' and '.join(by_role)}" if by_role else ""
    return [
        answers.get(whole[:2], worse),
        f"Its champions from generation {late.generations[0]} on met those up to generation "
        f"{early.generations[-1]}{turns}. They {_record(whole.share | counts)}",
        f"Against champions of other runs, the early ones won {_percent(earned[first])} of their "
        f"fights and the late ones {_percent(earned[last])}, less what their bodies win by "
        f"standing still. {_beyond_luck(whole.versus_panel)}{roles}",
    ]


def _of_scores(alone: dict[str, Any], whole: Trend, early: _Quarter, late: _Quarter) -> list[str]:
    """The same in a game for one, whose score needs no opponent to compare."""
    first, last = (np.take(alone["mean"], quarter.places).mean() for quarter in (early, late))
    still = np.take(alone["motionless"], late.places).mean()
    unit, verb = alone["unit"], "covered" if alone["unit"] == "m" else "scored"
    return [
        (
            "These trials do not show that this run improved.",
            "This run improved.",
            "This run got worse.",
        )[whole.versus_panel],
        f"Its champions up to generation {early.generations[-1]} {verb} {first:.1f} {unit} on "
        f"average, and those from generation {late.generations[0]} on {last:.1f} {unit}. "
        f"{_beyond_luck(whole.versus_panel)} Held still, the late ones {verb} {still:.1f} {unit}.",
    ]


def _percent(shares: np.ndarray) -> str:
    return f"{round(100 * shares.mean())}%"


def _beyond_luck(direction: int) -> str:
    return f"That is {'more than' if direction else 'no more than'} luck could explain."


def of_several(versus: dict[str, Any], named_arena: str = "") -> list[str]:
    """`named_arena` is the experiment in whose arena all met, if one was asked for."""
    duels, names = versus["head_to_head"], versus["names"]
    if not duels:
        return ["These runs have the same settings, so they differ only by luck."]
    winners = [
        d["group" if trend.direction(d) > 0 else "against"] for d in duels if trend.direction(d)
    ]
    best = [name for group, name in names.items() if winners.count(group) == len(names) - 1]
    answer = (
        f"The runs with “{best[0]}” beat all the others, by more than luck explains."
        if best
        else "Some settings beat others, but none beats them all."
        if winners
        else "These fights do not show that any of these settings is better than another."
    )
    where = [f"All met in the arena of {named_arena}."] * bool(named_arena)
    where += ["Their arenas differ, so each two met in both."] * (versus["arenas"] > 1)
    return [
        answer,
        *where,
        *(
            f"Against “{names[d['against']]}”, “{names[d['group']]}” {_record(d)}{_by_arena(d)}"
            for d in duels[: len(names) - 1]
        ),
    ]


def _by_arena(duel: dict[str, Any]) -> str:
    if "at_home" not in duel:
        return ""
    home, away = ("won {won:,} and lost {lost:,}".format(**duel[k]) for k in ("at_home", "away"))
    return f" In its own arena it {home}, and in the other's it {away}."


def _record(found: dict[str, Any]) -> str:
    counts = "won {won:,}, drew {drawn:,} and lost {lost:,}.".format(**found)
    if found["low"] is None:
        return f"{counts} That is too little to allow for luck."
    side = (
        "the whole range would have to lie above that to show a gain",
        "this is a gain",
        "this is a loss",
    )[trend.direction(found)]
    return (
        f"{counts} Allowing for luck, with 95% confidence, that is {found['low']:.0%} to "
        f"{found['high']:.0%} of the fights that someone won. Equals would win 50%, so {side}."
    )
