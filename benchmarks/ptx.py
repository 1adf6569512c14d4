"""`python -m benchmarks.ptx`: what the kernel asks of an H100, by NVRTC's figures and by
interpreting its PTX on evolved fights. It needs NVRTC and g++, and no card."""

import argparse
import json
import re
import tempfile
from pathlib import Path

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import nvrtc
from jaxgene.sim.kernel.backend import KernelBackend
from tests.support import ptx

_FIGHTS = 16
_ROWS = {
    "stack_bytes": "Stack a thread, B",
    "shared_bytes": "Shared memory a fight, B",
    "registers": "Registers",
    "spilled_bytes": "Spilled, B",
    "cubin_bytes": "Compiled file, B",
    "instructions": "Warp instructions a physics step",
    "shuffles": "of which shuffles",
    "local_accesses": "of which local loads and stores",
}


def measure(folder: Path) -> dict[str, int]:
    """The sizes are those of the small class, and the counts are of both."""
    small, interpreter = ptx.compiled(min(nvrtc.CLASSES)), ptx.build_interpreter(folder)

    def stated(pattern: str) -> int:
        return sum(map(int, re.findall(pattern, small.log)))

    programs = {k: ptx.Program(ptx.compiled(k).ptx, interpreter) for k in nvrtc.CLASSES}
    batch = open_arena(Settings().rules).place(*workloads.build("evolved", _FIGHTS))
    backend = KernelBackend(ptx.Interpreted(programs))  # type: ignore[arg-type]
    steps = backend.run(batch, lambda data: data.steps).result().sum()
    figures = [
        stated(r"(\d+) bytes stack frame"),
        stated(r"(\d+) bytes smem"),
        stated(r"Used (\d+) registers"),
        stated(r"(\d+) bytes spill stores"),
        len(small.cubin),
        *(round(count / steps) for count in sum(p.counts for p in programs.values())),
    ]
    return dict(zip(_ROWS, figures, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ptx", description=__doc__)
    parser.add_argument("--json", action="store_true", help="Print one JSON value, not a table.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder))
    rows = [f"| {title} | {figures[name]:,} |" for name, title in _ROWS.items()]
    print(json.dumps(figures) if options.json else "\n".join(["| | |", "|---|--:|", *rows]))


if __name__ == "__main__":
    main()
