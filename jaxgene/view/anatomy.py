"""A creature on one sheet: its body, its genotype, its neural graphs and its motors' formulas."""

import io
import textwrap
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from jaxgene.core import files, outputs
from jaxgene.genome.creature import Creature, short, short_source, source_name
from jaxgene.genome.genotype import Genotype, Input, Node
from jaxgene.genome.neurons import MOTOR, NEURON_TYPES
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import Sphere, overlaps, sketch
from jaxgene.view import fonts, formulas, page
from jaxgene.view.graphs import Arrow, Box, Graph
from jaxgene.view.labels import numbered
from jaxgene.view.scene import standing

ENDINGS = (".png", ".svg", ".pdf", ".html")
_BODY = (4.8, 3.4)  # inches
_MOST_PIXELS = 30_000


def genotype_graph(genotype: Genotype, body: tuple[Sphere, ...]) -> Graph:
    """Nodes and links that this body does not express are grey; extremities are dashed."""
    nodes, depth = {node.id: node for node in genotype.nodes}, {genotype.nodes[0].id: 0}
    for name in (order := [genotype.nodes[0].id]):
        for link in genotype.links:
            if link.parent == name and link.child not in depth:
                depth[link.child] = depth[name] + 1
                order.append(link.child)
    grown, followed = [s.node.id for s in body], {s.path[-1] for s in body[1:]}
    boxes: dict[Hashable, Box] = {
        name: Box(
            f"{short(name)} (x{grown.count(name)})\nlimit {nodes[name].limit}",
            depth.get(name, 0),
            "#fabe78" if name == order[0] else "#fde7cf",
            name in grown,
        )
        for name in dict.fromkeys([*order, *nodes])
    }
    arrows = [
        Arrow(
            k.parent,
            k.child,
            f"{short(k.id)}: {k.radius:.2f} m x{k.scale:.2f}",
            k.id in followed,
            k.extremity,
        )
        for k in genotype.links
    ]
    return Graph(boxes, arrows)


def neural_graph(node: Node, live: set[str], sent: set[int]) -> Graph:
    """Sources on the left, then the neurons, then the motor and the spinal channels."""
    sinks: list[tuple[str, tuple[Input, ...], bool]] = [
        *((neuron.id, neuron.inputs, neuron.id in live) for neuron in node.neurons),
        (MOTOR, (node.motor,) if node.motor else (), MOTOR in live),
        *((f"to spinal {k}", (source,), k in sent) for k, source in enumerate(node.spinal)),
    ]
    inputs = {key: sources for key, sources, _ in sinks}
    neurons = {neuron.id: neuron for neuron in node.neurons}
    column: dict[str, int] = {}

    def place(key: str) -> int:
        """One column past its inputs. A cycle is cut where it closes."""
        if key not in column:
            column[key] = 0
            feeding = [s.signal for s in inputs[key] if s.place == "self" and s.signal in neurons]
            column[key] = min(1 + max(map(place, feeding), default=0), 5)
        return column[key]

    last = 1 + max(map(place, neurons), default=0)
    boxes: dict[Hashable, Box] = {}
    arrows = []
    for key, sources, is_live in sorted(sinks, key=lambda sink: column.get(sink[0], last)):
        for source in sources:
            name = source_name(source)
            if name not in inputs:
                label = short_source(source)
                boxes[name] = Box(
                    label, 0, "#d8f0d8", is_live or (name in boxes and boxes[name].live)
                )
            arrows.append(Arrow(name, key, f"{source.weight:.2f}", is_live))
        if neuron := neurons.get(key):
            names = (parameter.name for parameter in NEURON_TYPES[neuron.type].parameters)
            values = [f"{name} {v:.2f}" for name, v in zip(names, neuron.parameters, strict=True)]
            values += [f"channel {neuron.channel}"] * (neuron.type == "spinal")
            text = "\n".join([f"{neuron.type} {short(key)}", *values])
            boxes[key] = Box(text, column[key], "#dbe9fb", is_live)
        else:
            boxes[key] = Box(key, last, "#fabe78", is_live)
    return Graph(boxes, arrows)


