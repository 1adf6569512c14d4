"""Blows and the ball, against closed forms, MuJoCo and the other engine."""

import math

import mujoco
import numpy as np
import pytest

import jaxgene
from jaxgene import Ball, Game, JaxgeneError, Settings, Trajectory, sim
from jaxgene.games.starts import series
from jaxgene.genome.reflexes import NAMES
from jaxgene.sim.engines import open_arena
from jaxgene.sim.mujoco.scene import Scene
from jaxgene.sim.recording import other_way_round
from jaxgene.view import scene, tally
from tests.sim.test_reflexes import with_reflexes
from tests.support import ball, cart, packed
from tests.support.data import differences

G = Settings().world.gravity


def set_moving(data, *velocities):
    velocity = np.array([[(x, 0, 0) for x in velocities]], np.float32)
    return data.replace(state=data.state.replace(centre_velocity=velocity))


def with_ball(ticks, velocity=(0, 0, 0), spin=(0, 0, 0), creature=None, **made):
    """The ball's states at each tick."""
    game = Game("play", lambda end: end.ball[..., 0], ball=Ball(**made))
    model, data = sim.make([(creature or ball(), ball())], game=game, relax_seconds=0, jitter=0)
    thrown = np.array([[velocity], [spin]], np.float32)
    data, seen = data.replace(ball=data.ball.replace(velocity=thrown[0], spin=thrown[1])), []
    for _ in range(ticks):
        data = sim.advance(model, data)
        seen.append([data.ball.position[0], data.ball.velocity[0]])
    return *np.array(seen).swapaxes(0, 1), data


@pytest.mark.parametrize("time_step", [0.01, 0.0025])
@pytest.mark.parametrize("speeds", [(4, 0), (3, -1), (0.45, -0.45)])
def test_two_spheres_that_collide_do_the_damage_of_the_closed_form(speeds, time_step):
    how = {"game": "boxing", "friction": 0, "start_gap": 0.137, "jitter": 0, "relax_seconds": 0}
    model, data = sim.make([(ball(0.1), ball(0.1))], time_step=time_step, **how)
    dealt = sim.advance(model, set_moving(data, *speeds), 20).stats.damage[0]
    mass, closing = Settings().world.density * 4 / 3 * math.pi * 0.1**3, speeds[0] - speeds[1]
    energy = 5 * (mass / 2) * max(closing - 1, 0) ** 2 / 2  # both are roots
    assert dealt.sum() == pytest.approx(energy, rel=0.005)
    assert dealt == pytest.approx(energy * np.abs(speeds) / closing, abs=0.05 * energy)


def test_steady_pushing_scores_nothing():
    seen = jaxgene.replay(cart(), cart(), game="boxing", start_gap=0.01, jitter=0, fight_seconds=2)
    pushed = jaxgene.fight_many([(cart(0.3, -0.3), ball(0.2))], game="boxing", start_gap=0.01)
    assert pushed["contact_seconds_a"] > 1 and pushed["damage_a"] == pushed["damage_b"] == 0
    assert pushed["winner"] == -1 and (np.diff(seen.damage, axis=0) >= 0).all()


def test_a_dropped_ball_falls_and_bounces_as_the_closed_form_says():
    position, _, _ = with_ball(60, drop=1, bounce=0.6, y=2)
    time, first = 0.02 * np.arange(1, 61), math.sqrt(2 / G)
    rebound = (time - first) * (0.6 * G * first - G * (time - first) / 2)
    expected = np.where(time < first, 1 - G * time**2 / 2, rebound)
    shown = time < 2.2 * first
    assert position[shown, 2] - 0.2 == pytest.approx(expected[shown], abs=1e-4)


def test_a_sliding_ball_rolls_at_five_sevenths_and_comes_to_rest_where_it_should():
    _, velocity, _ = with_ball(30, (2, 0, 0), resistance=0, y=2)
    assert velocity[-1] == pytest.approx([10 / 7, 0, 0], abs=1e-4)
    position, velocity, _ = with_ball(120, (1, 0, 0), (0, 5, 0), resistance=0.05, y=2)
    assert position[-1, 0] == pytest.approx(1 / (2 * 0.05 * G), rel=0.02) and not velocity[-1].any()


def in_both(velocity, **made):
    """The ball's positions here and in MuJoCo, at a tenth of the time step."""
    there = Scene([packed(ball())], Settings(time_step=0.001).world, 1, Ball(y=2, **made))
    there.data.joint("ball").qvel[:3], theirs = velocity, []
    for _ in range(45):
        mujoco.mj_step(there.model, there.data, 20)
        theirs.append(there.data.joint("ball").qpos[:3].copy())
    return with_ball(45, velocity, y=2, **made)[0], np.array(theirs)


def test_the_ball_rolls_and_bounces_as_in_mujoco():
    ours, theirs = in_both((2, 0, 0), resistance=0)
    assert ours == pytest.approx(theirs, abs=0.02)
    ours, theirs = (np.sqrt(x[25:, 2].max() - 0.2) for x in in_both((0, 0, 0), drop=1, bounce=0.6))
    assert ours == pytest.approx(theirs, abs=0.07)  # the shares of its speed that it kept


