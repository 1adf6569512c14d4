"""The kernel's header, `layout.h`, generated from `sim/types.py` and the constants.

Each group of arrays becomes a struct in the namespace `row`, which views one row of them. Whole
numbers are unsigned there, so that one comparison checks both of an index's bounds.
"""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import jax

from jaxgene.core.trees import BOOL, FLOAT, INT
from jaxgene.genome import neurons, reflexes
from jaxgene.genome.sensors import PAPER_SENSORS, SENSORS
from jaxgene.genome.settings import MAX_NEURONS, MAX_SPHERES
from jaxgene.phenotype import pack
from jaxgene.settings.world import MAX_STEPS, MAX_SWEEPS
from jaxgene.sim import constants
from jaxgene.sim.blocks import specs
from jaxgene.sim.types import Control, Data, Drive, Model, Spec

SCRATCH_WORDS = 320
_TYPES = {FLOAT: "float", INT: "u32", BOOL: "u8"}
_ENUMS = {
    "Drive": {drive.name: drive.value for drive in Drive},
    "Urge": {name: k for k, name in enumerate(reflexes.DRIVES)},
    "Target": {name: k for k, name in enumerate(reflexes.TARGETS)},
    "Gate": {name: k for k, name in enumerate(reflexes.GATES)},
    "Opcode": neurons.OPCODES,
    "Sensor": {name: row for row, name in enumerate(SENSORS)},
}
_PREAMBLE = """#pragma once
using u8 = unsigned char;
using u32 = unsigned;
using u64 = unsigned long long;
#ifdef __CUDACC__
#define VIEW __device__ __forceinline__
#else
#define VIEW inline __attribute__((always_inline))
#endif"""
_BATCH = """struct Batch {
    void* arrays[ARRAY_COUNT];
    // The row of `Body` and `Brain` for each side of each fight. Without it, each has its own.
    const u32* roster;
    u64 fights, creatures, spheres, neurons;
    bool fresh;  // `Data` holds nothing yet, and the fights begin from their start poses
    bool results_only;  // they are fresh, and `Data` ends with `Stats`, so they cannot go on
};"""


class _Array(NamedTuple):
    number: int
    group: str
    name: str
    spec: Spec
    sided: bool  # its group has a row for each side of a fight
    written: bool

    @property
    def shape(self) -> tuple[int | str, ...]:
        return self.spec.shape[self.sided :]

    @property
    def length(self) -> str:
        """Of a row."""
        names = {"S": "batch.spheres", "N": "batch.neurons"}
        return " * ".join(["u64(1)", *(names.get(str(n), str(n)) for n in self.shape)])

    @property
    def rows(self) -> str:
        if self.group in ("Body", "Brain"):
            return "batch.creatures"
        return f"{1 + self.sided} * batch.fights"


def _arrays() -> list[_Array]:
    """In the order of `jax.tree.leaves`."""
    found: list[_Array] = []
    for kind in (Control, Model, Data):
        for (*outer, own), spec in jax.tree.leaves_with_path(specs(kind)):
            group = outer[0].name.title() if outer else kind.__name__
            sided = bool(outer) and spec.shape[:1] == (2,)
            found.append(_Array(len(found), group, own.name, spec, sided, kind is Data))
    return found


def _view(group: str, arrays: list[_Array]) -> str:
    """A number is copied from `Model`, and is a reference into `Data`."""
    fields, values = [], []
    for array in arrays:
        kind = "const " * (not array.written) + _TYPES[array.spec.dtype]
        fields.append(f"    {kind}{'*' if array.shape else '&' * array.written} {array.name};")
        start = f"({kind}*)batch.arrays[{array.number}] + row * {array.length}"
        values.append(f"{array.name}({'*' * (not array.shape)}({start}))")
    constructor = f"    VIEW {group}(const Batch& batch, u64 row) : {', '.join(values)} {{}}"
    return "\n".join([f"struct {group} {{", *fields, constructor, "};"])


