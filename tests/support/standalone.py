"""The kernel built as a program, so that it can run under an emulator or a sanitizer."""

import math
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from jaxgene.sim.kernel import compiler
from jaxgene.sim.kernel.layout import REPORT
from tests.support import ROOT

MAIN = ROOT / "tests" / "support" / "standalone.cpp"


class Standalone:
    """Stands in for a `Library`, with a command for each lane width."""

    def __init__(self, commands):
        self.commands, self.used = commands, set()

    def load(self, request, device):
        return lambda: self.call(request)

    def call(self, request, width=None):
        fights, floats = request.frame_shape[0], math.prod(request.frame_shape)
        width = width or min(w for w in self.commands if w >= request.orders["sphere_room"])
        self.used.add(width)
        sizes = np.array([len(request.words), fights, floats], np.uint64)
        done = subprocess.run(
            self.commands[width],
            input=sizes.tobytes() + request.words.tobytes(),
            capture_output=True,
            timeout=300,
        )
        assert done.returncode == 0 and not done.stderr, done.stderr.decode()
        frames = np.frombuffer(done.stdout, np.float32, offset=fights * REPORT.itemsize)
        return np.frombuffer(done.stdout, REPORT, fights), frames.reshape(request.frame_shape)

    def cancel(self, ticket):
        """Each call has a time limit instead."""


def with_clang(folder, widths, flags, link=("gcc",), runner=()):
    """`link` is a linker's command, or None for Zig's."""
    compiler.write_header(folder)

    def build(lanes):
        program, unit = folder / f"lanes{lanes}", folder / f"lanes{lanes}.o"
        compiler.clang(folder, *flags, "-Werror", f"-DLANES={lanes}", "-c", MAIN, "-o", unit)
        if link:
            subprocess.run([*link, unit, "-o", program], check=True)
        else:
            compiler.clang(folder, *flags, unit, "-o", program)
        return lanes, [*runner, program]

    with ThreadPoolExecutor(2) as pool:
        return Standalone(dict(pool.map(build, widths)))


def as_warp(folder):
    compiler.write_header(folder)
    flags = [*compiler.EXACT, "-O1", "-march=native", "-DEMULATED_WARP", *compiler.includes(folder)]
    subprocess.run(["g++", *flags, MAIN, "-o", folder / "warp"], check=True)
    return Standalone({32: [folder / "warp"]})
