"""The zoo, mostly with made-up fights that the larger root wins."""

import shutil

import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError, Settings
from jaxgene.evolution.strategies import cells
from jaxgene.evolution.strategies.zoo import Zoo
from jaxgene.games.outcomes import OUTCOME, pair_columns
from jaxgene.phenotype.pack import packed
from tests.support import ZOO, ball, bigger_wins, cart, chain, files_of, make_believe


def fight(creatures, seats, starts):
    """A root that is no larger than `dummy`'s gets a consolation by its size."""
    made = bigger_wins(creatures, seats, starts)
    radius = np.array([creature.radius[0] for creature in creatures])[seats]
    made["fitness"], made["seconds"] = np.maximum(made["fitness"], 100 * radius), 1
    return made


def test_a_cell_follows_from_the_body_and_from_both_fights():
    bodies = [packed(c) for c in (ball(), cart(), chain(15))]
    fought = np.zeros(6, OUTCOME)
    fought["creatures"] = [(0, 3), (3, 0), (1, 3), (1, 3), (3, 2), (3, 2)]
    own = fought["creatures"] < 3
    fought["seconds"] = 1, 1, 1, 3, 2, 2
    fought["path"][own], fought["fitness"][own] = (0, 0, 2, 0.4, 9, 9), (9, 7, 100, 100, 100, 100)
    fought["mean_height"][own], fought["broken"][5, 1] = (0.1, 0.1, 0.1, 0.3, 1, 1), True
    places, fitness = cells.trial(bodies, pair_columns(fought, 2, own[:, 1]))
    assert [cells.NAMES[k] for k in places] == ["a1", "c7", "q16"]
    assert fitness.tolist() == [7, 100, -1]


def test_each_cell_keeps_the_best_hunter_that_ever_fell_in_it():
    settings = Settings(population=30, scheme="zoo", tournament_size=2, change_node=3, add_node=1)
    founders = [chain(2 + k % 9, 0.08 + k / 2000) for k in range(30)]
    results, prey = (
        make_believe(Zoo(), fight, 25, settings, founders),
        packed(jaxgene.load("dummy")),
    )
    assert not any(results[0].cells) and len(results[0].outcomes) == 60
    held = {}
    for result in results:
        now = {
            n: packed(m).radius[0] for n, m in zip(result.cells, result.members, strict=True) if n
        }
        assert all(now[name] >= before for name, before in held.items())
        assert all(radius > prey.radius[0] for radius in now.values())
        held, state = now, result.snapshot.state()
        kinds = state["records"]["cell"][state["rivals"]] // cells.COLUMNS
        assert len(set(kinds)) == len(kinds) <= 4
        assert len(state["kept"]) <= len(set(state["records"]["cell"])) + 4
    best = packed(result.members[result.champion]).radius[0]
    assert len(held) > 3 and best == max(held.values()) > 0.19


def test_a_zoo_resumes_exactly_and_its_cells_have_names(tmp_path):
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=6, trajectory_every=0, **ZOO)
    jaxgene.evolve(out=tmp_path / "parts", generations=3, trajectory_every=0, **ZOO)
    assert files_of(
        jaxgene.evolve(out=tmp_path / "parts", resume=True, generations=6).path
    ) == files_of(whole.path)
    held, table = whole.cells(), whole.table("creatures", -1)
    assert 1 < len(held) == whole.metrics[-1]["cells"] and whole.info["custom"] == {}
    for name, member in zip(table["cell"], table["member"], strict=True):
        if name:
            named = jaxgene.load(f"{whole.path}@-1:{name.upper()}")
            assert named.genotype == whole.population()[member].genotype == held[name].genotype
    with pytest.raises(JaxgeneError, match="that cell of the zoo is empty"):
        jaxgene.load(f"{whole.path}@-1:t16")
    shutil.rmtree(whole.path / "checkpoints")
    with pytest.raises(JaxgeneError, match="no usable checkpoint"):
        jaxgene.evolve(out=whole.path, resume=True, generations=7)


@pytest.mark.parametrize("other", [{"elite": 1}, {"islands": 2}, {"opponents": ["worm"]}])
def test_what_a_zoo_cannot_use_is_refused(other):
    with pytest.raises(JaxgeneError, match="Leave out"):
        Settings(scheme="zoo", **other)
