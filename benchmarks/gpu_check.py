"""`python -m benchmarks.gpu_check`: checks and times this machine within 8 minutes, on one page.

Each part is a process of its own with a time limit, so one that fails or hangs stops no other.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxgene.core import files
from jaxgene.view import page

# By the function of `gpu_parts`: its heading, and the seconds that it may take.
PARTS = {
    "machine": ("The machine", 60),
    "bits": ("The same bits as the CPU", 45),
    "kernel": ("The kernel, on 8+8", 45),
    "rollout": ("The JAX rollout, on 8+8", 120),
    "brax": ("Brax, on the first second of 8+8", 135),
    "training": ("Training, killed and resumed", 60),
}


def run_part(command: Sequence[str], limit: float) -> dict[str, Any]:
    """The rows that it printed, however it ended."""
    started, pipe = time.monotonic(), subprocess.PIPE
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, errors="replace", start_new_session=True
    ) as process:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=limit)
            code = process.poll()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output, errors = process.communicate()
    return {
        "verdict": {None: "ran out of time", 0: "passed"}.get(code, "FAILED"),
        "seconds": round(time.monotonic() - started),
        "rows": [json.loads(line) for line in output.splitlines() if line.startswith("{")],
        "errors": errors[-3000:] * (code != 0),
    }


_PAGE = """{% extends "base.html" %}{% from "parts.html" import table %}
{% block title %}jaxgene: GPU check{% endblock %}
{% block main %}<h1>GPU check</h1><p>{{ summary }}</p>
{% for name, result in results.items() %}
<h2>{{ parts[name][0] }}: {{ result.verdict }}, in {{ result.seconds }} s</h2>
{% if result.rows %}{{ table(result.rows[0], rows[name]) }}{% endif %}
{% if result.errors %}<pre>{{ result.errors }}</pre>{% endif %}
{% endfor %}{% endblock %}"""


def summary(results: dict[str, dict[str, Any]]) -> str:
    machine = {row["what"]: row["is"] for row in results["machine"]["rows"]}
    if not machine:
        return "The machine could not be examined."
    if machine["devices"].startswith("cpu"):
        return f"No GPU is in use, so every step ran on the {machine['hardware']}."
    return f"Every step ran on the {machine['hardware']}."


def check_page(results: dict[str, dict[str, Any]]) -> str:
    rows = {name: [row.values() for row in one["rows"]] for name, one in results.items()}
    shown = {"summary": summary(results), "results": results, "rows": rows, "parts": PARTS}
    return page.templates().from_string(_PAGE).render(shown)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/gpu-check.html"))
    out, results = parser.parse_args().out, {}
    for name, (title, limit) in PARTS.items():
        results[name] = run_part([sys.executable, "-m", "benchmarks.gpu_parts", name], limit)
        print(f"{title}: {results[name]['verdict']}", flush=True)
        files.write(out, check_page(results))
    print(f"{summary(results)} Open {out}")
    sys.exit(any(result["verdict"] != "passed" for result in results.values()))


if __name__ == "__main__":
    main()
