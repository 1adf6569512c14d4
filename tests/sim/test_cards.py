"""Machines with NVIDIA cards, by way of a stand-in driver."""

import ctypes
import functools
import json
import os
import threading

import jax
import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError, Settings, sim
from jaxgene.api import doctor, gpu_parts
from jaxgene.envs.gymnasium import VectorFightEnv
from jaxgene.games.starts import series
from jaxgene.sim import engines, run, stepping
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import cards, check, driver, nvrtc
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.launch import KernelLaunch
from jaxgene.sim.machine import devices
from jaxgene.training import loop
from tests.support import TINY, packed, ptx, random_creatures
from tests.support import driver as stand_in

RULES = Settings(fight_seconds=3, start_gap=0.1).rules
BUILDING = "Building the kernel for the {}, once...\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return stand_in.build(tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="module")
def bouts():
    """Fights, and their outcomes on the CPU. Their bodies are then settled."""
    creatures = [packed(made) for made in random_creatures(12)]
    drawn = series(np.random.default_rng(0).integers(12, size=(60, 2)), 2, 0, 15, False)
    outcomes = open_arena(RULES).fight(creatures, *drawn)
    assert len(set(outcomes["fitness"].flat)) > 10 and len(set(outcomes["seconds"])) > 2
    return (creatures, *drawn), outcomes.tobytes()


