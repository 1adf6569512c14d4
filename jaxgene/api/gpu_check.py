"""`jaxgene doctor --gpu-check`: checks and times this machine within five minutes, into one file.

Each part is a process of its own with a time limit, so one that fails or hangs stops no other.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jaxgene.core import outputs
from jaxgene.core.children import DETACHED, kill_tree

Results = dict[str, dict[str, Any]]


class Part(NamedTuple):
    title: str
    seconds: int  # that it may take, besides those that earlier parts left
    is_check: bool  # and not a mere timing, which may be cut short


# By their functions in `gpu_parts`.
PARTS = {
    "machine": Part("The machine, and the kernel's self-check", 120, True),
    "bits": Part("The same bits as the CPU", 30, True),
    "training": Part("Training, killed and resumed", 50, True),
    "kernel": Part("The kernel's speed", 30, False),
    "jax_engine": Part("The JAX engine's speed", 30, False),
    "brax": Part("Brax's speed", 30, False),
}


def check(out: Path, overwrite: bool, say: Callable[[str], None]) -> dict[str, Any]:
    """Writes the report to `out` after each part, and gives it."""
    outputs.check(out, overwrite, (".json",))
    say("Checking this machine, for up to five minutes.")
    deadline, results = time.monotonic(), {}
    for name, part in PARTS.items():
        deadline += part.seconds
        command = [sys.executable, "-m", "jaxgene.api.gpu_parts", name]
        results[name] = run_part(command, deadline - time.monotonic())
        outputs.write(out, json.dumps(report(results), indent=2) + "\n", ".json", overwrite)
        say(describe(part, results[name]))
    return report(results)


def run_part(command: Sequence[str], limit: float) -> dict[str, Any]:
    """The rows that it printed, however it ended. It leaves no process and no temporary file."""
    started, pipe = time.monotonic(), subprocess.PIPE
    with (
        tempfile.TemporaryDirectory(prefix="jaxgene-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            command,
            env=os.environ | {"TMPDIR": folder},
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
            errors="replace",
            **DETACHED,
        ) as process,
    ):
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=limit)
            code = process.poll()
        finally:
            kill_tree(process.pid)
        output, errors = process.communicate()
    return {
        "verdict": {None: "ran out of time", 0: "passed"}.get(code, "FAILED"),
        "seconds": round(time.monotonic() - started),
        "rows": [json.loads(line) for line in output.splitlines() if line.startswith("{")],
        "messages": errors[-3000:].splitlines(),
    }


def report(results: Results) -> dict[str, Any]:
    def is_sound(name: str) -> bool:
        verdict = results.get(name, {}).get("verdict")
        return verdict == "passed" or (verdict == "ran out of time" and not PARTS[name].is_check)

    machine: dict[str, Any] = next(iter(results["machine"]["rows"]), {})
    if not machine:
        summary = "The machine could not be examined."
    elif machine["accelerated"]:
        summary = f"The check ran on the {machine['hardware']}."
    else:
        summary = f"No GPU is in use, so every part ran on the {machine['hardware']}."
    return {"summary": summary, "passed": all(map(is_sound, PARTS)), "parts": results}


def describe(part: Part, result: dict[str, Any]) -> str:
    rows = [] if part is PARTS["machine"] else result["rows"]
    lines = [", ".join(f"{k.replace('_', ' ')}: {v}" for k, v in row.items()) for row in rows]
    lines += result["messages"][-3:] if result["verdict"] == "FAILED" else []
    heading = f"{part.title}: {result['verdict']}, in {result['seconds']} s"
    return "\n  ".join([heading, *lines])
