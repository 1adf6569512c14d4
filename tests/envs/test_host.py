"""The environments of Gymnasium and PettingZoo, and through them what all environments share."""

import pickle
import subprocess
import sys

import gymnasium
import jax.numpy as jnp
import numpy as np
import pytest
import supersuit
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test

import jaxgene
import jaxgene.envs
from jaxgene import Agent, JaxgeneError
from jaxgene.games import BUILT_IN
from tests.support import ball, cart

ID = "jaxgene/Fight-v0"
AHEAD = np.array([1, -1, 0], np.float32)
NEAR = {"start_gap": 0.3, "fight_seconds": 2}


@pytest.mark.parametrize("game", BUILT_IN)
def test_gymnasiums_checker_passes(game):
    opponent = None if game == "walk" else "hedgehog"
    env = gymnasium.make(ID, body="buggy", opponent=opponent, game=game, render_mode="rgb_array")
    check_env(env.unwrapped, skip_render_check=game != "sumo")
    assert env.observation_space.shape == (
        7 * {"combat": 9, "walk": 9, "boxing": 14, "football": 20}.get(game, 12),
    )


@pytest.mark.parametrize("game", [game for game in BUILT_IN if game != "walk"])
def test_pettingzoos_checkers_pass(game):
    options = {"game": game, "fight_seconds": 0.5, "sensor_noise": 0.01}
    envs = [jaxgene.envs.parallel_env("buggy", "hedgehog", **options) for _ in range(2)]
    assert envs[0].possible_agents == list(BUILT_IN[game].roles or ("fighter_0", "fighter_1"))
    parallel_api_test(envs[0])
    parallel_seed_test(envs.pop)


def test_both_brains_commands_repeat_their_fight_bit_for_bit_and_the_game_pays():
    rules = {"game": "hill", "fight_seconds": 2, "randomise": {"friction": (0.5, 1.5)}}
    seen = jaxgene.replay("buggy", "flail", start=3, **rules)
    env, earned = jaxgene.envs.parallel_env("buggy", "flail", **rules), np.zeros(2)
    observed, _ = env.reset(options={"start": 3})
    for sensors, commands in zip(seen.sensors[:-1], seen.motor_command, strict=False):
        assert np.concatenate(list(observed.values())).tobytes() == sensors.tobytes()
        actions = {f"fighter_{side}": commands[seen.side == side][1:] for side in (0, 1)}
        observed, rewards, terminated, truncated, infos = env.step(actions)
        earned += list(rewards.values())
    assert not env.agents and all(terminated.values()) and not any(truncated.values())
    assert infos[f"fighter_{seen.winner}"]["won"] and infos[f"fighter_{1 - seen.winner}"]["lost"]
    roots = np.hypot(*seen.position[0, seen.parent < 0, :2].T)
    prize = np.where(np.arange(2) == seen.winner, 10, -10)
    first_score = 100 * roots[::-1] / roots.sum()
    np.testing.assert_allclose(earned, (seen.fitness - first_score) / 10 + prize, atol=1e-3)
    with pytest.raises(JaxgeneError, match="Call reset"):
        env.step(actions)


@pytest.fixture(scope="module")
def pairs():
    weaving = Agent(
        cart(), lambda seen: jnp.where(seen[17] > 0, 0.5 * AHEAD, AHEAD), action_repeat=3
    )
    return [(cart(), ball(0.2)), ("starfish", "buggy"), (cart(), weaving), (cart(-1, 1), "dummy")]


@pytest.fixture(scope="module")
def mixed(pairs):
    body, opponent = zip(*pairs, strict=True)
    return gymnasium.make_vec(ID, 4, body=body, opponent=opponent, render_mode="rgb_array", **NEAR)


