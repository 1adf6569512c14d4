"""`jaxgene.sim`, as a user's program calls it."""

import io

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import serialization

import jaxgene
from benchmarks import workloads
from jaxgene import JaxgeneError, sim
from jaxgene.phenotype import pack
from jaxgene.sim.blocks import expanded
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import check
from tests.support import ball, cart, chain, random_creatures
from tests.support.data import corrupted, differences, rows

END = 10**9  # ticks
ENGINES = {"kernel": {}, "jax": {"backend": "jax"}, "brax": {"physics": "brax"}}
NEAR = {"start_gap": 0.02, "fight_seconds": 1, "relax_seconds": 0}


@pytest.fixture(scope="module")
def pairs():
    a, b = random_creatures(2, add_neuron=1.5)
    return [(cart(), ball(0.2)), (a, b)]


@pytest.fixture(scope="module")
def made(pairs):
    return sim.make(pairs, 2, **NEAR)


@pytest.fixture(scope="module", params=ENGINES)
def on_each_engine(request, pairs):
    return sim.make(pairs, 2, **NEAR, **ENGINES[request.param])


def saved_and_loaded(data, rng):
    if rng.random() < 0.5:
        return serialization.from_bytes(data, serialization.to_bytes(data))
    np.savez(file := io.BytesIO(), *jax.tree.leaves(data))
    return jax.tree.unflatten(
        jax.tree.structure(data), np.load(io.BytesIO(file.getvalue())).values()
    )


def assert_any_cuts_give_the_whole(model, data, seeds):
    """Each fight is cut in its own places."""
    whole = sim.advance(model, data, np.full(data.done.shape, END, np.int32))
    assert whole.done.all() and whole.stats.hit.any() and whole.contact_steps.any()
    for seed in range(seeds):
        rng, pieces = np.random.default_rng(seed), data
        while not np.all(pieces.done):
            ticks = rng.choice([0, 1, 1, 2, 7, 30], data.done.shape).astype(np.int32)
            pieces = sim.advance(model, pieces, ticks)
            pieces = saved_and_loaded(pieces, rng) if rng.random() < 0.3 else pieces
        assert not differences(pieces, whole)
    return whole


def test_a_fight_cut_into_any_pieces_or_saved_between_them_has_the_bits_of_the_whole(
    on_each_engine,
):
    assert_any_cuts_give_the_whole(*on_each_engine, seeds=1)


@pytest.mark.parametrize("fights", ["stored", "evolved", "of all sizes"])
def test_the_kernel_keeps_its_bits_through_any_cuts_of_hard_fights(fights):
    arena = open_arena(jaxgene.Settings(start_gap=0.05).rules)
    bouts = {
        "stored": check.stored_fights,
        "evolved": lambda: workloads.build("evolved", 48),
        "of all sizes": lambda: workloads.of_all_sizes(48, 1, 0),
    }[fights]()
    model = expanded(arena.place(*bouts), "kernel")
    whole = assert_any_cuts_give_the_whole(model, sim.advance(model, None, 0), seeds=2)
    assert fights != "stored" or (whole.solver.substeps_taken > whole.steps).any()
    assert not differences(sim.advance(model, None, END), whole)


def test_the_results_are_those_of_fight_many_row_for_row():
    pairs, options = [("alpha", "beta"), ("buggy", "hedgehog")], {"seed": 3, "any_bearing": True}
    model, data = sim.make(pairs, 4, **options)
    got = sim.results(model, sim.advance(model, data, END))
    expected = jaxgene.fight_many(pairs, 4, **options)
    assert {k: v.tolist() for k, v in got.items()} == {k: expected[k].tolist() for k in got}
    assert got.keys() == jaxgene.fight_function(pairs)[0](jaxgene.fight_function(pairs)[1]).keys()
    assert len(set(got["winner"].tolist())) > 1


def test_observing_gives_the_sensors_of_a_replay_with_the_first_of_the_pair_first():
    model, data = sim.make([("buggy", "worm")], 2)
    seen = np.asarray(sim.observe(model, sim.advance(model, data, 40)))
    for start in range(2):
        replay = jaxgene.replay("buggy", "worm", start=start, fight_seconds=1)
        for side, size in enumerate(np.bincount(replay.side)):
            assert (
                seen[start, side, :size].tolist()
                == replay.sensors[40, replay.side == side].tolist()
            )
            assert not seen[start, side, size:].any()


