"""Checks of progress while a run trains."""

import json
import shutil

import numpy as np
import pytest

import jaxgene
from jaxgene.analysis import live
from jaxgene.sim.engines import open_arena
from jaxgene.store import checks
from jaxgene.store.checks import Check
from jaxgene.view.curves import curves_of
from tests.support import TINY, TINY_FLAGS, ball, files_of


@pytest.fixture
def often(monkeypatch):
    """A tiny run could not afford any."""
    monkeypatch.setattr(live, "SHARE", 3.0)


def made_by(run):
    return checks.read(run.layout, run.generations)


def test_checks_change_nothing_and_a_resumed_run_makes_the_same(tmp_path, monkeypatch):
    plain = jaxgene.evolve(out=tmp_path / "plain", generations=14, **TINY)
    monkeypatch.setattr(live, "SHARE", 3.0)
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=14, **TINY)
    assert not made_by(plain) and files_of(plain.path) == files_of(whole.path)
    made = made_by(whole)
    assert len(made) > 2 and [c.first for c in made] == [0, *(c.generation + 1 for c in made[:-1])]
    work = np.cumsum(
        [
            r["fights_simulated"] * r["mean_fight_seconds"] * 2 * r["mean_spheres"]
            for r in whole.metrics
        ]
    )
    assert (np.cumsum([c.work for c in made]) <= 3.0 * work[[c.generation for c in made]]).all()

    # As after a kill: the checkpoint is old, and the last check's generation was never written.
    cut = jaxgene.evolve(out=tmp_path / "cut", generations=made[1].generation + 2, **TINY)
    last = cut.generations - 1
    cut.layout.history(last).unlink()
    cut.layout.metrics.write_bytes(b"".join(cut.layout.metrics.read_bytes().splitlines(True)[:-1]))
    for folder in cut.layout.checkpoints.iterdir():
        shutil.rmtree(folder)
    assert made_by(jaxgene.evolve(out=cut.path, generations=14, resume=True)) == made


def test_the_progress_line_status_tensorboard_and_curves_say_it(tmp_path, cli, often):
    out = tmp_path / "[b]"
    code, _, err = cli("train", "--out", out, "--generations", 10, "--tensorboard", *TINY_FLAGS)
    run = jaxgene.Run(out)
    last = made_by(run)[-1]
    assert code == 0 and f"[b]@{last.generation}: {last.sentence}" in err
    assert f"trend: {last.trend}" in err and last.sentence in cli("status", out)[1]
    assert json.loads(cli("status", out, "--json")[1])["progress"]["won"] == last.won
    events = b"".join(path.read_bytes() for path in (out / "tensorboard").iterdir())
    assert b"progress/against_panel" in events and last.sentence.encode() in events
    panel, past, *rest = curves_of(run)
    assert panel["lines"]["wins earned"][-1] == last.score and past["x"][-1] == last.generation
    assert all(curve["x"] == list(range(10)) for curve in rest)

    run.layout.progress.write_bytes(run.layout.progress.read_bytes().replace(b'"won"', b'"own"'))
    assert checks.NONE_YET in cli("status", out)[1] and cli("verify", out, "--fights", 0)[0] == 0


@pytest.mark.parametrize(("order", "expected"), [(1, "improved"), (-1, "worse")])
def test_champions_that_learn_or_forget_to_drive_are_seen_to(copy, often, order, expected):
    run = jaxgene.Run(copy)
    for generation, drives in enumerate(([0] * 5 + [1] * 5)[::order]):
        driver = jaxgene.load("buggy") if drives else ball(0.2)
        run.layout.champion(generation).write_text(driver.to_json())
    monitor = live.Monitor(run.layout, open_arena(jaxgene.Settings().rules))
    check = monitor._check(run.metrics[-1] | {"generation": 10}, 1)
    assert check.trend == expected and check.won + check.drawn + check.lost == 15
    assert f"won {check.won}, drew {check.drawn} and lost {check.lost}" in check.sentence


def drawn_checks(rng, gain, count=12):
    """Of champions whose chance of a win rises by `gain` over the run."""
    made = []
    for k in range(1, count + 1):
        lead = gain * k / count
        earned = (rng.random(10) < 0.1 + lead).astype(int) - (rng.random(10) < 0.1)
        results = rng.choice(3, 15, p=[0.25 + lead / 2, 0.5, 0.25 - lead / 2])
        duels = np.zeros((3, 5, 5), int)
        np.add.at(duels, (results, *live._pairings(5, 15, k).T), 1)
        record, scores = duels.sum(axis=(1, 2)).tolist(), earned.reshape(2, 5).mean(axis=0).tolist()
        check = Check(10 * k - 10, 10 * k - 1, 10, earned.mean(), earned.var(), "", *record, 0)
        made.append(check._replace(scores=scores, duels=duels[::2].tolist()))
    return made


def test_many_fights_of_the_same_few_champions_do_not_make_a_slight_lead_certain():
    def check(wins):
        """Each of five late champions wins so many of its 200 fights."""
        won = np.repeat(wins, 5).reshape(5, 5) // 5
        made = Check(0, 9, 10, 0, 0, "", int(won.sum()), 0, 1000 - int(won.sum()), 0)
        return [made._replace(duels=[won.tolist(), (40 - won).tolist()])]

    slight, clear = check([200, 40, 180, 20, 160]), check([180, 140, 170, 150, 160])
    assert (live.judge(slight)[0], live.judge(clear)[0]) == ("unclear", "improved")
    assert (
        "too few" in live.judge(slight)[1]
        and "No improvement"
        in live.judge([slight[0]._replace(generation=g) for g in (0, 1, 2, 9)])[1]
    )


def test_luck_seldom_reads_as_a_trend_and_a_real_gain_does():
    rng = np.random.default_rng(0)
    level, rising = ([live.judge(drawn_checks(rng, g))[0] for _ in range(300)] for g in (0, 0.4))
    assert level.count("unclear") > 285 and rising.count("improved") > 270


def test_the_checks_of_an_earlier_release_still_count():
    rng = np.random.default_rng(0)
    made = drawn_checks(rng, 0.5, 20)
    older = [check._replace(scores=(), duels=()) for check in made]
    assert live.judge(older) == live.judge(made) and live.judge(older)[0] == "improved"
