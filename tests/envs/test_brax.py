"""The fight as a Brax environment."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxgene
from jaxgene import FightEnv, JaxgeneError
from jaxgene.sim.brax.quiet import envs
from tests.support import ball, cart

AHEAD = np.array([1, -1, 0], np.float32)
NEAR = {"jitter": 0, "start_gap": 0.2, "fight_seconds": 2}


@pytest.mark.parametrize("physics", ["spheres", "brax"])
def test_the_env_rewards_an_agent_that_drives_at_the_enemy(physics):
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

    def step(state, _):
        state = jax.vmap(env.step)(state, np.array([AHEAD, -AHEAD]))
        return state, state.reward

    state, rewards = jax.lax.scan(step, state, length=100)
    reward = rewards.sum(axis=0)
    assert state.done.tolist() == [1, 1] and state.metrics["won"].tolist() == [1, 0]
    assert 10 < reward[0] < 11 and reward[1] < 0


def test_a_second_policy_drives_the_opponent_and_the_episode_is_an_ordinary_replay(tmp_path):
    def policy(observation, key):
        assert observation.shape == (36,)
        return AHEAD, {}

    env = FightEnv(cart(0, 0), cart(0, 0), opponent_policy=policy, **NEAR)
    step, states = jax.jit(env.step), [env.reset(jax.random.key(0))]
    for _ in range(60):
        states.append(step(states[-1], 0.5 * AHEAD))
    seen = env.trajectory(states)
    brains = jaxgene.replay(cart(0.5, -0.5), cart(), **NEAR)
    # A brain's first command reaches its motors one brain step later than an agent's.
    assert len(seen.time) == 61 and seen.time[1] == pytest.approx(0.02)
    np.testing.assert_allclose(seen.position[:15], brains.position[1:16], atol=5e-3)
    np.testing.assert_allclose(seen.sensors[:15, :, 1], brains.sensors[1:16, :, 1], atol=5e-3)
    np.testing.assert_array_equal(seen.motor_command[:15], brains.motor_command[1:16])
    scanned = env.trajectory(jax.tree.map(lambda *leaves: jnp.stack(leaves), *states))
    scanned.save(tmp_path / "e.npz")
    assert np.array_equal(jaxgene.Trajectory.load(tmp_path / "e.npz").position, seen.position)
    assert "<iframe" in seen._repr_html_()
    with pytest.raises(JaxgeneError, match="do not follow"):
        env.trajectory(states[:2] * 2)
    first, last = env.render([s.pipeline_state for s in (states[0], states[-1])], 48, 64)
    assert first.shape == (48, 64, 3) and (first != last).any()


def test_it_runs_on_the_kernel_and_draws_anew_after_braxs_automatic_reset():
    def policy(observation, key):
        return jax.random.uniform(key, (3,), minval=-1)

    env = FightEnv(cart(), cart(), opponent_policy=policy, fight_seconds=0.04)
    wrapped = envs.training.wrap(env)
    state, step = wrapped.reset(jax.random.split(jax.random.PRNGKey(0), 1)), jax.jit(wrapped.step)
    assert "jaxgene_advance" in step.lower(state, AHEAD[None]).as_text()
    first_commands, first_sights = set(), set()
    for _ in range(3):
        first_sights.add(state.obs[0, 2].item())
        state = step(state, AHEAD[None])
        first_commands.add(state.pipeline_state.data.signals.motors[0, 1, 1].item())
        state = step(state, AHEAD[None])
        assert state.done == 1
    assert len(first_commands) == len(first_sights) == 3


def test_a_time_out_is_a_truncation_under_braxs_wrappers_and_a_win_is_not():
    env = envs.training.wrap(FightEnv(cart(0, 0), ball(0.2), **NEAR), action_repeat=25)
    state, step, ends = env.reset(jax.random.split(jax.random.PRNGKey(0), 2)), jax.jit(env.step), []
    for _ in range(4):
        state = step(state, np.array([AHEAD, -AHEAD]))
        ends.append(np.array([state.done, state.info["truncation"]]).T)
    hunter, fleer = np.stack(ends, axis=1).tolist()
    assert [1, 0] in hunter and [1, 1] not in hunter and fleer == [[0, 0]] * 3 + [[1, 1]]


@pytest.mark.parametrize("shape", [(), (1,), (1, 3)])
def test_an_action_of_another_shape_is_refused(shape):
    env = FightEnv(cart(), cart(), **NEAR)
    state = jax.eval_shape(env.reset, jax.random.key(0))
    for actions in ([np.zeros(shape)], [AHEAD, np.zeros(shape)]):
        with pytest.raises(JaxgeneError, match="3 motors"):
            jax.eval_shape(env.step, state, *actions)


@pytest.mark.portability
def test_the_prey_of_a_mixed_batch_meets_a_learned_predator_as_in_a_fight():
    hunter = jaxgene.Agent(
        cart(), lambda seen: jnp.where(seen[1] > 0.9, AHEAD, 0.5 * AHEAD), action_repeat=3
    )
    rules = {"game": "chase", "start_gap": 0.4, "fight_seconds": 2}
    still = jaxgene.Agent("buggy", lambda _: jnp.zeros(6))
    wanted = jaxgene.fight_many([(hunter, still), ("dummy", still)], **rules)
    env = FightEnv("buggy", [hunter, "dummy"], role="prey", action_repeat=2, **rules)
    state = jax.vmap(lambda k: env.reset(jax.random.key(0), pairing=k, start=0))(np.arange(2))
    step = jax.vmap(lambda state: env.step(state, jnp.zeros(6)))
    state = jax.lax.fori_loop(0, 50, lambda _, state: step(state), state)
    assert state.pipeline_state.data.stats.path[:, 0].tolist() == wanted["path_a"].tolist()
    assert state.metrics["won"].tolist() == (wanted["winner"] == 1).tolist()
    assert state.done.all() and not state.info["truncation"].any()


def test_its_system_fits_braxs_wrappers_and_renderer():
    env = FightEnv(cart(0, 0), ball(0.2), **NEAR)
    assert env.sys.actuator.ctrl_range.tolist() == [[-1, 1]] * 3
    state = jax.eval_shape(env.reset, jax.random.key(0)).pipeline_state
    assert (env.sys.mj_model.nq, env.sys.mj_model.nmocap) == (len(state.q), len(state.mocap_pos))
