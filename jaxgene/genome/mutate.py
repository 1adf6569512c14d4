"""Mutation: a few random changes to the body's graph and the neural graphs."""

import functools
import itertools
import math
import operator
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple, TypeVar

import pydantic

from jaxgene.core.schema import Schema, setting
from jaxgene.genome import create
from jaxgene.genome.create import tidy
from jaxgene.genome.genotype import Genotype, Input, Link, Neuron, Node
from jaxgene.genome.limbs import copy_limb
from jaxgene.genome.neurons import NEURON_TYPES, WEIGHT_LIMIT
from jaxgene.genome.reflex_genes import has_reflexes, with_changed_reflexes
from jaxgene.genome.repertoire import PAPER, Repertoire
from jaxgene.genome.settings import MAX_LINKS, MAX_NODES, SCALE_RANGE, BodySettings
from jaxgene.genome.wiring import collect_garbage, with_input

T = TypeVar("T")
MEMORIES = ("integrate", "smooth")  # the neuron types that `add_state` chooses from


class Operator(NamedTuple):
    rate: float  # by default: the mean number of such changes in one mutation
    help: str
    apply: Callable[["_Draft"], None]


# The settings and the flags follow this table. Its order decides what a seed breeds.
OPERATORS: dict[str, Operator] = {}


def _operator(rate: float, text: str) -> Callable[[Callable[["_Draft"], None]], Operator]:
    return lambda apply: OPERATORS.setdefault(apply.__name__, Operator(rate, text, apply))


