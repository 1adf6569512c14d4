"""Bodies whose motors follow a policy in place of a brain. Imports no JAX."""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import Any

from jaxgene.phenotype.pack import Phenotype


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Policy:
    """A function from one observation to one action, and the body that it is for. Two with the
    same `digest` act alike."""

    function: Callable[[Any], Any]
    sensors: tuple[str, ...]  # that it reads of each sphere
    spheres: int
    action_repeat: int  # ticks for which each action is held
    digest: str

    def __call__(self, observation: Any) -> Any:
        return self.function(observation)

    def __repr__(self) -> str:
        return f"<Policy: {self.spheres * len(self.sensors)} inputs, {self.spheres - 1} motors>"


@dataclasses.dataclass(slots=True, eq=False)
class Driven(Phenotype):
    policy: Policy


def driven(body: Phenotype, policy: Policy) -> Driven:
    hashed = hashlib.blake2b(f"{body.digest}/{policy.digest}".encode(), digest_size=8)
    return Driven(body.spheres, body.neurons, int.from_bytes(hashed.digest(), "little"), policy)


def policy_of(creature: Phenotype) -> Policy | None:
    return creature.policy if isinstance(creature, Driven) else None
