"""The kernel's input and reports as JAX arrays, for a call inside a user's own program."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxgene.core.errors import JaxgeneError
from jaxgene.games.combat import VERDICT
from jaxgene.sim.kernel.layout import NEURON, REPORT, SEAT, SPHERE
from jaxgene.sim.kernel.library import Library


def traced_fights(
    library: Library,
    orders: np.ndarray,
    spheres: Array,
    neurons: Array,
    counts: Array,
    poses: Array,
) -> dict[str, Array]:
    """`Backend.trace`. A fight whose arrays the kernel refuses is invalid for both seats."""
    fights, _, room, _ = spheres.shape
    each = np.arange(2 * fights).reshape(fights, 2)
    parts = [_words(spheres, SPHERE), _words(neurons, NEURON), poses.view(jnp.uint32)]
    sizes = [orders.nbytes // 4, each.size * SEAT.itemsize // 4, *(part.size for part in parts)]
    if sum(sizes) >= 2**31:
        raise JaxgeneError(f"{fights:,} fights are too many for one call. Use jax.lax.map.")
    seats_at, *offsets, _ = np.cumsum(sizes)
    spheres_at, neurons_at, pose_at = (
        at + each * (part.size // each.size) for at, part in zip(offsets, parts, strict=True)
    )
    seat: dict[str, Any] = {
        "spheres_at": spheres_at,
        "sphere_count": (spheres[..., 0] > 0).sum(axis=-1),
        "neurons_at": neurons_at,
        "neuron_count": counts,
        "pose_at": pose_at,
        "commands_at": 0 * each,
    }
    seats = jnp.stack([jnp.asarray(seat[name], jnp.uint32) for name in SEAT.names or ()], axis=-1)
    orders["fights"], orders["seats_at"] = fights, seats_at
    orders["sphere_room"], orders["neuron_room"] = room, neurons.shape[2]
    head = jnp.asarray(orders.reshape(1).view(np.uint32))
    reports = library.trace(jnp.concatenate([p.ravel() for p in (head, seats, *parts)]), fights)

    fought = reports[:, _offset(REPORT, "fought"), None] > 0
    verdicts = reports[:, _offset(REPORT, "verdicts") :][:, : VERDICT.itemsize // 2]
    verdicts = verdicts.reshape(fights, 2, -1)
    return {
        name: jnp.where(fought, verdicts[..., k].view(VERDICT[name]), int(name == "broken"))
        for k, name in enumerate(VERDICT.names or ())
    }


def _words(table: Array, record: np.dtype) -> Array:
    """Rows of floats as the words of records, some of whose fields are whole numbers."""
    fields = [record[name] for name in record.names or ()]
    whole = np.repeat([f.base.kind == "u" for f in fields], [f.itemsize // 4 for f in fields])
    whole = whole.reshape((1,) * (table.ndim - 1) + (-1,))
    return jnp.where(whole, table.astype(jnp.int32).view(jnp.uint32), table.view(jnp.uint32))


def _offset(record: Any, name: str) -> int:
    return record.fields[name][1] // 4
