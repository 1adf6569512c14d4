"""Breeding reflexes, and what `freeze` and `max_span` keep."""

import pytest

import jaxgene
from jaxgene import JaxgeneError, anatomy, evolve
from jaxgene.genome.genotype import brain_genes
from jaxgene.genome.reflexes import SIGNALS
from jaxgene.phenotype.pack import packed
from tests.support import TINY, files_of, flags_of

SHORT = {"fight_seconds": 0.1, "relax_seconds": 0, "trajectory_every": 0}


def test_a_run_of_reflexes_has_no_neurons_and_is_the_same_resumed_or_on_workers(tmp_path, cli):
    how = TINY | SHORT | {"brain": "reflex", "population": 130, "hall_of_fame": 1, "max_span": 0.7}
    run = evolve(out=tmp_path / "whole", generations=3, **how)
    for generations in (2, 3):
        words = ("--generations", generations, "--threads", 1, "--resume", *flags_of(how))
        assert cli("train", "--out", tmp_path / "parts", *words)[0] == 0
    assert files_of(run.path) == files_of(tmp_path / "parts") and jaxgene.verify(run).sound
    measured = list(map(anatomy, last := run.population()))
    assert not any(own.neurons for own in measured) and 0.6 < max(a.span for a in measured) <= 0.7
    weighed = sum(abs(packed(member).reflexes).sum(axis=0) for member in last) > 0
    assert weighed.tolist() == [own.needs <= {"body", "enemy"} for own in SIGNALS.values()]
    assert jaxgene.mutate(run, 0).genotype != run.champion().genotype


@pytest.mark.parametrize("brain", ["graph", "reflex"])
@pytest.mark.parametrize("freeze", ["body", "brain"])
def test_what_is_frozen_stays_and_the_rest_evolves(tmp_path, brain, freeze):
    founder = jaxgene.random_creature(1, brain=brain)
    how = SHORT | {"population": 16, "brain": brain, "freeze": freeze}
    last = evolve(out=tmp_path, founders=[founder], generations=5, **how).population()
    bodies = {anatomy(member).body_id for member in [founder, *last]}
    brains = {repr(list(map(brain_genes, c.genotype.nodes))) for c in [founder, *last]}
    kept, free = (bodies, brains) if freeze == "body" else (brains, bodies)
    assert len(kept) == 1 and len(free) > 4


def test_a_frozen_body_needs_a_founder(tmp_path):
    with pytest.raises(JaxgeneError, match="Name --founders"):
        evolve(out=tmp_path / "run", freeze="body")
    assert not (tmp_path / "run").exists()


def test_a_bare_body_gets_a_brain_that_hunts(tmp_path):
    bare = jaxgene.load("flail").genotype.without_brain()
    how = {"founders": [bare], "opponents": ["dummy"], "freeze": "body", "any_bearing_share": 1}
    run = evolve("reflex", out=tmp_path, fights=500, **how)
    assert jaxgene.fight(run, "dummy", any_bearing=True).wins >= 14
    assert anatomy(run).body_id == anatomy("flail").body_id != anatomy("worm").body_id
