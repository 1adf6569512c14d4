"""A batch of fights under the caller's own `jax.jit`."""

import jax.numpy as jnp
from jax import Array

from jaxgene.games.combat import VERDICT
from jaxgene.settings.rules import Rules
from jaxgene.sim.jax import rollout
from jaxgene.sim.jax.brain import BLOCK
from jaxgene.sim.jax.engine import load_engine
from jaxgene.sim.jax.rollout import Lineup, Parameters


def traced_fights(
    rules: Rules, spheres: Array, neurons: Array, counts: Array, poses: Array
) -> dict[str, Array]:
    """`Backend.trace`."""
    neurons = jnp.pad(neurons, ((0, 0), (0, 0), (0, -neurons.shape[2] % BLOCK), (0, 0)))
    flags = jnp.zeros((4, *counts.T.shape), jnp.int32)
    flags = flags.at[rollout.NEURON_COUNT].set(counts.T).at[rollout.SEARCHES].set(1)
    lineup = Lineup(spheres.transpose(2, 3, 1, 0), neurons.transpose(2, 3, 1, 0), poses.T, flags)
    parameters = Parameters.unpack(jnp.asarray(Parameters.of(rules).packed()))
    verdict, _ = rollout.finish(load_engine(rules.physics), lineup, parameters)
    return {name: getattr(verdict, name).T.astype(VERDICT[name]) for name in VERDICT.names or ()}
