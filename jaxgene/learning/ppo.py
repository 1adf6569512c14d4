"""Proximal policy optimisation (Schulman et al. 2017), as pure functions of one state.

Brax's trainers call a function that JAX has dropped, and cannot resume exactly.
"""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxgene.envs.pairings import Episode, Pairings
from jaxgene.envs.rewards import WIN_REWARD
from jaxgene.genome.network import Layer, features
from jaxgene.learning.plan import UNROLL, Options
from jaxgene.sim.model import Batch
from jaxgene.sim.policies import observation_of

_EPOCHS, _MINIBATCHES = 3, 8
_CLIP, _TRACE_DECAY, _VALUE_COST, _MAX_GRADIENT = 0.2, 0.95, 0.5, 0.5
_FIRST_LOG_DEVIATION = -0.5
_SLOWING = 250  # updates, after which the learning rate has fallen by the square root of 2
_RIVALS = 8  # past selves that are kept for self-play


class Perceptron(nn.Module):
    hidden: int
    outputs: int
    gain: float  # of the last layer, at first

    @nn.compact
    def __call__(self, values: Array) -> Array:
        for _ in range(2):
            values = nn.tanh(nn.Dense(self.hidden)(values))
        small = nn.initializers.variance_scaling(self.gain**2, "fan_in", "normal")
        return nn.Dense(self.outputs, kernel_init=small)(values)


class Learner(NamedTuple):
    parameters: Any  # of the `actor` and the `critic`, and the actions' `log_deviation`
    optimiser: Any
    rivals: Any  # [rivals, ...] past actors, of which the first is the latest
    updates: Any
    episodes: Episode  # [environments]


class Sample(NamedTuple):
    inputs: Array
    action: Array
    log_probability: Array
    advantage: Array
    target: Array  # of the critic


class Tally(NamedTuple):
    """Sums over one round of steps."""

    episodes: Array  # that ended
    won: Array
    lost: Array
    reward: Array


