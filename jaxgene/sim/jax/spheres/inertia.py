"""How a posed body resists motion: its mass matrix, by composite bodies, and the inverse."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxgene.sim.jax.lanes import Vec, at, counting, materialize, total, weighted_sums
from jaxgene.sim.jax.spheres.model import Model, State, per_freedom


@struct.dataclass
class Inertia:
    """At unit speed, freedom d moves a point p of its limb at `sweep[d] + axis[d] x p`, and the
    whole creature by `-recoil[d]`, which keeps the centre of mass still."""

    axis: Vec  # [D]
    sweep: Vec  # [D] m
    recoil: Vec  # [D] m
    locked: Array  # [3, 3] kg m^2, the inertia tensor with every joint held
    inverse: Array  # [D, D] of the mass matrix


def measure_inertia(model: Model, state: State) -> Inertia:
    axles = state.orientation.z_axis().parts
    axis = materialize(Vec(*(per_freedom(axles[k], counting(3) == k) for k in range(3))))
    sweep = materialize(state.offset.map(lambda part: per_freedom(part, 0.0)).cross(axis))
    linear, angular = _unit_momenta(model, state.offset, axis, sweep)
    recoil = materialize(linear * model.inverse_mass)

    lower = materialize(
        model.carries * (angular[:, None].dot(axis[None]) + linear[:, None].dot(sweep[None]))
    )
    index = counting(len(lower))
    matrix = materialize(
        lower
        + jnp.where(index[:, None] == index[None], model.rotor[None], lower.swapaxes(0, 1))
        - linear[:, None].dot(recoil[None])
    )
    inverse = _invert(matrix, model.freedoms.max())
    return Inertia(axis, sweep, recoil, materialize(matrix[:3, :3]), inverse)


def _unit_momenta(model: Model, offset: Vec, axis: Vec, sweep: Vec) -> tuple[Vec, Vec]:
    """The linear and angular momentum of each freedom's limb when it turns at unit speed."""
    x, y, z = offset.parts
    mass, own = model.mass, model.inertia
    moment, diagonal, product = weighted_sums(
        model.moved_by,
        (
            offset * mass,
            Vec(y * y + z * z, x * x + z * z, x * x + y * y).map(lambda part: own + mass * part),
            Vec(y * z, x * z, x * y) * mass,
        ),
    )
    spin = Vec(
        diagonal.x * axis.x - product.z * axis.y - product.y * axis.z,
        diagonal.y * axis.y - product.z * axis.x - product.x * axis.z,
        diagonal.z * axis.z - product.y * axis.x - product.x * axis.y,
    )
    return materialize((sweep * model.moved_mass + axis.cross(moment), spin + moment.cross(sweep)))


def _invert(matrix: Array, pivots: Array) -> Array:
    """Invert by symmetric sweeps. Rows from `pivots` on are padding, which nothing couples to."""
    index = counting(len(matrix))

    def sweep(k: Array, matrix: Array) -> Array:
        row = at(matrix, k)
        column = materialize(jnp.where(index == k, -1.0, row))
        scaled = materialize(column / at(row, k))
        kept = materialize(jnp.where(index == k, 0.0, 1.0))
        return kept[:, None] * kept[None] * matrix - column[:, None] * scaled[None]

    return materialize(-jax.lax.fori_loop(0, pivots, sweep, matrix))


def accelerate(inertia: Inertia, impulse: Array) -> Array:
    """The speeds [D] that an impulse [D] gives."""
    impulse = materialize(impulse)
    return materialize(total(inertia.inverse[d] * impulse[d] for d in range(len(impulse))))
