"""Running what NVRTC makes of the kernel, with no card: an assembler for its PTX.

`ptx.cpp` interprets the result. An instruction that is not known here is an error, and so is one
that does not round as IEEE 754 does.
"""

import ctypes
import functools
import math
import re
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

import jax
import numpy as np

from jaxgene.sim.blocks import specs
from jaxgene.sim.kernel import nvrtc
from jaxgene.sim.kernel.compiler import SOURCE
from jaxgene.sim.types import Control, Data, Model
from tests.support.data import data_blocks, data_words, joined

_SOURCE = Path(__file__).with_suffix(".cpp")
_OPS = re.findall(r"\w+", re.search(r"enum Op {(.*?)}", _SOURCE.read_text(), re.DOTALL)[1].lower())
_PARAM, _LOCAL, _SHARED, _GLOBAL = (region << 40 for region in (1, 2, 3, 4))
_BLOCKS = 2
_ORDERED = {"lt": 1, "eq": 2, "le": 3, "gt": 4, "ne": 5, "ge": 6}
_RELATIONS = _ORDERED | {f"{name}u": bits | 8 for name, bits in _ORDERED.items()} | {"nan": 8}
# Each instruction, less its types and its vector's length.
_ALIASES = {
    **{f"{name}.rn": name for name in ("add", "sub", "mul", "fma", "div", "rcp", "sqrt", "cvt")},
    **{
        f"{name}.{space}": name
        for name in ("ld", "st")
        for space in ("param", "local", "shared", "global")
    },
    **{f"setp.{name}": "setp" for name in _RELATIONS},
    **dict.fromkeys(("mul.lo", "mul.wide"), "mul"),
    **dict.fromkeys(("cvta.to.global", "cvta.global", "cvta.to.local", "cvta.local"), "mov"),
    "mad.lo": "mad",
    "cvta.shared": "add",
    "cvta.to.shared": "sub",
    "atom.global.add": "atom",
    "cvt.rmi": "cvt_rmi",
    "bfind.shiftamt": "clz",
    "bra.uni": "bra",
    "shfl.sync.idx": "shfl_idx",
    "shfl.sync.bfly": "shfl_bfly",
    "vote.sync.ballot": "vote",
    "vote.sync.any": "any",
    "bar.warp.sync": "bar",
}


class FaultError(Exception):
    """The program did what a card would not forgive, or might do otherwise."""


@functools.cache
def compiled(lanes):
    """The kernel for an H100, built once for all the tests of a process."""
    return nvrtc.build("9.0", lanes)


def demands(built):
    """What the machine code asks of a card. A `BRA.DIV` leads to a second copy of some code, for
    a warp whose lanes the compiler could not prove to be together."""
    [tool] = (f for f in metadata.files("nvidia-cuda-nvdisasm") if f.name == "nvdisasm")
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(built.cubin)
        listing = subprocess.check_output([tool.locate(), "--print-code", file.name], text=True)
    stated = {
        "stack_bytes": r"(\d+) bytes stack frame",
        "shared_bytes": r"(\d+) bytes smem",
        "registers": r"Used (\d+) registers",
        "spilled_bytes": r"(\d+) bytes spill stores",
    }
    return {name: int(re.search(said, built.log)[1]) for name, said in stated.items()} | {
        "code_bytes": 16 * len(re.findall(r"/\*[0-9a-f]{4,}\*/", listing)),
        "divergence_checks": listing.count("BRA.DIV"),
    }


def build_interpreter(folder):
    flags = [
        "-std=c++20",
        "-O3",
        "-march=native",
        "-ffp-contract=off",
        "-fwrapv",
        "-fno-math-errno",
        "-fno-strict-aliasing",
        "-shared",
        "-fPIC",
    ]
    subprocess.run(["g++", *flags, _SOURCE, "-o", folder / "ptx.so"], check=True)
    launch = ctypes.CDLL(str(folder / "ptx.so")).launch
    launch.restype, launch.argtypes = ctypes.c_char_p, [ctypes.c_uint64] * 7
    return launch


