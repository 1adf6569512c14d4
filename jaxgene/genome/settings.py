"""The bounds of what may evolve."""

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

    max_spheres: int = setting(
        16, "The most spheres that a creature may have.", ge=2, le=MAX_SPHERES
    )
    max_neurons: int = setting(
        128,
        "The most neurons that it may have, not counting sensors and motors.",
        ge=1,
        le=MAX_NEURONS,
    )
    min_radius: float = setting(0.08, "The radius of the smallest sphere, m.", ge=0.02, le=1)
    max_radius: float = setting(0.2, "The radius of the largest sphere, m.", ge=0.02, le=1)
    max_mass: float = setting(
        0.0, "Heaviest creature, kg; 0 is no limit (not in the paper).", ge=0, le=1e7
    )
    max_span: float = setting(
        0.0,
        "The longest body, between its two farthest points, m; 0 is no limit (not in the paper).",
        ge=0,
        le=100,
    )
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
