"""The code that NVRTC makes for a GPU, interpreted."""

import re

import numpy as np
import pytest

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.settings.world import PHYSICS_VERSION
from jaxgene.sim.arena import Arena
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import check, nvrtc
from jaxgene.sim.types import Drive
from tests.support import kernel_backend, ptx
from tests.support.data import corrupted, differences
from tests.support.games import all_games

pytestmark = [pytest.mark.portability, pytest.mark.xdist_group("ptx")]

# Each lane posts its number in shared memory, and stores that of its neighbour.
EXCHANGE = """
.visible .entry exchange(.param .align 8 .b8 out[8])
{
    .shared .align 4 .b8 posted[128];
    shl.b32 %r1, %tid.x, 2;
    st.shared.u32 [%r1], %tid.x;
    bar.warp.sync -1;
    xor.b32 %r2, %r1, 4;
    ld.shared.u32 %r3, [%r2];
    ld.param.u64 %rd1, [out];
    cvt.u64.u32 %rd2, %r1;
    add.s64 %rd3, %rd1, %rd2;
    st.global.u32 [%rd3], %r3;
    ret;
}"""


@pytest.fixture(scope="module")
def interpreter(tmp_path_factory):
    return ptx.build_interpreter(tmp_path_factory.mktemp("interpreter"))


@pytest.fixture(scope="module")
def built():
    return {lanes: ptx.compiled(lanes) for lanes in nvrtc.CLASSES}


@pytest.fixture(scope="module")
def backend_of(built, interpreter):
    def backend(change=lambda text: text):
        programs = {k: ptx.Program(change(each.ptx), interpreter) for k, each in built.items()}
        return kernel_backend(ptx.Interpreted(programs))

    return backend


@pytest.mark.parametrize("lanes", nvrtc.CLASSES)
def test_it_builds_without_spills(built, lanes):
    said = built[lanes].log
    spills = re.findall(r"(\d+) bytes spill", said)
    assert spills and not any(map(int, spills)) and "warning" not in said, said


def test_the_small_class_keeps_within_its_budget_on_an_h100(built):
    limits = {"stack_bytes": 2048, "shared_bytes": 11_776, "registers": 128}
    limits |= {"spilled_bytes": 0, "code_bytes": 192 << 10, "divergence_checks": 0}
    found = ptx.demands(built[16])
    assert all(found[name] <= limit for name, limit in limits.items()), found
    assert found["code_bytes"] > 0.8 * len(built[16].cubin)


def test_it_gives_the_golden_digests(backend_of):
    assert check.digest(Arena(check.RULES, backend_of())) == check.DIGESTS[PHYSICS_VERSION]


def test_whole_evolved_fights_end_with_the_data_of_a_cpu(backend_of):
    arena = open_arena(Settings().rules, "kernel")
    batch = arena.place(*workloads.build("evolved", 4))
    ends = [
        b.run(batch, lambda data: data.replace()).result() for b in (arena.backend, backend_of())
    ]
    assert not differences(*ends) and ends[0].stats.hit.any() and ends[0].steps.sum() > 4000


def short_fights(backend, which=(0, 1, 2, 4), spoil=lambda data: data):
    """Entangled at once, from either seat, and then going on with each kind of drive."""
    batch = open_arena(check.RULES).place(*check.stored_fights()).only(list(which))
    batch.model.start.position[:, 1, :2] = batch.poses[:, 0, :2] + (0.3, 0.25)
    batch = batch.by_pair(np.arange(len(which)) % 2 == 1)
    batch = batch.changed(ends_on_hit=False, ends_on_sinking=False)
    launch = backend.own[0].launch(batch)
    launch.advance(2)
    launch.write(spoil(launch.read().replace()))
    drive = [[Drive.limp, Drive.brain], [Drive.brain, Drive.actions]] * 2
    launch.advance(2, drive[: len(which)], np.ones((len(which), 2, launch.shape.spheres)))
    launch.advance(1, restart=np.arange(len(which)) == 1)
    return launch.read().replace()


