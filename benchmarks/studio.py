"""`python -m benchmarks.studio`: how quickly the studio answers, and what watching costs a run."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page

from jaxgene import Run, evolve
from tests.support.browser import Studio, browser_tab, studio_of

# Milliseconds from a slider's move until the body is drawn anew, and until its fight is playing.
_EDIT = """async (value) => {
  const slider = document.querySelector('[aria-label=Twist]');
  const viewer = document.querySelector('.viewer');
  const started = performance.now(), times = [];
  slider.value = value;
  slider.dispatchEvent(new Event('input'));
  await new Promise(requestAnimationFrame);
  for (const stale of [true, false]) {
    while (viewer.classList.contains('stale') !== stale) await new Promise(requestAnimationFrame);
    times.push(performance.now() - started);
  }
  return times;
}"""
_SHOWN = "g => parseInt(document.querySelector('.progress').textContent.slice(11)) >= g"


def _say(label: str, values: object, unit: str) -> None:
    low, middle, high = np.quantile(np.array(values), (0, 0.5, 1))
    print(f"{label}: {middle:.3g} {unit} ({low:.3g} to {high:.3g})", flush=True)


def edits(studio: Studio, tab: Page) -> None:
    tab.goto(f"{studio.address}#workshop?open=alpha")
    tab.wait_for_selector(".score:has-text('alpha')")
    tab.get_by_label("Opponent").select_option("beta")
    tab.get_by_label("Picked").select_option("1")
    twist, times = int(tab.get_by_label("Twist", exact=True).input_value()), []
    for k in range(12):
        tab.wait_for_selector(".score")
        times.append(tab.evaluate(_EDIT, twist + k % 2))
    _say("an edit of alpha is redrawn", [first for first, _ in times], "ms")
    _say("its fight with beta plays", [second for _, second in times], "ms")


def opening(studio: Studio, tab: Page) -> None:
    """For the first time, until its curves, fight and creatures all show."""
    for name in ("old", "large"):
        tab.goto("about:blank")
        started = time.monotonic()
        tab.goto(f"{studio.address}#run?name={name}")
        for part in (".charts svg", ".card", ".name:not(:empty)"):
            tab.wait_for_selector(part)
        print(f"the {name} run opens: {time.monotonic() - started:.2f} s")
        started = time.monotonic()
        words = [sys.executable, "-m", "jaxgene", "status", str(studio.folder / name)]
        subprocess.run(words, capture_output=True, check=True)
        print(f"  jaxgene status: {time.monotonic() - started:.2f} s")


def watching(studio: Studio, tab: Page) -> None:
    """One run is made again and again, in turn unwatched and watched, so the work is the same."""
    order = {"experiment": "paper", "founders": ["alpha", "beta"], "changes": {"generations": 40}}
    seconds, lags = [], []
    for k in range(6):
        tab.goto("about:blank")
        path = studio.folder / studio.start(order | {"name": f"live-{k}"})
        if k % 2:
            tab.goto(f"{studio.address}#run?name={path.name}")
        for generation in (10, 20, 30, 39):
            while not (written := path / "history" / f"{generation:04d}.npz").exists():
                time.sleep(0.1)
            if k % 2:
                tab.wait_for_function(_SHOWN, arg=generation, polling=100)
                lags.append(time.time() - written.stat().st_mtime)
        seconds.append(Run(path).table("metrics")["seconds"][5:].sum())
    _say("a new generation shows", lags, "s")
    _say("a watched run keeps", 100 * np.divide(seconds[::2], seconds[1::2]), "% of its rate")


def main() -> None:
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        brief: dict[str, Any] = {"fight_seconds": 0.04, "relax_seconds": 0}
        evolve(out=folder / "old", generations=4000, population=8, max_spheres=4, **brief)
        evolve(out=folder / "large", generations=1, population=4096, founders="alpha", **brief)
        studio = stack.enter_context(studio_of(folder))
        tab = stack.enter_context(browser_tab(studio.home))
        for part in (edits, opening, watching):
            part(studio, tab)


if __name__ == "__main__":
    main()
