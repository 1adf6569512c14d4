"""The bounds of what may evolve, and how fast it changes."""

from typing import Self

import pydantic

from jaxgene.core.schema import Schema, setting

MAX_SPHERES = 32
MAX_NEURONS = 1024  # in a developed creature
MAX_NODES = 256
MAX_LINKS = 1024
MAX_NODE_NEURONS = 256
MAX_GENOTYPE_NEURONS = 2048
MAX_RECURSION = 32
SCALE_RANGE = (0.5, 1.5)


class BodySettings(Schema):
    """What a valid creature may be."""

    max_spheres: int = setting(16, "Most spheres a creature.", ge=2, le=MAX_SPHERES)
    max_neurons: int = setting(
        128, "Most neurons a creature, sensors and motors aside.", ge=1, le=MAX_NEURONS
    )
    min_radius: float = setting(0.08, "Smallest sphere, m.", ge=0.02, le=1)
    max_radius: float = setting(0.2, "Largest sphere, m.", ge=0.02, le=1)
    min_exposure: float = setting(
        0.0,
        "Least share of directions from which a smallest sphere can touch the root (not in the "
        "paper).",
        ge=0,
        lt=1,
    )

    @pydantic.model_validator(mode="after")
    def _some_body_exists(self) -> Self:
        if self.min_radius > self.max_radius:
            raise ValueError(
                f"min_radius {self.min_radius:g} is above max_radius {self.max_radius:g}, so no "
                "valid body exists. Swap them."
            )
        return self


class MutationSettings(Schema):
    """Mutation. Each rate is the mean number of such changes in one mutation."""

    add_node: float = setting(0.1, "A new node, with a link to it.", ge=0, le=10)
    remove_node: float = setting(0.05, "A node other than the root goes.", ge=0, le=10)
    add_link: float = setting(0.15, "A new link between two nodes.", ge=0, le=10)
    remove_link: float = setting(0.1, "A link goes.", ge=0, le=10)
    retarget_link: float = setting(0.05, "A link leads to another node.", ge=0, le=10)
    change_link: float = setting(0.8, "A link's size, place or flag changes.", ge=0, le=10)
    change_node: float = setting(0.2, "A recursive limit or the root's size changes.", ge=0, le=10)
    add_neuron: float = setting(0.3, "A new neuron, spliced into a connection.", ge=0, le=10)
    remove_neuron: float = setting(0.2, "A neuron goes.", ge=0, le=10)
    change_neuron: float = setting(0.4, "A neuron's type or a parameter changes.", ge=0, le=10)
    rewire_input: float = setting(0.5, "An input takes another source.", ge=0, le=10)
    change_weight: float = setting(0.8, "An input's weight changes.", ge=0, le=10)
    add_state: float = setting(
        0.0, "An internal state and its connection arrive together (not in the paper).", ge=0, le=10
    )
    duplicate_limb: float = setting(
        0.0, "A limb is copied, with its neurons, to another place (not in the paper).", ge=0, le=10
    )
    mirror_limb: float = setting(
        0.0, "A limb gets a mirror image, which also moves as one (not in the paper).", ge=0, le=10
    )
    step_size: float = setting(
        0.15, "Spread of a parameter's change, as a share of its range.", gt=0, le=1
    )
