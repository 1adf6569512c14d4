"""A creature's continuous genes as one vector, for an optimiser."""

import functools
import logging
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxgene.core.errors import JaxgeneError, suggest
from jaxgene.genome import reflexes
from jaxgene.genome.creature import Creature
from jaxgene.genome.neurons import NEURON_TYPES, WEIGHT_LIMIT
from jaxgene.genome.origin import descent
from jaxgene.genome.settings import SCALE_RANGE
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import MOTOR_WEIGHT, PARAMETERS, WEIGHTS, Phenotype, packed

log = logging.getLogger(__name__)
PARTS = ("weights", "parameters", "shape")
_MARK = 1 << 20  # above any gene's bound, and what follows it is still exact in float32
_LAYERS = (("reflexes",), ("body_reflexes",))
_Path = tuple[str | int, ...]  # fields and indices, from the genotype down


class _Gene(NamedTuple):
    part: str
    name: str
    path: _Path
    low: float
    high: float


class GeneVector:
    """`jaxgene.Genes`, for a creature that is already loaded."""

    def __init__(self, creature: Creature, parts: str | Sequence[str] = PARTS) -> None:
        parts = [parts] if isinstance(parts, str) else parts
        for part in parts:
            if part not in PARTS:
                raise JaxgeneError(f"genes have no part {part!r}. {suggest(str(part), PARTS)}")
        self._creature, self._clipped = creature, False
        genes = [*_brain(creature), *_reflexes(creature), *_shape(creature)]
        genes = [gene for gene in genes if gene.part in parts]
        self._paths, self.names = [g.path for g in genes], tuple(g.name for g in genes)
        self.vector = np.array([_read(creature.genotype, g.path) for g in genes], float)
        # A file may hold a radius or an angle beyond the usual range.
        self.low = np.minimum([g.low for g in genes], self.vector)
        self.high = np.maximum([g.high for g in genes], self.vector)

    def __len__(self) -> int:
        return len(self.names)

    @functools.cached_property
    def slots(self) -> dict[str, tuple[tuple[np.ndarray, ...], np.ndarray]]:
        """For each array of `tunable`: the places that genes fill, and the gene of each place."""
        genotype = self._creature.genotype
        for number, path in enumerate(self._paths):
            if path[-2:-1] in _LAYERS:
                continue
            if path[0] != "nodes":
                raise JaxgeneError(
                    "a body has to settle anew when its shape changes, so that cannot be packed. "
                    'Take only the genes ("weights", "parameters").'
                )
            genotype = _with(genotype, path, _MARK + number)
        marked = tunable(packed(Creature(genotype, body=self._creature.body)))
        return {
            name: (at := np.nonzero(values >= _MARK), values[at].astype(int) - _MARK)
            for name, values in marked.items()
        }

    @functools.cached_property
    def reflex_sums(self) -> np.ndarray:
        """[genes, signals, spheres] how much of each gene is in each packed reflex weight."""
        bare, body = self._creature.genotype.without_brain(), self._creature.body
        sums = np.zeros((len(self), *packed(self._creature).reflexes.T.shape), np.float32)
        for number, path in enumerate(self._paths):
            if path[-2:-1] in _LAYERS:
                sums[number] = packed(Creature(_with(bare, path, 1.0), body=body)).reflexes.T
        return sums

    def creature(self, vector: Sequence[float] | np.ndarray) -> Creature:
        """The creature with the numbers of `vector`, each clipped to its bounds. Raises
        `JaxgeneError` if a new shape makes spheres overlap."""
        values = np.asarray(vector)
        numbers = values.shape == (len(self),) and values.dtype.kind in "iuf"
        if not (numbers and np.isfinite(values).all()):
            raise JaxgeneError(
                f"the genes of {self._creature.name} are {len(self)} finite numbers. Give a "
                "vector of that length."
            )
        old, beyond = self._creature, (values < self.low) | (values > self.high)
        if beyond.any() and not self._clipped:
            self._clipped = True
            name = self.names[beyond.argmax()]
            log.warning("%s is clipped to its bounds. This is said only once.", name)
        genotype = old.genotype
        for path, value in zip(self._paths, values.clip(self.low, self.high).tolist(), strict=True):
            genotype = _with(genotype, path, value)
        origin = descent([old.name], [old.origin])
        made = Creature(genotype, old.name, old.about, old.body, origin, old.file_name)
        packed(made)
        return made


