"""The kernel built as a program, so that it can run under an emulator or a sanitizer."""

import subprocess
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jaxgene.sim.kernel import compiler
from tests.support import ROOT
from tests.support.data import data_blocks, data_words, joined

MAIN = ROOT / "tests" / "support" / "standalone.cpp"


class Standalone:
    """Stands in for a `Library`, and notes the lane widths that were used."""

    def __init__(self, command):
        # One process takes every call, since an emulator translates the program at each start.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.used = set()
        weakref.finalize(self, self._process.kill)

    def advance_packed(self, shape, schedule, roster, control, model, data, *_):
        given = joined(
            [np.array([*shape, data is None], np.uint64), roster, control, model, data]
        ).tobytes()
        self._process.stdin.write(given)
        self._process.stdin.flush()
        size = 4 * (1 + data_words(shape))
        reply = self._process.stdout.read(size)
        assert len(reply) == size, f"it ended with {self._process.wait()}; see its standard error"
        words = np.frombuffer(reply, np.int32)
        self.used |= {width for k, width in enumerate(compiler.WIDTHS) if words[0] >> k & 1}
        return data_blocks(words[1:], shape)

    def cancel(self, ticket):
        """Only Ctrl-C would, which reaches the process too."""


def with_clang(folder, widths, flags, link=("gcc",), runner=()):
    """`link` is a linker's command, or None for Zig's."""
    compiler.write_header(folder)
    sources = {f"lanes{n}.o": (n, compiler.SOURCE / "width.cpp") for n in widths}
    sources["main.o"] = (8, MAIN)

    def build(unit):
        lanes, source = sources[unit]
        compiler.clang(folder, *flags, "-Werror", f"-DLANES={lanes}", "-c", source, "-o", unit)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(build, sources))
    if link:
        subprocess.run([*link, *sources, "-o", "kernel"], cwd=folder, check=True)
    else:
        compiler.clang(folder, *flags, *sources, "-o", "kernel")
    return Standalone([*runner, folder / "kernel"])
