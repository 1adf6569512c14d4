"""`python -m benchmarks.h100`: has JAX's CUDA plugin compile both engines for an H100. It fails if
the kernel's call does not compile, or the JAX engine would wait for the host. It needs one of the
CUDA extras, and no GPU."""

import functools
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, get_args

import jax
from jax.experimental import topologies

from jaxgene.settings.rules import Physics
from jaxgene.sim import make
from jaxgene.sim.blocks import specs
from jaxgene.sim.kernel import cards
from jaxgene.sim.kernel.library import Library
from jaxgene.sim.machine.options import compiler_options
from jaxgene.sim.reference import fight
from jaxgene.sim.types import Control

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


def thunks(advance: Any, device: Any, options: dict[str, Any], **settings: Any) -> str:
    """XLA's listing of what it would run for 4,096 fights."""
    model, data = jax.eval_shape(lambda: make([("buggy", "worm")], relax_seconds=0, **settings))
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
        jax.jit(advance).lower(*shapes).compile(options | {"xla_dump_to": folder})
        [listing] = Path(folder).glob("*thunk_sequence_after_thunk_passes.txt")
        return listing.read_text()


def count(physics: str, device: Any, **options: Any) -> tuple[int, int]:
    options = compiler_options(device) | options
    return waits(thunks(fight.advance, device, options, physics=physics, backend="jax"))


def kernel_calls(device: Any, library: Library) -> int:
    """The plugin finds the handler, and asks it for its version, as it compiles."""
    listing = thunks(functools.partial(library.advance, threads=1), device, {}, backend="kernel")
    return listing.count(": kCustomCall")


def main() -> None:
    jax.config.update("jax_platforms", "cpu")
    target = Path(__file__).with_name("h100.txtpb").read_text()
    topology = topologies.get_topology_desc(platform="cuda", target_config=target, topology="1x1x1")
    device = topology.devices[0]
    calls = kernel_calls(device, cards.handler())
    print(f"kernel: {calls} call of the handler")
    sound = calls == 1
    for physics in get_args(Physics):
        steered, alone = count(physics, device)
        print(f"{physics}: {steered} loops and branches wait for the host, and {alone} do not")
        sound &= steered == 0 < alone
    steered, _ = count("spheres", device, xla_gpu_enable_command_buffer="FUSION,CONDITIONAL")
    print(f"spheres, as a control, with no loops in command buffers: {steered} wait")
    sys.exit(not (sound and steered))


if __name__ == "__main__":
    main()