class _Draft:
    """A genotype being changed."""

    def __init__(
        self, genotype: Genotype, rng: Random, body: BodySettings, step: float, parts: Repertoire
    ) -> None:
        self.radius = genotype.root_radius
        self.nodes, self.links = list(genotype.nodes), list(genotype.links)
        self._rng, self._body, self._step, self._parts = rng, body, step, parts

    @_operator(0.1, "A new node, with a link to it.")
    def add_node(self) -> None:
        node = create.random_node(self._rng, self._parts)
        self.links.append(create.random_link(self._rng, self._any_node(), node.id, self._body))
        self.nodes.append(node)

    @_operator(0.05, "A node other than the root is removed.")
    def remove_node(self) -> None:
        if len(self.nodes) > 1:
            del self.nodes[self._rng.randrange(1, len(self.nodes))]

    @_operator(0.15, "A new link between two nodes.")
    def add_link(self) -> None:
        link = create.random_link(self._rng, self._any_node(), self._any_node(), self._body)
        self.links.append(link)

    @_operator(0.1, "A link is removed.")
    def remove_link(self) -> None:
        if self.links:
            del self.links[self._rng.randrange(len(self.links))]

    @_operator(0.05, "A link leads to another node.")
    def retarget_link(self) -> None:
        self._edit(self.links, lambda link: link._replace(child=self._any_node()))

    @_operator(0.8, "A link's size, place or flag changes.")
    def change_link(self) -> None:
        changes = (
            lambda k: k._replace(radius=self._nudge_radius(k.radius)),
            lambda k: k._replace(scale=self._nudge(k.scale, *SCALE_RANGE)),
            lambda k: k._replace(polar=self._nudge(k.polar, 0.0, math.pi)),
            lambda k: k._replace(azimuth=self._turn(k.azimuth)),
            lambda k: k._replace(twist=self._turn(k.twist)),
            lambda k: k._replace(extremity=not k.extremity),
        )
        self._edit(self.links, self._rng.choices(changes, (3, 2, 3, 3, 3, 0.5))[0])

    @_operator(0.2, "A recursive limit or the root's size changes.")
    def change_node(self) -> None:
        if self._rng.random() < 0.5:
            self.radius = self._nudge_radius(self.radius)
            return

        def change(node: Node) -> Node:
            limit = node.limit + self._rng.choice((-1, 1))
            return node._replace(
                limit=min(max(limit, 0), max(node.limit, create.MAX_EVOLVED_LIMIT))
            )

        self._edit(self.nodes, change)

    @_operator(0.3, "A new neuron, spliced into a connection.")
    def add_neuron(self) -> None:
        def splice(node: Node) -> Node:
            neuron = create.random_neuron(self._rng, self._parts.types)

            def divert(old: Input) -> Input:
                nonlocal neuron
                if neuron.inputs:
                    neuron = neuron._replace(inputs=(old, *neuron.inputs[1:]))
                return Input(neuron.id)

            node = self._with_input(node, divert)
            return node._replace(neurons=(*node.neurons, neuron))

        self._edit(self.nodes, splice)

    @_operator(0.2, "A neuron is removed.")
    def remove_neuron(self) -> None:
        def remove(node: Node) -> Node:
            neurons = list(node.neurons)
            if neurons:
                del neurons[self._rng.randrange(len(neurons))]
            return node._replace(neurons=tuple(neurons))

        self._edit(self.nodes, remove)

    @_operator(0.4, "A neuron's type or a parameter changes.")
    def change_neuron(self) -> None:
        def change(neuron: Neuron) -> Neuron:
            if neuron.parameters and self._rng.random() < 0.8:
                values = list(neuron.parameters)
                i = self._rng.randrange(len(values))
                bounds = NEURON_TYPES[neuron.type].parameters[i]
                values[i] = self._nudge(values[i], bounds.low, bounds.high)
                return neuron._replace(parameters=tuple(values))
            new = create.random_neuron(self._rng, self._parts.types)
            kept = neuron.inputs[: len(new.inputs)]
            return new._replace(id=neuron.id, inputs=kept + new.inputs[len(kept) :])

        def change_one(node: Node) -> Node:
            neurons = list(node.neurons)
            self._edit(neurons, change)
            return node._replace(neurons=tuple(neurons))

        self._edit(self.nodes, change_one)

    @_operator(0.5, "An input takes another source.")
    def rewire_input(self) -> None:
        self._edit(self.nodes, lambda n: self._with_input(n, lambda _: create.unwired(self._rng)))

    @_operator(0.8, "An input's weight changes.")
    def change_weight(self) -> None:
        def change(source: Input) -> Input:
            weight = source.weight + self._rng.gauss(0, 2 * self._step * (1 + abs(source.weight)))
            weight = -source.weight if self._rng.random() < 0.1 else weight
            return source._replace(weight=tidy(min(max(weight, -WEIGHT_LIMIT), WEIGHT_LIMIT)))

        self._edit(self.nodes, lambda node: self._with_input(node, change))

    @_operator(0.0, "An internal state and its connection arrive together (not in the paper).")
    def add_state(self) -> None:
        """A memory of one sensor, added weakly to what already drives the motor."""

        def add(node: Node) -> Node:
            rng = self._rng
            state = create.random_neuron(rng, [k for k in MEMORIES if k in self._parts.types])
            state = state._replace(inputs=(Input(rng.choice(self._parts.sensors)),))
            mixed = (node.motor or create.unwired(rng), Input(state.id, tidy(rng.gauss(0, 0.4))))
            mixer = Neuron(create.new_id(rng), "add", mixed)
            return node._replace(neurons=(*node.neurons, state, mixer), motor=Input(mixer.id))

        self._edit(self.nodes, add)

    @_operator(0.0, "A limb is copied, with its neurons, to another place (not in the paper).")
    def duplicate_limb(self) -> None:
        if stem := self._copy_limb(mirrored=False):
            azimuth = tidy(self._rng.uniform(-math.pi, math.pi))
            self.links.append(stem._replace(azimuth=azimuth))

    @_operator(0.0, "A limb gets a mirror image, which also moves as one (not in the paper).")
    def mirror_limb(self) -> None:
        if stem := self._copy_limb(mirrored=True):
            self.links.append(stem)

    def _copy_limb(self, *, mirrored: bool) -> Link | None:
        """Adds all of the copy but the link that attaches it."""
        known = {node.id for node in self.nodes}  # an earlier change may have removed one
        whole = [link for link in self.links if link.child in known]
        if not whole or len(self.nodes) > MAX_NODES or len(self.links) > MAX_LINKS:
            return None
        nodes, (stem, *links) = copy_limb(
            self.nodes, self.links, self._rng.choice(whole), self._rng, mirrored=mirrored
        )
        self.nodes += nodes
        self.links += links
        return stem

    def _any_node(self) -> str:
        return self._rng.choice(self.nodes).id

    def _edit(self, genes: list[T], change: Callable[[T], T]) -> None:
        if genes:
            i = self._rng.randrange(len(genes))
            genes[i] = change(genes[i])

    def _with_input(self, node: Node, change: Callable[[Input], Input]) -> Node:
        """Change one input. The motor's is the one sure to matter, so it gets half the picks."""
        count = len(node.inputs)
        if count == 0 or self._rng.random() < 0.5:
            return node._replace(motor=change(node.motor or create.unwired(self._rng)))
        chosen = self._rng.randrange(count)
        return with_input(node, chosen, change(node.inputs[chosen]))

    def _nudge(self, value: float, low: float, high: float) -> float:
        return min(max(tidy(value + self._rng.gauss(0, self._step * (high - low))), low), high)

    def _nudge_radius(self, radius: float) -> float:
        return self._nudge(radius, self._body.min_radius, self._body.max_radius)

    def _turn(self, angle: float) -> float:
        return tidy(math.remainder(angle + self._rng.gauss(0, self._step * math.pi), math.tau))


