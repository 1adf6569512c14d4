"""The kernel built as a program, so that it can run under an emulator or a sanitizer."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

from jaxgene.sim.kernel import compiler, packing
from tests.support import ROOT

MAIN = ROOT / "tests" / "support" / "standalone.cpp"


class Standalone:
    """Stands in for a `Library`, and notes the lane widths that were used."""

    def __init__(self, command):
        self.command, self.used = command, set()

    def advance_packed(self, room, schedule, roster, control, model, data):
        parts = [np.array([*room, data is None], np.uint64), roster, packing.pack(control), model]
        given = b"".join(np.asarray(x).tobytes() for x in jax.tree.leaves([parts, data]))
        done = subprocess.run(self.command, input=given, capture_output=True, timeout=300)
        assert done.returncode == 0 and not done.stderr, done.stderr.decode()
        words = np.frombuffer(done.stdout, np.int32)
        self.used |= {width for k, width in enumerate(compiler.WIDTHS) if words[0] >> k & 1}
        return words[1:]

    def cancel(self, ticket):
        """Each call has a time limit instead."""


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
