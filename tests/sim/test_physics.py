"""The engines against closed forms and MuJoCo. docs/physics.md lists the measured errors."""

import functools

import numpy as np
import pytest

from jaxgene import Settings, fight, load, replay
from jaxgene.analysis import faults
from jaxgene.games.poses import stand, tilted
from jaxgene.games.starts import series
from jaxgene.sim.engines import open_arena
from jaxgene.sim.model import Batch
from tests.support import FIXTURES, ball, cases, chain, creature, link, node, packed
from tests.support.cases import probe

SPHERES = {
    "free_fall": [1e-4, 0.05],  # semi-implicit Euler is ahead by g t dt / 2
    "slide_to_roll": [1e-4, 1e-4, 1e-4],
    "reaction": [1e-4, 1e-4],
    "stall_torque": [1e-4],
    "many_turns": [1e-4, 1e-6],
    "joints": [1e-3, 1e-3],
    "flight_in_mujoco": [0.01, 0.01, 0.1],
    "fine_flight_in_mujoco": [0.001, 0.001, 0.01],
    "floor_in_mujoco": [0.05, 0.02, 0.1],
    "large_on_small": [0.1, 0, 0.003],
    "flat_worm": [0.1, 0, 0.01],
    "entangled": [0.15, 0, 0, 0.15],
    "fast_chain": [0.15, 0],
    "fast_strike": [0.1, 0, 0],
}
BRAX = {
    "free_fall": [0.15, 0.15],  # its speeds are differences of float32 positions
    "slide_to_roll": [0.1, 0.02, 0.02],
    "reaction": [0.02, 0.01],
    "stall_torque": [0.02],
    "joints": [0.2, 0.2],
    "large_on_small": [0.1, 0, 0.003],
}


BOUNDS = {"spheres": SPHERES, "spheres_jax": SPHERES, "brax": BRAX}
BACKENDS = ["kernel", "jax"]


@pytest.mark.parametrize(("engine", "name"), [(e, name) for e in BOUNDS for name in BOUNDS[e]])
def test_known_answers(engine, name):
    errors, bounds = getattr(cases, name)(engine), BOUNDS[engine][name]
    assert all(error <= bound for error, bound in zip(errors.values(), bounds, strict=True)), errors


@pytest.mark.parametrize("engine", cases.ENGINES)
def test_a_slow_ball_on_a_slippery_floor_slows_at_mu_g_and_does_not_stick(engine):
    start = np.array([[(0, y, 0.1, *cases.UPRIGHT, 0) for y in (0, 5)]], np.float32)
    world, push = (
        cases.WORLD.model_copy(update={"friction": 0.005}),
        functools.partial(cases.launched, 0.02),
    )
    motion = probe(
        engine, world, [[cases.chain(0.1)] * 2], start, np.zeros((8, 1, 2, 1)), prepare=push
    )
    assert 0.02 - motion.velocity[-1, 0, 0, 0, 0] == pytest.approx(0.005 * 9.81 * 0.08, rel=0.1)


def test_every_case_is_tested():
    assert set(SPHERES) == {case.__name__ for case in cases.CASES}


@pytest.mark.portability
@pytest.mark.xdist_group("jax")
def test_padding_moves_nothing():
    pairs, start, commands = cases.random_scenes(8, 4, 0.3, 0.0)
    tight = probe("spheres_jax", cases.WORLD, pairs, start, commands)
    # Which gives every fight a larger opponent, far away, and so more padding.
    pairs = [(first, cases.chain(*[0.1] * 8)) for first, _ in pairs]
    loose = probe(
        "spheres_jax", cases.WORLD, pairs, start, np.pad(commands, [(0, 0)] * 3 + [(0, 4)])
    )
    assert (
        loose.position.shape[-2] == 8 and abs(tight.position[-1] - tight.position[0]).max() > 0.05
    )
    assert abs(loose.position[:, :, 0, :4] - tight.position[:, :, 0]).max() < 1e-4