def test_a_batch_of_different_bodies_and_opponents_repeats_each_fight(pairs, mixed):
    fights = [jaxgene.replay(*pair, start=1, **NEAR) for pair in pairs]
    observed, info = mixed.reset(seed=0, options={"start": 1})
    assert info["mask"].sum(axis=1).tolist() == [(fight.side == 0).sum() for fight in fights]
    for tick in range(100):
        going = {k: f for k, f in enumerate(fights) if tick < len(f.time) - 1}
        actions = np.full(mixed.action_space.shape, np.nan, np.float32)  # padding is ignored
        actions[info["mask"][:, 1:]] = 0
        for k, fight in going.items():
            own = fight.motor_command[tick, fight.side == 0][1:]
            actions[k, : len(own)] = own
        observed, reward, terminated, truncated, info = mixed.step(actions)
        for k, fight in going.items():
            wanted = fight.sensors[tick + 1, fight.side == 0].ravel()
            assert (observed[k] == np.pad(wanted, (0, observed.shape[1] - len(wanted)))).all()
            last = tick == len(fight.time) - 2
            assert terminated[k] == (last and fight.time[-1] < 2)
            assert truncated[k] == (last and fight.time[-1] == 2)
            assert (reward[k] > 9) == info["won"][k] == (last and fight.winner == 0)
    assert fights[0].winner == 0 and truncated[3]
    assert [picture.shape for picture in mixed.render()] == [(360, 480, 3)] * 4


def test_a_nan_action_loses_only_its_fight_which_then_begins_from_a_new_start(mixed):
    actions = np.ones(mixed.action_space.shape, np.float32)
    mixed.reset(seed=1)
    sound = [mixed.step(actions)[0] for _ in range(6)][-1]
    firsts, actions[0, 1] = [mixed.reset(seed=1)[0][0]], np.nan
    for _ in range(3):
        observed, reward, terminated, _, info = mixed.step(actions)
        assert terminated.tolist() == info["lost"].tolist() == [True, False, False, False]
        assert reward[0] == -10 and np.isfinite(observed).all()
        observed, reward, terminated, _, info = mixed.step(actions)
        assert reward[0] == 0 and not terminated.any() and not info["lost"].any()
        firsts.append(observed[0])
    assert (observed[1:] == sound[1:]).all() and len(np.unique(firsts, axis=0)) == 4


@pytest.mark.portability
def test_the_jax_engine_plays_the_same_episode_but_for_rounding():
    ends = []
    for backend in ("kernel", "jax"):
        env = gymnasium.make(ID, body=cart(), backend=backend, action_repeat=10, relax_seconds=0)
        env.reset(seed=0)
        ends.append(env.step(AHEAD))
    assert ends[0][1] > 0.01 and ends[1][1] == pytest.approx(ends[0][1], abs=1e-3)


def test_mistakes_are_named(mixed):
    mixed.reset(seed=0)
    for message, mistake in {
        "starfish has .* motors": lambda: mixed.step(np.zeros((4, 3))),
        "array of numbers": lambda: mixed.step("ahead"),
        "start must be from 0": lambda: mixed.reset(options={"start": -1}),
        "dummy has no motor": lambda: gymnasium.make(ID, body=["buggy", "dummy"]),
        "2 bodies and 3": lambda: gymnasium.make(ID, body=["buggy"] * 2, opponent=["worm"] * 3),
        "walk has no opponent": lambda: gymnasium.make(ID, opponent="worm", game="walk"),
        "mean 'prey'": lambda: gymnasium.make(ID, game="chase", role="pray"),
        "Call reset": lambda: gymnasium.make(ID).unwrapped.step(np.zeros(6)),
    }.items():
        with pytest.raises(JaxgeneError, match=message):
            mistake()


@pytest.mark.parametrize("count", [0, 3])
def test_a_pickled_copy_goes_on_with_the_same_fight(count):
    how = {"body": "buggy", "opponent": "worm", "fight_seconds": 0.1, "sensor_noise": 0.1}
    env = gymnasium.make_vec(ID, count, **how) if count else gymnasium.make(ID, **how)
    env.reset(seed=0)
    env.step(action := env.action_space.sample())
    twin = pickle.loads(pickle.dumps(env))
    for _ in range(8):
        np.testing.assert_equal(twin.step(action), env.step(action))


