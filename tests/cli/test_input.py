"""Every flag and argument is used or refused, and the user's surroundings change no result."""

import io
import os
import types
import zipfile
from xml.etree import ElementTree

import jax
import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError, Trajectory
from jaxgene.core.arrays import to_npz
from jaxgene.phenotype.pack import packed
from tests.support import FIXTURES, TINY, TINY_FLAGS, ball, cart, results_of, run_module


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "fight.npz"
    jaxgene.replay("buggy", "worm", fight_seconds=0.2).save(path)
    return path


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("sweep paper --vary elite=0,1 --vary elite=2 --out {out}", "twice"),
        ("report {run} --starts 10000000000 --out {out}.html", "1,000"),
        ("report {run} --champions 10000000000 --out {out}.html", "500"),
        ("show worm --friction 0.5", "unknown flag --friction"),
        ("audit worm --starts 10000000000", "10,000"),
        ("knockouts worm --starts 10000000000", "starts"),
        ("verify {run} --fights 10000000000", "5,000,000"),
        ("train --threads 10000000000 --out {out}", "4,096"),
    ],
)
def test_what_cannot_be_used_is_refused(words, message, cli, tiny_run, tmp_path):
    code, _, err = cli(*words.format(out=tmp_path / "o", run=tiny_run.path).split())
    assert code == 2 and message in err and not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("replay {npz} --friction 0.5 --out {out}/r.html", "friction"),
        ("replay {npz} --start 3 --out {out}/r.html", "start"),
        ("replay {npz} --any-bearing --out {out}/r.html", "bearing"),
        ("fight worm dummy --starts 1 --starts 2", "--starts"),
        (f"show {FIXTURES}/clamped_radius.json", "radius"),
        (f"fight {FIXTURES}/clamped_radius.json dummy --starts 1", "radius"),
        ("train --out {out} --founders" + " dummy" * 9, "first 8 of the 9"),
        ("train --out {out} --heats 2", "heats has no effect"),
    ],
)
def test_what_is_changed_or_left_unused_is_warned_of(words, message, cli, stored, tmp_path):
    training = [*TINY_FLAGS, "--generations", 1] * words.startswith("train")
    code, _, err = cli(*words.format(out=tmp_path, npz=stored).split(), *training)
    assert code == 0 and message in err.replace("radii", "radius")


def test_a_hall_of_fame_is_named_when_ones_own_strategy_may_ignore_it(tmp_path, caplog):
    strategy = types.SimpleNamespace(
        init=lambda turn: turn.founders(),
        ask=lambda state, turn: jaxgene.Fights(state, [(0, 1)]),
        tell=lambda state, results, turn: jaxgene.Generation(state, state),
    )
    jaxgene.evolve(out=tmp_path, generations=1, strategy=strategy, hall_of_fame=1, **TINY)
    assert "hall_of_fame has no effect with your own strategy" in caplog.text


def test_settings_bind_a_creatures_own_bounds_as_flags_do(cli, tmp_path):
    (tmp_path / "strict.toml").write_text("max_spheres = 8")
    words = ("fight", FIXTURES / "chain32.json", "dummy", "--starts", 1)
    by_file = cli(*words, "--settings", tmp_path / "strict.toml")
    assert by_file == cli(*words, "--max-spheres", 8) and by_file[0] == 2


def test_a_name_stays_text(cli, tmp_path):
    path = FIXTURES / "escape_name.json"
    for words in (
        ("replay", path, "dummy", "--out", tmp_path / "r.npz"),
        ("fight", path, "dummy", "--max-spheres", 2),
        ("tournament", path, "dummy", "--starts", 1),
        ("show", path, "--out", tmp_path / "s.svg"),
    ):
        said = "".join(cli(*words)[1:])
        assert "RED" in said and "\x1b" not in said and "\x07" not in said
    assert ElementTree.parse(tmp_path / "s.svg").getroot().tag.endswith("svg")


def test_a_video_with_no_ffmpeg_gets_a_message(cli, stored, tmp_path, monkeypatch):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(tmp_path / "none"))
    code, _, err = cli("replay", stored, "--out", tmp_path / "v.mp4")
    assert code == 2 and "ffmpeg" in err and not [*tmp_path.iterdir()]