_OF_GRAPH = {
    *("add_neuron", "remove_neuron", "change_neuron", "rewire_input", "change_weight", "add_state")
}
_OF_BOTH = {"add_node", "remove_node", "duplicate_limb", "mirror_limb"}  # as nodes hold the brain

_fields: dict[str, Any] = {
    name: (float, setting(each.rate, each.help, ge=0, le=10)) for name, each in OPERATORS.items()
}
_Rates: Any = pydantic.create_model("_Rates", __base__=Schema, **_fields)
_rates_of = operator.attrgetter(*OPERATORS)


class MutationSettings(_Rates):
    """Mutation. Each rate is the mean number of such changes in one mutation."""

    step_size: float = setting(
        0.15, "Spread of a parameter's change, as a share of its range.", gt=0, le=1
    )
    reflex_share: float = setting(
        0.5,
        "With reflexes: the share of mutations that change those, and nothing else.",
        ge=0,
        le=1,
    )


def mutate(
    genotype: Genotype,
    rng: Random,
    body: BodySettings,
    rates: MutationSettings,
    parts: Repertoire = PAPER,
) -> Genotype:
    """Apply a Poisson number of changes, one at least, then collect the garbage."""
    has_graph = not parts.reflexes or any(node.motor for node in genotype.nodes)
    mean, cumulative = _totals(_rates_of(rates), parts.freeze, has_graph)
    reflexive = parts.reflexes and parts.freeze != "brain"
    if reflexive and (not (mean and has_reflexes(genotype)) or rng.random() < rates.reflex_share):
        return with_changed_reflexes(genotype, rng, parts.reflexes)
    draft = _Draft(genotype, rng, body, rates.step_size, parts)
    if mean > 0:
        count, waited = 0, rng.expovariate(1)
        while waited < mean:
            count, waited = count + 1, waited + rng.expovariate(1)
        for chosen in rng.choices([*OPERATORS.values()], cum_weights=cumulative, k=max(count, 1)):
            chosen.apply(draft)
    mutant = Genotype(draft.radius, tuple(draft.nodes), tuple(draft.links))
    return collect_garbage(mutant, rng, parts)


@functools.lru_cache(64)
def _totals(rates: tuple[float, ...], freeze: str, has_graph: bool) -> tuple[float, list[float]]:
    """Of the operators that may be used."""
    barred = {"body": {*OPERATORS} - _OF_GRAPH, "brain": _OF_GRAPH | _OF_BOTH}.get(freeze, set())
    barred = barred if has_graph else barred | _OF_GRAPH
    allowed = [rate * (name not in barred) for name, rate in zip(OPERATORS, rates, strict=True)]
    return sum(allowed), list(itertools.accumulate(allowed))
