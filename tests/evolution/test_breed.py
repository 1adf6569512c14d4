import contextlib
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxgene import Creature, JaxgeneError, Settings, load
from jaxgene.evolution import breed
from jaxgene.evolution.breeder import Breeder
from jaxgene.genome.create import random_genotype
from jaxgene.genome.crossover import crossover
from jaxgene.genome.encode import EncodedGenotype, decode, encode
from jaxgene.genome.genotype import Genotype, Input, Link, Node
from jaxgene.genome.mutate import MutationSettings, mutate
from jaxgene.genome.settings import BodySettings
from jaxgene.genome.wiring import collect_garbage, with_input
from tests.support import chain, random_creatures

BODY = BodySettings()
RATES = [
    name for name in MutationSettings.model_fields if name not in ("step_size", "reflex_share")
]


def only(name):
    return MutationSettings(**dict.fromkeys(RATES, 0) | {name: 0.01})


def ids(genes):
    return {gene.id for gene in genes}


@given(st.integers(0, 2**32), st.lists(st.booleans(), max_size=30))
def test_any_chain_of_mutations_and_crossovers_leaves_a_valid_genotype(seed, steps):
    rng, rates = Random(seed), MutationSettings(add_state=0.2, add_node=0.4)
    pool = [random_genotype(rng, BODY) for _ in range(2)]
    for crossing in steps:
        a, b = pool[-1], rng.choice(pool)
        pool.append(crossover(a, b, rng) if crossing else mutate(a, rng, BODY, rates))
    last = pool[-1]
    assert Creature.from_dict(Creature(last).to_dict()).genotype == last  # the reader checks it
    reached = {"root"}
    for _ in last.nodes:
        reached |= {link.child for link in last.links if link.parent in reached}
    assert reached == ids(last.nodes)
    assert decode(encode(map(EncodedGenotype.of, pool))) == pool


def neurons(genotype):
    return [neuron for node in genotype.nodes for neuron in node.neurons]


EFFECTS = {
    "add_node": lambda a, b: (len(b.nodes), len(b.links)) == (len(a.nodes) + 1, len(a.links) + 1),
    "remove_node": lambda a, b: ids(b.nodes) < ids(a.nodes),
    "add_link": lambda a, b: ids(b.links) > ids(a.links) and b.nodes == a.nodes,
    "remove_link": lambda a, b: ids(b.links) < ids(a.links),
    "retarget_link": lambda a, b: {k[:3] for k in b.links} - {k[:3] for k in a.links},
    "change_link": lambda a, b: ids(b.links) == ids(a.links) and b.links != a.links,
    "change_node": lambda a, b: [n.limit for n in b.nodes] != [n.limit for n in a.nodes],
    "add_neuron": lambda a, b: ids(neurons(b)) > ids(neurons(a)),
    "remove_neuron": lambda a, b: ids(neurons(b)) < ids(neurons(a)),
    "change_neuron": lambda a, b: ids(neurons(b)) == ids(neurons(a)) and neurons(b) != neurons(a),
    "rewire_input": lambda a, b: (
        [n.motor.signal for n in b.nodes] != [n.motor.signal for n in a.nodes]
    ),
    "change_weight": lambda a, b: (
        [n.motor.weight for n in b.nodes] != [n.motor.weight for n in a.nodes]
    ),
    "add_state": lambda a, b: (
        {n.type for n in neurons(b) if n.id not in ids(neurons(a))} & {"integrate", "smooth"}
    ),
    "duplicate_limb": lambda a, b: b.nodes[: len(a.nodes)] == a.nodes != b.nodes,
    "mirror_limb": lambda a, b: -b.links[-1].azimuth in [k.azimuth for k in a.links],
}


@pytest.mark.parametrize("name", RATES)
def test_each_mutation_does_what_its_name_says(name):
    rng = Random(1)
    parents = [random_genotype(rng, BODY) for _ in range(100)]
    assert sum(bool(EFFECTS[name](p, mutate(p, rng, BODY, only(name)))) for p in parents) > 25


def test_crossover_overwrites_by_id_adds_the_rest_and_takes_at_most_half():
    def parent(limit, extra):
        nodes = (Node("root", limit, motor=Input("touch", limit)), Node("limb", limit))
        links = (Link("shared", "root", "limb", limit / 10), Link(extra, "root", "limb", 0.1))
        return Genotype(0.1, nodes, links)

    primary, secondary, seen = parent(1, "mine"), parent(2, "theirs"), set()
    for seed in range(50):
        child = crossover(primary, secondary, Random(seed))
        taken = {*child.nodes, *child.links} & {*secondary.nodes, *secondary.links}
        assert 1 <= len(taken) <= 2
        assert [node.id for node in child.nodes] == ["root", "limb"]
        assert [link.id for link in child.links] in (
            ["shared", "mine"],
            ["shared", "mine", "theirs"],
        )
        seen |= taken
    assert len(seen) == 4


