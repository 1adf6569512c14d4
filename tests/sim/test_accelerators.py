"""The JAX rollout as an accelerator runs it, here on the CPU."""

import jax
import numpy as np
import pytest

from jaxgene import JaxgeneError, Settings
from jaxgene.games.starts import series
from jaxgene.sim import devices, open_arena
from jaxgene.sim.arena import Arena
from jaxgene.sim.jax.backend import JaxBackend
from jaxgene.sim.jax.launches import Launches, width_for
from jaxgene.sim.jax.program import Shape, WholeProgram
from tests.support import packed, random_creatures

RULES = Settings(fight_seconds=6, start_gap=0.1).rules


@pytest.fixture(scope="module")
def bouts():
    creatures = [packed(made) for made in random_creatures(12)]
    return creatures, *series(np.random.default_rng(0).integers(12, size=(20, 2)), 2, 0, 15, False)


def device_with_room_for(most, monkeypatch):
    """Gives the widths of the calls that are made."""
    calls, real = [], WholeProgram.on

    def on(program, device):
        def call(*arguments):
            calls.append(program.shape.width)
            if program.shape.width > most:
                raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: Out of memory")
            return real(program, device)(*arguments)

        return call

    monkeypatch.setattr(WholeProgram, "on", on)
    return calls


def arena_on(count, **options):
    return Arena(
        JaxBackend(RULES, workers=Launches("spheres", devices.local()[:1] * count, **options))
    )


def test_running_out_of_memory_gives_smaller_launches_with_the_bits_of_tiles(bouts, monkeypatch):
    calls = device_with_room_for(16, monkeypatch)
    expected = open_arena(RULES, "jax").fight(*bouts)
    assert len(set(expected["fitness"].flat)) > 10 and (expected["winner"] >= 0).any()
    arena = arena_on(1)
    assert arena.fight(*bouts).tobytes() == expected.tobytes()
    assert calls == [256, 64, 16] + [16] * -(-arena.fought // 16)  # relaxing, and then the fights


def test_devices_each_take_their_share_in_one_call(bouts, monkeypatch):
    calls, arena = device_with_room_for(16, monkeypatch), arena_on(3, widest=16)
    assert arena.fight(*bouts).tobytes() == open_arena(RULES, "jax").fight(*bouts).tobytes()
    assert len(calls) == 2 * 3


def test_a_device_with_no_memory_at_all_is_an_error(bouts, monkeypatch):
    device_with_room_for(0, monkeypatch)
    with pytest.raises(JaxgeneError, match="no memory for even 16 fights"):
        arena_on(1).fight(*bouts)


def test_launches_follow_the_batch_and_the_memory():
    cases = ((240, 80), (24_576, 80), (10**6, 40), (10**6, 2), (10**6, 0.001))
    widths = [width_for(fights, 16, 128, int(gb * 2**30)) for fights, gb in cases]
    assert widths == [256, 65536, 16384, 1024, 16]


@pytest.mark.parametrize("physics", ["spheres", "brax"])
def test_the_rollout_lowers_for_gpus_and_tpus_with_nothing_inexact(physics):
    exported = WholeProgram(Shape(physics, 4, 128, 256)).trace("cuda", "tpu")
    text = exported.mlir_module()
    assert "stablehlo.while" in text and exported.platforms == ("cuda", "tpu")
    banned = ["callback", "f64", "bf16", "precision = [DEFAULT"]
    banned += ["scatter", "dot_general", "convolution", "custom_call"] * (physics == "spheres")
    assert not [word for word in banned if word in text]
