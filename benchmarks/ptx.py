"""`python -m benchmarks.ptx`: what the kernel asks of an H100, by NVRTC's figures and by
interpreting its PTX on evolved fights. It needs the `dev` extra and g++, and no card."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import workloads
from jaxgene import Settings
from jaxgene.sim.engines import open_arena
from jaxgene.sim.kernel import nvrtc
from tests.support import kernel_backend, ptx

_FIGHTS = 16
_ROWS = {
    "stack_bytes": "Stack a thread, B",
    "shared_bytes": "Shared memory a fight, B",
    "registers": "Registers",
    "spilled_bytes": "Spilled, B",
    "code_bytes": "Machine code, B",
    "divergence_checks": "Fallbacks for lanes that part (`BRA.DIV`)",
    "instructions": "Warp instructions a physics step",
    "shuffles": "of which shuffles",
    "local_accesses": "of which local loads and stores",
}


def measure(folder: Path, lanes: int) -> dict[str, int]:
    """Of one size class. The small one fights evolved bodies, and the large one random bodies of
    24 spheres."""
    interpreter = ptx.build_interpreter(folder)
    programs = {k: ptx.Program(ptx.compiled(k).ptx, interpreter) for k in nvrtc.CLASSES}
    small = lanes == min(nvrtc.CLASSES)
    fights = workloads.build("evolved", _FIGHTS) if small else workloads.build("24+24", 2)
    backend = kernel_backend(ptx.Interpreted(programs))
    batch = open_arena(Settings().rules).place(*fights)
    steps = backend.run(batch, lambda data: data.steps).result().sum()
    counts = [round(count / steps) for count in programs[lanes].counts.sum(axis=0)]
    return dict(zip(_ROWS, [*ptx.demands(ptx.compiled(lanes)).values(), *counts], strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ptx", description=__doc__)
    parser.add_argument("--json", action="store_true", help="Print one JSON value, not a table.")
    parser.add_argument(
        "--spheres",
        type=int,
        choices=nvrtc.CLASSES,
        default=min(nvrtc.CLASSES),
        help="The size class, by the most spheres of a body.",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), options.spheres)
    rows = [f"| {title} | {figures[name]:,} |" for name, title in _ROWS.items()]
    print(json.dumps(figures) if options.json else "\n".join(["| | |", "|---|--:|", *rows]))


if __name__ == "__main__":
    main()
