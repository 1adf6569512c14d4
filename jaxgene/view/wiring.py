"""The wiring of a fight's brains as plain data, which `js/brain.js` draws."""

import contextlib
from collections.abc import Sequence
from typing import Any

import pydantic

from jaxgene.genome import reflexes
from jaxgene.genome.creature import Creature
from jaxgene.genome.neurons import MOTOR, NEURON_TYPES
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.circuit import Cell, grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import reflex_weights
from jaxgene.sim.recording import Recording
from jaxgene.view.glossary import POLICY

Wiring = dict[str, dict[str, Any]]  # by "SPHERE.SIGNAL", with both creatures' spheres in one row


class _Cell(pydantic.BaseModel, allow_inf_nan=False):
    kind: str  # a neuron's type, or that of a motor
    inputs: list[tuple[str | None, float]] = pydantic.Field(max_length=3)  # None reads 0
    parameters: dict[str, float] = {}
    reflexes: list[tuple[str, float]] = []  # of a motor: what each does, and its strength


_STORED = pydantic.TypeAdapter(dict[str, _Cell])


def wiring_of(pair: Sequence[Creature], fight: Recording) -> Wiring:
    """Of those of the pair that take part in the fight."""
    wiring, first = {}, 0
    for creature in pair[: 2 - fight.solo]:
        body = grow(creature)
        for (sphere, name), cell in grow_circuit(body, live_only=False).items():
            wiring[f"{first + sphere}.{name}"] = (
                {"kind": POLICY, "inputs": []} if creature.policy else _described(cell, first)
            )
        for sphere, weights in enumerate(reflex_weights(body).tolist()):
            if any(weights):
                motor: dict[str, Any] = wiring[f"{first + sphere}.{MOTOR}"]
                motor["inputs"] = [wire for wire in motor["inputs"] if wire[0]]
                motor["reflexes"] = reflexes.in_words(weights)
        first += len(body)
    return wiring


def _described(cell: Cell, first: int) -> dict[str, Any]:
    inputs = [
        (wire.source and f"{first + wire.source[0]}.{wire.source[1]}", round(wire.weight, 3))
        for wire in cell.wires
    ]
    if not cell.neuron:
        return {"kind": MOTOR, "inputs": inputs}
    names = (parameter.name for parameter in NEURON_TYPES[cell.neuron.type].parameters)
    values = {name: round(v, 3) for name, v in zip(names, cell.neuron.parameters, strict=True)}
    return {"kind": cell.neuron.type, "inputs": inputs, "parameters": values}


def read(text: str, fight: Recording) -> Wiring:
    """From a trajectory's file. It is empty unless it is whole, and wires that fight's signals."""
    signals = {f"{i}.{name}" for i in range(len(fight.radius)) for name in (*ALL_SENSORS, MOTOR)}
    signals |= {f"{i}.{name}" for i, name in zip(fight.neuron_sphere, fight.neuron_id, strict=True)}
    with contextlib.suppress(pydantic.ValidationError):
        cells = _STORED.validate_json(text)
        sources = {source for cell in cells.values() for source, _ in cell.inputs if source}
        kinds = {cell.kind for cell in cells.values()}
        if sources | set(cells) <= signals and kinds <= {*NEURON_TYPES, MOTOR, POLICY}:
            return _STORED.dump_python(cells, exclude_unset=True)
    return {}
