"""A resume from a checkpoint that is older than the run's records."""

import shutil

import pytest

import jaxgene
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.games.outcomes import both
from jaxgene.training.writer import Writer
from tests.support import TINY, files_of


def fitness_of(sign):
    signs = [1, sign]  # a run records no list from outside, and so cannot refuse the change

    def own(results, turn):
        return both(results, "fitness") * signs[turn.generation >= 3]

    return own


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Five generations, whose newest checkpoint is that of the start of generation 1."""
    out, save = tmp_path_factory.mktemp("behind") / "run", Writer.checkpoint

    def only_early(writer, snapshot: Snapshot):
        return save(writer, snapshot) if snapshot.generation < 2 else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Writer, "checkpoint", only_early)
        jaxgene.evolve(out=out, generations=5, trajectory_every=2, fitness=fitness_of(1), **TINY)
    return out


@pytest.fixture
def out(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / "run")


def records(folder):
    paths = (*folder.glob("*/0*.*"), folder / "metrics.jsonl")
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def test_a_resume_that_is_stopped_at_once_deletes_nothing_and_says_that_it_went_back(out, caplog):
    def stop(_):
        raise KeyboardInterrupt

    before = records(out)
    with pytest.raises(KeyboardInterrupt):
        jaxgene.evolve(
            out=out, resume=True, generations=9, fitness=fitness_of(1), on_generation=stop
        )
    assert records(out) == before and jaxgene.verify(out, fights=0).sound
    assert "has finished generation 4, but must go on from the start of 1" in caplog.text


def test_a_damaged_history_is_made_good_on_the_way(stored, out):
    (out / "history" / "0003.npz").write_bytes(b"")
    (out / "champions" / "0002.json").unlink()
    run = jaxgene.evolve(out=out, resume=True, generations=6, fitness=fitness_of(1))
    assert records(stored).items() - records(out).items() == {
        item for item in records(stored).items() if item[0].name == "metrics.jsonl"
    }
    assert run.metrics[:5] == jaxgene.Run(stored).metrics and jaxgene.verify(out, fights=0).sound


def test_records_make_way_for_another_course_and_are_kept(stored, out, tmp_path, caplog):
    other = {"generations": 6, "fitness": fitness_of(-1)}
    jaxgene.evolve(out=out, resume=True, **other)
    whole = jaxgene.evolve(out=tmp_path / "whole", trajectory_every=2, **other, **TINY)
    assert files_of(out) == files_of(whole.path) and jaxgene.verify(out, fights=0).sound
    assert "generations 3 to 4 are now in" in caplog.text
    later = {k: v for k, v in records(stored).items() if k.name[:4] in ("0003", "0004")}
    assert len(later) == 6 and later.items() < records(out / "superseded" / "3-0").items()


def test_a_draft_left_by_a_kill_before_the_run_began_is_removed(tmp_path):
    draft = tmp_path / ".123-456.partial.json"
    draft.write_text('{"version"')
    jaxgene.evolve(out=tmp_path, resume=True, **TINY | {"generations": 1})
    assert not draft.exists()
