"""Run folders under odd names, mistakes and failing disks."""

import errno
import json
import os
import shutil
import stat
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event

import jaxgene
from jaxgene import JaxgeneError, Run
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.games.outcomes import both
from jaxgene.store import orbax_folders
from jaxgene.store.checkpoints import Checkpoints
from tests.support import TINY, TINY_FLAGS, results_of


@pytest.mark.parametrize("name", ["run[1]", "a*b?", "{x} %s 'q\"", "gs:", "r@1", "n" * 210])
def test_any_name_resumes_from_its_checkpoint_and_its_champion_loads(
    name, tiny_run, tmp_path, caplog
):
    jaxgene.evolve(out=tmp_path / name, generations=3, **TINY)
    run = jaxgene.evolve(out=tmp_path / name, generations=6, resume=True)
    assert not caplog.records and results_of(run.path) == results_of(tiny_run.path)
    run.champion().save(tmp_path / "c.json")
    assert jaxgene.load(tmp_path / "c.json") == run.champion() == jaxgene.load(f"{run.path}@5")


def test_a_checkpoint_that_does_not_read_back_is_an_error(tmp_path, monkeypatch):
    real = orbax_folders._restore
    monkeypatch.setattr(orbax_folders, "_restore", lambda at: real(at) | {"crowned": [0] * 8})
    with pytest.raises(JaxgeneError, match="does not read back"):
        jaxgene.evolve(out=tmp_path, generations=1, **TINY)


def test_a_checkpoint_is_plain_arrays_for_orbax_and_names_no_path(tiny_run):
    import orbax.checkpoint as ocp

    folder = tiny_run.path / "checkpoints" / "6"
    assert ocp.StandardCheckpointer().restore(folder / "arrays")["parents"].shape == (9, 2)
    for name, data in orbax_folders.contents_of(folder).items():
        assert tempfile.gettempdir().encode() not in data, name


def test_a_checkpoint_without_its_checksums_is_not_trusted(copy):
    (copy / "checkpoints" / "6" / "checksums.json").unlink()
    assert Checkpoints(copy / "checkpoints").restore(Run(copy).settings, 6).generation < 6


@pytest.mark.parametrize(
    "state", [{}, [np.zeros((0, 2)), np.array(["é"]), np.ones(2, [("x", "i1")]), np.float32(0.1)]]
)
def test_a_checkpoint_holds_a_state_with_no_creatures_and_any_arrays(state, tmp_path):
    Checkpoints(tmp_path).save(Snapshot.of(7, state), keep=2)
    assert repr(Checkpoints(tmp_path).restore(jaxgene.Settings(), 7).state()) == repr(state)


def test_a_cut_config_is_refused_with_what_differs_and_left_as_it_is(copy, cli):
    text = (copy / "config.toml").read_text()
    (copy / "config.toml").write_text(cut := text[: text.index("[arena]")])
    code, _, err = cli("train", "--out", copy, "--resume", "--generations", 8)
    assert code == 2 and "fight_seconds" in err and "start_gap" in err
    assert (copy / "config.toml").read_text() == cut
    assert Run(copy).settings.arena.fight_seconds == TINY["fight_seconds"]


def test_seeds_that_had_not_begun_are_trained_on_resume(cli, tmp_path):
    words = ("train", "--out", tmp_path, "--generations")
    assert cli(*words, 1, *TINY_FLAGS, "--seeds", 0, 1, 2, 3)[0] == 0
    for seed in (1, 2, 3):
        shutil.rmtree(tmp_path / f"seed-{seed}")
    assert cli(*words, 2, "--resume")[0] == 0
    assert [Run(tmp_path / f"seed-{seed}").generations for seed in range(4)] == [2] * 4


@pytest.mark.parametrize("name", ["run.json", "checkpoints/model.pt", "config.toml"])
@pytest.mark.parametrize("resume", [(), ("--resume",)])
def test_a_users_own_file_is_not_taken_for_a_run(name, resume, cli, tmp_path):
    (mine := tmp_path / name).parent.mkdir(exist_ok=True)
    mine.write_text("population = 8")
    experiment = [mine] * (name == "config.toml")
    code, _, err = cli("train", *experiment, "--out", tmp_path, *TINY_FLAGS, *resume)
    assert code == 2 and f"not a run's, such as {Path(name).parts[0]}" in err
    assert [p.read_text() for p in tmp_path.rglob("*") if p.is_file()] == ["population = 8"]