def advantages(reward: Array, value: Array, later: Array, over: Array, discount: float) -> Array:
    """Generalised advantage estimates, with time first. `later` is the value of the state that a
    step led to, and `over` says that its episode ended there."""

    def earlier(advantage: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        surprise, over = step
        advantage = surprise + discount * _TRACE_DECAY * ~over * advantage
        return advantage, advantage

    surprises = reward + discount * later - value
    return jax.lax.scan(earlier, jnp.zeros_like(reward[0]), (surprises, over), reverse=True)[1]


class Trainer:
    """Under self-play, the last of the pairings is the body against itself."""

    def __init__(self, pairings: Pairings, options: Options) -> None:
        self._pairings, self._options = pairings, options
        self._motors = pairings.spheres[pairings.side] - 1
        # The critic counts in wins, or where nobody can win, in the game's own unit.
        self._scale = 1.0 if pairings.game.solo else 1 / WIN_REWARD
        self._actor: Any = Perceptron(options.hidden, self._motors, 0.01)
        self._critic: Any = Perceptron(options.hidden, 1, 1.0)
        self._optimiser = optax.chain(
            optax.clip_by_global_norm(_MAX_GRADIENT), optax.scale_by_adam(eps=1e-5)
        )
        fixed, rows = pairings.count - options.self_play, np.arange(options.environments)
        self._mirrored = options.self_play & (rows >= (len(rows) // 2 if fixed else 0))
        self._pairing = np.where(self._mirrored, fixed, rows % max(fixed, 1)).astype(np.int32)

    def _key(self, updates: Any) -> Array:
        first = jax.random.key(np.uint32(self._options.seed), impl="threefry2x32")
        return jax.random.fold_in(first, updates)

    def begin(self, table: Batch) -> Learner:
        keys = jax.random.split(self._key(0), 3)
        starts = self._starts(keys[0])
        episodes = jax.vmap(self._pairings.begin, (None, 0, 0))(table, self._pairing, starts)
        inputs = self._inputs(episodes, self._pairings.side)
        parameters = {
            "actor": self._actor.init(keys[1], inputs),
            "critic": self._critic.init(keys[2], inputs),
            "log_deviation": jnp.full(self._motors, _FIRST_LOG_DEVIATION, jnp.float32),
        }
        rivals = jax.tree.map(lambda x: jnp.stack([x] * _RIVALS), parameters["actor"])
        rivals = rivals if self._options.self_play else {}
        return Learner(parameters, self._optimiser.init(parameters), rivals, jnp.int32(0), episodes)

    def improve(self, table: Batch, learner: Learner) -> tuple[Learner, Tally]:
        """`UNROLL` steps of every environment, and then one update from those."""
        updates = learner.updates + 1
        playing, shuffling, keeping = jax.random.split(self._key(updates), 3)
        episodes, samples, tally = self._play(table, learner, playing)
        parameters, optimiser = self._fit(learner, samples, shuffling)
        rivals = learner.rivals and _with_rival(
            learner.rivals, parameters["actor"], updates, keeping
        )
        return Learner(parameters, optimiser, rivals, updates, episodes), tally

    def _starts(self, key: Array) -> Array:
        return jax.random.randint(key, self._pairing.shape, 0, self._pairings.starts)

    def _inputs(self, episodes: Episode, side: int) -> Array:
        readings, sensors = episodes.data.spheres.sensors[:, side], self._pairings.sensors
        seen = observation_of(readings, self._motors + 1, sensors)
        return features(jnp.where(jnp.isfinite(seen), seen, 0), sensors)

    def _rivals_act(self, rivals: Any, episodes: Episode) -> Array:
        """Each environment keeps to one of them."""
        inputs = self._inputs(episodes, 1).reshape(len(self._pairing) // _RIVALS, _RIVALS, -1)
        return jax.vmap(self._actor.apply, (0, 1), 1)(rivals, inputs).reshape(-1, self._motors)

    def _play(self, table: Batch, learner: Learner, key: Array) -> tuple[Episode, Sample, Tally]:
        pairings, side, parameters = self._pairings, self._pairings.side, learner.parameters
        ignored = np.column_stack([np.zeros_like(self._mirrored), ~self._mirrored])

        def step(episodes: Episode, key: Array) -> tuple[Episode, Any]:
            acting, drawing = jax.random.split(key)
            inputs = self._inputs(episodes, side)
            mean = self._actor.apply(parameters["actor"], inputs)
            noise = jax.random.normal(acting, mean.shape)
            action = mean + jnp.exp(parameters["log_deviation"]) * noise
            given: Any = ({side: action},)
            if learner.rivals:
                given = {0: action, 1: self._rivals_act(learner.rivals, episodes)}, ignored
            models = jax.vmap(pairings.model, (None, 0, 0))(table, episodes.pairing, episodes.start)
            ended, ending, reward = jax.vmap(pairings.step)(models, episodes, *given)
            restart = jax.vmap(pairings.begin_if, (0, None, 0, 0))
            episodes = restart(ended.data.done, table, ended, self._starts(drawing))
            chance = _log_probability(noise, parameters["log_deviation"])
            return episodes, (inputs, action, chance, self._inputs(ended, side), ending, reward)

        episodes, kept = jax.lax.scan(step, learner.episodes, jax.random.split(key, UNROLL))
        inputs, action, chance, reached, ending, reward = kept
        value, later = (
            self._critic.apply(parameters["critic"], x)[..., 0] for x in (inputs, reached)
        )
        # A policy has no clock, so a fight whose time ran out is worth what would have followed.
        later, over = later * ~ending.terminated, ending.terminated | ending.truncated
        reward = reward[..., side]
        advantage = advantages(self._scale * reward, value, later, over, self._options.discount)
        samples = Sample(inputs, action, chance, advantage, advantage + value)
        tally = Tally(
            over.sum(), ending.won[..., side].sum(), ending.lost[..., side].sum(), reward.sum()
        )
        return episodes, jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), samples), tally

    def _fit(self, learner: Learner, samples: Sample, key: Array) -> tuple[Any, Any]:
        rate = self._options.learning_rate / jnp.sqrt(1 + learner.updates / _SLOWING)

        def descend(carry: tuple[Any, Any], rows: Array) -> tuple[tuple[Any, Any], None]:
            parameters, optimiser = carry
            gradient = jax.grad(self._loss)(parameters, jax.tree.map(lambda x: x[rows], samples))
            change, optimiser = self._optimiser.update(gradient, optimiser)
            return (jax.tree.map(lambda x, dx: x - rate * dx, parameters, change), optimiser), None

        orders = jnp.tile(jnp.arange(len(samples.target)), (_EPOCHS, 1))
        orders = jax.random.permutation(key, orders, axis=1, independent=True)
        first = learner.parameters, learner.optimiser
        return jax.lax.scan(descend, first, orders.reshape(_EPOCHS * _MINIBATCHES, -1))[0]

    def _loss(self, parameters: Any, batch: Sample) -> Array:
        mean = self._actor.apply(parameters["actor"], batch.inputs)
        log_deviation = parameters["log_deviation"]
        noise = (batch.action - mean) * jnp.exp(-log_deviation)
        ratio = jnp.exp(_log_probability(noise, log_deviation) - batch.log_probability)
        advantage = (batch.advantage - batch.advantage.mean()) / (batch.advantage.std() + 1e-8)
        gain = jnp.minimum(ratio * advantage, ratio.clip(1 - _CLIP, 1 + _CLIP) * advantage)
        error = self._critic.apply(parameters["critic"], batch.inputs)[:, 0] - batch.target
        entropy = self._options.entropy_cost * log_deviation.sum()
        return _VALUE_COST * (error**2).mean() - gain.mean() - entropy


def _log_probability(noise: Array, log_deviation: Array) -> Array:
    """Of a Gaussian's draw, but for a constant."""
    return -(noise**2 / 2 + log_deviation).sum(axis=-1)


def _with_rival(rivals: Any, actor: Any, updates: Array, key: Array) -> Any:
    """The first is the latest actor. The others are an even sample of all so far, by reservoir."""
    slot = jnp.where(updates < _RIVALS, updates, jax.random.randint(key, (), 1, updates + 1))
    return jax.tree.map(
        lambda x, new: x.at[0].set(new).at[slot].set(new, mode="drop"), rivals, actor
    )


def layers_of(learner: Learner) -> tuple[Layer, ...]:
    """Those of the actor, whose output is the mean of its actions."""
    dense = jax.device_get(learner.parameters["actor"]["params"])
    return tuple((dense[name]["kernel"], dense[name]["bias"]) for name in sorted(dense))


def with_layers(learner: Learner, layers: tuple[Layer, ...]) -> Learner:
    """With these as its actor, and as all of its past ones."""
    names = sorted(learner.parameters["actor"]["params"])
    dense = {name: {"kernel": w, "bias": b} for name, (w, b) in zip(names, layers, strict=True)}
    actor = {"params": dense}
    rivals = learner.rivals and jax.tree.map(lambda x: np.stack([x] * _RIVALS), actor)
    return learner._replace(parameters=learner.parameters | {"actor": actor}, rivals=rivals)
