"""What NVIDIA's driver reports, and which of JAX's CUDA extras suits it. Imports no JAX.

Run as a script, it prints what pip should install for this machine's GPUs, if anything.
"""

import subprocess
from importlib import metadata

# By the major version of CUDA, newest first: the oldest driver, and compute capability, that JAX
# runs on.
NEEDS = {13: (580, 7.5), 12: (525, 5.2)}


def cards() -> list[str]:
    """Those that the driver lists, whether JAX can use them or not."""
    return [line for line in _ask("-L") if line.startswith("GPU")]


def usable() -> list[int]:
    """The versions of CUDA that the driver and all the cards can run, newest first."""
    lines = _ask("--query-gpu=driver_version,compute_cap", "--format=csv,noheader")
    try:
        found = [(int(line.split(".")[0]), float(line.split(",")[1])) for line in lines]
    except (ValueError, IndexError):  # a driver too old to know the question
        return []
    return [
        cuda
        for cuda, (driver, capability) in NEEDS.items()
        if found and all(d >= driver and c >= capability for d, c in found)
    ]


def plugins() -> dict[int, str]:
    """The version of each of JAX's CUDA plugins that is installed. Two of them clash."""
    return {
        cuda: found.version
        for cuda in NEEDS
        for found in metadata.distributions(name=f"jax-cuda{cuda}-plugin")
    }


def requirement() -> str:
    """JAX with the extra that suits, or "". A plugin that is there already is preferred."""
    possible = usable()
    choices = [cuda for cuda in possible if cuda in plugins()] or possible
    return f"jax[cuda{choices[0]}]" if choices else ""


def _ask(*question: str) -> list[str]:
    try:
        done = subprocess.run(["nvidia-smi", *question], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.splitlines()


if __name__ == "__main__":
    print(requirement())
