"""Run folders: what they hold, and that nothing in them is lost or overwritten."""

import errno
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError, Run, Settings
from jaxgene.core import checksums
from jaxgene.core.layout import Layout
from jaxgene.store import orbax_folders
from jaxgene.store.checkpoints import Checkpoints
from jaxgene.store.lock import lock
from jaxgene.training import writer
from tests.support import ROOT, TINY, TINY_FLAGS, reseal, results_of

FIXTURES = ROOT / "tests" / "fixtures"


def test_the_folder_holds_every_generation_as_tables(tiny_run):
    metrics, creatures, fights = map(tiny_run.table, ("metrics", "creatures", "fights"))
    assert Settings.load(tiny_run.path / "config.toml") == Settings(generations=6, **TINY)
    assert metrics["generation"].tolist() == list(range(6)) and len(fights["winner"]) == 6 * 48
    assert metrics["decided"].sum() == (fights["winner"] >= 0).sum() > 0
    assert metrics["mean_spheres"].mean() == pytest.approx(creatures["spheres"].mean())
    assert set(creatures["operator"][:8]) == {"founder"} and creatures["primary"][8:].min() >= 0
    assert tiny_run.champion(3).genotype == tiny_run.population(3)[metrics["champion"][3]].genotype
    assert {"device", "jaxlib", "physics_version"} < set(tiny_run.info["history"][0])


def test_creatures_are_named_by_run_generation_and_member(tiny_run):
    path = tiny_run.path
    assert jaxgene.load(path) == jaxgene.load(f"{path}@5") != jaxgene.load(f"{path}@0")
    assert jaxgene.load(f"{path}@2:7") == tiny_run.population(2)[7]
    assert jaxgene.load(path / "champions" / "0002.json").genotype == tiny_run.champion(2).genotype
    for name, message in (
        (f"{path}@6", "0 to 5"),
        (f"{path}@1:8", "0 to 7"),
        ("hedgehg", "hedgehog"),
    ):
        with pytest.raises(JaxgeneError, match=message):
            jaxgene.load(name)


def test_a_fight_takes_the_first_runs_settings_and_warns_of_the_others(tiny_run, copy, cli):
    reseal(copy, fight_seconds=0.1)
    code, out, err = cli("fight", copy, tiny_run.path, "--json")
    assert code == 0 and json.loads(out)["mean_seconds"] < 0.11 and "(fight_seconds)" in err
    _, out, err = cli("fight", copy, "dummy", "--json", "--settings", tiny_run.path / "config.toml")
    assert json.loads(out)["mean_seconds"] > 0.2 and not err


def test_a_run_inside_seeds_equals_one_alone(tiny_run, tmp_path, cli):
    assert cli("train", "--out", tmp_path, "--seeds", 1, 0, "--generations", 2, *TINY_FLAGS)[0] == 0
    assert cli("train", "--out", tmp_path, "--resume", "--generations", 6)[0] == 0
    assert (
        results_of(tmp_path / "seed-0")
        == results_of(tiny_run.path)
        != results_of(tmp_path / "seed-1")
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"hall_of_fame": 2, "elite": 1},
        {"scheme": "champion"},
        {"scheme": "racing", "clean_variation": True, "elite": 1, "mirror_limb": 0.2},
        {"islands": 2, "migration_interval": 2},
    ],
)
def test_other_schemes_resume_exactly_even_with_no_checkpoint(tmp_path, changes):
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=5, **TINY, **changes)
    jaxgene.evolve(out=tmp_path / "parts", generations=2, **TINY, **changes)
    jaxgene.evolve(out=tmp_path / "parts", generations=4, resume=True)
    shutil.rmtree(tmp_path / "parts" / "checkpoints")
    jaxgene.evolve(out=tmp_path / "parts", generations=5, resume=True)
    assert results_of(tmp_path / "whole") == results_of(tmp_path / "parts")
    last = whole.table("fights", 4)
    assert jaxgene.replay(whole, fight=len(last["a"]) - 1).fitness[0] == last["fitness_a"][-1]


