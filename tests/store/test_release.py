"""What a release promised: its files open, replay and resume.

Each fixture was stored by that release. Never regenerate one; add a folder for the next.
`resumed.json` has the checksums of what the release itself gave in two more generations.
"""

import dataclasses
import json
import re
import shutil

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

import jaxgene
from jaxgene.core import checksums
from jaxgene.games.outcomes import both
from jaxgene.sim.replays import repeating_arena
from tests.support import FIXTURES, ROOT, TINY, ball, packed

RELEASE, FORMAT_2 = FIXTURES / "release-668c8b1", FIXTURES / "release-e7da6d0"
FORMAT_3 = FIXTURES / "release-e6a5714"
RESUMED = json.loads((FORMAT_2 / "resumed.json").read_text())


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


@pytest.mark.parametrize("name", RESUMED)
def test_a_run_of_format_2_opens_verifies_and_replays(name, caplog):
    run, found = jaxgene.Run(FORMAT_2 / name), jaxgene.verify(FORMAT_2 / name)
    fights = run.table("fights")
    assert run.generations == 2 and run.info["version"] == 2
    assert found.sound and not found.unchecked and found.fights_repeated == len(fights["a"])
    for k in (0, -1):
        seen = jaxgene.replay(f"{run.path}@{fights['generation'][k]}", fight=fights["fight"][k])
        assert seen.fitness.tolist() == [fights["fitness_a"][k], fights["fitness_b"][k]]
    assert not caplog.records


def test_a_creature_and_trajectories_of_format_2_open_and_are_fought_again_alike():
    run = jaxgene.Run(FORMAT_2 / "paper")
    assert jaxgene.load(FORMAT_2 / "creature.json").genotype == run.champion().genotype
    [logged] = (run.path / "trajectories").iterdir()
    for path, again in (
        (logged, jaxgene.replay(run, fight=int(logged.stem.partition("-")[2]))),
        (FORMAT_2 / "trajectory.npz", jaxgene.replay("worm", "dummy", fight_seconds=0.2)),
    ):
        seen = jaxgene.Trajectory.load(path)
        for name in ("time", "position", "orientation", "motor_command", "sensors", "neurons"):
            assert np.array_equal(getattr(seen, name), getattr(again, name)), name


def digests(run, generation):
    fights = run.table("fights", generation)
    arrays = run.read(generation, "genotypes", "outcomes")
    then = [name for name in arrays["outcomes"].dtype.names if name != "damage"]
    arrays["outcomes"] = repack_fields(arrays["outcomes"][then])
    arrays["scores"] = np.column_stack([fights["score_a"], fights["score_b"]])
    champion = checksums.of(run.layout.champion(generation).read_bytes())
    return {name: checksums.of(a.tobytes()) for name, a in arrays.items()} | {"champion": champion}


def thrifty(results, turn):
    """The release ran `outcomes["fitness"] - outcomes["work"] / 100`, by seat."""
    return both(results, "fitness") - both(results, "work") / 100


class Ring:
    """The scheme function `ring` as CHANGELOG.md upgrades it: everyone fights two neighbours and
    the first champion, and the best two breed."""

    __name__ = "ring"

    def init(self, turn):
        return {"members": turn.founders(), "champions": []}

    def ask(self, state, turn):
        order = turn.rng.permutation(len(state["members"]))
        pairs = [*zip(order, np.roll(order, 1), strict=True)]
        pairs += [(member, len(order)) for member in order if state["champions"]]
        return jaxgene.Fights(state["members"] + state["champions"], pairs)

    def tell(self, state, results, turn):
        members, turn.scores = state["members"], thrifty(results, turn)
        totals = np.bincount(turn.asked.pairs.ravel(), turn.scores.ravel())[: len(members)]
        ranked = np.argsort(-totals, kind="stable")
        offspring = turn.breed([members[i] for i in np.resize(ranked[:2], len(members))])
        state = {"members": offspring, "champions": [*state["champions"], members[ranked[0]]]}
        return jaxgene.Generation(state, members, champion=ranked[0])


