"""Run folders on filesystems that lack locks, renames or room."""

import errno
import fcntl
import json
import os
import shlex
import time
from pathlib import Path

import pytest

import jaxgene
from jaxgene import JaxgeneError
from jaxgene.cli.training import _resuming
from jaxgene.core import files
from jaxgene.core.layout import Layout
from jaxgene.store import pulse
from jaxgene.store.lock import is_locked, lock
from tests.support import TINY, TINY_FLAGS, reseal, results_of


def failing(number):
    def call(first=None, second=None, *_):
        raise OSError(number, os.strerror(number), first, None, second)

    return call


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP])
def test_without_locks_a_live_run_is_seen_and_keeps_a_second_trainer_out(
    number, copy, cli, monkeypatch
):
    monkeypatch.setattr(fcntl, "flock", failing(number))
    monkeypatch.setattr(pulse, "BEAT", 0.2)
    reseal(copy, generations=7)
    with lock(Layout(copy)):
        assert "is running" in cli("status", copy)[1]
        assert "another trainer" in cli("train", "--out", copy, "--resume")[2]
    assert "is stopped" in cli("status", copy)[1]


def test_a_trainer_whose_lock_stays_on_its_own_host_is_known_by_its_pulse(tmp_path, monkeypatch):
    layout, path = Layout(tmp_path), tmp_path / ".trainer"
    layout.lock.touch()
    path.write_text("another-host 1")
    assert is_locked(layout)
    os.utime(path, (time.time() - 29.8,) * 2)
    with lock(layout):  # which waits out the rest
        assert pulse.read(layout).is_local
    assert not is_locked(layout)


def test_a_mount_that_cannot_rename_folders_will_do(tiny_run, tmp_path, monkeypatch, caplog):
    real = Path.rename

    def rename(path, target):
        ours = path.is_dir() and path.is_relative_to(tmp_path)
        return (failing(errno.ENOTSUP) if ours else real)(path, target)

    monkeypatch.setattr(Path, "rename", rename)
    jaxgene.evolve(out=tmp_path, generations=3, keep_checkpoints=2, **TINY)
    assert not caplog.records
    (tmp_path / "checkpoints" / "3" / "checksums.json").unlink()
    jaxgene.evolve(out=tmp_path, generations=6, resume=True)
    assert results_of(tmp_path) == results_of(tiny_run.path) and jaxgene.verify(tmp_path).sound
    assert len(list(tmp_path.glob("checkpoints/*"))) == 2


@pytest.mark.parametrize(
    ("call", "number", "cause"),
    [
        ("fsync", errno.EDQUOT, "your quota"),
        ("fsync", errno.EROFS, "can be written"),
        ("replace", errno.ENOSYS, "renamed"),
    ],
)
def test_a_write_that_fails_names_its_own_cause(call, number, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(os, call, failing(number))
    with pytest.raises(JaxgeneError, match=cause) as raised:
        files.write(tmp_path / "a", "text")
    assert "space" not in str(raised.value)


@pytest.mark.parametrize("out", ["gs://bucket/run", "S3://bucket", Path("gs://bucket/run")])
def test_a_bucket_is_refused_with_how_to_use_one(out, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in (("train", *TINY_FLAGS), ("sweep", "demo")):
        code, _, err = cli(*words, "--out", out)
        assert code == 2 and "Mount the bucket" in err
    with pytest.raises(JaxgeneError, match="Mount the bucket"):
        jaxgene.evolve(out=out, **TINY)
    assert not list(tmp_path.iterdir())


def test_the_end_gives_the_share_of_invalid_fights_and_a_command_to_paste(
    cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    words = ("--generations", 2, "--speed-limit", 0.01, *TINY_FLAGS)
    err = cli("train", "--out=-dash", *words)[2]
    *_, folder = shlex.split(err.splitlines()[-1])
    metrics = jaxgene.Run("-dash").table("metrics")
    share = metrics["invalid"].sum() / metrics["fights"].sum()
    assert share > 0.2 and json.loads(cli("status", folder, "--json")[1])["invalid_share"] == share
    for said in (err, cli("status", folder)[1]):
        assert f"{share:.1%} of its fights were invalid" in said
    assert _resuming(["train", "--", "-a.toml"]) == "jaxgene train --resume -- -a.toml"


def test_an_experiment_file_that_sets_nothing_says_so(cli, tmp_path):
    (tmp_path / "empty.toml").touch()
    words = ("--generations", 1, *TINY_FLAGS, "--out", tmp_path / "run")
    assert "empty.toml sets nothing" in cli("train", tmp_path / "empty.toml", *words)[2]