class Program:
    """One kernel, whose blocks are one warp each. `counts` [instructions, 3] add up over its
    launches: how often each ran, did so as a shuffle, and did so on local memory."""

    def __init__(self, text, interpreter):
        self._interpreter = interpreter
        self._registers, self._constants = {"%tid.x": 0, "%ctaid.x": 1}, {}
        self._symbols, self.sizes = {}, {"param": 0, "local": 0, "shared": 0}
        text = re.sub(r"//.*", "", text)
        text = re.sub(r"{ \.reg .*?;(.*?)}", r"\1", text, flags=re.DOTALL)  # a temporary's scope
        text = re.sub(
            r"\.param \.u64( \.ptr.*?)? (\w+_param_\d+)", r".param .align 8 .b8 \2[8]", text
        )
        declared = r"\.(param|local|shared) \.align (\d+) \.b8\s+([\w$]+)\[(\d+)\]"
        for space, align, name, size in re.findall(declared, text):
            start = -(-self.sizes[space] // int(align)) * int(align)
            self._symbols[name] = start + {"param": _PARAM, "local": _LOCAL, "shared": 0}[space]
            self.sizes[space] = start + int(size)
        rows, self._lines, labels = [], [], {}
        for line in map(str.strip, text[text.index("{") + 1 : text.rindex("}")].splitlines()):
            if line.endswith(":"):
                labels[line[:-1]] = len(rows)
            elif line and line[0] != ".":
                assembled = list(self._assemble(line.removesuffix(";")))
                rows += assembled
                self._lines += [line] * len(assembled)
        self._code = np.array([[*row[:-1], labels.get(row[-1], row[-1])] for row in rows], np.int64)
        self.counts = np.zeros((len(rows), 3), np.uint64)

    def _register(self, word):
        """A constant gets one too."""
        number = self._registers.setdefault(word, len(self._registers))
        if word in self._symbols:
            self._constants[number] = self._symbols[word]
        elif word[0] != "%":
            self._constants[number] = (
                int(word.replace("0f", "0x", word[:2] == "0f").rstrip("U"), 0) % 2**64
            )
        return number

    def _assemble(self, line):
        """Rows as `Instruction` in ptx.cpp has them. A vector's access becomes one an element."""
        unless, guard, name, rest = re.fullmatch(r"(?:@(!?)(\S+)\s+)?(\S+)\s*(.*)", line).groups()
        words = re.findall(r"\[.*?\]|{.*?}|[^,\s]+", re.sub(r"\|%p\d+", "", rest))
        typed = r"\.(pred|[bsuf]\d+)\b"
        types = [_type(word) for word in re.findall(typed, name)] or [_type("u32")]
        stem = re.sub(rf"{typed}|\.v[24]", "", name)
        op, result, operand, number = _ALIASES.get(stem, stem), types[0], types[-1], 0
        floats = operand[0] == ord("f")
        inexact = stem == "div" or (floats and (stem in ("add", "sub", "mul") or op == "cvt"))
        if op not in _OPS or inexact or "f64" in name:
            raise FaultError(f"the instruction is unknown or inexact: {line}")
        if op == "setp":
            result, number = _type("pred"), _RELATIONS[stem[5:]]
        elif stem == "mul.wide":
            result = (result[0], 2 * result[1])
        elif op == "bra":
            number = words.pop()
        elif stem in ("cvta.shared", "cvta.to.shared"):
            words.append(str(_SHARED))
        elif op == "clz":
            number = int(stem != "clz")
        condition = (self._register(guard), int(bool(unless))) if guard else (-1, 0)

        def row(words, number, counted=True):
            registers = [self._register(word) for word in (*words, *"00000")[:5]]
            return [_OPS.index(op), counted, *result, *operand, *condition, *registers, number]

        if op == "mov" and "{" in rest:
            halves = re.findall(r"[^{},\s]+", rest)
            if rest[0] == "{":
                low, high, whole = halves
                lines = f"mov.b32 {low}, {whole}", f"shr.u64 {high}, {whole}, 32"
            else:
                whole, low, high = halves
                lines = (f"bfi.b64 {whole}, {high}, {low}, 32, 32",)
            if name != "mov.b64" or guard:
                raise FaultError(f"the instruction is unknown or inexact: {line}")
            for each in lines:
                yield from self._assemble(each)
            return
        if op == "atom":
            base, _, offset = words[1][1:-1].partition("+")
            words[1], number = base, int(offset or 0)
        if op not in ("ld", "st"):
            yield row(words, number)
            return
        values, address = words if op == "ld" else words[::-1]
        base, _, offset = address[1:-1].partition("+")
        for k, value in enumerate(re.findall(r"[^{},\s]+", values)):
            at = int(offset or 0) + k * result[1] // 8 + _SHARED * stem.endswith("shared")
            yield row([value, base] if op == "ld" else ["0", base, value], at, k == 0)

    def without_each_barrier(self):
        """Takes out one barrier for each turn of a loop over it."""
        guards = self._code[:, 6:8]
        for at in np.flatnonzero(self._code[:, 0] == _OPS.index("bar")):
            kept, guards[at] = guards[at].copy(), (self._register("0"), 0)
            yield
            guards[at] = kept

    def launch(self, blocks, parameters, arrays):
        """Changes the `arrays` in place. `address(k)` is where array k lies for the program."""
        registers = np.full((len(self._registers), 32), 2**64 - 1, np.uint64)
        for number, value in self._constants.items():
            registers[number] = value
        own = [np.zeros(size, np.uint8) for size in (0, self.sizes["local"], self.sizes["shared"])]
        regions = [own[0], parameters, *own[1:], *arrays]
        memory = np.array([(region.ctypes.data, region.nbytes) for region in regions], np.uint64)
        at = np.zeros(1, np.int64)
        code, *pointers = (x.ctypes.data for x in (self._code, registers, memory, at, self.counts))
        if fault := self._interpreter(code, *pointers[:2], len(regions), blocks, *pointers[2:]):
            raise FaultError(
                f"{fault.decode()}, at {self._lines[min(at[0], len(self._lines) - 1)]}"
            )


def address(number):
    return _GLOBAL + (number << 40)


def _type(name):
    return (ord("u"), 1) if name == "pred" else (ord(name[0].replace("b", "u")), int(name[1:]))


def _launch(name):
    """The first number in a constant of `launch.h`."""
    return int(re.search(rf"{name} = (\d+)", (SOURCE / "launch.h").read_text())[1])


def _array_bytes(shape):
    for path, spec in jax.tree.leaves_with_path([specs(kind) for kind in (Control, Model, Data)]):
        size = math.prod(spec.sized(shape.spheres, shape.neurons)) * spec.dtype.itemsize
        yield (
            size // 2 * shape.creatures
            if path[1].name in ("body", "brain")
            else size * shape.fights
        )


class Interpreted:
    """Stands in for a `Library`, with a program for each size class. Each array has its own
    bounds."""

    def __init__(self, programs):
        self.programs = programs

    def advance_packed(self, shape, schedule, roster, control, model, data, *_):
        after = np.full(data_words(shape), -1, np.int32) if data is None else joined(data)
        words, arrays, at = joined([control, model, after]), [], 0
        for size in _array_bytes(shape):
            arrays.append(words[at:].view(np.uint8)[:size])
            at += -(-size // 4)
        arrays.append(np.array(roster))
        batch = [*map(address, range(len(arrays))), *shape, data is None]
        parameters = np.array([*batch, address(len(arrays)), address(len(arrays) + 1)], np.uint64)
        large = shape.spheres > _launch("SMALL_SPHERES") or shape.neurons > _launch("SMALL_NEURONS")
        for lanes in list(nvrtc.CLASSES)[: 1 + large]:
            counter = np.zeros(1, np.uint32)
            scratch = np.full(_BLOCKS * (_launch("BLOCK_SCRATCH_BYTES") << 10), 0xFF, np.uint8)
            self.programs[lanes].launch(_BLOCKS, parameters, [*arrays, counter, scratch])
        return data_blocks(words[-len(after) :], shape)

    def cancel(self, ticket):
        """A GPU finishes its launch too."""
