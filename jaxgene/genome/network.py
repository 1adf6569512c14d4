"""The network that `jaxgene learn` trains, as plain arrays. It runs on NumPy's or on JAX's."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.core import checksums

Layer = tuple[np.ndarray, np.ndarray]  # float32 weights [inputs, outputs] and biases [outputs]
_ANGLES = ("azimuth", "elevation", "angle")


def features(observation: Any, sensors: Sequence[str]) -> Any:
    """What the first layer reads, from observations [..., spheres * sensors]. An angle becomes its
    sine and cosine, so that it does not jump at pi. Distances and speeds are compressed."""
    xp, batch = observation.__array_namespace__(), observation.shape[:-1]
    readings = observation.reshape(*batch, -1, len(sensors))
    is_angle = np.array([name.endswith(_ANGLES) for name in sensors])
    angles, others = (readings[..., np.flatnonzero(mask)] for mask in (is_angle, ~is_angle))
    parts = [xp.sin(angles), xp.cos(angles), xp.asinh(others)]
    return xp.concat([part.reshape(*batch, -1) for part in parts], axis=-1)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Dense layers with tanh between them. Its output is clipped to a motor's range."""

    layers: tuple[Layer, ...]
    sensors: tuple[str, ...]
    body: str  # the checksum of the body that it learned in

    def __call__(self, observation: Any) -> Any:
        xp, values = observation.__array_namespace__(), features(observation, self.sensors)
        for weights, biases in self.layers[:-1]:
            values = xp.tanh(values @ weights + biases)
        weights, biases = self.layers[-1]
        return xp.clip(values @ weights + biases, -1, 1)

    @property
    def digest(self) -> str:
        arrays = b"".join(array.astype("<f4").tobytes() for layer in self.layers for array in layer)
        return checksums.of(arrays + " ".join([self.body, *self.sensors]).encode())