@pytest.mark.parametrize("noise", [0, 0.2])
def test_observations_fill_their_bounds_and_the_state_is_both_sides(noise):
    env = jaxgene.envs.parallel_env("buggy", "worm", game="hill", sensor_noise=noise)
    seen, states = env.reset(seed=0)[0], []
    for _ in range(150):
        seen = env.step({k: np.ones(env.action_space(k).shape) for k in env.agents})[0]
        states.append(env.state())
        assert (states[-1] == np.hstack(list(seen.values()))).all()
        assert env.state_space.contains(states[-1])
    reached, bounds = np.reshape(states, (-1, 12)).max(axis=0), env.state_space.high[:12]
    assert np.isinf(bounds).tolist() == [k in (1, 4, 8, 9) for k in range(12)]
    assert (reached > 0.8 * bounds)[np.isfinite(bounds)].all()


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_gymnasiums_async_mode_works_by_forking():
    program = f"""
import gymnasium, jaxgene.envs
many = gymnasium.make_vec("{ID}", 2, "async", dict(context="fork"))
many.reset(seed=0)
print(many.step(many.action_space.sample())[0].shape)
many.close()"""
    assert subprocess.check_output([sys.executable, "-c", program], timeout=200) == b"(2, 63)\n"


def test_a_vector_takes_what_gymnasiums_own_does():
    how = NEAR | {"max_episode_steps": 2, "disable_env_checker": True}
    ours, theirs = (
        gymnasium.make_vec(ID, 3, mode, **how) for mode in ("vector_entry_point", "sync")
    )
    mask, seen = np.array([True, False, True]), []
    for env in (ours, theirs):
        first = env.reset(seed=[4, 5, 6])[0]
        env.step(np.ones((3, 6)))
        _, info = env.reset(options={"reset_mask": mask, "start": 0, "other": 1})
        seen.append([first, info["_won"], *(env.step(np.ones((3, 6)))[3] for _ in range(4))])
    assert all(np.array_equal(a, b) for a, b in zip(*seen, strict=True)) and seen[0][2][1]
    with pytest.raises(JaxgeneError, match="a flag for each"):
        ours.reset(options={"reset_mask": np.array([0, 2])})


def test_the_usual_wrappers_run():
    single, many = gymnasium.wrappers, gymnasium.wrappers.vector
    env = single.FrameStackObservation(single.NormalizeObservation(gymnasium.make(ID, **NEAR)), 2)
    envs = many.NormalizeReward(many.NormalizeObservation(gymnasium.make_vec(ID, 2, **NEAR)))
    for wrapped in (single.RecordEpisodeStatistics(env), many.RecordEpisodeStatistics(envs)):
        wrapped.reset(seed=0)
        steps = (wrapped.step(0 * wrapped.action_space.sample()) for _ in range(100))
        assert np.all([*steps][-1][4]["episode"]["l"] == 100)


def test_supersuits_copies_draw_their_own_starts_in_a_game_of_ones_own():
    game = jaxgene.Game("low", lambda end: -end.root[..., 2])
    env = jaxgene.envs.parallel_env("buggy", "worm", game=game, **NEAR)
    padded = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env))
    stacked = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.frame_stack_v1(padded, 2))
    envs = supersuit.concat_vec_envs_v1(stacked, 2, num_cpus=0, base_class="gymnasium")
    first, _ = envs.reset()
    assert not np.array_equal(first[0], first[2])
    ends = [np.logical_or(*envs.step(np.zeros((4, 6), np.float32))[2:4]) for _ in range(101)]
    assert np.flatnonzero(np.any(ends, axis=1)).tolist() == [99]
    assert np.array_equal(envs.reset(seed=1)[0], envs.reset(seed=1)[0])


def test_a_prey_is_the_prey_in_an_environment():
    hare, hound = (jaxgene.anatomy(name).spheres - 1 for name in ("hare", "hound"))
    env = jaxgene.envs.parallel_env("hare", "hound")
    assert [env.action_space(role).shape for role in ("prey", "predator")] == [(hare,), (hound,)]
    seen = gymnasium.make(ID, body="hare", opponent="hound").reset(options={"start": 3})[0]
    assert np.array_equal(seen, env.reset(options={"start": 3})[0]["prey"])
