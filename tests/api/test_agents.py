"""Agents fight wherever creatures do."""

import itertools
import json

import jax.numpy as jnp
import numpy as np
import pytest

import jaxgene
from jaxgene import Agent, JaxgeneError
from jaxgene.genome.network import Network, features
from jaxgene.genome.sensors import PAPER_SENSORS
from jaxgene.phenotype.pack import body_checksum
from tests.support import TINY, ball, cart, creature, link, node, wire

NEAR = {"start_gap": 0.3, "fight_seconds": 2}
AHEAD = np.array([1, -1, 0], np.float32)


def network_for(body, seed=0):
    rng, spheres = np.random.default_rng(seed), jaxgene.anatomy(body).spheres
    widths = [features(np.zeros(9 * spheres), PAPER_SENSORS).size, 24, spheres - 1]
    layers = [
        (rng.normal(0, 0.3, (a, b)).astype("f4"), rng.normal(0, 0.3, b).astype("f4"))
        for a, b in itertools.pairwise(widths)
    ]
    return Network(tuple(layers), PAPER_SENSORS, body_checksum(body))


@pytest.fixture(scope="module")
def learned():
    return Agent(cart(), network_for(cart()), action_repeat=3, name="learned")


def test_a_policy_that_computes_what_a_brain_does_repeats_its_fights_bit_for_bit():
    wheels = {"left": np.pi / 2, "right": -np.pi / 2}
    evolved = creature(
        [node("root", 1), *(node(n, motor=wire("enemy_root_elevation", 0.5)) for n in wheels)],
        [link(n, "root", n, 0.18, polar=np.pi / 2, azimuth=at) for n, at in wheels.items()],
    )
    agent = Agent(evolved, lambda seen: 0.5 * seen.reshape(3, 9)[1:, 3])
    table = jaxgene.fight_many([(c, cart()) for c in (evolved, agent, agent.creature)], 4, **NEAR)
    brain, policy, neither = table["path_a"].reshape(3, 4)
    assert (brain == policy).all() and (brain != neither).all()


def test_a_fight_is_the_same_in_any_batch_and_in_its_replay(learned):
    other = Agent(cart(), lambda seen: jnp.tanh(seen[:3]) + AHEAD, action_repeat=2)
    alone = jaxgene.fight_many([(learned, other)], 3, **NEAR)
    pairs = [("buggy", learned), (learned, learned), (learned, other), ("worm", "dummy")]
    among = jaxgene.fight_many(pairs, 19, **NEAR)
    assert (among["path_a"][38:41] == alone["path_a"]).all()
    seen = jaxgene.replay(learned, other, start=1, **NEAR)
    assert seen.fitness.tolist() == [alone["fitness_a"][1], alone["fitness_b"][1]]
    # The frames show what the policy was given, and what it gave, for three ticks each.
    wanted = learned.policy(seen.sensors[:-1:3, :4].reshape(-1, 36)).repeat(3, axis=0)
    np.testing.assert_allclose(seen.motor_command[:-1, 1:4], wanted[: len(seen.time) - 1], 0, 1e-5)


def test_a_nan_action_loses_that_fight_and_harms_no_other():
    faulty = Agent(cart(), lambda seen: jnp.where(seen[1] < 0.8, jnp.nan, AHEAD))
    table = jaxgene.fight_many([(faulty, ball(0.2)), (cart(), ball(0.2))], 2, **NEAR)
    sound = jaxgene.fight_many([(cart(), ball(0.2))], 2, **NEAR)
    assert table["winner"].tolist() == [1, 1, 0, 0] and table["seconds"].min() > 0
    assert (table["path_a"][2:] == sound["path_a"]).all()
    assert jaxgene.fight(faulty, ball(0.2), starts=2, **NEAR).losses == 2
    assert jaxgene.replay(faulty, ball(0.2), start=1, **NEAR).winner == 1


def test_agents_that_close_over_other_values_are_told_apart_in_a_tournament():
    speed = np.zeros(3, np.float32)
    still = Agent(cart(), lambda _: speed * AHEAD, name="still")
    speed += 1
    moving = Agent(cart(), lambda _: speed * AHEAD, name="moving")
    held = jaxgene.tournament([still, ball(0.2), moving], starts=2, **NEAR)
    assert [row["name"] for row in held.standings if row["attacks"]] == ["moving"]