def test_driven_swapped_and_corrupted_fights_match_too(backend_of):
    backends = open_arena(check.RULES, "kernel").backend, backend_of()
    ours, theirs = map(short_fights, backends)
    assert not differences(ours, theirs) and ours.stats.contact_seconds.any()
    refused = 0
    for seed in range(4):
        spoil = lambda data: corrupted(data, np.random.default_rng(seed))  # noqa: B023, E731
        ours, theirs = (short_fights(backend, spoil=spoil) for backend in backends)
        assert not differences(
            (ours.refused, ours.stats.broken), (theirs.refused, theirs.stats.broken)
        )
        refused += ours.refused.any()
    assert refused


def test_one_unit_in_the_last_place_is_caught(backend_of):
    push_out = f"0f{np.float32(0.6).view(np.uint32):08X}"
    changed = backend_of(lambda text: text.replace(push_out, f"0f{int(push_out[2:], 16) + 1:08X}"))
    assert differences(short_fights(backend_of()), short_fights(changed))


def test_every_game_and_its_noise_match_too(backend_of):
    backends = open_arena(check.RULES, "kernel").backend, backend_of()
    ours, theirs = (b.run(all_games(), lambda data: data.replace()).result() for b in backends)
    assert not differences(ours, theirs) and ours.stats.out.any()


def test_pile_ups_of_small_bodies_go_on_beyond_shared_memory(backend_of):
    creatures = workloads.creatures_of_size(16, 4) + workloads.creatures_of_size(5, 1)
    seats = np.array([[0, 0], [1, 2], [3, 4], [4, 0]])
    batch = open_arena(Settings(fight_seconds=0.1).rules).place(creatures, seats, np.zeros((4, 3)))
    for part in vars(batch.model.start).values():
        part[:, 1] = part[:, 0]
    batch.model.start.position[:, 1, 0] += 0.01
    batch = batch.changed(ends_on_hit=False, ends_on_sinking=[False, False, False, True])
    backends = open_arena(check.RULES, "kernel").backend, backend_of()
    ours, theirs = (b.run(batch, lambda data: data.replace()).result() for b in backends)
    assert not differences(ours, theirs)
    assert ours.solver.count.max() > 20 and (ours.solver.substeps_taken > ours.steps).any()


def test_the_removal_of_a_barrier_is_caught(built, interpreter):
    programs = {lanes: ptx.Program(each.ptx, interpreter) for lanes, each in built.items()}
    backend, caught = kernel_backend(ptx.Interpreted(programs)), []
    for _ in programs[16].without_each_barrier():
        try:
            short_fights(backend, [2])
            caught.append(False)
        except ptx.FaultError as fault:
            caught.append("a race" in str(fault))
    # Where one stage's last barrier meets the next one's first, either is enough.
    assert sum(caught) >= len(caught) / 3, caught


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("bar.warp.sync -1;", "", "reads what another wrote"),
        ("[%r1], %tid.x", "[posted], %tid.x", "two lanes write different values"),
        ("    ret;", "st.shared.u32 [%r1], 99;\nret;", "changes what another read"),
        ("[%r2]", "[%r2+4]", "out of bounds"),
        ("[%rd3]", "[%rd3+-4]", "out of bounds"),
        ("[%rd3]", "[%rd3+1]", "misaligned"),
        (
            "    xor",
            "setp.eq.s32 %p1, %r1, 0;\n@%p1 ret;\nbar.warp.sync -1;\nxor",
            "wait for each other",
        ),
        ("xor.b32", "div.approx.f32", "unknown or inexact"),
    ],
)
def test_the_interpreter_finds_each_kind_of_fault(interpreter, old, new, fault):
    def run(text):
        out = np.zeros(32, np.uint32)
        ptx.Program(text, interpreter).launch(1, np.array([ptx.address(0)], np.uint64), [out])
        return out.tolist()

    assert run(EXCHANGE) == [lane ^ 1 for lane in range(32)]
    with pytest.raises(ptx.FaultError, match=fault):
        run(EXCHANGE.replace(old, new))
