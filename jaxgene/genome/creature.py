"""Creatures and their `.json` files."""

import copy
import dataclasses
import functools
import json
import logging
import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic

from jaxgene.core import files, outputs
from jaxgene.core.display import Displayed
from jaxgene.core.errors import DamageError, JaxgeneError, one_line, suggest
from jaxgene.core.schema import Number, Schema, spelling
from jaxgene.genome import reflexes
from jaxgene.genome import settings as limits
from jaxgene.genome.encode import EncodedGenotype
from jaxgene.genome.genotype import BUILT_IN_SIGNALS, Genotype, Input, Link, Neuron, Node
from jaxgene.genome.neurons import NEURON_TYPES, SPINAL_CHANNELS, WEIGHT_LIMIT
from jaxgene.genome.origin import Origin
from jaxgene.genome.policy import Policy
from jaxgene.genome.reflex_genes import has_reflexes
from jaxgene.genome.settings import BodySettings
from jaxgene.genome.wiring import Wiring

log = logging.getLogger(__name__)
FORMAT_VERSION = 3  # version 1 has no origin and no checksum, and version 2 no reflexes
_MAX_NAME, _MAX_ABOUT = 1000, 10_000
_SIGNALS = {spelling(name): name for name in BUILT_IN_SIGNALS}
_Id = Annotated[str, pydantic.Field(pattern=r"^[A-Za-z0-9_-]{1,32}$", coerce_numbers_to_str=True)]
_Angle = Annotated[float, pydantic.Field(ge=-7, le=7)]  # radians; the bound catches degrees
_Radius = Annotated[float, pydantic.Field(gt=0, le=1)]


class _Genes:
    """`Creature.genotype`, of one that was made with it `encoded`. It is decoded only if something
    asks for it: a trainer has no other use for most of what its workers breed."""

    def __get__(self, creature: Any, owner: type) -> Genotype:
        known = creature.__dict__  # on the class this raises, which says that there is no default
        return known.setdefault("genotype", known["encoded"].read())


