import json

import jax
import numpy as np
import pytest

import jaxgene
from jaxgene.backends.jax import program
from tests.support import ball, cart, results_of, run_module

SHORT = {
    "physics": "brax",
    "population": 5,
    "max_spheres": 4,
    "fight_seconds": 0.4,
    "relax_seconds": 0.3,
    "tournament_size": 2,
}


def test_brax_evolves_mixed_bodies_in_one_program_and_resumes(tmp_path):
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=3, **SHORT)
    jaxgene.evolve(out=tmp_path / "parts", generations=1, **SHORT)
    jaxgene.evolve(out=tmp_path / "parts", generations=3, resume=True)
    assert results_of(tmp_path / "whole") == results_of(tmp_path / "parts")
    assert whole.metrics[0]["distinct_bodies"] == 5 and not whole.table("metrics")["invalid"].any()
    assert len([shape for shape in program._programs if shape.physics == "brax"]) == 1


def test_a_cart_wins_in_brax_about_when_it_does_in_spheres():
    ours, theirs = (
        jaxgene.replay(cart(), ball(0.2), jitter=0, start_gap=0.5, physics=p)
        for p in ("spheres", "brax")
    )
    assert ours.winner == theirs.winner == 0 and theirs.time[-1] == pytest.approx(
        ours.time[-1], rel=0.4
    )


def test_brax_keeps_off_standard_output():
    done = run_module(
        "jaxgene", "fight", "dummy", "dummy", "--physics", "brax", "--json", "--fight-seconds", 0.1
    )
    assert json.loads(done.stdout)["draws"] == 16


@pytest.mark.parametrize("physics", ["spheres", "brax"])
def test_the_env_rewards_an_agent_that_drives_at_the_enemy(physics):
    from brax import envs

    env = jaxgene.FightEnv(
        cart(0, 0), ball(0.2), physics=physics, jitter=0, start_gap=0.2, fight_seconds=2
    )
    assert isinstance(env, envs.Env) and (env.observation_size, env.action_size, env.backend) == (
        36,
        3,
        physics,
    )
    state = jax.jit(jax.vmap(env.reset))(jax.random.split(jax.random.key(0), 2))
    assert state.obs.shape == (2, 36) and state.pipeline_state.x.pos.shape == (2, 5, 3)
    np.testing.assert_allclose(
        state.obs[0, 1],
        np.linalg.norm(np.subtract(*np.asarray(state.pipeline_state.x.pos)[0, [0, 4]])),
        rtol=1e-5,
    )
    step, reward = jax.jit(jax.vmap(env.step)), 0
    for _ in range(100):
        state = step(state, np.array([[1, -1, 0], [-1, 1, 0]], np.float32))
        reward += np.asarray(state.reward)
    assert state.done.tolist() == [1, 1] and state.metrics["won"].tolist() == [1, 0]
    assert 10 < reward[0] < 11 and reward[1] < 0
