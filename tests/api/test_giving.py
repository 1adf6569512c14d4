"""A creature, a number and a section of settings can each be given in the same ways everywhere."""

import pytest

import jaxgene
from jaxgene import JaxgeneError, Settings
from tests.support import TINY, chain, creature, node


def test_a_creature_may_be_given_by_name_path_run_or_genotype(tiny_run, tmp_path):
    champion = tiny_run.champion()
    champion.save(path := tmp_path / "c.json")
    for given in (champion.genotype, tiny_run, f"{tiny_run.path}@5", path):
        assert jaxgene.Genes(given).names == jaxgene.Genes(champion).names
        assert jaxgene.anatomy(given) == jaxgene.anatomy(champion)
    assert jaxgene.anatomy(chain(20).genotype).spheres == 20
    genotype, short = champion.genotype, {"fight_seconds": 0.1}
    assert jaxgene.fight(genotype, genotype, starts=1, **short).draws == 1
    assert len(jaxgene.tournament([genotype, "worm"], 1, **short).standings) == 2
    run = jaxgene.evolve(out=tmp_path / "r", generations=1, founders=genotype, **TINY)
    assert run.population(0)[0].genotype == genotype


def test_a_section_takes_a_table_and_says_so(tmp_path):
    with pytest.raises(JaxgeneError, match=r"mutation is a section.*strategy="):
        jaxgene.evolve(out=tmp_path / "r", mutation=lambda creature: creature)
    changed = Settings(friction=0.3).changed(world={"gravity": 1.6})
    assert changed == Settings(friction=0.3, gravity=1.6)


def test_a_neurons_parameter_is_read_as_other_numbers_are():
    def waving(frequency):
        wave = {"id": "w", "type": "sine_wave", "parameters": {"frequency": frequency}}
        return creature([node("root", neurons=[wave])])

    assert waving("2") == waving(2.0)
    for wrong in (True, "fast", "nan"):
        with pytest.raises(JaxgeneError, match=r"frequency: .*number"):
            waving(wrong)
