"""A batch of fights as a pure JAX function of padded arrays, on either backend."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.bouts import Bouts
from jaxgene.games.combat import VERDICT, judged
from jaxgene.games.poses import ANGLES, padded
from jaxgene.phenotype import pack
from jaxgene.sim.arena import Arena
from jaxgene.sim.jax.config import own_options


class PackedFights(NamedTuple):
    """F fights, with the first of each pair first, padded to S spheres and N neurons.

    The weights and parameters are there to be changed. A pose is that in which its body settled, so
    another shape has to be packed anew.
    """

    weights: Any  # [F, 2, N, 3] of each neuron's inputs
    parameters: Any  # [F, 2, N, 3]
    motor_weight: Any  # [F, 2, S]
    opcode: Any  # [F, 2, N] int32; the types in the manual's order, from 0
    sources: Any  # [F, 2, N, 3] int32, the numbers of signals
    motor_source: Any  # [F, 2, S] int32
    neuron_count: Any  # [F, 2] int32
    radius: Any  # [F, 2, S] m; 0 for padding
    parent: Any  # [F, 2, S] int32
    mount: Any  # [F, 2, S, 4] each sphere's frame in its parent's
    pose: Any  # [F, 2, 7 + S] at waking: the root's place and orientation, then the joint angles
    unsettled: Any  # [F, 2] bool; it broke the physics while relaxing
    swapped: Any  # [F] bool; the first of the pair takes seat 1


Columns = dict[str, Array]


@own_options()
def pack_fights(arena: Arena, bouts: Bouts, swapped: np.ndarray) -> PackedFights:
    batch = arena.place(bouts.creatures, bouts.seats, bouts.starts)
    who, poses = (_by_pair(part, swapped, np) for part in (batch.seats, batch.poses))
    counts = np.array([len(creature.neurons) for creature in batch.creatures], np.int32)
    spheres = padded([creature.spheres for creature in batch.creatures])[who]
    neurons = padded([creature.neurons for creature in batch.creatures], int(counts.max()) or 1)[
        who
    ]
    fights = PackedFights(
        weights=neurons[..., pack.WEIGHTS],
        parameters=neurons[..., pack.PARAMETERS],
        motor_weight=spheres[..., pack.MOTOR_WEIGHT],
        opcode=neurons[..., pack.TYPE].astype(np.int32),
        sources=neurons[..., pack.SOURCES].astype(np.int32),
        motor_source=spheres[..., pack.MOTOR_SOURCE].astype(np.int32),
        neuron_count=counts[who],
        radius=spheres[..., pack.RADIUS],
        parent=spheres[..., pack.PARENT].astype(np.int32),
        mount=spheres[..., pack.MOUNT],
        pose=poses,
        unsettled=np.array([stance.broken for stance in arena.settle(batch.creatures)])[who],
        swapped=swapped,
    )
    return jax.tree.map(jnp.asarray, fights)


def fight_function(arena: Arena) -> Callable[[PackedFights], Columns]:
    """Under `vmap` it is still one batch."""

    @jax.custom_batching.custom_vmap
    @own_options()
    def batch(fights: PackedFights) -> Columns:
        return _fight(arena, fights)

    @batch.def_vmap
    @own_options()
    def stacked(count: int, mapped: list[PackedFights], fights: PackedFights) -> Any:
        def flatten(part: Array, is_mapped: bool) -> Array:
            part = part if is_mapped else jnp.broadcast_to(part, (count, *part.shape))
            return part.reshape(-1, *part.shape[2:])

        columns = batch(jax.tree.map(flatten, fights, mapped[0]))
        return {k: v.reshape(count, -1) for k, v in columns.items()}, dict.fromkeys(columns, True)

    @own_options()
    @jax.jit
    def fight(fights: PackedFights) -> Columns:
        _check_shapes(fights)
        return batch(jax.lax.stop_gradient(fights))

    return fight


def _check_shapes(fights: PackedFights) -> None:
    seats = (*fights.swapped.shape[:1], 2)
    neurons, spheres = (*seats, *fights.opcode.shape[-1:]), (*seats, *fights.radius.shape[-1:])
    shapes = {
        **dict.fromkeys(("weights", "parameters", "sources"), (*neurons, 3)),
        **dict.fromkeys(("motor_weight", "motor_source", "radius", "parent"), spheres),
        **dict.fromkeys(("neuron_count", "unsettled"), seats),
        "opcode": neurons,
        "mount": (*spheres, 4),
        "pose": (*seats, ANGLES.start + spheres[-1]),
        "swapped": seats[:1],
    }
    for name, part in fights._asdict().items():
        if part.shape != (shape := shapes[name]):
            raise JaxgeneError(
                f"{name} has the shape {part.shape}, not {shape}. Keep each array's shape, and "
                "add axes with jax.vmap."
            )


def _fight(arena: Arena, fights: PackedFights) -> Columns:
    def table(*parts: Array) -> Array:
        columns = [part.reshape(*part.shape[:3], -1).astype(jnp.float32) for part in parts]
        return jnp.concatenate(columns, axis=-1)

    f, rules = fights, arena.rules
    spheres = table(f.radius, f.parent, f.mount, f.motor_source, f.motor_weight)
    neurons = table(f.opcode, f.sources, f.weights, f.parameters)
    parts = (spheres, neurons, f.neuron_count.astype(jnp.int32), f.pose.astype(jnp.float32))
    verdict = arena.backend.trace(*(_by_pair(part, f.swapped, jnp) for part in parts))
    forfeit = f.unsettled.any(axis=1, keepdims=True)
    verdict = {
        name: jnp.where(forfeit, 0, _by_pair(verdict[name], f.swapped, jnp))
        for name in VERDICT.names or ()
    }
    verdict["broken"] |= f.unsettled.astype(jnp.int32)
    columns: Columns = {}
    for name, values in judged(
        verdict, rules.world.time_step, rules.arena.consolation, jnp
    ).items():
        sides = {f"{name}_a": values[:, 0], f"{name}_b": values[:, 1]} if values.ndim > 1 else None
        columns |= sides or {name: values}
    return columns


def _by_pair(values: Any, swapped: Any, xp: Any) -> Any:
    """[F, 2, ...] by seat to by pair, and back."""
    return xp.where(swapped.reshape(-1, *[1] * (values.ndim - 1)), values[:, ::-1], values)