@pytest.mark.parametrize(
    "words",
    [
        "export worm --out {}/run.json",
        "export worm --out {}/champions/0001.json",
        "replay worm dummy --out {}/history/0001.npz",
        "show worm --out {}/checkpoints/a.png",
        "train --out {}/history/inner",
    ],
)
def test_nothing_is_written_among_a_runs_records(words, copy, cli):
    code, _, err = cli(*words.format(copy).split())
    assert code == 2 and "among the records" in err and jaxgene.verify(copy, fights=0).sound


def test_a_report_does_not_replace_a_page_of_the_users(copy, cli):
    (copy / "report.html").write_text("mine")
    assert cli("report", copy)[0] == 2 and (copy / "report.html").read_text() == "mine"


def test_a_run_json_with_nothing_in_it_costs_nothing(copy, cli, tiny_run):
    (copy / "run.json").write_text('{"version":1}')
    assert cli("show", copy)[0] == cli("train", "--out", copy, "--resume")[0] == 0
    assert Run(copy).info == tiny_run.info and jaxgene.verify(copy, fights=0).sound


def test_a_passing_read_error_sets_no_checkpoint_aside(copy, cli, monkeypatch):
    real = Path.open

    def failing(path, *args, **options):
        if "checkpoints" in path.parts:
            raise OSError(errno.EIO, "Input/output error")
        return real(path, *args, **options)

    words = ("train", "--out", copy, "--resume", "--generations", 7)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", failing)
        code, _, err = cli(*words)
    assert code == 2 and "try again" in err
    assert cli(*words)[0] == 0 and not (copy / "damaged-checkpoints").exists()


def test_a_mount_that_cannot_sync_a_folder_will_do(tiny_run, tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    run = jaxgene.evolve(out=tmp_path / "r", generations=6, **TINY)
    assert results_of(run.path) == results_of(tiny_run.path)


def test_a_path_means_what_it_would_in_a_shell_and_keeps_its_meaning(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    jaxgene.evolve(out="~/r", generations=1, **TINY).champion().save("~/c.json")
    run = Run("home/r")
    monkeypatch.chdir("home")
    assert run.champion() == jaxgene.load("~/c.json") and os.listdir(tmp_path) == ["home"]  # noqa: PTH208


def test_tensorboard_keeps_every_step_of_quick_resumes(tmp_path):
    for generations in range(1, 7):
        jaxgene.evolve(out=tmp_path, generations=generations, resume=True, tensorboard=True, **TINY)
    steps = []
    for path in sorted((tmp_path / "tensorboard").iterdir()):
        data = path.read_bytes()
        while data:  # a length, its checksum, an event and its checksum
            [length] = struct.unpack_from("<Q", data)
            event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
            steps += [event.step for value in event.summary.value if value.tag == "fights"]
    assert steps == [0, 1, 2, 3, 4, 5]


def test_a_branch_says_that_it_leaves_a_fitness_behind_and_resumes_after_its_source(cli, tmp_path):
    def own(results, turn):
        return both(results, "fitness")

    source = {"out": tmp_path / "a", "fitness": own, "resume": True, **TINY}
    first = jaxgene.evolve(generations=2, **source).population()
    words = ("branch", tmp_path / "a", "--out", tmp_path / "b", "--resume", "--generations")
    code, _, err = cli(*words, 1)
    assert code == 0 and "own" in err
    jaxgene.evolve(generations=3, **source)
    assert cli(*words, 2)[0] == 0
    branch = Run(tmp_path / "b")
    assert branch.generations == 2
    assert [c.genotype for c in branch.population(0)] == [c.genotype for c in first]


def test_a_null_name_and_utf_32_with_no_mark_load(tmp_path):
    worm = jaxgene.load("worm")
    for encoding in ("utf-32-le", "utf-32-be"):
        text = json.dumps(worm.to_dict() | {"name": None, "about": None})
        (tmp_path / "w.json").write_bytes(text.encode(encoding))
        assert jaxgene.load(tmp_path / "w.json").genotype == worm.genotype
