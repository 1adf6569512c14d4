"""Learn to drive the buggy at the dummy with Stable-Baselines3: `pip install stable-baselines3`."""

import argparse

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

import jaxgene.envs  # noqa: F401, it registers the environment

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=20_000, help="Actions to learn from.")
steps = parser.parse_args().steps


def make() -> gymnasium.Env:
    return gymnasium.make(
        "jaxgene/Fight-v0", body="buggy", action_repeat=5, fight_seconds=4, start_gap=1
    )


env = VecNormalize(make_vec_env(make, seed=0))
model = PPO("MlpPolicy", env, n_steps=1024, batch_size=256, learning_rate=1e-3, seed=0)
for done in (0, steps // 2, steps):
    if done:
        model.learn(steps // 2)
    reward, _ = evaluate_policy(model, env, 20)
    print(f"{done:8,} steps: mean reward {reward:5.2f}, where a win is worth 10", flush=True)
