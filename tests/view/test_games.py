"""Replays, reports and live progress in the games other than combat."""

import dataclasses
import json

import numpy as np
import pytest

import jaxgene
from jaxgene.analysis import live, matches
from jaxgene.analysis.progress import win_table
from jaxgene.view import charts, scene
from jaxgene.view.curves import curves_of
from jaxgene.view.film import Film
from tests.support import ANY_GAME, ball, cart, flags_of
from tests.view.test_pages import pixels

RED, GREEN = (179, 38, 30), (46, 160, 90)


def named(creature, name):
    return dataclasses.replace(creature, name=name)


def ending(a, b=None, **settings):
    seen = jaxgene.replay(named(a, "A"), b and named(b, "B"), jitter=0, **settings)
    return scene.ending(seen), scene.Finish.of(seen).marked


def test_an_ending_says_what_decided_it():
    away, brief = cart(-1, 1), {"fight_seconds": 0.2}
    text, marked = ending(ball(), away, game="sumo")
    assert text.startswith("A wins") and "B left the ring" in text and marked == (1,)
    assert "both are still in the ring" in ending(ball(), ball(), game="sumo", **brief)[0]
    text, marked = ending(ball(0.1), ball(0.2), game="hill", **brief)
    assert "is 1.10 m from the middle of the spot, and the other's 1.20 m" in text and marked == (
        0,
    )
    text, marked = ending(cart(), ball(0.2), game="chase")
    assert "A (predator) wins" in text and "touched the root" in text and marked == (3, 4)
    text, marked = ending(ball(), ball(), game="chase", **brief)
    assert "B (prey) wins" in text and "time ran out" in text and not marked
    assert ending(ball(), game="walk", **brief) == ("A covers 0.0 m in 0.20 s.", ())


@pytest.mark.parametrize(("game", "marks"), [("sumo", [RED]), ("hill", [GREEN]), ("walk", [])])
def test_pages_and_videos_draw_the_floor_and_say_what_wins(game, marks, tmp_path, visit):
    seen = jaxgene.replay(*[cart(), ball()][: 2 - (game == "walk")], game=game, fight_seconds=0.3)
    seen.save(tmp_path / "f.html")
    tab = visit(tmp_path / "f.html")
    assert seen.wins in tab.inner_text(".rule")
    assert ("against" in tab.inner_text(".names")) == (game != "walk")
    for shown in (pixels(tab), np.asarray(Film(seen, (480, 270)).frame(0), int)):
        drawn = [mark for mark in (RED, GREEN) if (shown == mark).all(axis=-1).sum() > 30]
        assert drawn == marks
    tab.keyboard.press("n")
    assert ("centre distance" in tab.inner_text(".brain")) == (game != "walk")


def test_in_a_chase_two_generations_take_turns_in_the_roles():
    """Each prey can be caught, and only the first team's predator moves."""
    rules = jaxgene.Settings(game="chase", fight_seconds=5, jitter=0).rules
    two = [(cart(), ball(0.2)), (ball(), ball(0.2))]
    assert win_table(rules, two, np.array([[0, 1]]), 4).tolist() == [[0, 4], [0, 0]]
    assert matches.firsts([*two, two[0], two[1][::-1]]) == [0, 1, 0, 3]


@pytest.mark.parametrize(
    ("game", "line", "curve", "chart"),
    [
        ("sumo", "% decided", "Against a fixed panel", "Against panel 1"),
        *(
            (g, "% decided", "Against a fixed panel", "Pace, m/s")
            for g in ("hill", "boxing", "football")
        ),
        ("chase", "predator wins", "Against a fixed panel", "Wins earned, by species"),
        ("walk", " m  ", "Distance covered, m", "Distance covered, m"),
    ],
)
def test_a_run_of_any_game_is_checked_and_reported(
    game, line, curve, chart, tmp_path, cli, small_panel, monkeypatch, visit
):
    monkeypatch.setattr(live, "SHARE", 30.0)
    monkeypatch.setattr(charts.plots, "png", lambda *_: b"")  # drawing them takes seconds
    monkeypatch.setattr("jaxgene.view.report._GALLERY", 2)
    settings = ANY_GAME | {"fight_seconds": 1}
    words = flags_of(settings | {"game": game, "generations": 9, "tournament_size": 2})
    code, _, err = cli("train", "--out", tmp_path, *words)
    assert code == 0 and line in err and "trend: " in err
    status = json.loads(cli("status", tmp_path, "--json")[1])
    assert list(status["species"]) == ["predator", "prey"] * (game == "chase")
    assert status["progress"]["sentence"] in cli("status", tmp_path)[1]
    assert curves_of(jaxgene.Run(tmp_path))[0]["title"] == curve
    page = tmp_path / "r.html"
    code, out, _ = cli("report", tmp_path, "--champions", 8, "--starts", 2, "--json", "--out", page)
    found = json.loads(out)
    assert code == 0 and f'alt="{chart}"' in page.read_text() and "too early" not in out
    assert visit(page).inner_text(".tally").endswith(".")
    assert ("prey_pace" in found["behaviour"]["champions"]) == (game == "chase")
    assert ("alone" in found["progress"]) == (game == "walk") != ("panel" in found["progress"])
