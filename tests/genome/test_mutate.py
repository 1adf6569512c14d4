"""Variation and rules beyond the paper's: clean offspring, copied limbs and a root's exposure."""

import math
from random import Random

import numpy as np
import pytest

import jaxgene
from jaxgene import Creature, JaxgeneError, Settings
from jaxgene.evolution import breed
from jaxgene.evolution.births import COPY
from jaxgene.evolution.breeder import Breeder
from jaxgene.genome.genotype import Genotype
from jaxgene.genome.limbs import copy_limb
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.silent import without_silent_genes
from tests.support import (
    FIXTURES,
    ball,
    chain,
    creature,
    link,
    node,
    packed,
    random_creatures,
    wire,
)


def test_dropping_silent_genes_leaves_the_same_creature_and_a_valid_file():
    rng, before, after = Random(0), 0, 0
    for made in random_creatures(150, 8, add_link=0.8, add_neuron=1, rewire_input=3):
        lean = Creature(without_silent_genes(made.genotype, grow(made), rng), body=made.body)
        assert packed(Creature.from_dict(lean.to_dict())).digest == packed(made).digest
        assert sum(len(n.neurons) for n in lean.genotype.nodes) <= len(packed(made).neurons)
        before, after = before + len(made.genotype.links), after + len(lean.genotype.links)
    assert after < before


def test_clean_offspring_differ_from_their_parents_and_stay_lean():
    def drift(**changes):
        settings, rng = Settings(**changes), Random(0)
        members = Breeder().founders(settings)
        for _ in range(30):
            born = [
                breed.offspring(m, settings, rng) for m in breed.pair_off(members, settings, rng)
            ]
            members = [birth.child for birth in born]
        silent = sum(
            len(m.genotype.links) - len({s.path[-1] for s in grow(m)[1:]}) for m in members
        )
        return sum(m.unchanged and m.operator != COPY for m in born), silent

    plain, clean = drift(), drift(clean_variation=True)
    assert clean[0] == 0 < plain[0] and clean[1] < plain[1] / 4


def one_sided():
    """An arm of two spheres on the left, driven by a wave and by signals that have a hand."""
    wave = {"id": "w", "type": "sine_wave", "parameters": {"frequency": 1, "amplitude": 0.5}}
    inputs = [wire("w"), wire("child.hand.joint_angle", 0.3)]
    steer = [wire("enemy_root_azimuth", 0.2), wire("root.nearest_enemy_elevation")]
    nodes = [
        node("root", 2),
        node("arm", 1, wire("sum"), neurons=[wave, {"id": "sum", "type": "add", "inputs": inputs}]),
        node("hand", 0, wire("sum"), neurons=[{"id": "sum", "type": "add", "inputs": steer}]),
    ]
    links = [
        link("arm", "root", "arm", polar=1.4, azimuth=1.2, twist=0.4),
        link("hand", "arm", "hand", polar=0.7, azimuth=0.5, twist=-1),
    ]
    return creature(nodes, links)


def test_a_mirrored_limb_moves_as_the_mirror_image_of_its_model():
    left = one_sided()
    radius, nodes, links = left.genotype
    copies = copy_limb(list(nodes), list(links), links[0], Random(0), mirrored=True)
    right = Creature(Genotype(radius, (nodes[0], *copies[0]), tuple(copies[1])))
    rules = {"jitter": 0, "relax_seconds": 0, "fight_seconds": 0.6}
    a, b = (jaxgene.replay(side, "dummy", **rules).position for side in (left, right))
    assert abs(a[-1] - a[0]).max() > 0.05 and abs(a * (1, -1, 1) - b).max() < 1e-3


@pytest.mark.parametrize("name", ["duplicate_limb", "mirror_limb"])
def test_a_copied_limb_brings_its_spheres_and_live_neurons(name):
    rates = dict.fromkeys(type(Settings().mutation).model_fields, 0) | {
        name: 0.01,
        "step_size": 0.1,
    }
    children = [jaxgene.mutate(one_sided(), seed, **rates) for seed in range(12)]
    sizes = {(a.spheres, a.live_neurons) for a in map(jaxgene.anatomy, children)}
    assert (5, 6) in sizes and sizes <= {(5, 6), (4, 4)}


def test_exposure_is_that_of_the_caps_that_other_spheres_cover():
    cosine = (0.18**2 + 0.2**2 - 0.18**2) / (2 * 0.18 * 0.2)  # of a probe that touches both
    assert jaxgene.anatomy(ball()).exposure == 1
    assert jaxgene.anatomy(chain(2)).exposure == pytest.approx((1 + cosine) / 2, abs=0.005)
    assert jaxgene.anatomy(FIXTURES / "turtle.json").exposure == 0


def test_a_hidden_root_is_invalid_under_the_rule(tmp_path):
    turtle = FIXTURES / "turtle.json"
    with pytest.raises(JaxgeneError, match=r"open from 0 of all directions, under min_exposure"):
        jaxgene.fight(turtle, "dummy", min_exposure=0.1)
    with pytest.raises(jaxgene.JaxgeneError, match="turtle needs min_exposure = 0"):
        jaxgene.tournament([turtle, "worm", "dummy"], 1, min_exposure=0.1, fight_seconds=0.1)
    brief = {"population": 12, "generations": 3, "fight_seconds": 0.1, "relax_seconds": 0}
    run = jaxgene.evolve(out=tmp_path, min_exposure=0.6, **brief)
    assert np.min([jaxgene.anatomy(c).exposure for c in run.population()]) >= 0.6
    assert math.isclose(run.champion().body.min_exposure, 0.6)
