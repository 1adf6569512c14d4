"""Arrays of quaternions [..., 4], w first. NumPy, on the host."""

import numpy as np

from jaxgene.core import exact


def multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The product of quaternions [..., 4]: the rotation by `b`, then by `a`."""
    kind = np.result_type(a, b)  # NumPy is far faster over whole columns of one type
    (aw, ax, ay, az), (bw, bx, by, bz) = (np.moveaxis(q, -1, 0).astype(kind, "C") for q in (a, b))
    parts = (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
    return np.moveaxis(np.array(parts), 0, -1)


def z_axis(quaternion: np.ndarray) -> np.ndarray:
    """Where quaternions [..., 4] turn the z axis, which is a sphere's axle."""
    w, x, y, z = (quaternion[..., k] for k in range(4))
    return np.stack([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)], axis=-1)


def about_z(angle: np.ndarray) -> np.ndarray:
    zero = np.zeros_like(angle)
    return np.moveaxis(np.array([exact.cos(angle / 2), zero, zero, exact.sin(angle / 2)]), 0, -1)