def _neural_graphs(body: tuple[Sphere, ...]) -> dict[str, Graph]:
    """Of the nodes that are grown, and have any wiring."""
    cells = grow_circuit(body)
    graphs = {}
    for node in dict.fromkeys(sphere.node for sphere in body if sphere.node.inputs):
        live = {signal for sphere, signal in cells if body[sphere].node is node}
        sent = {
            cell.neuron.channel
            for (sphere, _), cell in cells.items()
            if cell.neuron and cell.wires[:1] and cell.wires[0].route == "spinal"
            if body[body[sphere].parent].node is node
        }
        graphs[f"Brain of node {short(node.id)}"] = neural_graph(node, live, sent)
    return graphs


def draw(creature: Creature) -> Figure:
    body, summary = sketch(creature), formulas.summarise(creature)
    genotype, brains = (
        genotype_graph(creature.genotype, body),
        _neural_graphs(body),
    )
    width = max(11.0, _BODY[0] + genotype.width + 0.7, *(g.width + 0.5 for g in brains.values()))
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))

    def write(text: str, y: float, size: float, x: float = 0.25, **style: Any) -> float:
        letters = int((width - x - 0.25) * 72 / (size * 0.66))
        lines = textwrap.wrap(text, letters, subsequent_indent="    " * ("family" in style))
        axes.text(x, y, "\n".join(lines), size=size, va="top", **style)
        return y + len(lines) * size / 72 * 1.25 + 0.06

    name = fonts.legible(creature.name, creature.file_name, "creature")
    about = fonts.legible(creature.about, first=fonts.REGULAR)
    y = write(name, 0.2, 15, font=Path(fonts.font_for(name)))
    y = write(f"{formulas.headline(summary)}. Grey parts are not grown, or reach no motor.", y, 9)
    y = write(about, y, 9, font=Path(fonts.font_for(about, fonts.REGULAR)))
    y = write(formulas.problem(creature), y, 10, color="#b3261e", weight="bold") + 0.1
    write("Genotype", y, 11, _BODY[0] + 0.5, weight="bold")
    y = write("Body", y, 11, weight="bold")
    picture = numbered(standing(body), (720, 510), {i for pair in overlaps(body) for i in pair})
    axes.imshow(picture, extent=(0.25, 0.25 + _BODY[0], y + _BODY[1], y))
    genotype.draw(axes, _BODY[0] + 0.45, y)
    y = write("Motors", y + max(_BODY[1], genotype.height) + 0.2, 11, weight="bold")
    for line in formulas.motor_lines(summary) or ["none"]:
        y = write(line, y, 8, family="monospace")
    for title, graph in brains.items():
        y = write(title, y + 0.15, 11, weight="bold")
        graph.draw(axes, 0.2, y)
        y += graph.height
    axes.set(xlim=(0, width), ylim=(y + 0.2, 0))
    axes.set_axis_off()
    figure.set_size_inches(width, y + 0.2)
    figure.set_dpi(min(110, _MOST_PIXELS / max(width, y)))
    return figure


def write_anatomy(creature: Creature, path: Path, overwrite: bool = False) -> None:
    ending, buffer = files.ending(path, ENDINGS), io.BytesIO()
    path = outputs.check(path, overwrite)
    with matplotlib.rc_context({"text.parse_math": False}):  # a name is never TeX
        figure = draw(creature)
        figure.savefig(buffer, format="png" if ending == ".html" else ending[1:], dpi=figure.dpi)
    if ending == ".html":
        shown = {"sheet": buffer.getvalue(), "description": formulas.describe(creature)}
        outputs.write(path, page.render("anatomy", name=creature.name, **shown), ending, overwrite)
    else:
        outputs.write(path, buffer.getvalue(), ending, overwrite)
