"""A creature in words: its body, its genotype, and each motor's circuit as a formula."""

from collections import Counter
from typing import Any

from jaxgene.core.errors import one_line, printable
from jaxgene.genome import reflexes
from jaxgene.genome.creature import Creature, short
from jaxgene.genome.neurons import MOTOR, NEURON_TYPES
from jaxgene.genome.origin import Origin
from jaxgene.phenotype.circuit import Address, Cell, Wire, grow_circuit
from jaxgene.phenotype.develop import InvalidBodyError, develop, overlaps, sketch
from jaxgene.phenotype.pack import reflex_weights

_DEEPEST = 6  # neurons nested in one formula


def motor_formula(cells: dict[Address, Cell], sphere: int) -> str:
    """Neurons that are used twice, lie on a cycle or are nested deeply get a name of their own."""
    reached, uses = [(sphere, MOTOR)], Counter[Address]()
    for address in reached:
        for source in (wire.source for wire in cells[address].wires):
            if source in cells and source[1] != MOTOR:
                reached += [source] * (not uses[source])
                uses[source] += 1
    named: list[Address] = []

    def label(address: Address) -> str:
        place = "" if address[0] == sphere else f"sphere{address[0]}." if address[0] else "root."
        neuron = cells[address].neuron if address in cells else None
        return place + (f"{neuron.type}_{short(neuron.id)}" if neuron else address[1])

    def term(wire: Wire, depth: int) -> str:
        if wire.source is None:
            return "0"
        text = label(wire.source)
        if uses[wire.source] == 1 and depth < _DEEPEST:
            text = expand(wire.source, depth + 1)
        elif uses[wire.source] and wire.source not in named:
            named.append(wire.source)
        return text if wire.weight == 1 else f"{wire.weight:.3g} * {text}"

    def expand(address: Address, depth: int) -> str:
        neuron, wires = cells[address].neuron, cells[address].wires
        inputs = [term(wire, depth) for wire in wires]
        if neuron is None:
            return inputs[0]
        spec = NEURON_TYPES[neuron.type]
        values = {
            p.name: f"{v:.3g}" for p, v in zip(spec.parameters, neuron.parameters, strict=True)
        }
        return spec.formula.format(**dict(zip("abc", inputs, strict=False)), **values)

    parts = [expand((sphere, MOTOR), 0)]
    for address in named:  # the list grows as it is read
        parts.append(f"{label(address)} = {expand(address, 0)}")
    return "; where ".join(parts[:2]) + "".join(f"; {part}" for part in parts[2:])


def problem(creature: Creature) -> str:
    """Why its body is invalid, if it is, with the spheres' numbers."""
    if found := overlaps(sketch(creature)):
        pairs = [f"{i or 'the root'} and {j} by {100 * d:.2g} cm" for (i, j), d in found.items()]
        more = f", and {len(pairs) - 4} more pairs" * (len(pairs) > 4)
        return f"Spheres overlap: {', '.join(pairs[:4])}{more}. Shrink or move one of each pair."
    try:
        develop(creature.genotype, creature.body)
    except InvalidBodyError as error:
        return f"It is invalid: {error}"
    return ""


def summarise(creature: Creature) -> dict[str, Any]:
    body = sketch(creature)
    cells, weights = grow_circuit(body), reflex_weights(body).astype(float).round(4).tolist()

    def motor(i: int) -> str:
        graph = [motor_formula(cells, i)] * bool(body[i].node.motor or not any(weights[i]))
        acts = [f"{words} ({size:g})" for words, size in reflexes.in_words(weights[i])]
        return _driver(creature) or ", ".join(graph + acts)

    return {
        "name": creature.name,
        "about": creature.about,
        "nodes": len(creature.genotype.nodes),
        "links": len(creature.genotype.links),
        "neurons": sum(len(sphere.node.neurons) for sphere in body),
        "live_neurons": sum(cell.neuron is not None for cell in cells.values()),
        "spheres": [
            {
                "node": sphere.node.id,
                "link": sphere.path[-1] if i else None,
                "parent": sphere.parent,
                "radius": round(sphere.radius, 4),
                "position": [round(x, 4) + 0.0 for x in sphere.position],
                "motor": motor(i) if i else None,
                "reflexes": reflexes.by_name(weights[i]),
            }
            for i, sphere in enumerate(body)
        ],
        "genotype": creature.creature.to_dict(),
    }


def _driver(creature: Creature) -> str:
    if not creature.policy:
        return ""
    return "a learned network" if creature.policy.network else "a policy"


def motor_lines(summary: dict[str, Any]) -> list[str]:
    """One line for each formula, with the spheres that share it."""
    sharing: dict[str, list[str]] = {}
    for i, sphere in enumerate(summary["spheres"][1:], start=1):
        sharing.setdefault(sphere["motor"], []).append(str(i))
    return [f"motor {', '.join(which)} = {formula}" for formula, which in sharing.items()]


def headline(summary: dict[str, Any]) -> str:
    signals = len({name for sphere in summary["spheres"] for name in sphere["reflexes"]})
    graph = [f"live neurons {summary['live_neurons']} of {summary['neurons']}"]
    brain = graph * bool(summary["neurons"] or not signals) + [f"reflexes {signals}"] * bool(
        signals
    )
    return (
        f"spheres {len(summary['spheres'])}, nodes {summary['nodes']}, links {summary['links']}, "
        + ", ".join(brain)
    )


def _origin(origin: Origin | None) -> str:
    if origin is None:
        return ""
    place = origin.model_dump(include={"run", "seed", "generation", "member"}, exclude_none=True)
    said = [f"Bred from {' and '.join(origin.parents)}."] * bool(origin.parents)
    said += [f"From {_listed(place)}."] * bool(place)
    if origin.rules is not None:
        said.append("Evolved under " + (_listed(origin.rules) or "the paper's rules") + ".")
    return one_line(" ".join(said))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def describe(creature: Creature) -> str:
    summary = summarise(creature)
    lines = [
        f"{one_line(creature.name)}: {headline(summary)}",
        *filter(None, [creature.about, _origin(creature.origin)]),
        "",
        "Body",
    ]
    for i, sphere in enumerate(summary["spheres"]):
        joint = f"on {sphere['parent']} by link {short(sphere['link'])}" if i else "the root"
        lines.append(f"  {i:2}  {sphere['radius']:.3f} m  node {short(sphere['node'])}, {joint}")
    lines += ["", "Genotype"]
    for node in creature.genotype.nodes:
        lines.append(f"  node {short(node.id)}: limit {node.limit}, neurons {len(node.neurons)}")
        lines += [
            f"    link {short(k.id)} -> {short(k.child)}: radius {k.radius:g}, scale {k.scale:g}"
            + ", extremity" * k.extremity
            for k in creature.genotype.links
            if k.parent == node.id
        ]
    lines += ["", "Brain", *(f"  {line}" for line in motor_lines(summary) or ["no motors"])]
    return printable("\n".join(lines))
