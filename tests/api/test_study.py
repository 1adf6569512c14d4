"""What a study of one's own calls: batches, single creatures, vectors, tables and the examples."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import jaxgene
from jaxgene import Genes, JaxgeneError
from tests.support import ROOT, TINY, ball, cart, chain, packed, random_creatures

SHORT = {"fight_seconds": 1.5, "start_gap": 0.2}
PAIRS = [(cart(), ball(0.2)), (chain(3, speed=1), cart()), (cart(), cart())]


def test_a_batch_gives_each_pair_from_its_own_side_as_its_replay_does():
    table = jaxgene.fight_many(iter(PAIRS), 4, seed=3, **SHORT)
    assert table["pair"].tolist() == [0] * 4 + [1] * 4 + [2] * 4 and set(table["winner"]) >= {0, 1}
    for k, (pair, start) in enumerate(zip(table["pair"], table["start"], strict=True)):
        seen = jaxgene.replay(*PAIRS[pair], start=start, seed=3, **SHORT)
        assert seen.winner == table["winner"][k]
        for side, name in enumerate("ab"):
            own = seen.side == side
            centre = np.average(seen.position[:, own], axis=1, weights=seen.mass[own])
            assert table[f"fitness_{name}"][k] == seen.fitness[side]
            moved = np.linalg.norm(centre[-1] - centre[0])
            assert table[f"displacement_{name}"][k] == pytest.approx(moved, abs=1e-5)


def test_a_batch_has_the_columns_of_a_runs_fights_even_when_empty(tiny_run):
    empty = jaxgene.fight_many([])
    assert set(tiny_run.table("fights")) - set(empty) == {
        "generation",
        "fight",
        "score_a",
        "score_b",
    }
    assert len(pd.DataFrame(empty)) == 0


@pytest.mark.parametrize(
    ("pairs", "starts", "message"),
    [
        (["worm", "dummy"], 1, "pairs of creatures"),
        ([("worm", 3)], 1, "no creature"),
        ([("worm", "dummy")], 1.5, "whole number"),
        ([("worm", "dummy")] * 6, 10**6, "at most"),
    ],
)
def test_a_bad_batch_gets_a_message(pairs, starts, message):
    with pytest.raises(JaxgeneError, match=message):
        jaxgene.fight_many(pairs, starts)


@pytest.mark.parametrize("backend", ["kernel", "jax"])
def test_the_pure_function_fights_as_the_batch_does_under_jit_vmap_and_scan(backend):
    options = {"backend": backend, **SHORT}
    fight, fights = jaxgene.fight_function(PAIRS, 2, **options)

    @jax.jit
    def study(gains):
        def one(gain):
            return fight(fights._replace(motor_weight=fights.motor_weight.at[:, 0].mul(gain)))

        return jax.lax.scan(lambda _, row: (None, jax.vmap(one)(row)), None, gains)[1]

    found = study(jnp.array([[0.0, 1.0], [1.0, 0.0]]))
    limp = [(cart(0, 0), PAIRS[0][1]), (chain(3), cart()), (cart(0, 0), cart())]
    for pairs, places in ((PAIRS, ([0, 1], [1, 0])), (limp, ([0, 1], [0, 1]))):
        expected = jaxgene.fight_many(pairs, 2, **options)
        for name, values in found.items():
            close = 1e-6 if backend == "kernel" else 2e-2
            wanted = np.tile(expected[name], (2, 1)).astype(float)
            assert np.asarray(values, float)[places] == pytest.approx(wanted, close, close), name


def test_the_pure_function_refuses_other_shapes_and_voids_a_fight_with_broken_wiring():
    fight, fights = jaxgene.fight_function(PAIRS, **SHORT)
    with pytest.raises(JaxgeneError, match="weights has the shape"):
        fight(fights._replace(weights=fights.weights[:2]))
    found = fight(fights._replace(motor_source=fights.motor_source.at[1, 0, 1].set(-5)))
    assert found["broken_a"].tolist() == [False, True, False]


def test_made_creatures_are_valid_seeded_and_within_their_settings():
    made = [jaxgene.random_creature(seed, max_spheres=6) for seed in np.arange(20)]
    mutants = [jaxgene.mutate(made[0], seed) for seed in range(20)]
    crosses = [jaxgene.cross(made[0], other, 1) for other in made[1:]]
    assert len({c.genotype for c in made + mutants}) == 40
    assert sum(c.genotype != made[0].genotype for c in crosses) > 15
    for creature in made + mutants + crosses:
        assert packed(jaxgene.Creature.from_dict(creature.to_dict())).size <= 6
    assert made[3] == jaxgene.random_creature(3, max_spheres=6)
    assert mutants[3] == jaxgene.mutate(made[0], 3) != jaxgene.mutate(made[0], 3, add_node=9)


def test_anatomy_has_known_values():
    found = jaxgene.anatomy(chain(3, 0.1), density=1000)
    assert (found.spheres, found.neurons, found.live_neurons) == (3, 3, 2)
    assert (found.mass, found.span) == pytest.approx((4 * np.pi, 0.6))


def test_every_gene_of_the_vector_bears_on_the_creature_and_comes_back():
    for creature in [*random_creatures(12, 6, add_neuron=3), jaxgene.load("beta")]:
        genes = Genes(creature)
        assert genes.creature(genes.vector) == creature and len(set(genes.names)) == len(genes)
        brain = Genes(creature, ("weights", "parameters"))
        for k in range(len(brain)):
            vector = brain.vector.copy()
            vector[k] = brain.low[k] + 0.31 * (brain.high[k] - brain.low[k])
            changed = brain.creature(vector)
            assert packed(changed).digest != packed(creature).digest, brain.names[k]
            assert Genes(changed, ("weights", "parameters")).vector.tolist() == vector.tolist()
        # Nor is any left out: with every weight at 0, nothing that is wired has one.
        weights = Genes(creature, "weights")
        mute = packed(weights.creature(0 * weights.vector))
        assert not (mute.neurons[:, 1:4] * mute.neurons[:, 4:7]).any()
        assert not (mute.spheres[:, 6] * mute.spheres[:, 7]).any()


def test_a_vector_is_clipped_to_what_a_file_may_hold_or_refused():
    brain, shape = (Genes(cart(), part) for part in ("weights", "shape"))
    assert jaxgene.Creature.from_dict(brain.creature([99, -99]).to_dict())
    wider = np.where([name == "link nose, radius" for name in shape.names], 0.15, shape.vector)
    assert packed(shape.creature(wider)).radius[3] == np.float32(0.15)
    for genes, vector, message in (
        (brain, [1], "2 finite"),
        (brain, [1, np.nan], "2 finite"),
        (shape, shape.low, "overlaps"),
    ):
        with pytest.raises(JaxgeneError, match=message):
            genes.creature(vector)


@pytest.mark.parametrize("name", ["metrics", "creatures", "fights"])
def test_a_table_opens_in_pandas_and_is_the_same_from_its_csv(tiny_run, tmp_path, cli, name):
    assert cli("export", tiny_run.path, "--out", tmp_path / f"{name}.csv")[0] == 0
    assert cli("export", f"{tiny_run.path}@2", "--table", name, "--out", tmp_path / "g.csv")[0] == 0
    for path, generation in ((f"{name}.csv", None), ("g.csv", 2)):
        frame = pd.DataFrame(tiny_run.table(name, generation))
        read = pd.read_csv(tmp_path / path).astype(frame.dtypes)
        pd.testing.assert_frame_equal(read, frame, rtol=1e-12)


@pytest.mark.parametrize(
    ("words", "picture", "said"),
    [
        ("map_elites --generations 2 --batch 8 --out m.png", "m.png", "Generation 1: "),
        ("cma_es --generations 2 --starts 2 --out c.png", "c.png", "After: "),
        ("archive_strategy --generations 3 --population 6 --out a", "a/archive.png", " won"),
        ("energy_cost --generations 2 --seeds 1 --out e", "e/energy.png", "charged, seed 0"),
    ],
)
def test_an_example_runs_on_what_jaxgene_exports(tmp_path, words, picture, said):
    name, *flags = words.split()
    script = ROOT / "examples" / f"{name}.py"
    assert "from jaxgene" not in script.read_text()
    done = subprocess.run(
        [sys.executable, script, *flags], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert said in done.stdout and (tmp_path / picture).exists(), done.stderr


def test_the_fights_table_holds_ones_own_scores_beside_the_papers(tiny_run, tmp_path):
    def idle(results, turn):
        return -np.column_stack([results["work_a"], results["work_b"]])

    table = jaxgene.evolve(out=tmp_path, generations=1, fitness=idle, **TINY).table("fights")
    assert (table["score_b"] == -table["work_b"]).all() and table["work_b"].any()
    plain = tiny_run.table("fights", 0)
    assert (table["fitness_a"] == plain["fitness_a"]).all()
    assert (plain["score_a"] == plain["fitness_a"]).all()
