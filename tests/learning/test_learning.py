"""`jaxgene learn`, and its folder."""

import json
import shutil

import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError
from jaxgene.learning.ppo import advantages
from jaxgene.learning.trial import trial
from tests.support import flags_of

SMALL = {"environments": 16, "hidden": 16, "fight_seconds": 3, "start_gap": 1, "self_play": True}
ROW = 16 * 32 * 16  # steps for each line of progress


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("learned") / "pilot"
    jaxgene.learn("buggy", out, "dummy", steps=6 * ROW, **SMALL)
    return out


def test_advantages_are_the_discounted_sums_of_surprises_within_an_episode():
    reward, value, later = np.random.default_rng(0).normal(size=(3, 6, 1)).astype(np.float32)
    surprise = (reward + 0.9 * later - value)[:, 0]
    ends = [3, 3, 3, 6, 6, 6]
    wanted = [sum(surprise[k] * 0.855 ** (k - t) for k in range(t, ends[t])) for t in range(6)]
    found = advantages(reward, value, later, np.arange(6)[:, None] == 2, 0.9)
    np.testing.assert_allclose(found[:, 0], wanted, atol=1e-6)


def test_it_learns_to_reach_the_dummy_and_its_folder_names_a_fighter(folder, cli, tmp_path):
    code, out, _ = cli("fight", folder, "dummy", "--json")
    score = json.loads(out)
    assert code == 0 and score["wins"] >= 12 and score["arena"]["rules"]["fight_seconds"] == 3
    assert cli("export", folder, "--out", tmp_path / "copy.json")[0] == 0
    assert json.loads(cli("fight", tmp_path / "copy.json", "dummy", "--json")[1]) == score
    assert "pilot" in cli("tournament", folder.parent, "dummy", "--starts", 2)[1].splitlines()[1]
    assert "learned network" in cli("show", folder)[1]
    rows = np.genfromtxt(folder / "progress.csv", delimiter=",", names=True)
    assert rows["steps"].tolist() == list(range(ROW, 7 * ROW, ROW))


@pytest.mark.portability
def test_stopped_and_resumed_past_a_damaged_checkpoint_it_learns_the_same(folder, cli, tmp_path):
    def stop(row, planned):
        raise KeyboardInterrupt

    out = tmp_path / "pilot"
    with pytest.raises(KeyboardInterrupt):
        jaxgene.learn("buggy", out, "dummy", steps=6 * ROW, on_progress=stop, **SMALL)
    newer = shutil.copytree(
        folder / "checkpoints" / str(6 * ROW), out / "checkpoints" / str(6 * ROW)
    )
    max(newer.rglob("*"), key=lambda path: path.is_file() and path.stat().st_size).write_text("?")
    (out / "agent.json").unlink()
    code, printed, said = cli("learn", "buggy", "--out", out, "--resume", "--json")
    assert code == 0 and "is damaged" in said and f"step {ROW:,}/" not in said
    assert (out / "agent.json").read_bytes() == (folder / "agent.json").read_bytes()
    assert json.loads(printed)["results"][0]["learned"]["wins"] > 192


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("buggy", "Go on with --resume"),
        ("worm --resume", "other values for body"),
        ("buggy --resume --opponents flail", "other values for opponents"),
        ("buggy --resume --seed 1 --gravity 5", "other values for settings, seed"),
        ("buggy --resume --steps 0", "--steps"),
    ],
)
def test_a_folder_is_not_continued_as_something_else(folder, cli, words, message):
    before = {path: path.read_bytes() for path in folder.glob("*.*")}
    code, _, said = cli("learn", *words.split(), "--out", folder)
    assert code == 2 and message in said
    assert before == {path: path.read_bytes() for path in folder.glob("*.*")}


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("dummy", {}, "no motor"),
        ("buggy", {"game": "chase"}, "Name --opponents"),
        ("buggy", {"game": "walk", "opponents": "flail"}, "no opponent"),
        ("buggy", {"environments": 17}, "multiple of 16"),
    ],
)
def test_what_cannot_be_learned_leaves_no_folder(cli, tmp_path, body, options, message):
    code, _, said = cli("learn", body, "--out", tmp_path / "out", *flags_of(options))
    assert code == 2 and message in said and not (tmp_path / "out").exists()


def test_a_damaged_folder_is_named_and_another_folder_is_left_alone(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for name in ("agent.json", "learning.json"):
        (copy / name).write_bytes((copy / name).read_bytes()[:-40])
    with pytest.raises(JaxgeneError, match=r"holds no sound agent.*--resume"):
        jaxgene.fight(copy, "dummy")
    with pytest.raises(JaxgeneError, match=r"learning\.json is damaged"):
        jaxgene.learn("buggy", copy, resume=True)
    with pytest.raises(JaxgeneError, match="no empty folder"):
        jaxgene.learn("buggy", tmp_path, resume=True)


def weights_in(path):
    return json.loads((path / "agent.json").read_text())["layers"]


@pytest.mark.parametrize("lost", [["checkpoints"], ["checkpoints", "progress.csv"]])
def test_without_checkpoints_it_goes_on_from_the_agent(folder, tmp_path, lost):
    out = shutil.copytree(folder, tmp_path / "pilot", ignore=shutil.ignore_patterns(*lost))
    jaxgene.learn("buggy", out, resume=True, steps=ROW)
    assert (out / "agent.json").read_bytes() == (folder / "agent.json").read_bytes()
    agent = jaxgene.learn("buggy", out, resume=True, steps=7 * ROW)
    rows = np.atleast_1d(np.genfromtxt(out / "progress.csv", delimiter=",", names=True))
    assert rows["steps"].tolist() == list(range(ROW, 8 * ROW, ROW))[6 * (len(lost) - 1) :]
    assert weights_in(out) != weights_in(folder) and jaxgene.fight(agent, "dummy").wins >= 12


def test_a_damaged_agent_with_no_checkpoint_is_not_replaced(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "pilot", ignore=shutil.ignore_patterns("checkpoints"))
    (out / "agent.json").write_bytes(cut := (folder / "agent.json").read_bytes()[:-9])
    with pytest.raises(JaxgeneError, match="no checkpoint is sound"):
        jaxgene.learn("buggy", out, resume=True)
    assert (out / "agent.json").read_bytes() == cut


def test_a_learned_body_goes_on_from_its_network(folder, tmp_path):
    out, how = tmp_path / "later", {"environments": 16, "self_play": True, "steps": 1}
    with pytest.raises(JaxgeneError, match="two layers of 8"):
        jaxgene.learn(folder, out, "dummy", hidden=8, **how)
    with pytest.raises(JaxgeneError, match="other sensors than sumo"):
        jaxgene.learn(folder, out, "dummy", game="sumo", **how)
    jaxgene.learn(folder, out, "dummy", **how)
    [row] = trial(out, 16)
    assert row["own_brain"]["wins"] == jaxgene.fight(folder, "dummy", starts=16).wins >= 12
    assert row["learned"]["wins"] >= 12