def test_a_moved_run_goes_on_under_a_relative_path_with_accents(tiny_run, tmp_path, monkeypatch):
    jaxgene.evolve(out=tmp_path / "a", generations=3, **TINY)
    (tmp_path / "a").rename(tmp_path / "mes résultats @1")
    monkeypatch.chdir(tmp_path)
    run = jaxgene.evolve(out="mes résultats @1", resume=True, generations=6)
    assert results_of(run.path) == results_of(tiny_run.path)
    assert jaxgene.load("mes résultats @1").genotype == jaxgene.load("mes résultats @1@5").genotype


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:-9] + b"x" * 9]
)
def test_a_damaged_checkpoint_is_set_aside_and_the_one_before_used(tiny_run, tmp_path, cli, damage):
    out = jaxgene.evolve(out=tmp_path / "run", generations=4, **TINY).path
    for path in (out / "checkpoints" / "4" / "arrays").rglob("*"):
        if path.is_file():
            path.write_bytes(damage(path.read_bytes()))
    with (out / "metrics.jsonl").open("a") as file:
        file.write('{"generation": 4, "fig')
    code, _, err = cli("train", "--out", out, "--resume", "--generations", 6)
    assert code == 0 and "Checkpoint 4 is damaged" in err and "No checkpoint" not in err
    assert (out / "damaged-checkpoints" / "4-0").is_dir() and results_of(out) == results_of(
        tiny_run.path
    )


def test_old_checkpoints_are_pruned_and_the_history_is_not(copy):
    for generations in (7, 8, 9):
        jaxgene.evolve(out=copy, resume=True, generations=generations, keep_checkpoints=2)
    assert sorted(path.name for path in (copy / "checkpoints").iterdir()) == ["8", "9"]
    assert len(list(copy.glob("history/*.npz"))) == len(list((copy / "champions").iterdir())) == 9


@pytest.mark.parametrize(("cost", "expected"), [(6, [0, 1, 3, 5, 7, 8]), (100, [0, 1, 4, 7, 8])])
def test_a_slow_checkpoint_puts_off_the_next_by_ten_minutes_at_most(
    tmp_path, monkeypatch, cost, expected
):
    saved, metrics = [], tmp_path / "run" / "metrics.jsonl"

    def clock():  # a generation takes 200 s, and a save `cost`
        generations = metrics.read_text().count("\n") if metrics.exists() else 0
        return 200 * generations + cost * len(saved)

    monkeypatch.setattr(writer, "time", SimpleNamespace(monotonic=clock))
    monkeypatch.setattr(Checkpoints, "save", lambda _, state, keep: saved.append(state.generation))
    jaxgene.evolve(out=metrics.parent, generations=8, **TINY)
    assert saved == expected


@pytest.mark.parametrize("failing", [3, 30, 38, 45, 60])
def test_a_full_disk_is_a_clear_error_and_the_run_resumes(
    tiny_run, tmp_path, cli, monkeypatch, failing
):
    calls = iter(range(10**6))

    def fsync(_):
        if next(calls) >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    words = ("train", "--out", tmp_path, "--generations", 6, *TINY_FLAGS, "--resume")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", fsync)
        code, _, err = cli(*words)
    assert code == 2 and "No space left" in err and "--resume" in err
    assert cli(*words)[0] == 0 and results_of(tmp_path) == results_of(tiny_run.path)


def test_nothing_is_overwritten_by_surprise(copy, cli, tmp_path):
    before = results_of(copy), (copy / "config.toml").read_text()
    refusals = {
        "Add --resume": (),
        "friction is 1.0, not 0.5; elite is 0, not 1": (
            "--resume",
            "--friction",
            0.5,
            "--elite",
            1,
        ),
    }
    for message, words in refusals.items():
        code, _, err = cli("train", "--out", copy, *words)
        assert code == 2 and message in err
    with lock(Layout(copy)):
        assert "another trainer" in cli("train", "--out", copy, "--resume", "--generations", 9)[2]
    assert "not a run's" in cli("train", "--out", tmp_path, "--resume")[2]
    with pytest.raises(JaxgeneError, match="Python functions"):
        jaxgene.evolve(out=copy, resume=True, fitness=len)
    assert cli("train", "--out", copy, "--resume", "--generations", 2)[0] == 0
    assert (results_of(copy), (copy / "config.toml").read_text()) == before


