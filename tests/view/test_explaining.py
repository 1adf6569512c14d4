"""What replays, pictures and reports say of who won, who is who, and whether a run improved."""

import dataclasses

import numpy as np
import pytest
from PIL import Image

import jaxgene
from jaxgene.analysis import family, panels, verdict
from jaxgene.phenotype.pack import packed
from jaxgene.sim import replays
from jaxgene.sim.recording import other_way_round
from jaxgene.view import formulas, labels
from jaxgene.view.render import COLOURS
from tests.support import TINY, ball, cart, creature, link, node


def progress(skill, earned, starts=6):
    """Of champions of which the more skilled always wins."""
    wins = starts * np.greater.outer(skill, skill)
    panel = {"earned": earned, "won": earned, "motionless": {"won": 0 * earned}}
    panel |= {"fights": 10 * starts, "earned_as": {}}
    generations = list(range(len(skill)))
    return {
        "generations": generations,
        "same_as": generations,
        "wins": wins,
        "starts": starts,
        "panel": panel,
        "panel_2": panel,
    }


RISING, LEVEL = np.linspace(0, 0.6, 20), np.resize([0.2, 0.3], 20)


@pytest.mark.parametrize(
    ("skill", "earned", "answer", "lately"),
    [
        (RISING, RISING, "improved, against its own past and against strangers", "still improving"),
        (RISING.clip(max=0.3), LEVEL, "Against strangers that does not show", "no better or worse"),
        (LEVEL, LEVEL, "do not show that this run improved", "no better or worse"),
        (-RISING, RISING[::-1], "got worse", "fell back"),
        (RISING, RISING[::-1], "signs disagree", "still improving"),
    ],
)
def test_the_verdict_follows_the_fights(skill, earned, answer, lately):
    sentences = verdict.of_one(progress(skill, earned))
    assert answer in sentences[0] and lately in sentences[-1]


@pytest.mark.parametrize(("metres", "improved"), [(0.04, False), (1, True)])
def test_a_steady_creep_of_centimetres_is_no_improvement_in_walking(metres, improved):
    mean, nothing = 9 + np.linspace(0, metres, 20), np.zeros(20)
    alone = {"mean": mean, "variance": nothing, "motionless": nothing, "unit": "m"}
    sentences = verdict.of_one(progress(nothing, nothing) | {"alone": alone})
    assert (
        (sentences[0] == "This run improved.") == ("still improving" in sentences[-1]) == improved
    )


def test_a_verdict_of_no_improvement_says_where_the_bar_is():
    assert "Equals would win 50%" in verdict.of_one(progress(LEVEL, LEVEL))[1]


def test_a_champion_that_reigns_on_is_one_piece_of_evidence():
    """Two champions, of which the later wins four fights of six, and one more against strangers."""
    later = np.arange(20) >= 10
    found = progress(later, np.where(later, 0.22, 0.2))
    found["wins"] = 4 * np.outer(later, ~later) + 2 * np.outer(~later, later)
    assert verdict.of_one(found)[0].startswith("This run improved, against its own past and")
    sentences = verdict.of_one(found | {"same_as": (10 * later).tolist()})
    assert "do not show" in sentences[0] and "won 4, drew 0 and lost 2" in sentences[1]


def test_luck_alone_seldom_reads_as_improvement():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(200):
        found = progress(rng.random(20), rng.random(20))
        claims += verdict.of_one(found)[0].startswith("This run improved")
    assert claims <= 15


def test_the_family_line_follows_primary_parents_and_leaves_out_repeats(tiny_run):
    member, bodies = tiny_run.metrics[-1]["champion"], []
    for generation in reversed(range(6)):
        bodies.append(packed(tiny_run.population(generation)[member]).digest)
        member = tiny_run.table("creatures", generation)["primary"][member]
    line = [packed(tiny_run.population(g)[m]).digest for g, m in family.family_line(tiny_run)]
    assert line == list(dict.fromkeys(reversed(bodies)))


def test_changes_are_told_in_plain_words():
    assert family.changes(cart(), cart(0.5)) == ["brain retuned"]
    assert family.changes(ball(), cart()) == ["3 spheres more", "2 neurons more"]
    assert family.changes(ball(0.1), ball(0.2)) == ["reshaped"]
    assert "now senses the enemy's root" in family.changes(cart(), jaxgene.load("buggy"))


def test_only_the_step_at_which_a_line_learns_to_hit_is_starred(tmp_path, monkeypatch):
    founders = [cart(0, 0), cart(0.01, 0), cart(), cart(0.99, -0.99)]
    run = jaxgene.evolve(out=tmp_path, generations=1, population=4, founders=founders)
    monkeypatch.setattr(family, "family_line", lambda *_: [(0, k) for k in range(4)])
    monkeypatch.setattr(panels, "panel", lambda *_: [ball(0.2)])
    assert [step.mattered for step in family.milestones(run, 6)] == [False, False, True, False]


@pytest.mark.parametrize("scheme", ["tournament", "champion"])
def test_a_champion_is_the_first_in_its_fight_and_meets_another(scheme, tmp_path):
    run = jaxgene.evolve(out=tmp_path, generations=6, scheme=scheme, trajectory_every=2, **TINY)
    for generation in range(6):
        seen, (first, second) = replays.champion_fight(run, generation)
        assert first == run.champion(generation) and seen.names == (first.name, second.name)
        assert seen.radius[seen.side == 0].tolist() == packed(first).radius.tolist()
        assert second.name != first.name


def test_a_fight_the_other_way_round_is_that_from_the_other_seat():
    a, b = (dataclasses.replace(c, name=n) for c, n in ((cart(), "a"), (jaxgene.load("worm"), "b")))
    arena, start = replays.open_arena(jaxgene.Settings().rules), np.zeros(3, np.float32)
    turned = other_way_round(replays.record_creatures(arena, [a, b], start))
    expected = replays.record_creatures(arena, [b, a], start, swap=True)
    for name in set(vars(turned)) - {"neurons", "neuron_sphere", "neuron_id"}:
        assert np.array_equal(getattr(turned, name), getattr(expected, name)), name
    assert sorted(turned.neuron_sphere) == sorted(expected.neuron_sphere)


@pytest.mark.parametrize("places", [(60, 340), (340, 60)])
def test_each_name_is_written_over_its_own_body(places):
    picture, discs = Image.new("RGB", (400, 200), "white"), [(x, 120, 20) for x in places]
    labels.name_bodies(picture, np.array(discs), np.arange(2), ["one", "two"], 16)
    for side, x in enumerate(places):
        rows, columns = (np.asarray(picture) == COLOURS[side, 1]).all(axis=-1).nonzero()
        assert abs(columns.mean() - x) < 8 and 70 < rows.min() < rows.max() < 100


def test_an_overlapping_body_is_drawn_and_its_spheres_are_named(cli, tmp_path):
    links = [link("a", "root", "end", polar=0), link("b", "root", "end", polar=np.pi / 6)]
    (made := creature([node("root", 1), node("end")], links)).save(tmp_path / "c.json")
    depth = 100 * (0.2 - 0.4 * np.sin(np.pi / 12))
    assert f"1 and 2 by {depth:.2g} cm" in formulas.problem(made) and not formulas.problem(cart())
    code, _, err = cli("show", tmp_path / "c.json", "--out", tmp_path / "c.png")
    with Image.open(tmp_path / "c.png") as sheet:
        assert (np.asarray(sheet.convert("RGB")) == labels.ALARM).all(axis=-1).sum() > 500
    assert code == 2 and "overlaps" in err