@pytest.fixture
def machine(built, bouts, tmp_path, monkeypatch, request):
    if "checking" not in request.fixturenames:
        monkeypatch.setattr(check, "verify", lambda backend: None)
    made = stand_in.Machine(built, monkeypatch)
    monkeypatch.setenv("JAXGENE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("JAXGENE_DEVICE", "gpu")
    monkeypatch.setattr(run, "FIGHTS_A_CORE", 4)
    yield made
    made.assert_tidy()


@pytest.fixture
def checking():
    """For a test in which the machine's cards take the self-check, which others skip for speed."""


def fights_rightly(bouts, **options):
    return open_arena(RULES, **options).fight(*bouts[0]).tobytes() == bouts[1]


def warnings(caplog):
    return [record.getMessage() for record in caplog.records]


def watch_launches(worker):
    """Gives a list that gains each call's launch and ticks."""
    assert worker.prepare()
    seen, make = [], worker.launch

    def watched(*given):
        launch = make(*given)
        advance = launch.advance
        launch.advance = lambda ticks, *rest: (seen.append((launch, ticks)), advance(ticks, *rest))
        return launch

    worker.launch = watched
    return seen


def fights_in(seen):
    """The sizes [F, 2] of all the fights of those launches."""
    return np.concatenate([launch.batch.sizes for launch in dict(seen)])


@pytest.mark.portability
@pytest.mark.xdist_group("ptx")
def test_the_ptx_runs_by_way_of_the_handler_and_the_driver(built, tmp_path, monkeypatch):
    creatures, seats, starts = check.stored_fights()
    rules = Settings(fight_seconds=0.3, relax_seconds=0, start_gap=0.05).rules
    right = open_arena(rules).fight(creatures, seats, starts)
    for lanes in nvrtc.CLASSES:
        ptx.compiled(lanes)
    machine = stand_in.Machine(built, monkeypatch, ptx.build_interpreter(tmp_path))
    monkeypatch.setenv("JAXGENE_CACHE", "off")
    monkeypatch.setenv("JAXGENE_DEVICE", "gpu")
    monkeypatch.setattr(check, "verify", lambda backend: None)  # test_ptx.py takes that time
    monkeypatch.setattr(run, "_FIRST_DEPTH", 8)
    assert open_arena(rules).fight(creatures, seats, starts).tobytes() == right.tobytes()
    machine.assert_tidy()
    assert not machine.cards[0].error and machine.launches[:4] == [(0, 32), (0, 16)] * 2


def test_each_kind_of_card_is_built_for_and_checked_once(machine, bouts, monkeypatch, capsys):
    checked = []
    monkeypatch.setattr(check, "verify", lambda card: checked.append(machine.cards.index(card)))

    def builds_for(*names):
        machine.boot(*names)
        del checked[:], machine.builds[:]
        assert fights_rightly(bouts) and not any(card.error for card in machine.cards)
        assert len(machine.builds) == len(checked) * len(nvrtc.CLASSES)
        assert capsys.readouterr().err == "".join(BUILDING.format(names[k]) for k in checked)
        return checked

    assert builds_for("H100", "H100") == [0]
    assert builds_for("H100", "T4") == [1]
    assert builds_for("T4") == []
    machine.driver_version += 10
    assert builds_for("T4") == [0]
    entry = min(devices.cache_folder().glob("*.cubin"), key=lambda path: -path.stat().st_mtime_ns)
    entry.write_bytes(b"damaged")
    assert builds_for("T4") == [0]


@pytest.mark.parametrize(
    ("card", "cuda", "majors"),
    [("H100", 13000, (13, 12)), ("T4", 12040, (12,)), ("P100", 13000, (12,))],
)
def test_the_compiler_suits_the_card_and_the_driver(machine, card, cuda, majors, monkeypatch):
    asked, found = [], nvrtc.find()
    monkeypatch.setattr(nvrtc, "find", lambda *majors: asked.append(majors) or found)
    machine.boot(card)
    machine.driver_version = cuda
    assert machine.cards[0].prepare() and asked == [majors]


def test_cards_share_a_batch_and_small_bodies_need_no_large_launch(machine, bouts):
    machine.boot("H100", "T4")
    seen = [watch_launches(card) for card in machine.cards]
    del machine.launches[:]
    arena = open_arena(RULES)
    assert arena.fight(*bouts[0]).tobytes() == bouts[1]
    assert sorted(len(fights_in(each)) for each in seen) == [
        arena.fought // 2,
        -(-arena.fought // 2),
    ]
    assert set(machine.launches) == {(0, 16), (1, 16)}
    assert arena.backend.describe() == "H100, 1 device, and T4, 1 device"
    assert open_arena(RULES, threads=1).backend.describe() == "H100, 1 device"


def test_launches_are_short_and_only_results_come_back(machine, bouts, monkeypatch):
    seen = watch_launches(machine.cards[0])
    monkeypatch.setattr(run, "_FIRST_DEPTH", 20)
    monkeypatch.setattr(run, "next_ticks", lambda ticks, seconds: ticks + 1)
    fetched, fetch = set(), KernelLaunch._fetch
    monkeypatch.setattr(
        KernelLaunch, "_fetch", lambda *given: (fetched.add(given[1]), fetch(*given))[1]
    )
    assert fights_rightly(bouts)
    assert [ticks for _, ticks in seen[:3]] == [10, 11, 12]
    assert fetched == {"done", "refused", "stats"}


@pytest.mark.parametrize("seconds_a_tick", [1e-5, 1e-3, 0.04, 3])
@pytest.mark.parametrize("ticks", [1, 256])
def test_launches_come_to_take_half_a_second(seconds_a_tick, ticks):
    for _ in range(8):
        ticks = run.next_ticks(ticks, 0.02 + ticks * seconds_a_tick)
        assert ticks == 1 or ticks * seconds_a_tick <= 0.5
    assert ticks >= 1 and ticks * seconds_a_tick > 0.4


def test_ctrl_c_starts_no_further_launch(machine, bouts, monkeypatch):
    card, backend = machine.cards[0], open_arena(RULES).backend
    batch, seen = open_arena(RULES).place(*bouts[0]), watch_launches(card)
    launched, cancelled = threading.Event(), threading.Event()
    monkeypatch.setattr(run, "_FIRST_DEPTH", 2)
    monkeypatch.setattr(run, "next_ticks", lambda *_: (launched.set(), cancelled.wait(60))[1])
    pending = backend.run(batch, lambda data: data.steps)
    assert launched.wait(60)
    pending.cancel()
    cancelled.set()
    assert pending.result() is None and len(seen) == 1


def test_auto_keeps_a_small_batch_and_recordings_on_the_cpu(machine, monkeypatch):
    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    jaxgene.fight("alpha", "beta", starts=4, fight_seconds=1)
    jaxgene.replay("alpha", "beta", fight_seconds=1)
    assert not machine.calls and not machine.builds


def test_in_auto_the_cpu_takes_the_largest_fights_and_none_is_fought_twice(
    machine, bouts, monkeypatch
):
    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    arena = open_arena(RULES)
    on_card, on_cpu = map(watch_launches, (machine.cards[0], arena.backend.own[0]))
    assert arena.fight(*bouts[0]).tobytes() == bouts[1]
    small, large = (fights_in(seen).sum(axis=1) for seen in (on_card, on_cpu))
    assert len(small) + len(large) == arena.fought and small.min() < small.max() <= large.min()
    assert "H100, 1 device, and CPU (" in arena.describe()


def test_a_card_that_has_proved_slow_leaves_most_to_the_cpu(machine, bouts, monkeypatch):
    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    arena, card = open_arena(RULES), machine.cards[0]
    seen, card.seconds = watch_launches(card), 100.0
    assert arena.fight(*bouts[0]).tobytes() == bouts[1]
    assert seen[0][0].count < arena.fought / 10


def test_bodies_settle_on_the_cpu_and_so_never_wait_for_a_card(machine, bouts):
    arena = open_arena(Settings(relax_seconds=0.13).rules)
    launched = len(machine.launches)
    arena.settle(bouts[0][0])
    assert len(machine.launches) == launched


def fail(name, error):
    return lambda machine, _: machine.failing.update({name: lambda *_: error})


def no_driver(machine, monkeypatch):
    monkeypatch.setattr(driver, "LIBRARY", "libnonesuch.so.1")


def no_nvrtc(machine, monkeypatch):
    monkeypatch.setattr(nvrtc, "find", nvrtc.find.__wrapped__)
    monkeypatch.setattr(nvrtc, "_candidates", lambda name: [])


def wrong_bits(machine, monkeypatch):
    monkeypatch.setattr(check, "DIGESTS", {})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (no_driver, "NVIDIA's driver could not be loaded"),
        (no_nvrtc, "pip install nvidia-cuda-nvrtc"),
        (fail("cuInit", "NO_DEVICE"), "cuInit failed with CUDA_ERROR_NO_DEVICE"),
        (fail("cuDevicePrimaryCtxRetain", "OUT_OF_MEMORY"), "CUDA_ERROR_OUT_OF_MEMORY"),
        (fail("cuModuleLoadData", "NO_BINARY_FOR_GPU"), "CUDA_ERROR_NO_BINARY_FOR_GPU"),
        (fail("cuModuleGetFunction", "new"), "cuModuleGetFunction failed with an unknown error"),
        (fail("cuLaunchKernel", "LAUNCH_TIMEOUT"), "failed to run.*CUDA_ERROR_LAUNCH_TIMEOUT"),
        (wrong_bits, "fought the stored fights otherwise"),
    ],
)
@pytest.mark.usefixtures("checking")
def test_a_card_that_cannot_start_is_an_error_for_gpu_and_a_warning_for_auto(
    machine, bouts, spoil, cause, monkeypatch, caplog
):
    spoil(machine, monkeypatch)
    with pytest.raises(JaxgeneError, match=f"cannot be used on the H100, .*{cause}"):
        open_arena(RULES)
    machine.boot("H100")
    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    assert fights_rightly(bouts) and fights_rightly(bouts)
    [said] = warnings(caplog)
    assert machine.cards[0].error in said and "the same results" in said
    assert not list(devices.cache_folder().glob("*.cubin"))
    assert open_arena(RULES).describe().startswith("CPU (")