def text() -> str:
    arrays = _arrays()
    data = [array for array in arrays if array.written]
    numbers = {name: value for name, value in vars(constants).items() if name.isupper()} | {
        "MAX_SPHERES": MAX_SPHERES,
        "MAX_NEURONS": MAX_NEURONS,
        "MAX_STEPS": MAX_STEPS,
        "MAX_SWEEPS": MAX_SWEEPS,
        "FIRST_SENSOR": pack.FIRST_SENSOR,
        "FIRST_NEURON": pack.FIRST_NEURON,
        "FIRST_ADDED": pack.FIRST_ADDED,
        "PAPER_SENSORS": len(PAPER_SENSORS),
        "SENSOR_COUNT": len(SENSORS),
        "REFLEX_COUNT": len(reflexes.SIGNALS),
        "TARGET_COUNT": len(reflexes.TARGETS),
        "OPCODE_COUNT": len(neurons.OPCODES),
        "SIGNAL_LIMIT": neurons.SIGNAL_LIMIT,
        "TINY": neurons.TINY,
        "SCRATCH_WORDS": SCRATCH_WORDS,
        "ARRAY_COUNT": len(arrays),
        "FIRST_DATA": data[0].number,
        "END_OF_RESULTS": max(array.number for array in data if array.group == "Stats") + 1,
    }
    lines = [_PREAMBLE, *(f"constexpr {type(v).__name__} {k} = {v!r};" for k, v in numbers.items())]
    for name, members in _ENUMS.items():
        listed = ", ".join(f"{member} = {value}" for member, value in members.items())
        lines.append(f"enum class {name} : u32 {{ {listed} }};")
    ranges = "".join(f"k == {k} ? {s.span!r}f : " for k, s in enumerate(SENSORS.values()))
    lines.append(f"VIEW float sensor_range(int k) {{ return {ranges}0.f; }}")
    lines += _reflex_functions()
    sizes = [f"{a.rows} * {a.length} * {a.spec.dtype.itemsize}" for a in arrays]
    lines += [_BATCH, "inline u64 array_bytes(const Batch& batch, int number) {"]
    lines += ["    switch (number) {", *(f"    case {k}: return {n};" for k, n in enumerate(sizes))]
    lines += ["    }", "    return 0;", "}", "namespace row {"]
    lines += [_view(k, list(own)) for k, own in itertools.groupby(arrays, lambda a: a.group)]
    return "\n".join([*lines, "}", _fight_bytes(data), ""])


def _reflex_functions() -> list[str]:
    """Masks have a bit for each signal. A table in memory would need code of its own for a GPU."""
    signals, needed = list(reflexes.SIGNALS.values()), reflexes.needed_sensors()

    def mask(flags: Iterable[object]) -> str:
        return f"{sum(bool(flag) << k for k, flag in enumerate(flags))}u"

    def number(part: str, enum: str) -> str:
        numbers = [_ENUMS[enum][getattr(signal, part)] for signal in signals]
        bits = (f"({mask(n >> bit & 1 for n in numbers)} >> k & 1) << {bit}" for bit in range(3))
        return f"VIEW u32 {part}_of(int k) {{ return {' | '.join(bits)}; }}"

    aimed = (
        f"k == {k} ? {mask(s.target == name for s in signals)} : "
        for name, k in _ENUMS["Target"].items()
    )
    had = (
        f"((senses & {own}) == {own} ? {mask(n == own for n in needed)} : 0)"
        for own in sorted({*needed})
    )
    return [
        'static_assert(REFLEX_COUNT <= 32, "masks have a bit for each signal");',
        number("drive", "Urge"),
        number("gate", "Gate"),
        f"VIEW u32 signals_of(u32 k) {{ return {''.join(aimed)}0; }}",
        f"VIEW u32 reflexes_with(u32 senses) {{ return {' | '.join(had)}; }}",
    ]


def _fight_bytes(data: list[_Array]) -> str:
    """A function for the size of one fight's rows in an array of `Data`. A mask names the arrays of
    each size, since a switch over them would be a tenth of the code for a GPU."""
    masks: Counter[str] = Counter()
    for bit, array in enumerate(data):
        masks[f"{(1 + array.sided) * array.spec.dtype.itemsize} * {array.length}"] += 1 << bit
    terms = " + ".join(
        f"((k < 64 ? {mask % 2**64}ull : {mask >> 64}ull) >> k % 64 & 1) * {size}"
        for size, mask in masks.items()
    )
    return f"VIEW u32 fight_bytes(const Batch& batch, u32 k) {{ k -= FIRST_DATA; return {terms}; }}"
