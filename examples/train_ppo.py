"""Learn to drive the built-in buggy at the dummy with Brax's PPO, in place of its own brain."""

import argparse
from typing import Any

import jax
import numpy as np
from brax.training.agents.ppo import train as ppo

from jaxgene import FightEnv

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=400_000, help="Brain steps to train for.")
env = FightEnv("buggy", "dummy", fight_seconds=4, start_gap=1)


def replicate(x: Any, devices: Any) -> Any:
    sharding = jax.NamedSharding(jax.sharding.Mesh(np.array(devices), "i"), jax.P("i"))
    return jax.tree.map(lambda leaf: jax.device_put(np.stack([leaf] * len(devices)), sharding), x)


if not hasattr(jax, "device_put_replicated"):  # Brax 0.14 calls it, and JAX has dropped it
    jax.device_put_replicated = replicate


def show(steps: int, metrics: dict[str, Any]) -> None:
    reward, won = metrics["eval/episode_reward"], metrics["eval/episode_won"]
    print(f"{steps:8,} steps: reward {reward:5.2f}, won {won:4.0%}", flush=True)


ppo.train(
    env,
    num_timesteps=parser.parse_args().steps,
    episode_length=200,
    action_repeat=4,
    num_envs=64,
    num_eval_envs=64,
    num_evals=6,
    batch_size=32,
    num_minibatches=4,
    unroll_length=10,
    num_updates_per_batch=4,
    learning_rate=1e-3,
    discounting=0.97,
    entropy_cost=1e-3,
    normalize_observations=True,
    progress_fn=show,
)