def tunable(creature: Phenotype) -> dict[str, np.ndarray]:
    """Its brain's numbers, by their names in `PackedFights`."""
    return {
        "weights": creature.neurons[:, WEIGHTS],
        "parameters": creature.neurons[:, PARAMETERS],
        "motor_weight": creature.spheres[:, MOTOR_WEIGHT],
    }


def _brain(creature: Creature) -> Iterator[_Gene]:
    spheres = grow(creature)
    neurons, wired = set(), set()
    for (index, signal), cell in grow_circuit(spheres).items():
        owner = spheres[index].node.id
        neurons.add((owner, signal))
        if cell.neuron and cell.neuron.type == "spinal":
            if cell.sources[0]:
                wired.add((spheres[spheres[index].parent].node.id, "", cell.neuron.channel))
        else:
            wired |= {(owner, signal, k) for k, source in enumerate(cell.sources) if source}

    def weight(name: str, *path: str | int) -> _Gene:
        return _Gene("weights", name, (*path, "weight"), -WEIGHT_LIMIT, WEIGHT_LIMIT)

    for n, node in enumerate(creature.genotype.nodes):
        for i, neuron in enumerate(node.neurons):
            name, path = f"node {node.id}, neuron {neuron.id}", ("nodes", n, "neurons", i)
            for k in range(len(neuron.inputs)):
                if (node.id, neuron.id, k) in wired:
                    yield weight(f"{name}, input {k}", *path, "inputs", k)
            for k, p in enumerate(NEURON_TYPES[neuron.type].parameters):
                if (node.id, neuron.id) in neurons:
                    where = (*path, "parameters", k)
                    yield _Gene("parameters", f"{name}, {p.name}", where, p.low, p.high)
        if (node.id, "motor", 0) in wired:
            yield weight(f"node {node.id}, motor", "nodes", n, "motor")
        for k in range(len(node.spinal)):
            if (node.id, "", k) in wired:
                yield weight(f"node {node.id}, spinal {k}", "nodes", n, "spinal", k)


def _reflexes(creature: Creature) -> Iterator[_Gene]:
    """For each signal that it weighs anywhere: the body's weight, and that of each node and link
    that leads to a motor."""
    genotype, motors = creature.genotype, grow(creature)[1:]
    used = {id(gene) for sphere in motors for gene in (sphere.node, sphere.link)}
    layers: dict[str, _Path] = {"body": ("nodes", 0, "body_reflexes")} if motors else {}
    for kind in ("node", "link"):
        for k, gene in enumerate(getattr(genotype, f"{kind}s")):
            if id(gene) in used:
                layers[f"{kind} {gene.id}"] = (f"{kind}s", k, "reflexes")
    signals = {k for path in layers.values() for k, w in enumerate(_read(genotype, path)) if w}
    for name, path in layers.items():
        for k in sorted(signals):
            label = f"{name}, reflex {reflexes.NAMES[k]}"
            yield _Gene("weights", label, (*path, k), -WEIGHT_LIMIT, WEIGHT_LIMIT)


def _shape(creature: Creature) -> Iterator[_Gene]:
    radii, paths = (
        (creature.body.min_radius, creature.body.max_radius),
        [s.path for s in grow(creature)],
    )
    yield _Gene("shape", "root radius", ("root_radius",), *radii)
    turn = (-math.tau, math.tau)  # so that no angle starts at a bound
    for k, link in enumerate(creature.genotype.links):
        uses = max(path.count(link.id) for path in paths)
        bounds = {"radius": radii, "polar": (0.0, math.pi), "azimuth": turn, "twist": turn}
        bounds |= {"scale": SCALE_RANGE} if uses > 1 else {}
        for field, (low, high) in bounds.items() if uses else ():
            yield _Gene("shape", f"link {link.id}, {field}", ("links", k, field), low, high)


def _read(genes: Any, path: _Path) -> Any:
    for step in path:
        genes = (*genes[step:], 0.0)[0] if isinstance(step, int) else getattr(genes, step)
    return genes


def _with(genes: Any, path: _Path, value: float) -> Any:
    step, *rest = path
    if path[:1] in _LAYERS:
        weights = reflexes.filled(getattr(genes, str(step)))
        weights[int(rest[0])] = value
        return genes._replace(**{str(step): reflexes.trimmed(weights)})
    new = _with(_read(genes, (step,)), tuple(rest), value) if rest else value
    if isinstance(step, int):
        return (*genes[:step], new, *genes[step + 1 :])
    return genes._replace(**{step: new})
