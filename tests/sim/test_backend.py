"""Launches as an accelerator gets them, here on the CPU."""

import jax
import numpy as np
import pytest

from jaxgene import JaxgeneError, Settings, sim
from jaxgene.games.starts import series
from jaxgene.sim import devices
from jaxgene.sim.engines import open_arena
from jaxgene.sim.reference.backend import ReferenceBackend
from tests.support import ball, cart, packed, random_creatures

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
    load = arena.backend.load

    def tight(*arguments):
        launch = load(*arguments)

        def advance(*given):
            widths.append(launch.room.fights)
            if launch.room.fights > most:
                raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")
            return launch.advance(*given)

        return launch._replace(advance=advance)

    arena.backend.load = tight
    return arena, widths


def test_running_out_of_memory_gives_smaller_launches_and_the_same_bits(bouts, caplog):
    arena, widths = arena_with_room_for(16)
    assert arena.fight(*bouts[0]).tobytes() == bouts[1]
    assert widths[:3] == [256, 64, 16] and len(widths) == 2 + -(-arena.fought // 16)
    assert "ran out of memory. Going on with 16 fights" in caplog.text


def test_a_device_with_no_memory_at_all_is_an_error(bouts):
    with pytest.raises(JaxgeneError, match="no memory for even 16 fights"):
        arena_with_room_for(0)[0].fight(*bouts[0])


def test_devices_each_take_their_share_in_one_launch(bouts, monkeypatch):
    arena, widths = arena_with_room_for(1000)
    arena.backend.workers *= 3
    monkeypatch.setattr(devices, "on_cpu", lambda: False)
    assert arena.fight(*bouts[0]).tobytes() == bouts[1] and widths == [64] * 3


@pytest.mark.parametrize(("fights", "width"), [(1, 256), (240, 256), (1025, 4096)])
def test_on_an_accelerator_the_jax_engine_has_few_widths_to_compile(fights, width, monkeypatch):
    sides = np.zeros((fights, 2), int)
    batch = open_arena(RULES).place([packed(ball())], sides, np.zeros((fights, 3)))
    monkeypatch.setattr(devices, "on_cpu", lambda: False)
    assert ReferenceBackend("spheres").load(batch, devices.local()[0]).room.fights == width


@pytest.mark.parametrize("physics", ["spheres", "brax"])
def test_the_jax_engine_lowers_for_gpus_and_tpus_with_nothing_inexact(physics):
    options = {"physics": physics, "backend": "jax", "relax_seconds": 0}
    made = jax.eval_shape(lambda: sim.make([(cart(), ball())], **options))
    text = jax.jit(sim.advance).trace(*made).lower(lowering_platforms=("cuda", "tpu")).as_text()
    assert "stablehlo.while" in text and "precision = [HIGHEST" in text
    banned = ["callback", "f64", "bf16", "precision = [DEFAULT"]
    assert not [word for word in banned if word in text]