@dataclasses.dataclass(frozen=True, repr=False)
class Creature(Displayed):
    """A body and a brain, with a name. Get one from `load`, from a `Run`, or from `from_dict`. In a
    notebook it shows both. Its file is described in docs/creatures.md.

        data = jaxgene.load("buggy").to_dict() | {"name": "my buggy"}
        jaxgene.Creature.from_dict(data).save("mine.json")
    """

    # the graph of nodes and links that it grows from
    genotype: Genotype = _Genes()  # type: ignore[assignment]
    name: str = "creature"  # shown in results and replays
    about: str = ""  # a description, for people
    # the limits within which it grows
    body: BodySettings = dataclasses.field(default_factory=BodySettings)
    # the run, generation and arena that it came from, if any
    origin: Origin | None = dataclasses.field(default=None, compare=False)
    file_name: str = dataclasses.field(default="", compare=False)  # of its file, if any
    policy: Policy | None = None  # an `Agent`'s brain. Without it, the brain is in the genotype

    def __repr__(self) -> str:
        return f"{'Agent' if self.policy else 'Creature'}(name={self.name!r})"

    @functools.cached_property
    def encoded(self) -> EncodedGenotype:
        return EncodedGenotype.of(self.genotype)

    @property
    def creature(self) -> "Creature":
        """An agent's body alone, with no brain."""
        return dataclasses.replace(self, policy=None)

    def with_policy(self, policy: Policy, name: str) -> "Creature":
        """The same body, in which that takes the place of the neurons."""
        bare = self.genotype.without_brain()
        return dataclasses.replace(self, genotype=bare, name=name, policy=policy)

    def with_genes(self, purpose: str) -> "Creature":
        """Itself, if its brain is in its genotype."""
        if self.policy:
            raise JaxgeneError(
                f"{self.name} is an agent, and has no neurons to {purpose}. Name a creature that "
                "has its own brain."
            )
        return self

    def copy(self, **changes: Any) -> "Creature":
        """One that need not be grown again. The `changes` must leave how it grows alone."""
        twin = copy.copy(self)
        vars(twin).update(changes)
        return twin

    @classmethod
    def from_dict(cls, data: Any, label: str = "the creature") -> "Creature":
        """Build a creature from `data`, the contents of a creature file. Errors call it `label`."""
        if isinstance(data, dict):
            version = next((v for k, v in data.items() if spelling(str(k)) == "version"), 0)
            files.check_version(version, FORMAT_VERSION, label)
        record = _File.parse(data, label)
        root, *rest = map(_node, record.nodes)
        genotype = Genotype(
            record.root_radius,
            (root._replace(body_reflexes=reflexes.from_names(record.reflexes)), *rest),
            tuple(
                Link(**vars(link))._replace(reflexes=reflexes.from_names(link.reflexes))
                for link in record.links
            ),
        )
        if problem := _first_problem(genotype):
            raise DamageError(f"{label}: {problem}")
        for neuron in (neuron for node in record.nodes for neuron in node.neurons):
            if neuron.channel and neuron.type != "spinal":
                log.warning("%s: only a spinal neuron has a channel, not %s.", label, neuron.id)
        name = record.name or one_line(Path(label).stem)
        return cls(genotype, name, record.about or "", record.body, record.origin)

    def to_dict(self) -> dict[str, Any]:
        """The contents of its file, to edit or to store."""
        if self.policy:
            return self.policy.to_dict(self.creature.to_dict())
        return {
            "format": "jaxgene-creature",
            # The oldest that holds it: runs keep checksums of files, which must come out the same.
            "version": 3 if has_reflexes(self.genotype) else 2 if self.origin else 1,
            "name": self.name,
            **({"about": self.about} if self.about else {}),
            **({"origin": self.origin.to_dict()} if self.origin else {}),
            "body": self.body.model_dump(
                exclude={
                    n for n in ("min_exposure", "max_mass", "max_span") if not getattr(self.body, n)
                }
            ),
            "root_radius": self.genotype.root_radius,
            **_layer_dict(self.genotype.nodes[0].body_reflexes),
            "nodes": [_node_dict(node) for node in self.genotype.nodes],
            "links": list(map(_link_dict, self.genotype.links)),
        }

    def to_json(self) -> str:
        """The text of its file. Raises `JaxgeneError` if that would not load."""
        return self._json(self.to_dict())

    def _json(self, contents: dict[str, Any]) -> str:
        if len(self.name) > _MAX_NAME or len(self.about) > _MAX_ABOUT:
            raise JaxgeneError(
                f"{self.name:.60}: a name has at most {_MAX_NAME:,} characters, and `about` "
                f"{_MAX_ABOUT:,}. Shorten it."
            )
        text = json.dumps(contents, indent=2, ensure_ascii=False) if self.policy else None
        return (text or _layout(contents, "")) + "\n"

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write it to `path`, as `.json`. To replace a file that jaxgene did not write, or that was
        edited since, set `overwrite`. Of agents, only those that `jaxgene learn` trained can be
        saved."""
        if self.policy and not self.policy.network:
            raise JaxgeneError(
                f"the policy of {self.name} is a Python function, which no file can hold. Save its "
                "weights yourself, and its body with agent.creature.save(path)."
            )
        contents = self.to_dict()
        sealable = {} if self.policy else {"version": max(contents["version"], 2)}
        outputs.write(path, self._json(contents | sealable), ".json", overwrite)


def read_creature(path: Path) -> Creature:
    return dataclasses.replace(
        Creature.from_dict(files.read_json(path), str(path)), file_name=one_line(path.stem)
    )


class _Input(Schema):
    source: str = pydantic.Field(max_length=100)
    weight: float = pydantic.Field(1.0, ge=-WEIGHT_LIMIT, le=WEIGHT_LIMIT)

    def build(self) -> Input:
        *path, signal = self.source.split(".")
        signal = _SIGNALS.get(spelling(signal), signal)
        place = path[0].lower() if path else "self"
        if (place, len(path)) not in (("self", 0), ("self", 1), ("root", 1), ("child", 2)):
            raise ValueError(
                f"source {self.source!r} must be SIGNAL, root.SIGNAL or child.LINK.SIGNAL."
            )
        return Input(signal, self.weight, place, "".join(path[1:]))

    @pydantic.model_validator(mode="after")
    def _readable(self) -> "_Input":
        self.build()
        return self


class _Neuron(Schema):
    id: _Id
    type: Literal[tuple(NEURON_TYPES)]  # type: ignore[valid-type]
    inputs: list[_Input] = pydantic.Field([], max_length=3)
    parameters: dict[str, Number] = pydantic.Field({}, max_length=3)
    channel: int = pydantic.Field(0, ge=0, lt=SPINAL_CHANNELS)

    def build(self) -> Neuron:
        spec = NEURON_TYPES[self.type]
        if len(self.inputs) != spec.inputs:
            raise ValueError(f"{self.type} takes {spec.inputs} inputs, not {len(self.inputs)}.")
        if spelling(self.id) in _SIGNALS:
            raise ValueError(f"the id {self.id!r} is a sensor's or the motor's. Choose another.")
        given = {spelling(name): value for name, value in self.parameters.items()}
        if len(given) < len(self.parameters):
            raise ValueError("a parameter is given twice, in two spellings. Keep one.")
        values = tuple(given.pop(p.name, p.default) for p in spec.parameters)
        for name in given:
            names = [p.name for p in spec.parameters]
            advice = suggest(name, names) if names else "Remove it."
            raise ValueError(f"{self.type} has no parameter {name[:100]!r}. {advice}")
        for p, value in zip(spec.parameters, values, strict=True):
            if not p.low <= value <= p.high:
                raise ValueError(f"{p.name} must be from {p.low:g} to {p.high:g}, not {value:g}.")
        inputs = tuple(source.build() for source in self.inputs)
        return Neuron(self.id, self.type, inputs, values, self.channel * (self.type == "spinal"))

    @pydantic.model_validator(mode="after")
    def _fits_its_type(self) -> "_Neuron":
        self.build()
        return self


def _known_signals(weights: dict[str, float]) -> dict[str, float]:
    names = {spelling(name): name for name in reflexes.NAMES}
    for given in weights:
        if spelling(given) not in names:
            advice = suggest(given.lower(), reflexes.NAMES)
            raise ValueError(f"there is no reflex signal {given[:100]!r}. {advice}")
    if len(set(map(spelling, weights))) < len(weights):
        raise ValueError("a signal is given twice, in two spellings. Keep one.")
    return {names[spelling(given)]: weight for given, weight in weights.items()}


_Weight = Annotated[Number, pydantic.Field(ge=-WEIGHT_LIMIT, le=WEIGHT_LIMIT)]
_Reflexes = Annotated[dict[str, _Weight], pydantic.AfterValidator(_known_signals)]


class _Node(Schema):
    id: _Id
    limit: int = pydantic.Field(ge=0, le=limits.MAX_RECURSION)
    neurons: list[_Neuron] = pydantic.Field([], max_length=limits.MAX_NODE_NEURONS)
    motor: _Input | None = None
    spinal: list[_Input] = pydantic.Field([], max_length=SPINAL_CHANNELS)
    reflexes: _Reflexes = pydantic.Field({})


class _Link(Schema):
    id: _Id
    parent: _Id
    child: _Id
    radius: _Radius
    scale: float = pydantic.Field(1.0, ge=limits.SCALE_RANGE[0], le=limits.SCALE_RANGE[1])
    polar: _Angle = 0.0
    azimuth: _Angle = 0.0
    twist: _Angle = 0.0
    extremity: bool = False
    reflexes: _Reflexes = pydantic.Field({})


class _File(Schema):
    format: Literal["jaxgene-creature"] = "jaxgene-creature"
    version: int = pydantic.Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    name: str | None = pydantic.Field("", max_length=_MAX_NAME, coerce_numbers_to_str=True)
    about: str | None = pydantic.Field("", max_length=_MAX_ABOUT)
    origin: Origin | None = None
    body: BodySettings = pydantic.Field(default_factory=BodySettings)
    root_radius: _Radius
    reflexes: _Reflexes = pydantic.Field({})
    nodes: list[_Node] = pydantic.Field(min_length=1, max_length=limits.MAX_NODES)
    links: list[_Link] = pydantic.Field([], max_length=limits.MAX_LINKS)
    checksum: Any = None  # of a saved file; it only guards an edited one from being replaced

    @pydantic.model_validator(mode="before")
    @classmethod
    def _small_enough(cls, data: Any) -> Any:
        tables, waiting = 0, [data]
        while waiting:
            value = waiting.pop()
            if isinstance(value, dict | list):
                tables += 1
                waiting.extend(value.values() if isinstance(value, dict) else value)
            if tables > 8 * limits.MAX_GENOTYPE_NEURONS:
                raise ValueError(
                    f"far over the limits of {limits.MAX_NODES} nodes, {limits.MAX_LINKS} links "
                    f"and {limits.MAX_GENOTYPE_NEURONS} neurons. Remove some."
                )
        return data


def _node(record: _Node) -> Node:
    return Node(
        record.id,
        record.limit,
        tuple(neuron.build() for neuron in record.neurons),
        record.motor.build() if record.motor else None,
        tuple(source.build() for source in record.spinal),
        reflexes.from_names(record.reflexes),
    )


def _first_problem(genotype: Genotype) -> str | None:
    nodes = {node.id: node for node in genotype.nodes}
    groups: list[tuple[str, Any]] = [("nodes", genotype.nodes), ("links", genotype.links)]
    for where, genes in groups + [(f"node {n.id!r}", n.neurons) for n in genotype.nodes]:
        for name, count in Counter(gene.id for gene in genes).items():
            if count > 1:
                return f"{where}: the id {name!r} is used twice. Give each its own."
    for link in genotype.links:
        for end in (link.parent, link.child):
            if end not in nodes:
                return f"link {link.id!r}: there is no node {end!r}. {suggest(end, nodes)}"
    wiring = Wiring(genotype)
    for node in genotype.nodes:
        for source in node.inputs:
            if wiring.is_valid(node.id, source):
                continue
            where = f"node {node.id!r}, source {source_name(source)!r}"
            owner = wiring.owner(node.id, source)
            if owner is None:
                return f"{where}: no link {source.link!r} leaves this node. Name one that does."
            signals = [*BUILT_IN_SIGNALS, *(neuron.id for neuron in nodes[owner].neurons)]
            return f"{where}: there is no such signal. {suggest(source.signal, signals)}"
    return None


def source_name(source: Input) -> str:
    prefix = {"self": "", "root": "root.", "child": f"child.{source.link}."}[source.place]
    return prefix + source.signal


def short(name: str) -> str:
    """For people: an evolved ID's first four digits, or a written one whole."""
    return name[:4] if re.fullmatch(r"[0-9a-f]{10}", name) else name