def test_each_row_has_its_own_friction_gravity_and_rules():
    rng, pairs = np.random.default_rng(0), [("alpha", "beta"), ("buggy", "worm"), ("flail", "rake")]
    varied = {
        "friction": rng.uniform(0.2, 1.8, 6),
        "gravity": jnp.asarray(rng.uniform(1, 20, 6)),
        "time_step": [0.01, 0.005] * 3,
        "fight_seconds": [4, 3, 5, 4, 3, 5],
    }
    model, data = sim.make(pairs, 2, **varied)
    got = sim.results(model, sim.advance(model, data, END))
    for row in range(6):
        own = {name: values[row] for name, values in varied.items()}
        alone = jaxgene.fight_many([pairs[row // 2]], 2, **own)
        assert {k: v[row].item() for k, v in got.items()} == {k: alone[k][row % 2] for k in got}
    assert got["path_a"][0] != jaxgene.fight_many(pairs[:1], fight_seconds=4)["path_a"]


def test_every_engine_takes_its_constants_from_each_row(on_each_engine):
    """Without gravity nothing falls, and without friction nothing can drive."""
    model, data = on_each_engine
    model, data = rows((model, data), [0] * 4)
    gravity, friction = np.array([[9.81, 9.81, 0, 3], [1, 0, 1, 0.5]], np.float32)
    ticks, changed = (
        np.full(4, 10, np.int32),
        model.world.replace(gravity=gravity, friction=friction),
    )
    together = sim.advance(model.replace(world=changed), data, ticks)
    for k in range(4):
        alone = sim.advance(model.replace(world=rows(changed, [k] * 4)), data, ticks)
        assert not differences(rows(alone, 0), rows(together, k))
    assert len(set(together.stats.path[:, 0].tolist())) == 4


def test_it_works_under_jit_vmap_and_scan(made):
    """The tests of `fight_function` hold the JAX engine to this, and those of `FightEnv` Brax."""
    model, data = made

    def play(model, data):
        def tick(data, _):
            return sim.advance(model, data), sim.observe(model, data)

        data, seen = jax.lax.scan(tick, data, None, 5)
        return sim.results(model, data), seen

    columns, seen = jax.jit(jax.vmap(play))(model, data)
    expected = sim.advance(model, data, np.full(4, 5, np.int32))
    assert not differences(columns, sim.results(model, expected))
    assert seen.shape == (4, 5, 2, 4, 9) and (seen[:, 0] == sim.observe(model, data)).all()


def test_one_model_serves_many_actions_under_vmap_and_by_broadcasting(made):
    model, data = made
    actions = np.random.default_rng(0).uniform(-1, 1, (3, 4, 2, 4)).astype(np.float32)
    mapped = jax.vmap(lambda each: sim.advance(model, data, 9, each))(actions)
    repeated = jax.tree.map(lambda x: np.stack([x] * 3), data)
    assert not differences(mapped, sim.advance(model, repeated, 9, actions))
    assert not differences(rows(mapped, 2), sim.advance(model, data, 9, actions[2]))
    assert differences(rows(mapped, 1), rows(mapped, 2))


@pytest.mark.parametrize("driven", [(0,), (1,), (0, 1)])
def test_the_commands_that_a_brain_would_give_repeat_its_fight(driven):
    model, data = sim.make([("alpha", "beta")], 2, start_gap=0.1, fight_seconds=3)

    def think(data, _):
        data = sim.advance(model, data)
        return data, data.signals.motors

    def obey(data, motors):
        actions = tuple(motors[:, side] if side in driven else None for side in range(2))
        return sim.advance(model, data, actions=actions), None

    thought, motors = jax.lax.scan(think, data, None, 150)
    obeyed, _ = jax.lax.scan(obey, data, motors)
    assert set(differences(thought, obeyed)) <= {".signals.outputs", ".signals.last_inputs"}
    assert not obeyed.signals.outputs[:, driven].any() and thought.stats.work.min() > 1


def test_actions_are_clipped_a_limp_side_does_no_work_and_a_nan_harms_one_side(made):
    model, data = made
    ahead = np.array([np.nan, 1, -1, 0])  # the root has no motor
    full, beyond = (sim.advance(model, data, 5, (scale * ahead, None)) for scale in (1, 50))
    assert not differences(full, beyond) and (full.stats.work[:2, 0] > 0).all()
    limp = sim.advance(model, data, 5, limp=np.array([True, False]))
    assert not limp.stats.work[:, 0].any() and limp.stats.work[2:, 1].all()
    spoilt = np.tile(ahead, (4, 1))
    spoilt[1, 1] = np.nan
    after = sim.advance(model, data, 5, (spoilt, None))
    assert after.stats.broken.tolist() == [[False] * 2, [True, False], [False] * 2, [False] * 2]
    assert not differences(rows(after, [0, 2, 3]), rows(full, [0, 2, 3]))


def test_a_finished_fight_stays_as_it_is_and_the_arguments_are_not_changed(on_each_engine):
    model, data = on_each_engine
    before, ticks = jax.tree.map(np.array, data), np.full(4, END, np.int32)
    ended = sim.advance(model, data, ticks)
    assert not differences(data, before) and not differences(
        sim.advance(model, ended, ticks), ended
    )


def test_a_body_that_breaks_the_physics_while_relaxing_forfeits_from_either_seat():
    model, data = sim.make([(chain(4, 0.2, polar=0.1), ball())], 2, speed_limit=1.0)
    columns = sim.results(model, data)
    assert data.done.all() and columns["broken_a"].all() and not columns["broken_b"].any()
    assert not columns["fitness_b"].any() and not data.refused.any()


@pytest.mark.parametrize(
    ("group", "name", "value"),
    [
        ("body", "size", 0),
        ("body", "size", 5),
        ("body", "parent", 1),  # itself, for sphere 1
        ("body", "parent", -1),
        ("brain", "size", 1000),
        ("brain", "opcode", 24),
        ("brain", "sources", 10**9),
        ("brain", "motor_source", pack.FIRST_SENSOR + 4),  # of a fifth sphere
        ("brain", "motor_source", pack.FIRST_NEURON + 2),
        ("world", "solver_sweeps", 1001),
        ("game", "max_steps", 6_000_001),
        ("game", "steps_per_tick", 0),
        ("solver", "substeps", 3),
        ("solver", "substeps", 0),
        ("solver", "count", 137),
    ],
)
def test_a_row_out_of_bounds_is_refused_and_harms_no_other(on_each_engine, group, name, value):
    ticks, sound = np.full(4, 2, np.int32), on_each_engine
    model, data = jax.tree.map(np.array, sound)
    getattr(getattr(data if group == "solver" else model, group), name)[0] = value
    after = sim.advance(model, data, ticks)
    assert after.refused.tolist() == after.done.tolist() == [True, False, False, False]
    assert after.stats.broken[0].all() and after.steps[0] == 0
    assert not differences(rows(after, slice(1, 4)), rows(sim.advance(*sound, ticks), slice(1, 4)))


@pytest.mark.portability
@pytest.mark.xdist_group("jax")
def test_the_kernel_and_the_reference_refuse_the_same_corrupted_rows(made):
    rng, ticks, refused = np.random.default_rng(0), np.zeros(4, np.int32), []
    for _ in range(150):
        model, data = corrupted(made, rng)
        ours, theirs = (
            sim.advance(model.replace(engine=e), data, ticks) for e in ("kernel", "reference")
        )
        assert ours.refused.tolist() == theirs.refused.tolist()
        refused.append(sim.advance(model, data, 3).refused.any())
    assert 0.2 < np.mean(refused) < 0.8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, d: sim.advance(d, m), "takes a Model and then a Data"),
        (lambda m, d: sim.advance(m, d, -1), "0 or more"),
        (lambda m, d: sim.advance(m, d, 1.5), "whole number"),
        (lambda m, d: sim.advance(m, d, actions=np.zeros((4, 2, 3))), r"not \(4, 2, 4\)"),
        (lambda m, d: sim.advance(m, d, actions=(np.zeros((3, 4)), None)), r"not \(4, 4\)"),
        (lambda m, d: sim.advance(m, d, actions=(None,) * 3), "one for each side"),
        (lambda m, d: sim.advance(m, rows(d, slice(3))), "model.body.size has the shape"),
        (lambda m, d: sim.advance(m, d.replace(solver=None)), "data lacks an array"),
        (lambda m, d: sim.advance(m.replace(engine="brax"), d), "for other physics"),
        (lambda m, d: sim.make([]), "no fights"),
        (lambda m, d: sim.make([("worm", "worm")], 3, friction=[1, 2]), "2 values for 3 fights"),
        (lambda m, d: sim.make([("worm", "worm")], 2, friction=[1, -2]), "friction"),
    ],
)
def test_a_mistake_gets_a_message_that_names_it(made, call, message):
    with pytest.raises(JaxgeneError, match=message):
        call(*made)


def test_64_bit_numbers_and_strict_options_change_nothing(made, pairs):
    expected = sim.advance(*made, 7)
    with (
        jax.enable_x64(True),
        jax.numpy_rank_promotion("raise"),
        jax.numpy_dtype_promotion("strict"),
    ):
        model, data = sim.make(pairs, 2, **NEAR)
        model = model.replace(world=model.world.replace(friction=jnp.ones(4, jnp.float64)))
        assert not differences(jax.jit(sim.advance)(model, data, 7), expected)