@pytest.mark.parametrize("engine", cases.ENGINES)
def test_a_creature_collides_with_itself(engine):
    """Half a turn of its middle joint would swing this zigzag's tip through its own root."""
    hook = cases.chain(0.2, 0.08, 0.08, 0.2, polar=1.25, twist=np.pi)
    world = cases.WORLD.model_copy(update={"gravity": 0.0})
    command = np.array([0, 0, 0.3, 0])
    motion = cases.simulate(
        engine, [hook, cases.chain(0.1)], [(0, 0, 2), cases.FAR], 2.5, command, world
    )
    depth = faults.penetration(motion.position[:, 0], [hook, cases.chain(0.1)]).max()
    assert -0.02 < depth < 0.1


@pytest.mark.parametrize("engine", ["spheres", "spheres_jax"])
def test_a_spinning_body_on_the_floor_does_not_wind_itself_up(engine):
    screw = packed(chain(4, 0.11, polar=0.48, azimuth=1.6, twist=0.1))
    [stance] = stand([screw], tilted(90)[None], np.zeros((1, 4)))
    motion = cases.simulate(engine, [screw] * 2, [stance.pose[:7], cases.FAR], 20, 1.0)
    assert 10 < abs(motion.spin[:, 0, 0]).max() < 45  # three joints at 10 rad/s


@pytest.mark.parametrize("backend", BACKENDS)
def test_motors_neither_make_free_energy_nor_swim(backend):
    pairs, start, commands = cases.random_scenes(8, 4, 3.0, 0.0)
    in_mujoco = []
    for k, (body, _) in enumerate(pairs):
        drive = (
            open_arena(Settings().rules, backend),
            body,
            start[k, 0],
            [commands[::2, k, 0]] * 4,
        )
        drift = faults.flight_drift(*drive)
        assert faults.energy_gains(*drive).max() < 0.01 and drift["centre_drift"] < 1e-4
        assert drift["angular_momentum_drift"] < 1e-3
        in_mujoco.append(drift["mujoco_angular_momentum_drift"])
    assert max(in_mujoco) > 0.01  # so these drives are hard enough to show a drift


def test_a_limb_cracked_like_a_whip_does_not_blow_up():
    whip = FIXTURES / "whip.json"
    assert fight(whip, whip, starts=16).invalid == 0


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_wedged_sphere_does_not_wind_up_its_contacts(backend):
    """A ball is forced into the hole of a ring of three, where no push can free it."""
    links = [
        link(f"l{k}", "root", "ring", 0.2, polar=0.7, azimuth=k * 2 * np.pi / 3) for k in (-1, 0, 1)
    ]
    pair = [packed(creature([node("root", 1), node("ring")], links, 0.2)), packed(ball(0.1))]
    poses = np.zeros((1, 2, 11), np.float32)
    poses[0, :, 2], poses[0, :, 3] = (1, 1 + 0.4 * np.cos(0.7)), 1
    rules = Settings(gravity=0, fight_seconds=0.6).rules
    batch = Batch.of(rules, pair, np.array([[0, 1]]), poses).changed(ends_on_hit=False)
    solver = open_arena(rules, backend).backend.run(batch, lambda data: data.solver).result()
    most = 10 * 4 * 500 * 4 / 3 * np.pi * 0.2**3  # what gives the ring 10 m/s
    assert solver.deepest > 0.1 and 0 < solver.impulse[..., 0].max() < 1.01 * most


def test_a_fast_chain_stays_on_the_floor():
    for start in range(4):
        seen = replay(FIXTURES / "chain32.json", "dummy", start=start, fight_seconds=5)
        assert not seen.invalid and (seen.position[..., 2] / seen.radius).min() > 0.85


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_tiny_sphere_between_huge_ones_fights_validly(backend):
    assert fight(FIXTURES / "lopsided.json", "dummy", backend=backend).invalid == 0


@pytest.mark.parametrize("name", ["jammed", "wedged"])
def test_limbs_that_grind_on_each_other_stay_apart(name):
    """In one, friction makes a contact overshoot. In the other, a sphere is caught between two."""
    body = packed(load(FIXTURES / f"{name}.json"))
    arena, pair = open_arena(Settings(fight_seconds=5).rules), [body, packed(ball())]
    seats, starts = series(np.array([[0, 1]]), 24, 0, 15, False)
    for who, frames in zip(seats, arena.record(pair, seats, starts), strict=True):
        assert faults.penetration(frames.position, [pair[i] for i in who]).max() < 0.15