def test_numpy_scalars_and_creatures_serve_as_arguments(tiny_run, tmp_path):
    numbers = {name: np.array(value)[()] for name, value in TINY.items()}
    run = jaxgene.evolve(out=tmp_path / "a", generations=np.int8(6), seed=np.uint64(0), **numbers)
    assert results_of(run.path) == results_of(tiny_run.path)
    assert jaxgene.mutate(cart(), np.int64(3)) == jaxgene.mutate(cart(), 3)
    run = jaxgene.evolve(out=tmp_path / "b", generations=1, founders=[cart()], **TINY)
    assert packed(run.population(0)[0]).digest == packed(cart()).digest
    with pytest.raises(JaxgeneError, match="start must be a whole number"):
        jaxgene.replay("worm", "dummy", start=np.arange(2))
    with pytest.raises(JaxgeneError, match="select"):
        jaxgene.evolve(out=tmp_path / "c", generations=2, select=lambda *_: [ball()] * 8, **TINY)


ODD_OPTIONS = {
    "enable_x64": True,
    "numpy_rank_promotion": "raise",
    "numpy_dtype_promotion": "strict",
    "default_matmul_precision": "bfloat16",
    "debug_nans": True,
    "debug_infs": True,
    "disable_jit": True,
    "transfer_guard": "disallow",
}
PROGRAM = """
import jaxgene
for backend in ("auto", "jax"):
    rules = {"backend": backend, "fight_seconds": 1}
    print(jaxgene.fight("buggy", "dummy", starts=2, **rules).mean_fitness)
    print(jaxgene.replay("buggy", "dummy", **rules).position.sum())
fight, packed = jaxgene.fight_function([("buggy", "dummy")], starts=1, fight_seconds=1)
print(fight(packed)["fitness_a"])
"""


@pytest.mark.portability
def test_the_users_jax_options_change_no_result(tmp_path, capsys):
    (tmp_path / "program.py").write_text(PROGRAM)
    env = os.environ | {f"JAX_{name.upper()}": str(value) for name, value in ODD_OPTIONS.items()}
    done = run_module("program", cwd=tmp_path, env=env)
    exec(PROGRAM)
    assert (done.stdout, done.stderr) == (capsys.readouterr().out, "")


@pytest.mark.portability
def test_the_environment_steps_alike_with_64_bit_numbers_on():
    def observed():
        env = jaxgene.FightEnv(cart())
        return jax.jit(lambda key: env.step(env.reset(key), np.ones(3)).obs)(jax.random.key(0))

    with jax.enable_x64(True):
        wide = observed()
    assert wide.dtype == np.float32 and np.array_equal(wide, observed())


def with_entry(stored, name, header, zeros):
    """The trajectory, with an array that has that header and so many megabytes."""
    with np.load(stored) as arrays:
        buffer = io.BytesIO(to_npz({k: arrays[k] for k in arrays if k != name}))
    with (
        zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(f"{name}.npy", "w", force_zip64=True) as file,
    ):
        np.lib.format.write_array_header_1_0(file, {"fortran_order": False, **header})
        for _ in range(zeros):
            file.write(bytes(1 << 20))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("shape", "megabytes", "message"),
    [((101 << 18,), 101, "limit of 100 MB"), ((10**9,), 1, "claims more than it holds")],
)
def test_a_trajectory_that_would_fill_the_memory_is_refused(
    shape, megabytes, message, stored, tmp_path
):
    data = with_entry(stored, "position", {"descr": "<f4", "shape": shape}, megabytes)
    (tmp_path / "t.npz").write_bytes(data)
    with pytest.raises(JaxgeneError, match=message):
        Trajectory.load(tmp_path / "t.npz")


@pytest.mark.parametrize(("name", "value"), [("winner", 7), ("position", np.nan), ("parent", 9)])
def test_an_impossible_trajectory_is_refused(name, value, stored, tmp_path):
    arrays = dict(np.load(stored))
    np.savez(tmp_path / "t.npz", **arrays | {name: np.full_like(arrays[name], value)})
    with pytest.raises(JaxgeneError, match=f"its {name} is impossible"):
        Trajectory.load(tmp_path / "t.npz")
