"""The same bits everywhere. A change of results needs a new physics version, and new digests."""

import hashlib
import math
import platform
import re

import numpy as np
import pytest

import jaxgene
from experiments import stress
from jaxgene import sim as backends
from jaxgene.core import exact
from jaxgene.genome.neurons import OPCODES
from jaxgene.phenotype import pack
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim import open_arena
from jaxgene.sim.kernel import check, compiler
from jaxgene.sim.kernel.layout import Mode
from jaxgene.sim.kernel.request import request
from tests.support import corrupted_requests, standalone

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
    columns = [*fights.values(), run.table("creatures")["fitness"]]
    data = b"".join(column.tobytes() for column in columns) + repr(run.champion().genotype).encode()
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
    reports = arena.backend.reports(batch)
    verdicts = reports["verdicts"]
    assert (reports["tally"]["substeps"] > verdicts["steps"][:, 0]).any()
    assert verdicts["hit"].any() and verdicts["contact_seconds"].any()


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
    monkeypatch.setattr(backends, "find_kernel", lambda: (program, ""))
    assert_golden(tmp_path)
    assert program.used == set(BUILDS[build][0])


@pytest.mark.portability
def test_an_emulated_warp_matches_on_short_fights(tmp_path):
    arena, warp = open_arena(check.RULES, "kernel"), standalone.as_warp(tmp_path)
    batch = arena.place(*check.stored_fights()).only([0, 4])
    batch.poses[:, 1, :2] = batch.poses[:, 0, :2] + (0.3, 0.25)  # entangled at once
    batch.poses[1, 0, 2] -= 0.005
    for mode, frames in ((Mode.record, 16), (Mode.relax, 1)):
        asked = request(check.RULES, batch, mode, frames)
        asked.orders["max_steps"], asked.orders["ticket"] = 30, 1 << 30
        here = backends.find_kernel()[0].load(asked, backends.devices.local()[0])()
        there = warp.call(asked)
        assert here[0]["fought"].all() and here[0].tobytes() == there[0].tobytes()
        for k, steps in enumerate(here[0]["verdicts"]["steps"][:, 0]):
            filled = -(-steps // 2) + 1
            assert here[1][k, :filled].tobytes() == there[1][k, :filled].tobytes()
    assert here[0]["verdicts"]["contact_seconds"].any()


@pytest.mark.portability
def test_random_fights_and_corrupted_input_pass_the_sanitizers(tmp_path, monkeypatch):
    # Zig has no runtime for the address sanitizer and drops its flag, so GCC's is linked.
    checks = ["-O1", "-Xclang", "-fsanitize=address", "-fsanitize=undefined", "-fsanitize-trap=all"]
    link = ["gcc", "-fsanitize=address"]
    program = standalone.with_clang(tmp_path, compiler.WIDTHS, [*NATIVE, *checks], link)
    assert b"__asan_report_load" in (tmp_path / "lanes8.o").read_bytes()
    monkeypatch.setattr(backends, "find_kernel", lambda: (program, ""))
    arena = open_arena(stress.SETTINGS.rules, "kernel")
    batch = arena.place(*stress.workload(300, 1, 0))
    widths = np.searchsorted(compiler.WIDTHS, batch.sizes.max(axis=1))
    reports = np.concatenate([arena.backend.reports(batch.only(widths == k)) for k in set(widths)])
    assert not reports["verdicts"]["broken"].any() and not reports["verdicts"]["overflow"].any()
    assert reports["tally"]["deepest"].max() < 0.5 and program.used == set(compiler.WIDTHS)
    fought = [program.call(asked, width=8)[0]["fought"].all() for asked in corrupted_requests(400)]
    assert 0.1 < np.mean(fought) < 0.9


@pytest.mark.portability
def test_the_cuda_handler_builds_with_no_spills(tmp_path):
    library, said = compiler.build_for_cuda(tmp_path, "9.0", "-Xptxas", "-v")
    spills = re.findall(r"(\d+) bytes spill", said)
    assert spills and set(spills) == {"0"} and "warning" not in said, said
    assert b"handler" in library.read_bytes()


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