@pytest.mark.portability
def test_a_run_keeps_an_agent_as_its_fixed_opponent(learned, tmp_path):
    run = jaxgene.evolve(out=tmp_path / "run", generations=1, opponents=[learned], **TINY)
    run = jaxgene.evolve(out=run.path, generations=2, resume=True)
    assert run.opponents[0].policy.digest == learned.policy.digest
    assert run.table("fights")["path_b"].min() > 0
    checked = jaxgene.verify(run, fights=8)
    assert checked.sound and checked.fights_repeated == 8


@pytest.mark.parametrize("game", ["sumo", "hill", "chase"])
def test_in_other_games_a_policy_senses_the_centre_and_a_nan_loses(game):
    weights = np.eye(48, 3, -9, np.float32)
    agent = Agent(cart(), lambda seen: 0.1 * seen @ weights)
    seen = jaxgene.replay(agent, ball(), game=game, fight_seconds=0.1)
    np.testing.assert_allclose(seen.motor_command[:-1, 1:4], 0.1 * seen.sensors[:-1, 0, 9:], 1e-6)
    faulty = Agent(cart(), lambda _: np.nan * AHEAD)
    assert jaxgene.fight(ball(), faulty, starts=2, game=game).wins == 2


@pytest.mark.portability
def test_a_run_needs_a_python_policy_again_to_resume(tmp_path):
    agent = Agent(cart(), lambda _: AHEAD)
    out = jaxgene.evolve(out=tmp_path / "run", generations=1, opponents=[agent], **TINY).path
    with pytest.raises(JaxgeneError, match="Give that Agent again"):
        jaxgene.evolve(out=out, generations=2, resume=True)
    with pytest.raises(JaxgeneError, match="other opponents"):
        jaxgene.evolve(out=out, resume=True, opponents=[Agent(cart(), lambda _: -AHEAD)])
    again = jaxgene.evolve(out=out, generations=2, resume=True, opponents=[agent])
    assert again.generations == 2


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda seen: seen[:4], r"action of \(3,\).*gives the shape \(4,\)"),
        (lambda seen: (AHEAD, {}), "no single array"),
        (lambda seen: seen @ np.ones((27, 3)), "another body"),
        (lambda seen: np.asarray(seen)[:3], "JAX function"),
        (network_for(jaxgene.load("buggy")), "another body"),
        (AHEAD, "a policy is a function"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_at_once(policy, message):
    with pytest.raises(JaxgeneError, match=message):
        Agent(cart(), policy)


def test_what_needs_neurons_refuses_an_agent(learned, tmp_path):
    for use in (
        lambda agent: jaxgene.mutate(agent, 0),
        jaxgene.Genes,
        jaxgene.knockouts,
        lambda agent: jaxgene.cross("buggy", agent, 0),
        lambda agent: jaxgene.fight_function([(agent, "dummy")]),
        lambda agent: jaxgene.evolve(out=tmp_path / "run", founders=[agent], **TINY),
    ):
        with pytest.raises(JaxgeneError, match="learned is an agent"):
            use(learned)


def test_its_file_holds_the_network_and_shows_any_damage(learned, tmp_path):
    learned.save(path := tmp_path / "agent.json")
    seen, whole = np.linspace(-1, 1, 36, dtype=np.float32), json.loads(path.read_text())
    assert (jaxgene.load(path).policy(seen) == learned.policy(seen)).all()
    first, last = whole["layers"]
    for damage in (
        {"layers": [first | {"values": "AAAA" + first["values"][4:]}, last]},
        {"layers": [first | {"values": first["values"][:-3]}, last]},
        {"layers": [first]},
        {"creature": whole["creature"] | {"root_radius": 0.11}},
    ):
        path.write_text(json.dumps(whole | damage))
        with pytest.raises(JaxgeneError, match="damaged, or is for another body"):
            jaxgene.load(path)
    with pytest.raises(JaxgeneError, match="Python function"):
        Agent(cart(), lambda _: AHEAD).save(tmp_path / "other.json")
