import math
import subprocess
import sys

import numpy as np
import pytest

from jaxgene import load
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import InvalidBodyError, grow
from tests.support import chain, creature, link, node, packed, random_creatures, wire


def paths(made):
    return ["/".join(sphere.path) for sphere in grow(made)]


def test_a_self_link_is_followed_as_often_as_the_limit_allows():
    assert paths(chain(4)) == ["", "next", "next/next", "next/next/next"]


def test_a_budget_is_the_smaller_of_the_limit_and_the_parents_less_one():
    def limb(root_limit, limit):
        links = [link("a", "root", "n"), link("b", "n", "n")]
        return len(grow(creature([node("root", root_limit), node("n", limit)], links)))

    assert (limb(5, 1), limb(2, 9), limb(0, 9)) == (3, 3, 1)


def test_longer_cycles_and_several_links_to_one_child_grow():
    links = [link("a", "root", "n"), link("b", "root", "n", polar=2), link("c", "n", "root")]
    assert paths(creature([node("root", 2), node("n", 2)], links)) == ["", "a", "b", "a/c", "b/c"]


def test_an_extremity_grows_only_at_the_limit_with_a_new_budget_and_once_a_path():
    links = [link("a", "root", "root"), link("tip", "root", "root", extremity=True)]
    assert paths(creature([node("root", 1)], links)) == ["", "a", "a/tip", "a/tip/a"]


def test_each_use_of_a_link_scales_its_radius_within_the_allowed_range():
    radii = [sphere.radius for sphere in grow(chain(5, 0.1, scale=1.3))]
    assert radii == pytest.approx([0.1, 0.1, 0.13, 0.169, 0.2])


def test_a_link_places_its_sphere_and_its_twist_turns_the_limbs_beyond():
    body = grow(chain(3, polar=math.pi / 2, azimuth=math.pi / 2, twist=math.pi / 2))
    assert body[1].position == pytest.approx((0, 0.2, 0), abs=1e-9)
    # Untwisted, the second sphere's x points down and its y to -x; this twist turns y up.
    assert body[2].position == pytest.approx((0, 0.2, 0.2), abs=1e-9)


def test_every_sphere_touches_its_parent_and_overlaps_none():
    for body in map(grow, random_creatures(10, 8)):
        for i, sphere in enumerate(body):
            gaps = [
                math.dist(sphere.position, s.position) - sphere.radius - s.radius for s in body[:i]
            ]
            assert i == 0 or (abs(gaps[sphere.parent]) < 1e-9 and min(gaps) > -1e-8)


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (
            creature(
                [node("root", 1)], [link("a", "root", "root"), link("b", "root", "root", polar=0.3)]
            ),
            "overlaps",
        ),
        (creature([node("root", 32)], [link("a", "root", "root")]), "max_spheres"),
        (
            creature(
                [node("root", 2, neurons=[{"id": "k", "type": "constant"}])],
                [link("a", "root", "root")],
                body={"max_neurons": 2},
            ),
            "max_neurons",
        ),
    ],
)
def test_invalid_bodies_are_refused_with_the_cause(made, cause):
    with pytest.raises(InvalidBodyError, match=cause):
        grow(made)


def test_wires_reach_the_root_a_child_and_the_parent():
    neurons = [
        {"id": "down", "type": "spinal", "channel": 1},
        {
            "id": "sum",
            "type": "sum_threshold",
            "inputs": [wire("root.touch"), wire("child.a.joint_angle"), wire("down")],
        },
    ]
    root = node(
        "root", 2, wire("sum"), neurons=neurons, spinal=[wire("touch"), wire("joint_velocity")]
    )
    cells = grow_circuit(grow(creature([root], [link("a", "root", "root")])), live_only=False)

    def sources(sphere, name):
        return [w.source for w in cells[sphere, name].wires]

    assert sources(1, "sum") == [(0, "touch"), (2, "joint_angle"), (1, "down")]
    assert sources(2, "sum")[1] is None  # that link was not followed
    assert sources(2, "down") == [(1, "joint_velocity")]
    assert sources(0, "down") == [None]


def test_packing_drops_neurons_that_reach_no_motor():
    neurons = [{"id": "used", "type": "sine_wave"}, {"id": "idle", "type": "constant"}]
    made = creature([node("root", 2, wire("used"), neurons=neurons)], [link("a", "root", "root")])
    assert len(packed(made).neurons) == 2  # one for each of the two motors


def test_blinding_cuts_only_the_sensors_of_the_enemy():
    def blinded(sensor):
        made = packed(creature([node("root", 1, wire(sensor))], [link("a", "root", "root")]))
        return not np.array_equal(made.blinded().spheres, made.spheres)

    sensors = ("touch", "enemy_root_distance", "nearest_enemy_elevation", "joint_angle")
    assert list(map(blinded, sensors)) == [False, True, True, False]


def test_the_hedgehog_is_the_papers():
    hedgehog = load("hedgehog")
    body, (root, limb) = grow(hedgehog), hedgehog.genotype.nodes
    limbs = [sphere.path[0] for sphere in body[1:]]
    assert len(set(limbs)) == 4 and all(limbs.count(name) >= 3 for name in limbs)
    assert root.motor is None and not root.neurons + limb.neurons
    assert limb.motor.signal.startswith("enemy_root")


def test_the_genetic_side_imports_no_jax():
    code = "import sys, jaxgene.evolution.generation, jaxgene.store.names"
    code += "; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
