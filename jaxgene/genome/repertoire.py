"""The parts from which new genes are drawn."""

from typing import NamedTuple

from jaxgene.genome.neurons import MOTOR, NEURON_TYPES
from jaxgene.genome.sensors import PAPER_SENSORS


class Repertoire(NamedTuple):
    """What variation may add to a brain. Parts that a creature already has stay valid."""

    types: tuple[str, ...] = tuple(NEURON_TYPES)
    sensors: tuple[str, ...] = PAPER_SENSORS
    reflexes: tuple[int, ...] = ()  # signals. With these, new nodes have no neurons
    freeze: str = "none"  # "body" or "brain" stays as it is

    @property
    def signals(self) -> tuple[str, ...]:
        """What an input may read on any sphere, besides its neurons."""
        return (*self.sensors, MOTOR)


PAPER = Repertoire()
