"""A whole batch as one program, with a lane for every fight."""

import jax.numpy as jnp
from jax import Array

from jaxgene.arena.outcome import VERDICT
from jaxgene.arena.settings import Rules
from jaxgene.backends.jax import rollout
from jaxgene.backends.jax.brain import BLOCK
from jaxgene.backends.jax.engine import load_engine
from jaxgene.backends.jax.rollout import Lineup, Parameters


def traced_fights(
    rules: Rules, spheres: Array, neurons: Array, counts: Array, poses: Array
) -> dict[str, Array]:
    """`Backend.trace`."""
    neurons = jnp.pad(neurons, ((0, 0), (0, 0), (0, -neurons.shape[2] % BLOCK), (0, 0)))
    flags = jnp.zeros((4, *counts.T.shape), jnp.int32)
    flags = flags.at[rollout.NEURON_COUNT].set(counts.T).at[rollout.SEARCHES].set(1)
    lineup = Lineup(spheres.transpose(2, 3, 1, 0), neurons.transpose(2, 3, 1, 0), poses.T, flags)
    given = Parameters.of(rules)
    given = given._replace(max_ticks=given.max_steps, max_finished=len(counts))
    engine, parameters = load_engine(rules.physics), Parameters.unpack(jnp.asarray(given.packed()))
    tile = rollout.begin(engine, lineup, parameters.world)[1]
    verdict = rollout.advance(engine, lineup, tile, parameters).verdict
    return {name: getattr(verdict, name).T.astype(VERDICT[name]) for name in VERDICT.names or ()}