def test_a_branch_starts_from_a_past_generation_with_other_settings(copy, cli, tmp_path):
    source = [member.genotype for member in Run(copy).population(2)]
    assert (
        cli("branch", f"{copy}@2", "--out", tmp_path / "b", "--friction", 0.5, "--generations", 1)[
            0
        ]
        == 0
    )
    shutil.rmtree(copy)
    branch = jaxgene.evolve(out=tmp_path / "b", resume=True, generations=2)
    assert [member.genotype for member in branch.population(0)] == source
    assert (branch.settings.world.friction, branch.settings.population) == (0.5, 8)


def test_a_founder_that_does_not_fit_is_refused_before_a_folder_is_made(cli, tmp_path):
    code, _, err = cli("train", "--out", tmp_path / "r", "--founders", "hedgehog", *TINY_FLAGS)
    assert code == 2 and "hedgehog: the body grows past" in err and not (tmp_path / "r").exists()


def test_a_sweep_makes_a_run_for_each_value_and_seed(cli, tmp_path):
    words = (
        "sweep",
        "paper",
        "--vary",
        "elite=0,2",
        "--seeds",
        3,
        "--generations",
        1,
        "--tensorboard",
    )
    assert cli(*words, "--out", tmp_path, *TINY_FLAGS)[0] == 0
    run = Run(tmp_path / "paper,elite=2" / "seed-3")
    assert (run.settings.selection.elite, run.settings.seed, run.generations) == (2, 3, 1)
    assert b"mean_fitness" in next((run.path / "tensorboard").iterdir()).read_bytes()


def test_logged_fights_replay_as_they_ended(tiny_run, caplog):
    fights = tiny_run.table("fights")
    for k in [*np.flatnonzero(fights["winner"] >= 0)[:4], 0, 100]:
        seen = jaxgene.replay(f"{tiny_run.path}@{k // 48}", fight=k % 48)
        assert (seen.winner, seen.fitness[1]) == (fights["winner"][k], fights["fitness_b"][k])
    assert not caplog.records


def test_a_diverged_replay_says_so_and_uses_the_stored_fight(copy, caplog):
    [stored] = (copy / "trajectories").iterdir()
    reseal(copy, motor_speed=7)  # as if on other hardware
    seen = jaxgene.replay(copy, fight=int(stored.stem.partition("-")[2]))
    assert np.array_equal(seen.position, jaxgene.Trajectory.load(stored).position)
    assert "diverged" in caplog.text and "stored trajectory" in caplog.text


def test_a_run_or_a_checkpoint_from_a_newer_version_gets_a_clear_message(copy, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(orbax_folders, "FORMAT_VERSION", 99)
        jaxgene.evolve(out=copy, resume=True, generations=7)
    with pytest.raises(JaxgeneError, match="checkpoints/7 has format version 99, from a newer"):
        jaxgene.evolve(out=copy, resume=True, generations=8)
    (copy / "run.json").write_bytes(checksums.sealed({"version": 99}))
    with pytest.raises(JaxgeneError, match="newer jaxgene"):
        Run(copy)


def test_files_of_format_1_still_open(tmp_path, caplog):
    """The fixtures stand for users' files. Never regenerate them; add a folder for a new format."""
    folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "old")
    run = Run(folder / "run")
    assert [len(run.table(name)["generation"]) for name in ("metrics", "creatures", "fights")] == [
        3,
        18,
        156,
    ]
    assert jaxgene.load(folder / "creature.json").genotype == run.champion(2).genotype
    assert (
        jaxgene.Trajectory.load(next((folder / "run" / "trajectories").iterdir())).sensors.shape[2]
        == 9
    )
    assert jaxgene.evolve(out=run.path, resume=True, generations=4).metrics[:3] == run.metrics
    assert "heckpoint" not in caplog.text
