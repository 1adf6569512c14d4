"""Weight classes, a choice of neuron types, and a user's own mutation operator."""

import json
import math

import numpy as np
import pytest

import jaxgene
from jaxgene import Fights, Generation, JaxgeneError, Settings, evolve
from jaxgene.phenotype.develop import grow
from tests.support import TINY, ball, results_of

QUICK = TINY | {"fight_seconds": 0.5, "trajectory_every": 0}


def everyone(run):
    return [creature for g in range(run.generations) for creature in run.population(g)]


def weight(creature, density):
    return sum(density * 4 / 3 * math.pi * sphere.radius**3 for sphere in grow(creature))


def test_a_run_breeds_only_its_weight_class_and_its_neuron_types(tmp_path):
    kinds = ["Sine-Wave", "add", "smooth"]
    rates = {"add_neuron": 2, "change_neuron": 2, "add_state": 1, "change_link": 3}
    limits = {"max_mass": 45, "density": 1000, "neuron_types": kinds}
    run = evolve(out=tmp_path / "run", generations=6, **QUICK, **rates, **limits)
    later = [jaxgene.mutate(run.champion(), seed) for seed in range(30)]
    for creatures in (everyone(run), later):
        assert 35 < max(weight(creature, 1000) for creature in creatures) <= 45
        found = {n.type for c in creatures for node in c.genotype.nodes for n in node.neurons}
        assert found == {"sine_wave", "add", "smooth"}
    assert Settings(neuron_types=kinds) == Settings(neuron_types=kinds[::-1])


def test_whoever_is_over_the_weight_class_is_refused(tmp_path):
    assert weight(ball(0.2), 500) == pytest.approx(16.76, abs=0.01)
    assert jaxgene.fight(ball(0.2), ball(), starts=1, max_mass=17, fight_seconds=0.1).draws == 1
    for refused in (
        lambda: jaxgene.fight(ball(), ball(0.2), max_mass=17, density=600),
        lambda: jaxgene.tournament([ball(), ball(0.2)], max_mass=17, density=600),
        lambda: evolve(out=tmp_path / "run", founders=[ball(0.2)], max_mass=17, density=600),
    ):
        with pytest.raises(JaxgeneError, match=r"weighs 20\.11 kg, over max_mass = 17"):
            refused()
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"neuron_types": ["sinewav"]}, "sine_wave"),
        ({"neuron_types": "add", "add_state": 0.1}, "set add_state = 0"),
    ],
)
def test_neuron_types_that_cannot_work_are_refused(changes, message):
    with pytest.raises(JaxgeneError, match=message):
        Settings(**changes)


def shrink(parent, rng):
    if rng.random() < 0.3:
        return None
    return parent.genotype._replace(root_radius=np.float64(parent.genotype.root_radius * 0.99))


def test_an_own_operator_has_its_parents_recorded_and_resumes(tmp_path):
    run = evolve(out=tmp_path / "whole", generations=4, mutate=shrink, **QUICK)
    table = run.table("creatures")
    assert {"own_mutation", "mutation", "crossover"} < set(table["operator"])
    for row in np.flatnonzero(table["operator"] == "own_mutation"):
        generation = table["generation"][row]
        child = run.population(generation)[table["member"][row]].genotype
        parent = run.population(generation - 1)[table["primary"][row]].genotype
        assert child == parent._replace(root_radius=parent.root_radius * 0.99)

    evolve(out=tmp_path / "cut", generations=2, mutate=shrink, **QUICK)
    with pytest.raises(JaxgeneError, match="shrink"):
        evolve(out=tmp_path / "cut", generations=4, resume=True)
    evolve(out=tmp_path / "cut", generations=4, resume=True, mutate=shrink)
    assert results_of(tmp_path / "cut") == results_of(run.path)


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        (lambda parent, rng: 1 / 0, "ZeroDivisionError"),
        (lambda parent, rng: "worm", "must give a Creature"),
        (lambda parent, rng: parent.genotype._replace(root_radius=math.nan), "root_radius"),
    ],
)
def test_a_faulty_operator_is_named(tmp_path, operator, message):
    with pytest.raises(JaxgeneError, match=f"mutation operator <lambda> failed.*{message}"):
        evolve(out=tmp_path / "run", founders="worm", mutate=operator, population=8)
    assert not (tmp_path / "run").exists()


def test_a_creature_saved_within_a_run_carries_that_run(tmp_path):
    class Saving:
        def init(self, turn):
            turn.founders()[0].save(tmp_path / "founder.json")
            return turn.founders()[0]

        def ask(self, king, turn):
            child = turn.mutate(king, lambda parent, rng: parent)
            king.save(tmp_path / "kept.json")
            child.save(tmp_path / "child.json")
            return Fights([king, child], [(0, 1)])

        def tell(self, king, results, turn):
            return Generation(king, turn.asked.creatures)

    def saving(results, turn):
        turn.asked.creatures[-1].save(tmp_path / "scored.json")
        return np.zeros((len(results["a"]), 2))

    settings = QUICK | {"generations": 2, "friction": 0.4, "seed": 7}
    run = evolve(out=tmp_path / "a" / "run", strategy=Saving(), **settings)
    evolve(out=tmp_path / "b" / "run", fitness=saving, **settings)
    assert run.table("creatures", 1)["operator"].tolist() == ["elite", "own_mutation"]
    exported = run.champion().to_dict()["origin"]
    del exported["member"]
    for name, generation in (("founder", 0), ("kept", 1), ("child", 1), ("scored", 1)):
        saved = json.loads((tmp_path / f"{name}.json").read_text())
        assert saved["origin"] == exported | {"generation": generation}