@pytest.mark.usefixtures("checking")
def test_a_card_with_the_wrong_bits_is_unloaded(machine, monkeypatch):
    wrong_bits(machine, monkeypatch)
    assert not machine.cards[0].prepare()
    with pytest.raises(KernelError, match="not loaded on this GPU"):
        check.verify(run.Worker(devices.cpu(), cards.handler()))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        ("cuLaunchKernel", "LAUNCH_TIMEOUT", "launch failed with CUDA_ERROR_LAUNCH_TIMEOUT (702)"),
        ("cuMemsetD32Async", "new", "launch failed with an unknown error (12345)"),
        ("cuCtxPushCurrent_v2", "NO_DEVICE", "CUDA_ERROR_NO_DEVICE"),
        ("xlaStream", "any", "xlaStream"),
        ("xlaOrdinal", "any", "xlaOrdinal"),
        ("cuLaunchKernel", "OUT_OF_MEMORY", "no memory for even 16 fights"),
        ("xlaAllocate", "any", "no memory for even 16 fights"),
    ],
)
def test_the_cpu_takes_over_from_a_card_that_fails_amid_a_batch(
    machine, bouts, call, error, cause, monkeypatch, caplog
):
    assert machine.cards[0].prepare()
    monkeypatch.setattr(run, "_FIRST_DEPTH", 2)
    first = machine.calls[call]
    machine.failing[call] = lambda *_: machine.calls[call] > first + 1 and error
    assert fights_rightly(bouts)
    assert cause in warnings(caplog)[-1] and "The H100 cannot be used" in warnings(caplog)[-1]
    calls = machine.calls.total()
    assert fights_rightly(bouts) and machine.calls.total() == calls


def test_a_card_that_is_short_of_memory_goes_on_with_smaller_launches(machine, bouts, caplog):
    seen = watch_launches(machine.cards[0])
    machine.failing["cuLaunchKernel"] = lambda *_: seen[-1][0].count > 40 and "OUT_OF_MEMORY"
    assert fights_rightly(bouts) and not machine.cards[0].error
    narrow = seen[0][0].count // 4
    assert max(launch.count for launch, _ in seen[1:]) == narrow
    assert warnings(caplog) == [
        f"The device ran out of memory. Going on with {narrow} fights at once."
    ]


