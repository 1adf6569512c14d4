"""`python -m benchmarks.gpu_builds`: builds the kernel for cards of each generation, with every
NVRTC that is installed, and fails if any does not build. It needs no card and no g++."""

import argparse
import contextlib
import re
import sys
import tempfile
from pathlib import Path

from jaxgene.sim.kernel import compiler, nvrtc
from jaxgene.sim.kernel.compiler import KernelError
from jaxgene.sim.machine import nvidia

CAPABILITIES = ("6.0", "7.5", "9.0", "12.0")  # as of a P100, a T4, an H100 and an RTX 5090
_FIGURES = (r"Used (\d+) reg", r"(\d+) bytes stack", r"(\d+) bytes smem", r"(\d+) bytes spill st")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_builds", description=__doc__)
    parser.add_argument("capabilities", nargs="*", default=CAPABILITIES, help="Such as 8.6.")
    capabilities, compilers = parser.parse_args().capabilities, {}
    for cuda in nvidia.NEEDS:
        with contextlib.suppress(KernelError):
            compilers[cuda] = nvrtc.find(cuda)
    if not compilers:
        sys.exit("No NVRTC is installed. Install one of the extras dev, cuda and cuda12.")
    with tempfile.TemporaryDirectory() as folder:
        compiler.build_for_gpu(Path(folder))
    print("| NVRTC | Card | Spheres | Registers | Stack, B | Shared, B | Spilled, B |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for cuda, found in compilers.items():
        for capability in (c for c in capabilities if float(c) >= nvidia.NEEDS[cuda][1]):
            for lanes in nvrtc.CLASSES:
                log = nvrtc.build(capability, lanes, nvrtc=found).log
                figures = [sum(map(int, re.findall(pattern, log))) for pattern in _FIGURES]
                cells = (nvrtc.version(found), capability, lanes, *figures)
                print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
