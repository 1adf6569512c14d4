"""The manual's code runs as written, but that its training and its series are made small."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import create_autospec

import jax
import nbformat
import pytest
from nbclient import NotebookClient

import jaxgene
from jaxgene.cli.examples import EXAMPLES
from jaxgene.cli.main import parser_of
from jaxgene.phenotype.develop import grow
from tests.support import ROOT, TINY, flags_of

pytestmark = [pytest.mark.portability, pytest.mark.xdist_group("manual")]
SMALL = TINY | {"generations": 2, "fight_seconds": 1, "relax_seconds": 0.5}
PAGES = sorted({*(ROOT / "docs").glob("*.md")} - {ROOT / "docs/api.md", ROOT / "docs/cli.md"})


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def lines(page):
    return "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    return jaxgene.evolve(
        out=tmp_path_factory.mktemp("runs") / "demo", **SMALL | {"generations": 26}
    )


@pytest.fixture
def names(tmp_path, monkeypatch):
    """What a block of Python starts with, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    evolve = jaxgene.evolve
    small = SMALL | {"elite": 1, "founder_spheres": 3}
    monkeypatch.setattr(jaxgene, "evolve", lambda *a, **k: evolve(*a, **k | small))
    return {"jaxgene": jaxgene, "jax": jax, "jnp": jax.numpy}


@pytest.fixture
def shell(cli, tmp_path, monkeypatch):
    """Runs the lines that are commands of jaxgene, and gives their names."""
    monkeypatch.chdir(tmp_path)
    extra = {
        "train": [*flags_of(SMALL), "--elite", 1],
        "branch": ["--generations", 1],
        "sweep": flags_of(SMALL | {"start_gap": 0.5}),
        "replay": ["--fight-seconds", 0.2, "--size", "128x72"],
        "verify": ["--fights", 5],
        "knockouts": ["--fight-seconds", 0.2],
        "report": ["--champions", 2, "--starts", 2],
        "tournament": ["--starts", 2, "--fight-seconds", 0.2],
    }

    def run(commands, as_written=(), leave_out=()):
        ran = []
        for line in commands:
            line = line.replace("python -m jaxgene.train", "jaxgene train")
            program, *words = shlex.split(line.removeprefix(".venv/bin/"), comments=True) or [""]
            if program == "jaxgene" and words[0] not in ("studio", *leave_out):  # it never returns
                kept = words[0] in as_written or "--fight" in words
                code, _, err = cli(*words, *([] if kept else extra.get(words[0], [])))
                assert code == 0, (line, err)
                ran.append(words[0])
        return ran

    return run


def test_the_notebook_runs_in_jupyter_and_its_commands_follow(shell, tmp_path):
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    nbformat.validate(notebook)
    small = SMALL | {"max_spheres": 7, "elite": 1, "founder_spheres": 3}
    shrink = f"""import sys; sys.path.insert(0, {str(ROOT)!r})
import jaxgene
evolve = jaxgene.evolve
jaxgene.evolve = lambda *a, **k: evolve(*a, **k | {small})"""
    notebook.cells.insert(0, nbformat.v4.new_code_cell(shrink))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("text/html" in output.get("data", ()) for output in outputs) == 3
    assert "".join(output.get("text", "") for output in outputs).count("hits the dummy") == 6
    commands = [
        line.replace("--generations 80", "--generations 3") for line in lines("docs/tutorial.md")
    ]
    assert len(shell(commands, as_written=["train"])) == 6
    assert (
        jaxgene.Run("runs/first").generations == 3 and Path("runs/selection/report.html").exists()
    )


def test_the_readme_works(shell, names):
    made = subprocess.check_output(["make", "-n", "-o", "setup", "run"], cwd=ROOT, text=True)
    assert {*shell(lines("README.md") + made.splitlines())} == {
        "train",
        "fight",
        "replay",
        "report",
    }
    for block in blocks("README.md", "python"):
        exec(block, names)
    assert Path("runs/boxing/report.html").exists() and Path("mine.html").exists()


def test_the_examples_in_help_work(shell, demo):
    """Those that are left out take long, and have tests of their own."""
    shutil.copytree(demo.path, "runs/demo")
    commands = [line for each in EXAMPLES.values() for line in each]
    assert commands[0] == "jaxgene train demo --out runs/demo"
    assert (
        len(set(shell(commands[1:], leave_out=["audit", "learn", "doctor", "report"])))
        == len(EXAMPLES) - 5
    )


def test_a_class_can_hold_its_tournament(shell):
    Path("rules.toml").write_text(*blocks("docs/tournament.md", "toml"))
    assert shell(lines("docs/tournament.md")) == ["train", "export", "tournament"]
    assert Path("cup.html").exists()


def test_the_guide_leads_from_a_game_to_a_figure_and_a_table(shell, names, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    game, table = blocks("docs/study.md", "python")
    Path("keep.py").write_text(game)
    assert shell(lines("docs/study.md")) == ["fight", "sweep", "report", "export", "replay"]
    exec(table, names)
    assert names["means"].shape == (2, 2) and len(table.splitlines()) <= 5
    assert Path("figures/effects-on-strength.pdf").read_bytes().startswith(b"%PDF")


def test_every_command_in_the_manual_parses():
    every = [line for page in (*PAGES, "docs/cli.md") for line in lines(page)]
    commands = [shlex.split(line, comments=True) for line in every if line.startswith("jaxgene ")]
    assert len(commands) > 50
    for _, name, *words in commands:
        parser_of(name).parse(words)


@pytest.mark.parametrize(
    "page",
    [
        page.stem
        for page in PAGES
        if blocks(page, "python") and page.stem not in ("tutorial", "study")
    ],
)
def test_a_pages_python_works(page, names):
    for block in blocks(f"docs/{page}.md", "python"):
        exec(block, names)
    if page == "python":
        assert names["wins"].shape == (20,) and len(set(names["scores"].tolist())) > 1
    elif page == "stepping":
        assert names["positions"].shape[:3] == (1000, 8, 2) and names["data"].done.shape == (3,)
    elif page == "strategies":
        assert [jaxgene.Run(path).generations for path in Path("runs").iterdir()] == [2, 2, 2]
    elif page == "own-game":
        assert names["result"].mean_fitness == -names["result"].opponent_mean_fitness != 0


def test_the_examples_in_docstrings_work(names, demo, monkeypatch):
    """Learning takes long to start and has tests of its own, so only its arguments are checked."""
    shutil.copytree(demo.path, "runs/demo")
    monkeypatch.setattr(jaxgene, "learn", create_autospec(jaxgene.learn))
    for name in ("knockouts", "tournament"):
        monkeypatch.setattr(jaxgene, name, partial(getattr(jaxgene, name), fight_seconds=0.2))
    examples = blocks("docs/api.md", "python")
    for example in examples:
        exec(example.replace('"flail").save(', '"flail", fight_seconds=0.1).save('), names)
    assert len(examples) > 30 and Path("fight.mp4").exists()


def test_the_manuals_creature_grows():
    [text] = blocks("docs/creatures.md", "json")
    assert len(grow(jaxgene.Creature.from_dict(json.loads(text)))) == 4