def test_where_jax_has_no_cpu_the_card_does_all_or_says_why_not(machine, bouts, monkeypatch):
    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    monkeypatch.setattr(devices, "cpu", lambda: None)
    monkeypatch.setattr(engines, "find_kernel", functools.cache(engines.find_kernel.__wrapped__))
    assert fights_rightly(bouts)
    before = len(machine.launches)
    jaxgene.replay("alpha", "beta", fight_seconds=0.2)
    assert len(machine.launches) > before
    machine.failing["cuLaunchKernel"] = lambda *_: "LAUNCH_TIMEOUT"
    for _ in range(2):
        with pytest.raises(JaxgeneError, match=r"LAUNCH_TIMEOUT.*unset JAX_PLATFORMS"):
            fights_rightly(bouts)


@pytest.mark.usefixtures("checking")
@pytest.mark.parametrize(("device", "count"), [("cpu", 4096), ("auto", 1)])
def test_an_environment_follows_the_device_that_is_asked_for(machine, monkeypatch, device, count):
    monkeypatch.setenv("JAXGENE_DEVICE", device)
    envs = VectorFightEnv(count)
    envs.reset(seed=0)
    assert envs.step(np.ones((count, 6)))[1].any() and not machine.launches


def test_the_handler_claims_no_newer_interface_than_its_caller_has():
    """Structs of XLA's C interface, as 64-bit words. A plugin crashes at a newer one."""
    api, metadata = np.zeros((2, 16), np.uint64)
    api[4] = 2 << 32  # version 0.2
    extension = np.array([32, 1, 0, metadata.ctypes.data], np.uint64)
    call = np.array([0, extension.ctypes.data, api.ctypes.data], np.uint64)
    engines.find_kernel().library.code.handler(ctypes.c_void_p(call.ctypes.data))
    assert metadata[3] == api[4]


def test_a_users_jax_program_runs_on_the_card(machine, monkeypatch):
    def ended():
        stepping._advance.clear_cache()
        model, data = sim.make([("alpha", "beta")], starts=2, fight_seconds=1)
        return jax.device_get(sim.advance(model, data, 5)).spheres.position

    monkeypatch.setenv("JAXGENE_DEVICE", "auto")
    on_card = ended()  # which builds and checks the kernel while JAX is tracing
    del machine.launches[:]
    assert np.array_equal(on_card, ended()) and machine.launches == [(0, 16)] * 2
    machine.boot()
    assert np.array_equal(on_card, ended()) and len(machine.launches) == 2
    machine.boot("T4")
    machine.failing["cuInit"] = lambda *_: "NO_DEVICE"
    with pytest.raises(JaxgeneError, match=r"NO_DEVICE.*JAX_PLATFORMS=cpu"):
        ended()


def test_a_run_whose_card_fails_ends_as_on_the_cpu(machine, tiny_run, tmp_path, monkeypatch, cli):
    breeders, breeder = [], loop.Breeder
    monkeypatch.setattr(loop, "Breeder", lambda n, *rest: breeders.append(n) or breeder(n, *rest))
    monkeypatch.setattr(devices, "on_cpu", lambda: False)
    monkeypatch.delenv("JAXGENE_DEVICE")
    assert machine.cards[0].prepare()
    first = len(machine.launches)
    machine.failing["cuLaunchKernel"] = lambda *_: len(machine.launches) > first + 4 and "NO_DEVICE"
    flags = [f"--{name}={value}" for name, value in TINY.items()]
    words = ("--out", tmp_path / "run", "--generations=6", "--device=gpu", "--threads=1", *flags)
    code, _, said = cli("train", *words)
    assert code == 0 and said.count("The H100 cannot be used") == 1 and breeders == [1]
    assert jaxgene.Run(tmp_path / "run").champion().genotype == tiny_run.champion().genotype
    assert "JAXGENE_DEVICE" not in os.environ


@pytest.mark.usefixtures("checking")
def test_doctor_checks_each_card_again(machine, monkeypatch, cli):
    monkeypatch.setattr(doctor, "_SECONDS", 0.001)
    machine.boot("H100", "T4")
    machine.failing["cuModuleLoadData"] = lambda *_: (
        machine.builds[-1][0] == "7.5" and "NO_BINARY_FOR_GPU"
    )
    good, bad = json.loads(cli("doctor", "--json", "--device", "auto")[1])["gpus"]
    assert (good["self_check"], good["compute_capability"]) == ("passed", "9.0")
    assert bad["self_check"].startswith("failed: the driver's cuModuleLoadData")


def test_the_gpu_check_does_not_pass_on_what_the_cpu_took_over(machine, monkeypatch, capsys):
    paired = gpu_parts._paired
    monkeypatch.setattr(gpu_parts, "_paired", lambda creatures, _: paired(creatures, 4))
    gpu_parts.main("bits")
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["on"][:4] for row in rows] == ["H100"] * 2
    machine.failing["cuLaunchKernel"] = lambda *_: "LAUNCH_TIMEOUT"
    with pytest.raises(SystemExit, match="H100 cannot be used"):
        gpu_parts.main("bits")