def short_source(source: Input) -> str:
    return source_name(source._replace(signal=short(source.signal), link=short(source.link)))


def _node_dict(node: Node) -> dict[str, Any]:
    def wire(source: Input) -> dict[str, Any]:
        return {"source": source_name(source), "weight": source.weight}

    def cell(neuron: Neuron) -> dict[str, Any]:
        names = [p.name for p in NEURON_TYPES[neuron.type].parameters]
        return {
            "id": neuron.id,
            "type": neuron.type,
            **({"inputs": list(map(wire, neuron.inputs))} if neuron.inputs else {}),
            **({"parameters": dict(zip(names, neuron.parameters, strict=True))} if names else {}),
            **({"channel": neuron.channel} if neuron.type == "spinal" else {}),
        }

    return {
        "id": node.id,
        "limit": node.limit,
        "neurons": list(map(cell, node.neurons)),
        "motor": wire(node.motor) if node.motor else None,
        "spinal": list(map(wire, node.spinal)),
        **_layer_dict(node.reflexes),
    }


def _link_dict(link: Link) -> dict[str, Any]:
    return dict(zip(Link._fields[:-1], link, strict=False)) | _layer_dict(link.reflexes)


def _layer_dict(weights: reflexes.Weights) -> dict[str, Any]:
    return {"reflexes": reflexes.by_name(weights)} if any(weights) else {}


def _layout(value: Any, indent: str) -> str:
    """JSON with one line for each link, neuron and input."""
    inner = indent + "  "
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    if isinstance(value, dict) and ("nodes" in value or "neurons" in value):
        lines = (f'{inner}"{key}": {_layout(item, inner)}' for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value, ensure_ascii=False)


@functools.cache
def dummy() -> Creature:
    """The built-in motionless sphere, whatever files lie in the working folder."""
    return read_creature(Path(__file__).parent.parent / "creatures" / "dummy.json")
