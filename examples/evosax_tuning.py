"""Tune the buggy's brain against the flail, all inside `jit`, and save it: `pip install evosax`."""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
from evosax.algorithms import Sep_CMA_ES

import jaxgene

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=30)
parser.add_argument("--out", default="tuned.json")
options = parser.parse_args()

genes = jaxgene.Genes("buggy", ("weights", "parameters"))
fight, packed = jaxgene.fight_function([("buggy", "flail")], starts=16, seed=1)
first = jnp.asarray(genes.vector)
strategy = Sep_CMA_ES(population_size=16, solution=first)
settings = strategy.default_params.replace(std_init=0.3)


def cost(vector: jax.Array) -> jax.Array:
    return -fight(genes.packed(vector, packed))["fitness_a"].mean()


def generation(state: Any, key: jax.Array) -> tuple[Any, None]:
    asking, telling = jax.random.split(key)
    vectors, state = strategy.ask(asking, state, settings)
    return strategy.tell(telling, vectors, jax.vmap(cost)(vectors), state, settings)[0], None


state = strategy.init(jax.random.key(0), first, settings)
state, _ = jax.lax.scan(generation, state, jax.random.split(jax.random.key(1), options.generations))
genes.creature(state.mean).save(options.out)
for name in ("buggy", options.out):
    print(f"{name} wins {jaxgene.fight(name, 'flail', starts=256).wins} of 256 new starts")
