"""From a creature to numbers that an optimiser can tune, and back."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.genome.creature import Creature
from jaxgene.genome.neurons import NEURON_TYPES, WEIGHT_LIMIT
from jaxgene.genome.origin import descent
from jaxgene.phenotype import pack
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.unrolling import unrolled
from jaxgene.phenotype.vector import PARTS, GeneVector, tunable
from jaxgene.store import names
from jaxgene.store.names import Named

if TYPE_CHECKING:
    from jaxgene.sim.packed import PackedFights

log = logging.getLogger(__name__)


class Genes(GeneVector):
    """A creature's numbers as one flat vector, for an optimiser. Its graphs stay as they are.
    `vector` holds the values, `low` and `high` their bounds, and `names` a label for each.

        genes = jaxgene.Genes("buggy", ("weights", "parameters"))
        gentler = genes.creature(0.9 * genes.vector)

    Args:
        creature: A built-in name, a file, a run or a `Creature`.
        parts: Which numbers to take. "weights" and "parameters" are those of the neurons that reach
            a motor, and "weights" are also those of reflexes. "shape" is the sizes, in metres, and
            angles, in radians, of links that grow.
    """

    def __init__(self, creature: Named, parts: str | Sequence[str] = PARTS) -> None:
        super().__init__(names.load(creature).with_genes("tune"), parts)

    def packed(self, vector: Any, fights: "PackedFights", side: int = 0) -> "PackedFights":
        """`fights`, the arrays of `fight_function`, with `vector` given to the creature on `side`
        of every fight. It works under `jit`, and clips as `creature(vector)` does."""
        import jax.numpy as jnp

        side, slots = whole_number("side", side, 0, 1), self.slots
        if jnp.shape(vector) != (len(self),):
            raise JaxgeneError(
                f"the genes of {self._creature.name} are {len(self)} numbers, not of the shape "
                f"{jnp.shape(vector)}. Use jax.vmap for several."
            )
        if not _is_traced(fights.opcode):
            _check_fits(self._creature, fights, slice(None), side)
        low, high = (bound.astype(np.float32) for bound in (self.low, self.high))
        values = jnp.clip(jnp.asarray(vector, np.float32), low, high)
        changed = {
            name: jnp.asarray(getattr(fights, name)).at[:, side, *at].set(values[genes])
            for name, (at, genes) in slots.items()
        }
        if (sums := self.reflex_sums).any():
            weights = (values[:, None, None] * sums).sum(axis=0)
            changed["reflexes"] = (
                jnp.asarray(fights.reflexes).at[:, side, :, : sums.shape[-1]].set(weights)
            )
        return fights._replace(**changed)


def _is_traced(array: Any) -> bool:
    import jax

    return isinstance(array, jax.core.Tracer)


def unpack(creature: Named, fights: "PackedFights", row: int = 0, side: int = 0) -> Creature:
    """`creature`, with the `weights`, `parameters`, `motor_weight` and `reflexes` that it has on
    `side` of one `row` of `fights`, a `PackedFights`. Numbers beyond a gene's bounds are clipped,
    with a warning.

    Spheres that grow from one node share its numbers. If theirs now differ, the result has a node
    for each sphere.

        fight, packed = jaxgene.fight_function([("buggy", "flail")])
        tuned = packed._replace(motor_weight=0.9 * packed.motor_weight)
        jaxgene.unpack("buggy", tuned).save("gentler.json")
    """
    old = names.load(creature).with_genes("tune")
    if not hasattr(fights, "motor_weight") or _is_traced(fights.weights):
        raise JaxgeneError("unpack takes the arrays of fight_function, outside jit.")
    row, side = (
        whole_number("row", row, 0, len(fights.radius) - 1),
        whole_number("side", side, 0, 1),
    )
    _check_fits(old, fights, row, side)
    arrays = {}
    for name, own in tunable(pack.packed(old)).items():
        values = np.asarray(getattr(fights, name), np.float32)
        if values.ndim != own.ndim + 2:
            raise JaxgeneError(f"{name} holds several candidates. Take one of them.")
        arrays[name] = values[row, side, : len(own)]
        if not np.isfinite(arrays[name]).all():
            raise JaxgeneError(f"{name} holds NaN or infinity. Give finite numbers.")
    genes, had = GeneVector(old, ("weights", "parameters")), pack.packed(old).reflexes
    vector = genes.vector.copy()
    weights = had if fights.reflexes is None else np.asarray(fights.reflexes)[row, side].T
    if weights.ndim != 2 or not np.isfinite(weights).all():
        raise JaxgeneError("reflexes must hold finite numbers, of one candidate.")
    weights = weights[: len(had)]
    for name, (at, numbers) in genes.slots.items():
        vector[numbers] = arrays[name][at]
    shared = all((vector[k] == arrays[name][at]).all() for name, (at, k) in genes.slots.items())
    if shared and np.array_equal(weights[1:], had[1:]):
        return genes.creature(vector)
    genotype = unrolled(
        old.genotype, grow(old), **_within_bounds(old, arrays | {"reflexes": weights})
    )
    return dataclasses.replace(old, genotype=genotype, origin=descent([old.name], [old.origin]))


def _check_fits(creature: Creature, fights: "PackedFights", rows: int | slice, side: int) -> None:
    own = pack.packed(creature)
    wanted = {
        "radius": own.radius,
        "motor_source": own.spheres[:, pack.MOTOR_SOURCE],
        "opcode": own.neurons[:, pack.TYPE],
        "sources": own.neurons[:, pack.SOURCES],
    }
    for name, values in wanted.items():
        given = np.asarray(getattr(fights, name))
        given = given[rows if isinstance(rows, slice) else [rows], side, : len(values)]
        if given.shape[1:] != values.shape or (given != values).any():
            raise JaxgeneError(
                f"side {side} of these arrays is not {creature.name}: its {name} differs. Give the "
                "creature that was packed there, and change only its weights and parameters."
            )


def _within_bounds(creature: Creature, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    types, bounds = (
        list(NEURON_TYPES.values()),
        np.tile([-np.inf, np.inf], (*arrays["parameters"].shape, 1)),
    )
    for row, opcode in zip(bounds, pack.packed(creature).neurons[:, pack.TYPE], strict=True):
        for k, parameter in enumerate(types[int(opcode)].parameters):
            row[k] = parameter.low, parameter.high
    clipped = {
        name: x.astype(float).clip(-WEIGHT_LIMIT, WEIGHT_LIMIT) for name, x in arrays.items()
    }
    clipped["parameters"] = arrays["parameters"].clip(bounds[..., 0], bounds[..., 1])
    for name in (
        name for name in arrays if (clipped[name].astype(np.float32) != arrays[name]).any()
    ):
        log.warning("Some of %s are clipped to their bounds.", name)
    return clipped