def test_a_kick_keeps_momentum_and_bounces():
    game = Game("kick", lambda end: end.ball[..., 0], ball=Ball(radius=0.1, resistance=0))
    how = {"game": game, "friction": 0, "relax_seconds": 0, "jitter": 0}
    model, data = sim.make([(ball(), ball())], **how)
    data = sim.advance(model, set_moving(data, 3, 0), 20)
    mass = Settings().world.density * 4 / 3 * math.pi * 0.1**3
    kicker, kicked = data.state.centre_velocity[0, 0, 0], data.ball.velocity[0, 0]
    assert (mass * kicker + 3 * kicked, kicked - kicker) == pytest.approx((3 * mass, 1.5), rel=1e-3)


def test_walls_keep_the_ball_in_and_a_goal_ends_the_fight():
    pitch = {"pitch_length": 6, "pitch_width": 4, "goal_width": 1, "resistance": 0}
    position, _, data = with_ball(100, (9, 7, 0), y=1, **pitch | {"goal_width": 0})
    assert abs(position[:, :2]).max(axis=0) == pytest.approx([2.8, 1.8], abs=0.1)
    assert not data.done.any()
    position, _, data = with_ball(30, (-9, 0, 0), x=-2, **pitch)
    assert data.done.all() and data.stats.scored.tolist() == [[False, True]]


@pytest.mark.parametrize("made", [{"radius": 0}, {"mass": 0}, {"x": 3, "pitch_length": 4}])
def test_an_impossible_ball_is_refused(made):
    with pytest.raises(JaxgeneError, match=r"radius must|mass must|outside its pitch"):
        Ball(**made)


def test_a_ball_may_not_overlap_a_creature():
    with pytest.raises(JaxgeneError, match="overlaps a creature at the start"):
        jaxgene.fight(ball(), ball(), game="football", start_gap=0.1)


@pytest.mark.portability
def test_both_engines_sense_react_strike_and_kick_alike_in_any_cuts():
    weights = dict(zip(NAMES, np.random.default_rng(1).normal(0, 0.1, len(NAMES)), strict=True))
    body = jaxgene.Creature.from_dict(cart().to_dict() | {"reflexes": weights})
    pitch = Ball(radius=0.1, y=0.25, pitch_length=6, pitch_width=4, goal_width=1)
    game = Game("both", lambda end: end.damage, ball=pitch, scoreboard=True)
    rules = Settings(game=game, start_gap=0.3, fight_seconds=0.6, relax_seconds=0).rules
    arenas = [open_arena(rules, backend) for backend in ("kernel", "jax")]
    batch = arenas[0].place([packed(body)], *series(np.zeros((1, 2), int), 2, 0, 15, False))
    ours, theirs = (a.backend.run(batch, lambda data: data.replace()).result() for a in arenas)
    assert ours.stats.damage.all() and ours.ball.velocity.any()
    assert ours.stats.damage == pytest.approx(theirs.stats.damage, rel=0.05)
    assert ours.ball.position == pytest.approx(theirs.ball.position, abs=2e-3)
    assert ours.signals.motors[..., :4] == pytest.approx(theirs.signals.motors[..., :4], abs=0.02)
    (launch := arenas[0].backend.own[0].launch(batch)).advance(0)
    for _ in range(30):
        launch.advance(1)
    cut = launch.read()
    assert not differences(*((d.ball.position[:2], d.stats.damage[:2]) for d in (ours, cut)))


@pytest.mark.parametrize("game", ["boxing", "football"])
def test_a_recording_keeps_the_blows_and_the_ball_and_tells_who_leads(game, tmp_path):
    ram = with_reflexes("rake", roll=3, ball_roll=1)
    jaxgene.replay(ram, "dummy", game=game, fight_seconds=6).save(tmp_path / "fight.npz")
    seen = Trajectory.load(tmp_path / "fight.npz")
    table = jaxgene.fight_many([(ram, "dummy")], game=game, fight_seconds=6)
    for fight, names in ((seen, "AB"), (other_way_round(seen), "BA")):
        assert "A leads by" in tally.Tally.of(fight).words(-1, names)
    if game == "boxing":
        assert seen.damage[-1, 0] == table["damage_a"] and "J of damage to" in scene.ending(seen)
        dealt = [blow.damage for blow in tally.blows(seen) if seen.side[blow.sphere] == 0]
        assert sum(dealt) == pytest.approx(table["damage_a"][0], rel=0.1) and not seen.ball.size
    else:
        assert seen.ball[-1, 0] > 0.5 and not seen.damage.size


def test_mujoco_warns_without_leaving_a_log(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    there = Scene([packed(ball())], Settings().world, 1)
    there.data.qvel[0] = np.inf
    there.step(np.zeros((1, 1)))
    assert "unstable" in caplog.text and not [*tmp_path.iterdir()]
