"""What a release promised: its files open, and its programs run.

Each fixture was stored by that release. Never regenerate one; add a folder for the next.
"""

import importlib
import inspect
import json
import operator
import shutil

import numpy as np
import pytest

import jaxgene
from jaxgene.cli.flags import Parser
from jaxgene.cli.main import COMMANDS
from tests.support import ROOT

RELEASE = ROOT / "tests" / "fixtures" / "release-668c8b1"
NAMES = json.loads((RELEASE / "names.json").read_text())
SHORT = {"fight_seconds": 0.4, "start_gap": 0.3}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "stored")


def test_a_stored_run_creature_and_trajectory_open_whole(stored):
    run = jaxgene.Run(stored / "run")
    fights = run.table("fights")
    with np.load(stored / "run" / "history" / "0002.npz") as raw:
        last = raw["outcomes"]
    assert len(fights["winner"]) == sum(row["fights"] for row in run.metrics)
    assert fights["fitness_b"][-len(last) :].tolist() == last["fitness"][:, 1].tolist()
    assert len(run.table("creatures")["member"]) == 18 and run.settings.selection.hall_of_fame == 1
    assert jaxgene.load(stored / "creature.json").genotype == run.champion().genotype
    seen = jaxgene.Trajectory.load(stored / "trajectory.npz")
    with np.load(stored / "trajectory.npz") as raw:
        assert all(np.array_equal(getattr(seen, k), raw[k]) for k in raw.files if k != "version")
    assert seen.physics_version == 1


def test_a_stored_run_resumes_from_its_checkpoint(stored, caplog):
    before = jaxgene.Run(stored / "run").metrics
    after = jaxgene.evolve(out=stored / "run", resume=True, generations=4)
    assert after.metrics[:3] == before and after.generations == 4
    assert "heckpoint" not in caplog.text
    assert "last ran with physics version 1, and now with" in caplog.text
    assert [entry["backend"] for entry in after.info["history"]] == ["jax", "kernel"]
    fights = after.table("fights")
    assert (np.isnan(fights["work_a"]) == (fights["generation"] < 3)).all()


def test_a_stored_run_replays_its_stored_fights_as_they_were(stored, caplog):
    path = max((stored / "run" / "trajectories").iterdir())
    generation, fight = map(int, path.stem.split("-"))
    seen = jaxgene.replay(f"{stored / 'run'}@{generation}", fight=fight)
    assert np.array_equal(seen.position, jaxgene.Trajectory.load(path).position)
    assert seen.physics_version == 1 and "Using the run's stored trajectory" in caplog.text
    anew = jaxgene.replay(f"{stored / 'run'}@{generation}", fight=int(fight == 0))
    assert anew.physics_version > 1 and "It is fought anew" in caplog.text


@pytest.mark.parametrize("command", NAMES["flags"])
def test_every_released_flag_is_still_taken(command):
    parser, module = Parser(), importlib.import_module(f"jaxgene.cli.{COMMANDS[command][0]}")
    getattr(module, f"define_{command}")(parser)
    assert set(NAMES["flags"][command].split()) <= set(parser._option_string_actions)


def test_every_released_parameter_keeps_its_name_and_place():
    for name, text in NAMES["parameters"].items():
        now = inspect.signature(operator.attrgetter(name)(jaxgene)).parameters
        placed = [k for k, p in now.items() if p.kind < p.VAR_POSITIONAL]
        released = text.split()
        assert set(released) <= set(now), name
        assert all(a == b for a, b in zip(placed, released, strict=False) if b in placed), name


def test_every_released_setting_keeps_its_default():
    now = json.loads(json.dumps(jaxgene.Settings().flat()))
    assert {name: now[name] for name in NAMES["settings"]} == NAMES["settings"]


def test_a_program_written_against_the_release_runs(tmp_path):
    from jaxgene.evolution.strategies.schemes import Select

    def scheme(contest: jaxgene.Contest):
        assert len(contest.genotypes) == contest.population + len(contest.past_champions)
        select: Select = lambda scores: scores[:, 0].argsort()  # noqa: E731
        rival = contest.rng.integers(contest.settings.population)
        return [(member, rival) for member in range(contest.population)], select

    def fitness(outcomes, contest):
        assert {"creatures", "broken", "winner", "seconds", "start"} < set(outcomes.dtype.names)
        return outcomes["fitness"] + contest.generation

    jaxgene.prepare()
    jaxgene.Settings(population=4, max_spheres=4).changed(**SHORT).save(tmp_path / "x.toml")
    rows = []
    run = jaxgene.evolve(
        jaxgene.Settings.load(tmp_path / "x.toml"),
        out=tmp_path / "run",
        resume=True,
        scheme=scheme,
        fitness=fitness,
        on_generation=rows.append,
        generations=2,
    )
    assert rows == jaxgene.Run(run.path).metrics and len(run.population(0)) == 4
    jaxgene.Creature.from_dict(run.champion(1).to_dict()).save(tmp_path / "c.json")
    champion = jaxgene.load(tmp_path / "c.json")
    options = {"any_bearing": True, "settings": "paper", **SHORT}
    score = jaxgene.fight(champion, "dummy", starts=2, seed=1, **options)
    assert isinstance(score, jaxgene.Score) and len(score.results) == 2
    assert score.wins + score.losses + score.draws + score.invalid == 2
    seen = jaxgene.replay(champion, "dummy", start=1, seed=1, **options)
    seen.save(tmp_path / "f.npz")
    seen.save(tmp_path / "f.png", size=(64, 64))
    assert isinstance(seen, jaxgene.Trajectory) and "<iframe" in seen._repr_html_()
    assert jaxgene.Trajectory.load(tmp_path / "f.npz").summary == seen.summary
    logged = jaxgene.replay(f"{run.path}@1", fight=0)
    assert logged.fitness[0] == run.table("fights", 1)["fitness_a"][0]
    assert jaxgene.FightEnv(champion, "dummy", **options).backend == "spheres"
    with pytest.raises(jaxgene.JaxgeneError):
        jaxgene.load("nobody")
