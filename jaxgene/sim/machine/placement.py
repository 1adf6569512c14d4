"""Which of the machine's processors fight: `--device`, or `$JAXGENE_DEVICE`. Imports no JAX.

The choice is kept in the environment, so that it reaches the processes that a command starts.
"""

import contextlib
import os
from collections.abc import Iterator

from jaxgene.core.errors import JaxgeneError, suggest

DEVICES = ("auto", "cpu", "gpu")


def wanted() -> str:
    choice = os.environ.get("JAXGENE_DEVICE", "").lower() or "auto"
    if choice not in DEVICES:
        raise JaxgeneError(
            f"JAXGENE_DEVICE names no device: {choice!r}. {suggest(choice, DEVICES)}"
        )
    return choice


@contextlib.contextmanager
def chosen(device: str | None) -> Iterator[None]:
    """For a command, before JAX is imported. On the CPU, JAX then does not touch a GPU at all."""
    before = {name: os.environ.get(name) for name in ("JAXGENE_DEVICE", "JAX_PLATFORMS")}
    os.environ["JAXGENE_DEVICE"] = device or wanted()
    if wanted() == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
