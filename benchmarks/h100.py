"""`python -m benchmarks.h100`: compiles the JAX engine for an H100, and fails if it would wait for
the host. It needs `pip install ".[cuda]"`, and no GPU."""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any, get_args

import jax
from jax.experimental import topologies

from jaxgene.settings.rules import Physics
from jaxgene.sim import make
from jaxgene.sim.options import compiler_options
from jaxgene.sim.reference import fight
from jaxgene.sim.types import Control, specs

_WAITING = ("While", "Conditional", "DeviceToHostCopy", "HostExecuteStart")


def waits(thunks: str) -> tuple[int, int]:
    """Of the loops, branches and downloads in XLA's listing, those that the host must steer, and
    those that the card runs by itself within a command buffer."""
    counts, buffer_depth = [0, 0], None
    for indent, kind in re.findall(r"^( *)\d+: k(\w+)", thunks, re.MULTILINE):
        if buffer_depth is not None and len(indent) <= buffer_depth:
            buffer_depth = None
        if kind == "CommandBuffer" and buffer_depth is None:
            buffer_depth = len(indent)
        counts[buffer_depth is not None] += kind in _WAITING
    return counts[0], counts[1]


def count(physics: str, device: Any, **options: Any) -> tuple[int, int]:
    model, data = jax.eval_shape(
        lambda: make([("buggy", "worm")], physics=physics, relax_seconds=0, backend="jax")
    )
    control = jax.tree.map(
        lambda spec: jax.ShapeDtypeStruct(
            (1, *spec.sized(model.body.radius.shape[-1], 0)), spec.dtype
        ),
        specs(Control),
    )
    there = jax.NamedSharding(jax.sharding.Mesh([device], "device"), jax.P())
    shapes = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct((4096, *x.shape[1:]), x.dtype, sharding=there),
        (model, data, control),
    )
    with tempfile.TemporaryDirectory() as folder:
        options = compiler_options(device) | options | {"xla_dump_to": folder}
        jax.jit(fight.advance).lower(*shapes).compile(options)
        [listing] = Path(folder).glob("*thunk_sequence_after_thunk_passes.txt")
        return waits(listing.read_text())


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    target = Path(__file__).with_name("h100.txtpb").read_text()
    topology = topologies.get_topology_desc(platform="cuda", target_config=target, topology="1x1x1")
    device, sound = topology.devices[0], True
    for physics in get_args(Physics):
        steered, alone = count(physics, device)
        print(f"{physics}: {steered} loops and branches wait for the host, and {alone} do not")
        sound &= steered == 0 < alone
    steered, _ = count("spheres", device, xla_gpu_enable_command_buffer="FUSION,CONDITIONAL")
    print(f"spheres, as a control, with no loops in command buffers: {steered} wait")
    sys.exit(not (sound and steered))


if __name__ == "__main__":
    main()
