"""The same bits everywhere. A change of results needs a new physics version, and new digests."""

import hashlib
import json
import math
import platform
import re

import numpy as np
import pytest

import jaxgene
from benchmarks import workloads
from jaxgene import sim
from jaxgene.core import exact
from jaxgene.genome.neurons import OPCODES
from jaxgene.phenotype import pack
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim import blocks, engines
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import check, compiler
from jaxgene.sim.types import Shape
from tests.support import kernel_backend, standalone
from tests.support.data import control_for, corrupted, joined

RUN = {"population": 8, "generations": 4, "max_spheres": 8, "fight_seconds": 2, "start_gap": 0.1}
RUN_DIGESTS = {2: "3059aa8de806014d"}  # by physics version; never change an entry
NATIVE = compiler.native_flags()
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]  # Debian's libc6-arm64-cross
BUILDS = {
    "16 lanes at least": ([16, 32], NATIVE),
    "32 lanes": ([32], NATIVE),
    "AVX2": (compiler.WIDTHS, ["-march=x86_64_v3"]),
    "Arm": (compiler.WIDTHS, ["-target", "aarch64-linux-gnu"], None, QEMU),
}


def assert_golden(folder):
    assert check.digest(open_arena(check.RULES, "kernel")) == check.DIGESTS[PHYSICS_VERSION]
    run = jaxgene.evolve(out=folder / "run", backend="kernel", **RUN)
    fights = run.table("fights")
    for seat in "ab":
        assert (fights.pop(f"score_{seat}") == fights[f"fitness_{seat}"]).all()
        del fights[f"damage_{seat}"]
    columns = [*fights.values(), run.table("creatures")["fitness"]]
    genes = re.sub(r", \w*reflexes=\(\)", "", repr(run.champion().genotype))
    data = b"".join(column.tobytes() for column in columns) + genes.encode()
    assert hashlib.sha256(data).hexdigest()[:16] == RUN_DIGESTS[PHYSICS_VERSION]


def test_whole_fights_and_a_short_run_have_their_golden_digests(tmp_path):
    assert_golden(tmp_path)


def test_the_stored_fights_use_every_width_neuron_type_and_sensor_and_split_steps():
    arena = open_arena(check.RULES, "kernel")
    batch = arena.place(*check.stored_fights())
    neurons = np.concatenate([creature.neurons for creature in batch.creatures])
    sensors = (neurons[:, pack.SOURCES] - pack.FIRST_SENSOR) // 32
    assert set(neurons[:, pack.TYPE]) == set(OPCODES.values()) and set(range(9)) < set(sensors.flat)
    sizes = [arena.place(*check.stored_fights(cut)).sizes.max(axis=1) for cut in check.CUTS]
    assert set(np.searchsorted(compiler.WIDTHS, sizes).flat) == set(range(len(compiler.WIDTHS)))
    steps, substeps, stats = arena.backend.run(
        batch, lambda data: (data.steps, data.solver.substeps_taken, data.stats)
    ).result()
    assert (substeps > steps).any() and stats.hit.any() and stats.contact_seconds.any()
    *_, boxing, football = check.game_fights(arena.backend)
    assert boxing.damage.any() and football.ball[-1, :2].any()


def test_the_hosts_sine_and_cosine_are_accurate_and_alike_for_numbers_and_arrays():
    angles = np.random.default_rng(0).uniform(-7, 7, 500)
    for ours, theirs in ((exact.sin, math.sin), (exact.cos, math.cos)):
        assert ours(angles).tolist() == [ours(angle) for angle in angles.tolist()]
        assert ours(angles) == pytest.approx([theirs(angle) for angle in angles], abs=2e-15)
    assert (exact.sin(0.0), np.float32(exact.cos(0.0))) == (0, 1)


@pytest.mark.portability
@pytest.mark.parametrize("build", BUILDS)
def test_every_build_gives_the_golden_digests(build, tmp_path, monkeypatch):
    if build == "AVX2" and platform.machine() != "x86_64":
        pytest.skip("needs an x86 processor")
    program = standalone.with_clang(tmp_path, *BUILDS[build])
    monkeypatch.setattr(engines, "find_kernel", lambda: (program, ""))
    assert_golden(tmp_path)
    assert program.used == set(BUILDS[build][0])


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    # Zig has no runtime for the address sanitizer and drops its flag, so GCC's is linked.
    checks = ["-O1", "-Xclang", "-fsanitize=address", "-fsanitize=undefined", "-fsanitize-trap=all"]
    folder, link = tmp_path_factory.mktemp("sanitized"), ["gcc", "-fsanitize=address"]
    program = standalone.with_clang(folder, compiler.WIDTHS, [*NATIVE, *checks], link)
    assert b"__asan_report_load" in (folder / "lanes8.o").read_bytes()
    return program


@pytest.mark.portability
def test_random_fights_and_corrupted_models_and_data_pass_the_sanitizers(sanitized):
    batch = open_arena(workloads.ANY_SIZE.rules).place(*workloads.of_all_sizes(300, 1, 0))
    running = kernel_backend(sanitized).run(batch, lambda data: (data.stats, data.solver.deepest))
    stats, deepest = running.result()
    assert not stats.broken.any() and not stats.overflow.any() and deepest.max() < 0.5
    assert sanitized.used == set(compiler.WIDTHS)

    # One fight a call, with no padding beyond its own, so that a stray index leaves its array.
    stored = [
        jaxgene.Creature.from_dict(c) for c in json.loads(check.STORED.read_text())["creatures"]
    ]
    rng, refused = np.random.default_rng(0), []
    for pair in ((0, 0), (5, 0), (1, 2), (4, 1)):
        model, data = sim.make([[stored[i] for i in pair]], start_gap=0.01, fight_seconds=2)
        data = sim.advance(model, data, 25)
        assert data.solver.count[0] > 0 and not data.done[0]
        shape = Shape(1, 2, model.body.radius.shape[-1], model.brain.opcode.shape[-1])
        sound = np.array([[0, 1]], np.int32), control_for(model, 3), model, data
        for k in range(250):
            roster, control, *trees = corrupted(sound, rng)
            given = roster, control, joined(trees[0]), joined(trees[1]) if k % 5 else None
            flags, *_ = sanitized.advance_packed(shape, None, *given)
            refused.append(blocks.unpack(blocks.DATA[0], flags, shape)[1][0])
    assert 0.2 < np.mean(refused) < 0.8


@pytest.mark.portability
@pytest.mark.parametrize(
    ("target", "magic"),
    [
        ("aarch64-macos", b"\xcf\xfa\xed\xfe"),
        ("x86_64-windows-gnu", b"MZ"),
        ("aarch64-linux-gnu", b"\x7fELF"),
    ],
)
def test_the_library_cross_builds_without_warnings(target, magic, tmp_path):
    flags = ["-target", target, "-Werror", *["-march=x86_64_v3"] * target.startswith("x86")]
    code = compiler.build_for_cpu(tmp_path, flags, target.split("-")[1]).read_bytes()
    assert code.startswith(magic) and b"handler" in code and b"cancel" in code
