"""A population in parts that take turns."""

import numpy as np
import pytest

import jaxgene
from jaxgene.evolution.births import ELITE
from tests.support import TINY, results_of

SIZE = 8
SETTINGS = TINY | {"population": 2 * SIZE, "cohorts": 2, "migrants": 1, "migration_interval": 2}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return jaxgene.evolve(out=tmp_path_factory.mktemp("cohorts") / "r", generations=5, **SETTINGS)


def test_they_fight_and_breed_apart_but_for_migrants(run):
    own = np.arange(2 * SIZE) // SIZE
    for generation in range(1, 5):
        stored = run.read(generation, "outcomes", "parents", "operator", "fitness")
        first, second = own[stored["outcomes"]["creatures"]].T
        assert (first == second).all() and first.mean() == 0.5
        moved = np.flatnonzero(own[stored["parents"][:, 0]] != own)
        assert moved.tolist() == [SIZE - 1, 2 * SIZE - 1] * (generation % 2 == 0)
        before, now = run.population(generation - 1), run.population(generation)
        for k in moved:
            assert stored["operator"][k] == ELITE
            assert now[k].genotype == before[stored["parents"][k, 0]].genotype
        assert stored["fitness"][run.metrics[generation]["champion"]] == np.nanmax(
            stored["fitness"]
        )
    assert jaxgene.verify(run.path, fights=40).sound


def test_a_run_that_is_stopped_and_resumed_ends_as_an_unbroken_one(run, tmp_path):
    def stop(row):
        if row["generation"] == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        jaxgene.evolve(out=tmp_path / "r", generations=5, on_generation=stop, **SETTINGS)
    assert jaxgene.Run(tmp_path / "r").generations < 5
    jaxgene.evolve(out=tmp_path / "r", resume=True, generations=5, **SETTINGS)
    assert results_of(tmp_path / "r") == results_of(run.path)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"cohorts": 3}, "multiple|equal shares"), ({"scheme": "champion"}, "take turns only")],
)
def test_cohorts_that_cannot_take_turns_are_refused(changes, cause):
    with pytest.raises(jaxgene.JaxgeneError, match=cause):
        jaxgene.Settings(**SETTINGS | changes)
