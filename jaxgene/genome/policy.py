"""A brain that is a function, in place of a graph of neurons. Imports no JAX."""

import base64
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from jaxgene.genome.network import Network

FORMAT, FORMAT_VERSION = "jaxgene-agent", 1
MAX_REPEAT = 100


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A function from one observation to one action, and the body that it is for. Two with the
    same `digest` act alike."""

    function: Callable[[Any], Any]
    sensors: tuple[str, ...]  # that it reads of each sphere
    spheres: int
    action_repeat: int  # ticks for which each action is held
    digest: str

    @classmethod
    def of(cls, network: Network, spheres: int, repeat: int) -> "Policy":
        return cls(network, network.sensors, spheres, repeat, f"{network.digest}-{repeat}")

    def __call__(self, observation: Any) -> Any:
        return self.function(observation)

    def __repr__(self) -> str:
        return f"<Policy: {self.spheres * len(self.sensors)} inputs, {self.spheres - 1} motors>"

    @property
    def network(self) -> Network | None:
        """None if it is a Python function."""
        return self.function if isinstance(self.function, Network) else None

    def to_dict(self, body: dict[str, Any]) -> dict[str, Any]:
        """An agent's file, around that of its body."""
        layers = self.network.layers if self.network else ()
        stacked = (np.vstack(layer).astype("<f4") for layer in layers)
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "creature": body,
            "sensors": list(self.sensors),
            "action_repeat": self.action_repeat,
            "layers": [
                {"outputs": values.shape[1], "values": base64.b64encode(values.tobytes()).decode()}
                for values in stacked
            ],
            "digest": self.digest,
        }