def test_garbage_collection_prunes_and_rewires():
    nodes = (Node("root", 1, motor=Input("gone", 0.5)), Node("lost", 1))
    links = (Link("hanging", "root", "nowhere", 0.1), Link("stray", "lost", "root", 0.1))
    clean = collect_garbage(Genotype(0.1, nodes, links), Random(0))
    assert (ids(clean.nodes), clean.links) == ({"root"}, ())
    assert clean.nodes[0].motor.signal != "gone" and clean.nodes[0].motor.weight == 0.5


def test_founders_are_valid_and_share_only_the_roots_id():
    founders = Breeder().founders(Settings())
    assert len(founders) == 40
    counts = Counter(gene.id for m in founders for gene in (*m.genotype.nodes, *m.genotype.links))
    assert {name for name, count in counts.items() if count > 1} == {"root"}


def test_given_founders_come_first_and_their_mutants_fill_the_rest():
    genotype = chain(3).genotype
    members = Breeder().founders(Settings(population=6), [chain(3)])
    assert members[0].genotype == genotype and len({m.genotype for m in members}) > 3


@pytest.mark.parametrize("count", [40, 7])
def test_half_mutate_and_each_pair_crosses_both_ways(count):
    settings = Settings(breeding_tries=200)
    members = random_creatures(count, mutations=3)
    offspring = Breeder().breed([members], settings, Random(0))[0]
    places = [
        (*map(list(map(id, members)).index, map(id, birth.parents)), -1)[:2] for birth in offspring
    ]
    pairs = [pair for pair in places if pair[1] >= 0]
    assert sorted(primary for primary, _ in places) == list(range(count))
    assert len(pairs) == count // 4 * 2 and sorted(pairs) == sorted(pair[::-1] for pair in pairs)


def test_a_parent_is_copied_when_no_offspring_is_valid(monkeypatch):
    monkeypatch.setattr(breed, "mutate", lambda *_: chain(20).genotype)
    parent = chain(2)
    child = breed.mutant(parent, Settings(), Random(0))
    assert (child.child.genotype, child.operator, child.unchanged) == (
        parent.genotype,
        breed.COPY,
        True,
    )


@given(st.integers(0, 2**32))
def test_replacing_one_input_leaves_the_rest_of_its_node(seed):
    rng, new = Random(seed), Input("touch", 9.0)
    node = random_genotype(rng, BODY).nodes[0]
    node = node._replace(motor=rng.choice([node.motor, None]))
    for i, old in enumerate(node.inputs):
        changed = with_input(node, i, new)
        assert changed.inputs == [*node.inputs[:i], new, *node.inputs[i + 1 :]]
        assert with_input(changed, i, old) == node


@given(st.lists(st.tuples(st.sampled_from("rabcx"), st.sampled_from("rabcx")), max_size=9))
def test_garbage_collection_keeps_just_what_the_root_reaches_in_any_order_of_links(ends):
    links = tuple(Link(str(i), parent, child, 0.1) for i, (parent, child) in enumerate(ends))
    genotype = Genotype(0.1, tuple(Node(name, 1) for name in "rabc"), links)  # x is missing
    reached = {"r"}
    for _ in range(3):
        reached |= {child for parent, child in ends if parent in reached} - {"x"}
    kept = collect_garbage(genotype, Random(0))
    assert ids(kept.nodes) == reached
    assert kept.links == tuple(k for k in links if {k.parent, k.child} <= reached)


def test_workers_make_the_same_founders_and_pass_on_what_stops_them():
    settings, dummy = Settings(population=140, max_spheres=3), [load("dummy")]
    with contextlib.closing(Breeder(2)) as breeder:
        for founders in ((), dummy):
            alone, shared = (n.founders(settings, founders) for n in (Breeder(), breeder))
            assert [m.genotype for m in alone] == [m.genotype for m in shared]
            assert len({breed.packed(m).digest for m in shared}) > 10
        with pytest.raises(JaxgeneError, match="random genotypes grew a valid body"):
            breeder.founders(settings.changed(max_spheres=5, max_neurons=1, min_radius=0.2))
