"""Launches as an accelerator gets them, here on the CPU."""

import functools

import jax
import numpy as np
import pytest

from jaxgene import JaxgeneError, Settings, sim
from jaxgene.games.starts import series
from jaxgene.sim.engines import open_arena
from jaxgene.sim.machine import devices
from jaxgene.sim.model import Batch
from jaxgene.sim.run import Queue, Worker
from tests.support import ball, cart, chain, packed, random_creatures

RULES = Settings(fight_seconds=6, start_gap=0.1).rules


@pytest.fixture(scope="module")
def bouts():
    creatures = [packed(made) for made in random_creatures(12)]
    drawn = series(np.random.default_rng(0).integers(12, size=(40, 2)), 2, 0, 15, False)
    outcomes = open_arena(RULES).fight(creatures, *drawn)
    assert len(set(outcomes["fitness"].flat)) > 10 and (outcomes["winner"] >= 0).any()
    return (creatures, *drawn), outcomes.tobytes()


def arena_with_room_for(most):
    """Also gives the width of each launch that is tried."""
    arena, widths = open_arena(RULES), []

    def tight(worker, *arguments):
        launch = Worker.launch(worker, *arguments)
        advance = launch.advance

        def within(*given):
            widths.append(launch.count)
            if launch.count > most:
                raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")
            advance(*given)

        launch.advance = within
        return launch

    for worker in arena.backend.own:
        worker.launch = functools.partial(tight, worker)
    return arena, widths


def test_running_out_of_memory_gives_smaller_launches_and_the_same_bits(bouts, caplog):
    arena, widths = arena_with_room_for(16)
    assert arena.fight(*bouts[0]).tobytes() == bouts[1]
    assert widths[:3] == [arena.fought, arena.fought // 4, 16]
    assert len(widths) == 2 + -(-arena.fought // 16)
    assert "ran out of memory. Going on with 16 fights" in caplog.text


def test_a_device_with_no_memory_at_all_is_an_error(bouts):
    with pytest.raises(JaxgeneError, match="no memory for even 16 fights"):
        arena_with_room_for(0)[0].fight(*bouts[0])


def accelerator(engine):
    worker = Worker(devices.cpu(), None, 1, engine)
    worker.on_cpu, worker.widest = False, 1 << 14
    return worker


@pytest.mark.parametrize("engine", ["kernel", "reference"])
def test_the_queue_gives_out_each_fight_once_and_takes_back_those_that_fail(engine):
    creatures = [packed(chain(size)) for size in (2, 3, 5, 8, 9, 14)]
    rng = np.random.default_rng(0)
    batch = Batch.of(RULES, creatures, rng.integers(6, size=(200, 2)), np.zeros((200, 2, 21)))
    queue, workers, taken = (
        Queue(batch),
        [Worker(devices.cpu(), None, 1, engine), accelerator(engine)],
        [],
    )
    largest, smallest = (queue.take(worker, 1) for worker in workers)
    assert batch.sizes[[*largest, *smallest]].tolist() == [[14, 14], [2, 2]]
    queue.put_back(np.r_[largest, smallest])
    while queue:
        fights = queue.take(rng.choice(workers), rng.integers(1, 30))
        assert engine == "kernel" or len(set((batch.sizes[fights].max(axis=1) + 3) // 4)) == 1
        queue.put_back(fights) if rng.random() < 0.3 else taken.extend(fights)
    assert sorted(taken) == list(range(200))


@pytest.mark.parametrize(("fights", "width"), [(1, 256), (240, 256), (1025, 4096)])
def test_on_an_accelerator_the_jax_engine_has_few_widths_to_compile(fights, width):
    sides = np.zeros((fights, 2), int)
    batch = open_arena(RULES).place([packed(ball())], sides, np.zeros((fights, 3)))
    assert accelerator("reference").launch(batch).shape.fights == width


@pytest.mark.parametrize("physics", ["spheres", "brax"])
@pytest.mark.portability
def test_the_jax_engine_lowers_for_gpus_and_tpus_with_nothing_inexact(physics):
    options = {"physics": physics, "backend": "jax", "relax_seconds": 0}
    made = jax.eval_shape(lambda: sim.make([(cart(), ball())], **options))
    text = jax.jit(sim.advance).trace(*made).lower(lowering_platforms=("cuda", "tpu")).as_text()
    assert "stablehlo.while" in text and "precision = [HIGHEST" in text
    banned = ["callback", "f64", "bf16", "precision = [DEFAULT"]
    assert not [word for word in banned if word in text]


def test_a_call_for_the_results_only_gives_those_of_a_whole_one(bouts):
    arena = open_arena(RULES, "kernel")
    batch = arena.place(*bouts[0])
    whole = arena.backend.run(batch, lambda data: (data.steps, data.stats)).result()
    assert jax.tree.all(jax.tree.map(np.array_equal, arena.backend.run(batch).result(), whole))


@pytest.mark.parametrize("backend", ["kernel", "jax"])
def test_a_restart_replaces_only_its_own_rows(backend):
    arena, fights = open_arena(RULES, backend), np.array([[0, 0], [0, 1], [1, 0]])
    batch = arena.place([packed(chain(3, speed=1)), packed(cart())], fights, np.zeros((3, 3)))

    def launch(rows):
        made = arena.backend.own[0].launch(batch, count=2)
        made.place(batch.only(rows), [0, 1])
        return made

    changed, kept, fresh = launch([0, 1]), launch([0, 1]), launch([2, 1])
    changed.advance(5)
    changed.read().done.all()
    changed.place(batch.only([2]), [0])
    changed.advance(3, restart=np.array([True, False]))
    kept.advance(8)
    fresh.advance(3)
    found = changed.read().spheres.position
    assert (found[0] == fresh.read().spheres.position[0]).all()
    assert (found[1] == kept.read().spheres.position[1]).all()
