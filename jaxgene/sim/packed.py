"""Whole fights as one pure JAX function of the creatures' arrays: `fight_function`."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxgene.genome.reflexes import SIGNALS
from jaxgene.settings.rules import ArenaSettings
from jaxgene.sim.machine.options import jax_defaults
from jaxgene.sim.stepping import advance, results
from jaxgene.sim.types import TO_THE_END, Body, Brain, Model, Start


class PackedFights(NamedTuple):
    """F fights, with the first of each pair first, padded to S spheres and N neurons.

    The weights and parameters are there to be changed. A pose is that in which its body settled, so
    another shape has to be packed anew.

    There is an example in docs/python.md#inside-jit.
    """

    weights: Any  # [F, 2, N, 3] of each neuron's inputs
    parameters: Any  # [F, 2, N, 3] of each neuron, such as a wave's frequency in Hz
    motor_weight: Any  # [F, 2, S] of each motor's input
    opcode: Any  # [F, 2, N] int32; the types in the manual's order, from 0
    sources: Any  # [F, 2, N, 3] int32, the numbers of signals
    motor_source: Any  # [F, 2, S] int32, the number of the signal that drives each motor
    neuron_count: Any  # [F, 2] int32, how many neurons are not padding
    radius: Any  # [F, 2, S] m; 0 for padding
    parent: Any  # [F, 2, S] int32, the sphere that each is attached to
    mount: Any  # [F, 2, S, 4] each sphere's frame in its parent's
    pose: Any  # [F, 2, 7 + S] at waking: the root's place and orientation, then the joint angles
    unsettled: Any  # [F, 2] bool; it broke the physics while relaxing
    swapped: Any  # [F] bool; the first of the pair takes seat 1
    seed: Any = None  # [F] int32, of the sensors' noise, if there is any
    physics: Any = None  # [F] for each setting that `randomise` drew, by name
    reflexes: Any = None  # [F, 2, R, S] each sphere's weight for each of R reflex signals


Columns = dict[str, Array]
_OF_BODY = ("radius", "parent", "mount")
_OF_BRAIN = ("weights", "parameters", "motor_weight", "opcode", "sources", "motor_source")


@jax_defaults()
def as_function(
    model: Model, arena: ArenaSettings
) -> tuple[Callable[[PackedFights], Columns], PackedFights]:
    """For a model whose fights all have that arena, and one world but for its draws."""
    arrays, start = vars(model.body) | vars(model.brain), model.start
    fights = PackedFights(
        **{name: arrays[name] for name in _OF_BODY + _OF_BRAIN},
        reflexes=model.brain.reflexes,
        neuron_count=model.brain.size,
        pose=jnp.concatenate([start.position, start.orientation, start.angle], axis=-1),
        unsettled=start.unsettled,
        swapped=model.game.swapped,
        seed=model.game.seed if arena.sensor_noise else None,
        physics={name: getattr(model.world, name) for name in arena.randomise.given} or None,
    )
    rules = jax.tree.map(lambda rows: rows[0], model.replace(body=None, brain=None, start=None))
    return functools.partial(_fight, rules), fights


@jax_defaults()
@jax.jit
def _fight(rules: Model, f: PackedFights) -> Columns:
    none = jnp.zeros((*f.radius.shape[:-1], len(SIGNALS), f.radius.shape[-1]))
    reflexes = none if f.reflexes is None else f.reflexes
    brain = {name: getattr(f, name) for name in _OF_BRAIN} | {"reflexes": reflexes}
    model = rules.replace(
        body=Body((f.radius > 0).sum(axis=-1), *(getattr(f, name) for name in _OF_BODY)),
        brain=Brain(f.neuron_count, has_reflexes=reflexes.any(axis=(-2, -1)), **brain),
        start=Start.of(f.pose, f.unsettled),
        world=rules.world.replace(**f.physics or {}),
        game=rules.game.replace(swapped=f.swapped, seed=0 if f.seed is None else f.seed),
    )
    return results(model, advance(model, None, TO_THE_END))
