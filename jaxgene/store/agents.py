"""Reading agents, which are bodies driven by policies, from their `.json` files."""

import base64
import binascii
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np
import pydantic

from jaxgene.core import files
from jaxgene.core.errors import DamageError, JaxgeneError, one_line
from jaxgene.core.schema import Schema
from jaxgene.genome.creature import Creature
from jaxgene.genome.network import Layer, Network, features
from jaxgene.genome.policy import FORMAT, FORMAT_VERSION, MAX_REPEAT, Policy
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.pack import body_checksum, packed


def with_policies_of(opponents: Sequence[Creature], guests: list[Creature]) -> list[Creature]:
    """A run's history keeps only the bodies of the agents among its fixed opponents."""
    agents = [opponent for opponent in opponents if opponent.policy]
    for agent in {packed(agent).digest: agent for agent in agents}.values():
        if agent.creature in guests:
            guests[guests.index(agent.creature)] = agent
    return guests


class _Layer(Schema):
    outputs: int = pydantic.Field(ge=1)
    values: str  # little-endian float32 in Base64: the weights, input by input, then the biases


class _File(Schema):
    format: Literal["jaxgene-agent"]
    version: int
    creature: dict[str, Any]
    sensors: tuple[Literal[ALL_SENSORS], ...] = pydantic.Field(min_length=1)  # type: ignore[valid-type]
    action_repeat: int = pydantic.Field(ge=1, le=MAX_REPEAT)
    layers: tuple[_Layer, ...] = pydantic.Field(max_length=16)  # none for a Python function
    digest: str = pydantic.Field(max_length=100)
    checksum: str = ""


def fighter_from(data: Any, label: str = "the creature") -> Creature:
    """A creature or an agent, from the contents of its file."""
    if not (isinstance(data, dict) and data.get("format") == FORMAT):
        return Creature.from_dict(data, label)
    files.check_version(data.get("version"), FORMAT_VERSION, label)
    record = _File.parse(data, label)
    body = Creature.from_dict(record.creature, label)
    spheres, repeat = packed(body).size, record.action_repeat

    def absent(_: Any) -> NoReturn:
        raise JaxgeneError(
            f"the policy of {body.name} was a Python function, which {label} could not keep. Give "
            "that Agent again, from Python."
        )

    if not record.layers:
        policy = Policy(absent, record.sensors, spheres, repeat, record.digest)
        return body.with_policy(policy, body.name)
    network = Network(_decoded(record, spheres), record.sensors, body_checksum(body))
    policy = Policy.of(network, spheres, repeat)
    if not network.layers or policy.digest != record.digest:
        raise DamageError(
            f"{label}: its network is damaged, or is for another body. Restore it from a copy."
        )
    return body.with_policy(policy, body.name)


def _decoded(record: _File, spheres: int) -> tuple[Layer, ...]:
    """None of them, unless they lead from the body's sensors to its motors."""
    width, layers = features(np.zeros(spheres * len(record.sensors)), record.sensors).size, []
    for layer in record.layers:
        try:
            flat = np.frombuffer(base64.b64decode(layer.values), "<f4")
            values = flat.reshape(width + 1, width := layer.outputs)
        except (binascii.Error, ValueError):
            return ()
        layers.append((values[:-1], values[-1]))
    return tuple(layers) if width == spheres - 1 else ()


def read_fighter(path: Path) -> Creature:
    fighter = fighter_from(files.read_json(path), str(path))
    return dataclasses.replace(fighter, file_name=one_line(path.stem))
