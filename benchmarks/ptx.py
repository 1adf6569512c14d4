"""`python -m benchmarks.ptx`: what the kernel asks of an H100, by nvcc's figures and by
interpreting its PTX on evolved fights. It needs nvcc and g++, and no card."""

import argparse
import json
import re
import tempfile
from pathlib import Path

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import compiler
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
    _, said = compiler.build_for_cuda(folder, "9.0", "-Xptxas", "-v", "--keep")

    def stated(pattern: str) -> int:
        return sum(map(int, re.findall(pattern, said)))

    program = ptx.Program((folder / "cuda.ptx").read_text(), ptx.build_interpreter(folder))
    batch = open_arena(Settings().rules).place(*workloads.build("evolved", _FIGHTS))
    backend = KernelBackend(ptx.Interpreted(program))  # type: ignore[arg-type]
    steps = backend.run(batch, lambda data: data.steps).result().sum()
    figures = [
        stated(r"(\d+) bytes stack frame"),
        stated(r"(\d+) bytes smem"),
        stated(r"Used (\d+) registers"),
        stated(r"(\d+) bytes spill stores"),
        (folder / "cuda.sm_90.cubin").stat().st_size,
        *(round(count / steps) for count in program.counts),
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
