"""From tuned arrays back to a creature."""

import jax
import numpy as np
import pytest

import jaxgene
from jaxgene import JaxgeneError
from jaxgene.analysis.panels import panel
from jaxgene.genome.neurons import OPCODES
from tests.support import creature, link, node, wire

BRIEF = {"fight_seconds": 1, "start_gap": 0.2}


def path_of(fighter):
    return jaxgene.fight_many([(fighter, "worm")], **BRIEF)["path_a"][0]


@pytest.fixture(scope="module")
def champions():
    """They have repeated limbs, and read their roots, children and spines."""
    everyone = [*panel(1), *panel(2)]
    return everyone, *jaxgene.fight_function([(c, "worm") for c in everyone], **BRIEF)


def test_any_tuned_arrays_make_a_creature_that_fights_just_as_they_do(champions, tmp_path, caplog):
    everyone, fight, packed = champions
    rng, unrolled = np.random.default_rng(0), 0

    def tuned(values):
        return values.at[:, 0].multiply(rng.choice([0.5, 0.75, 1], values[:, 0].shape))

    # Siblings share what is sent down a spinal channel, so those weights have a test of their own.
    spinal = np.asarray(packed.opcode == OPCODES["spinal"])[..., None]
    weights = np.where(spinal, packed.weights, tuned(packed.weights))
    changed = packed._replace(weights=weights, motor_weight=tuned(packed.motor_weight))
    paths = fight(changed)["path_a"]
    for row, old in enumerate(everyone):
        assert jaxgene.unpack(old, packed, row).genotype.links == old.genotype.links
        jaxgene.unpack(old, changed, row).save(tmp_path / "tuned.json")
        new = jaxgene.load(tmp_path / "tuned.json")
        assert path_of(new) == paths[row]
        unrolled += new.genotype.links != old.genotype.links
    assert unrolled >= 6 and not caplog.text


def test_siblings_that_share_a_spinal_channel_keep_their_own_commands():
    limb = node("limb", motor=wire("cord"), neurons=[{"id": "cord", "type": "spinal"}])
    steady = {"id": "k", "type": "constant", "parameters": {"value": 0.5}}
    root = node("root", 1, neurons=[steady], spinal=[wire("k")])
    twins = creature([root, limb], [link("a", "root", "limb"), link("b", "root", "limb", polar=2)])
    _, packed = jaxgene.fight_function([(twins, "dummy")])
    changed = packed._replace(weights=packed.weights.at[0, 0, :2, 0].set([0.4, -1.6]))
    seen = jaxgene.replay(jaxgene.unpack(twins, changed), "dummy", fight_seconds=0.2)
    np.testing.assert_allclose(seen.motor_command[-1, 1:3], [0.2, -0.8], 1e-6)


def test_genes_that_are_packed_inside_jit_fight_as_their_creature_does():
    genes = jaxgene.Genes(panel(1)[5], ("weights", "parameters"))
    fight, packed = jaxgene.fight_function([(panel(1)[5], "worm")], **BRIEF)
    vector = genes.vector + np.random.default_rng(0).normal(0, 0.5, len(genes))
    found = jax.jit(lambda v: fight(genes.packed(v, packed))["path_a"][0])(vector)
    assert found == path_of(genes.creature(vector)) != path_of(panel(1)[5])


def test_arrays_of_another_creature_are_refused(champions):
    everyone, _, packed = champions
    whole = jaxgene.Genes(everyone[0])
    for message, mistake in {
        "is not buggy": lambda: jaxgene.unpack("buggy", packed),
        "NaN": lambda: jaxgene.unpack(
            everyone[0], packed._replace(weights=np.nan * packed.weights)
        ),
        "shape": lambda: whole.packed(whole.vector, packed),
    }.items():
        with pytest.raises(JaxgeneError, match=message):
            mistake()
