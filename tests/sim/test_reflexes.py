"""Reflexes in both engines, against the geometry that defines them."""

import json

import numpy as np
import pytest

import jaxgene
from jaxgene import Creature, Genes, JaxgeneError
from jaxgene.genome.reflexes import NAMES, SIGNALS
from jaxgene.phenotype.pack import packed
from jaxgene.phenotype.quaternions import z_axis
from tests.support import cart, chain

NEAR = {"start_gap": 0.2, "fight_seconds": 0.3}


def with_reflexes(body, **weights):
    bare = Creature(jaxgene.load(body).genotype.without_brain(), body=jaxgene.load(body).body)
    return Creature.from_dict(bare.to_dict() | {"reflexes": weights})


def unit(v):
    return v / np.sqrt(v @ v + 0.003)


def signal_by_hand(name, seen, t, i):
    """Of sphere i of the first creature, at frame t, from the manual's definitions."""
    drive, target, gate = SIGNALS[name]
    place, ours, up = seen.position[t].astype(float), seen.side == 0, np.array([0, 0, 1.0])
    limb = [i]
    for j in range(i + 1, ours.sum()):
        limb += [j] * (seen.parent[j] in limb)
    middle = np.average(place[limb], 0, seen.mass[limb])
    axle, enemy = z_axis(seen.orientation[t, i].astype(float)), place[~ours]
    threat = min(enemy, key=lambda p: np.linalg.norm(p - place[0]))
    moved = np.average((seen.position[t] - seen.position[t - 1])[ours], 0, seen.mass[ours])
    heading = place[i] + moved / (seen.time[t] - seen.time[t - 1])
    point = {"enemy": enemy[0], "threat": threat, "centre": 0 * up, "heading": heading}[target]
    ahead, swing = unit((point - place[i]) * (1 - up)), unit(np.cross(axle, middle - place[i]))
    drives = {
        "turn": 1,
        "spin": 0.05 * seen.sensors[t, i, 8],
        "lift": swing @ up,
        "roll": np.cross(axle, up) @ ahead,
        "circle": axle @ ahead,
        "sweep": swing @ ahead,
        "reach": swing @ unit(point - middle),
    }
    gates = {
        "always": 1,
        "grounded": place[i, 2] - seen.radius[i] < 0.01,
        "near": 2 / (1 + np.sum((point - middle) ** 2)),
        "threatened": 2 / (1 + 4 * np.sum((threat - place[0]) ** 2)),
    }
    return drives[drive] * gates[gate]


@pytest.mark.parametrize("backend", ["kernel", "jax"])
def test_a_command_is_the_weighted_sum_of_its_spheres_signals(backend):
    names = [name for name in NAMES if SIGNALS[name].needs <= {"body", "enemy", "centre"}]
    weights = dict(zip(names, np.random.default_rng(0).normal(0, 0.2, len(names)), strict=True))
    how = NEAR | {"game": "hill", "brain_rate": 100, "backend": backend}
    seen = jaxgene.replay(with_reflexes(chain(4, polar=1.0), **weights), cart(), **how)
    for t in (5, 25):
        motors = range(1, (seen.side == 0).sum())
        sums = [sum(w * signal_by_hand(k, seen, t, i) for k, w in weights.items()) for i in motors]
        assert seen.motor_command[t, motors] == pytest.approx(np.clip(sums, -1, 1), abs=2e-3)
        assert np.ptp(sums) > 0.05


def test_one_reflex_makes_a_body_hunt_unless_it_is_blind():
    hunter = with_reflexes("rake", roll=3)
    assert jaxgene.fight(hunter, "dummy", any_bearing=True).wins >= 14
    assert not jaxgene.replay(hunter, "dummy", blind=True, **NEAR).motor_command.any()
    assert packed(hunter).blinded().digest == packed(hunter).motionless().digest
    assert not jaxgene.replay(hunter, game="walk", fight_seconds=0.1).motor_command.any()


def test_noise_is_a_share_of_a_signals_range_and_alike_in_both_engines():
    steady, how = with_reflexes(cart(), turn=0.5), NEAR | {"game": "hill", "sensor_noise": 0.1}
    ours, theirs = (
        jaxgene.replay(steady, cart(), backend=k, **how).motor_command[:, 1:4]
        for k in ("kernel", "jax")
    )
    assert ours == pytest.approx(theirs, abs=1e-6)
    assert (ours.min(), ours.max()) == pytest.approx((0.4, 0.6), abs=0.01)


def test_a_spheres_weights_are_the_sum_of_three_layers_and_add_to_its_graph():
    data = cart(0.25, 0).to_dict() | {"reflexes": {"Turn": 0.1}}
    data["nodes"][1]["reflexes"], data["links"][0]["reflexes"] = {"turn": 0.2}, {"turn": 0.4}
    made = Creature.from_dict(data)
    assert jaxgene.replay(made, "dummy", **NEAR).motor_command[3, :4] == pytest.approx(
        [0, 0.95, 0.1, 0.1]
    )
    assert Creature.from_dict(json.loads(made.to_json())) == made
    assert made.encoded.read() == made.genotype and made.to_dict()["version"] == 3
    with pytest.raises(JaxgeneError, match=r"no reflex signal 'rol'\. Did you mean 'roll'"):
        Creature.from_dict(data | {"reflexes": {"rol": 1}})


def test_genes_tune_reflexes_on_the_host_and_in_packed_fights():
    hunter = with_reflexes("buggy", roll=1, turn=0.5)
    genes = Genes(hunter, "weights")
    vector = np.random.default_rng(0).integers(-4, 4, len(genes)) / 4
    play, fights = jaxgene.fight_function([(hunter, "dummy")], **NEAR)
    tuned = genes.packed(vector, fights)
    assert "body, reflex roll" in genes.names
    for made in (genes.creature(vector), jaxgene.unpack(hunter, tuned)):
        table = jaxgene.fight_many([(made, "dummy")], **NEAR)
        assert table["work_a"] == play(tuned)["work_a"] != play(fights)["work_a"]


def test_reflexes_are_explained_in_words(cli, tmp_path):
    with_reflexes("rake", roll=2, circle=0.1, centre_reach=-0.5).save(
        path := tmp_path / "hunter.json"
    )
    assert "(2), keeps its limb from the centre (0.5)" in cli("show", path)[1]
    said = cli("knockouts", path, "dummy", "--starts", 2)[1]
    assert "* reflex roll: rolls towards the enemy" in said and "1 of 3 reflexes" in said
    jaxgene.replay(path, "dummy", **NEAR).save(tmp_path / "fight.npz")
    wiring = jaxgene.Trajectory.load(tmp_path / "fight.npz").wiring
    assert wiring["1.motor"]["reflexes"][0] == ("rolls towards the enemy", 2)