OWN = {"own_fitness": {"fitness": thrifty}, "own_functions": {"strategy": Ring()}}


@pytest.mark.parametrize("name", RESUMED)
def test_a_run_of_format_2_resumes_just_as_its_release_did(name, tmp_path, caplog):
    out = shutil.copytree(FORMAT_2 / name, tmp_path / name)
    for generations in (3, 4):
        run = jaxgene.evolve(out=out, resume=True, generations=generations, **OWN.get(name, {}))
    assert [digests(run, 2), digests(run, 3)] == RESUMED[name]
    assert jaxgene.verify(out).sound
    [notice] = caplog.messages
    assert "last ran with referee version 1, and now with 3. It" in notice


def test_a_run_with_a_scheme_function_says_how_to_resume_it(tmp_path, cli):
    out = shutil.copytree(FORMAT_2 / "own_functions", tmp_path / "run")
    code, _, err = cli("train", "--out", out, "--resume", "--generations", 3)
    assert code == 2 and "function ring" in err and "with a strategy of that name" in err
    with pytest.raises(jaxgene.JaxgeneError, match="with a strategy of that name"):
        jaxgene.evolve(out=out, resume=True, generations=3, fitness=thrifty)


def test_the_changelogs_upgrades_run(tmp_path):
    text, names = (ROOT / "CHANGELOG.md").read_text("utf-8"), {"jaxgene": jaxgene, "np": np}
    for block in re.findall(r"# After\n(.*?)(?:```|jaxgene\.evolve)", text, re.DOTALL):
        if "def thrifty" in block or "class AgainstOne" in block:
            exec(block, names)
    for role, own in {"fitness": names["thrifty"], "strategy": names["AgainstOne"]()}.items():
        run = jaxgene.evolve(out=tmp_path / role, generations=2, **TINY, **{role: own})
        assert run.info["custom"] == {role: own.__name__} and run.generations == 2


def test_a_released_run_replays_under_its_own_referee():
    stored = jaxgene.Run(FORMAT_2 / "paper")
    batch = repeating_arena(stored, 0).place(
        [packed(ball())], np.zeros((1, 2), int), np.zeros((1, 3))
    )
    assert not batch.model.game.ends_on_sinking.any()


@pytest.mark.parametrize("name", ["paper", "chase", "opponents"])
def test_a_run_of_format_3_verifies_and_resumes_just_as_its_release_did(name, tmp_path, caplog):
    out = shutil.copytree(FORMAT_3 / name, tmp_path / name)
    found, fights = jaxgene.verify(out), jaxgene.Run(out).table("fights")
    assert found.sound and not found.unchecked and found.fights_repeated == len(fights["a"])
    run = jaxgene.evolve(out=out, resume=True, generations=4)
    then = json.loads((FORMAT_3 / "resumed.json").read_text())
    assert [digests(run, 2), digests(run, 3)] == then[name]
    assert jaxgene.verify(out).sound and ("referee version 2" in caplog.text) == (name != "paper")


def test_a_creature_an_agent_and_a_trajectory_of_format_3_open_whole():
    prey = jaxgene.load(FORMAT_3 / "creature.json")
    assert prey.genotype == jaxgene.Run(FORMAT_3 / "chase").champion(-1, "prey").genotype
    agent = jaxgene.load(FORMAT_3 / "learned")
    assert isinstance(agent, jaxgene.Agent) and not isinstance(prey, jaxgene.Agent)
    assert agent.to_json() == (FORMAT_3 / "learned" / "agent.json").read_text()
    seen = jaxgene.Trajectory.load(FORMAT_3 / "trajectory.npz")
    again = jaxgene.replay("worm", "dummy", game="sumo", fight_seconds=0.2)
    assert seen.mass == pytest.approx(again.mass)  # which the C library rounds
    assert seen.to_npz() == dataclasses.replace(again, mass=seen.mass).to_npz()


def test_a_file_that_ends_in_ctrl_z_keeps_that_byte_on_windows_too(tmp_path):
    jaxgene.core.files.write(tmp_path / "file", b"\n\x1a")
    assert (tmp_path / "file").read_bytes() == b"\n\x1a"
