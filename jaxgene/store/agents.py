"""Agents, which are bodies driven by policies, and their `.json` files."""

import base64
import binascii
import contextlib
import dataclasses
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np
import pydantic

from jaxgene.core import checksums, files, outputs
from jaxgene.core.errors import DamageError, JaxgeneError, one_line, whole_number
from jaxgene.core.schema import Schema
from jaxgene.games.game import Game
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Node
from jaxgene.genome.neurons import ALL_SENSORS, SENSORS
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.network import Layer, Network, features
from jaxgene.phenotype.pack import Phenotype, pack, packed
from jaxgene.phenotype.policy import Policy, driven
from jaxgene.settings import Settings
from jaxgene.settings.origins import settings_of

if TYPE_CHECKING:
    from jaxgene.store.names import Named

FORMAT, FORMAT_VERSION = "jaxgene-agent", 1
MAX_REPEAT = 100


@dataclasses.dataclass(frozen=True, init=False)
class Agent(Creature):
    """A fighter whose brain is a JAX function. It fights wherever a creature can.

    `body` is any creature; its own brain is left out. `policy` takes one observation, as the
    environments give it, and gives a share of top speed for each sphere but the root. It is asked
    once in `action_repeat` ticks. An action that holds a NaN loses the fight. What the function
    closes over is read once, here. `name` is the one that results show.

    In every fight it reads the sensors of one `game`. Without that, they are those of the game that
    the body evolved in, or of combat, unless its input fits only the other kind of observation.

        spinner = jaxgene.Agent("buggy", lambda observation: jnp.ones(6))
        jaxgene.fight(spinner, "dummy")
    """

    policy: Policy = dataclasses.field(default=None, repr=False)  # type: ignore[assignment]

    def __init__(
        self,
        body: "Named",
        policy: Callable[[Any], Any],
        *,
        action_repeat: int | None = None,
        game: str | Game | None = None,
        name: str | None = None,
        **fields: Any,
    ) -> None:
        from jaxgene.store.names import load

        # `dataclasses.replace` gives every field of a creature, and `body` is then its bounds.
        source = Creature(body=body, **fields) if "genotype" in fields else load(body)  # type: ignore[arg-type]
        if fields and "genotype" not in fields:
            raise TypeError(f"Agent takes no argument {next(iter(fields))!r}")
        nodes = tuple(Node(node.id, node.limit) for node in source.genotype.nodes)
        bare = Creature(source.genotype._replace(nodes=nodes), body=source.body)
        values = {field.name: getattr(source, field.name) for field in dataclasses.fields(Creature)}
        name = f"{source.name} agent" if name is None else str(name)
        policy = _fitted(policy, source, action_repeat, game)
        own = {"genotype": bare.genotype, "name": name, "policy": policy}
        vars(self).update(values | own, phenotype=driven(packed(bare), policy))

    @property
    def creature(self) -> Creature:
        """Its body alone, with no brain."""
        return Creature(self.genotype, self.name, self.about, self.body, self.origin)

    def to_dict(self) -> dict[str, Any]:
        policy, network = self.policy, self.policy.function
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "creature": self.creature.to_dict(),
            "sensors": list(policy.sensors),
            "action_repeat": policy.action_repeat,
            "layers": list(map(_encoded, network.layers)) if isinstance(network, Network) else [],
            "digest": policy.digest,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n"

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write an agent that `jaxgene learn` trained to `path`, a `.json` file that then names it.
        `overwrite` is as in `Creature.save`."""
        if not isinstance(self.policy.function, Network):
            raise JaxgeneError(
                f"the policy of {self.name} is a Python function, which no file can hold. Save its "
                "weights yourself, and its body with agent.creature.save(path)."
            )
        outputs.write(path, self.to_json(), ".json", overwrite)


def refuse_agent(creature: Creature, purpose: str) -> Creature:
    if isinstance(creature, Agent):
        raise JaxgeneError(
            f"{creature.name} is an agent, and has no neurons to {purpose}. Name a creature that "
            "has its own brain."
        )
    return creature


def packed_whole(creature: Creature) -> Phenotype:
    """With every neuron, also those that reach no motor."""
    return (
        packed(creature) if isinstance(creature, Agent) else pack(grow(creature), live_only=False)
    )


def with_policies_of(opponents: Sequence[Creature], guests: list[Creature]) -> list[Creature]:
    """A run's history keeps only the bodies of the agents among its fixed opponents."""
    agents = [opponent for opponent in opponents if isinstance(opponent, Agent)]
    for agent in {packed(agent).digest: agent for agent in agents}.values():
        if agent.creature in guests:
            guests[guests.index(agent.creature)] = agent
    return guests


def body_checksum(creature: Creature) -> str:
    return checksums.of(packed(creature).body_key)


def _fitted(policy: Any, source: Creature, repeat: int | None, game: str | Game | None) -> Policy:
    name = source.name
    spheres, known = packed(source).size, policy if isinstance(policy, Policy) else None
    if spheres < 2:
        raise JaxgeneError(f"{name} has no motor to drive. Choose another body.")
    if not callable(policy):
        raise JaxgeneError(f"a policy is a function of one observation, not {policy!r:.60}.")
    repeat = (known.action_repeat if known else 1) if repeat is None else repeat
    repeat = whole_number("action_repeat", repeat, 1, MAX_REPEAT)
    function: Any = known.function if known else policy
    is_network = isinstance(function, Network)
    if (known and known.spheres != spheres) or (
        is_network and function.body != body_checksum(source)
    ):
        raise JaxgeneError(f"this policy is for another body than {name}. Give the one it is for.")
    if known and known.action_repeat == repeat:
        return known
    if is_network:
        return Policy(function, function.sensors, spheres, repeat, f"{function.digest}-{repeat}")
    from jaxgene.sim.policies import compile_policy

    if known:
        return compile_policy(function, known.sensors, spheres, repeat, name)
    settings = Settings(game=game) if game else settings_of(source.origin, name) or Settings()
    sensors = ALL_SENSORS[: settings.rules.game.sensor_columns]
    try:
        return compile_policy(function, sensors, spheres, repeat, name)
    except JaxgeneError as error:
        other = SENSORS if sensors == ALL_SENSORS else ALL_SENSORS
        with contextlib.suppress(JaxgeneError):
            if not game:
                return compile_policy(function, other, spheres, repeat, name)
        raise error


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


def _encoded(layer: Layer) -> dict[str, Any]:
    values = np.vstack(layer).astype("<f4")
    return {"outputs": values.shape[1], "values": base64.b64encode(values.tobytes()).decode()}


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
        return Agent(body, policy, name=body.name)
    network = Network(_decoded(record, spheres), record.sensors, body_checksum(body))
    if not network.layers or f"{network.digest}-{repeat}" != record.digest:
        raise DamageError(
            f"{label}: its network is damaged, or is for another body. Restore it from a copy."
        )
    return Agent(body, network, action_repeat=repeat, name=body.name)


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
