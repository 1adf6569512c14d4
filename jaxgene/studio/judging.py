"""Routes that judge runs, as `jaxgene report` does, and with its cache."""

import contextlib
import threading
import time
from typing import Annotated, Any

from pydantic import Field

from jaxgene.analysis import findings, verdict
from jaxgene.analysis.compare import compare
from jaxgene.analysis.runs import factors
from jaxgene.core.errors import JaxgeneError
from jaxgene.store import checks
from jaxgene.store.run import Run
from jaxgene.studio.folder import Folder
from jaxgene.studio.following import opened
from jaxgene.view.curves import curves_of
from jaxgene.view.report import report_page

_Names = Annotated[list[str], Field(min_length=1, max_length=20)]
_OPENED = time.time()
_PAGE_FIRST = 2  # seconds for the run's page to load, before judging takes the cores
_judging, _queued = threading.Lock(), threading.Lock()
_failed: dict[tuple[Any, int], str] = {}  # why, by folder and generations


def judge_soon(run: Run, only_if_recent: bool = False) -> str:
    """Starts on a run that has ended, unless another is being judged. Says how that stands."""
    key = run.path, run.generations
    if key in _failed or checks.read_verdict(run.layout, run.generations):
        return _failed.get(key, "")
    if only_if_recent and run.layout.history(run.generations - 1).stat().st_mtime < _OPENED:
        return ""

    def judge() -> None:
        time.sleep(_PAGE_FIRST)
        try:
            with _judging:
                findings.judge(run, findings.CHAMPIONS, findings.STARTS)
            _failed[key] = "Its verdict could not be kept in its folder. Open its report."
            if checks.read_verdict(run.layout, key[1]):
                del _failed[key]
        except JaxgeneError as error:
            _failed[key] = f"It cannot be judged: {error}"
        finally:
            _queued.release()

    if _queued.acquire(blocking=False):
        threading.Thread(target=judge, daemon=True).start()
    return "It is being judged on its last generations…"


def _begun(folder: Folder, names: list[str]) -> list[Run]:
    """As they stand now, since those that are kept open grow."""
    runs = [Run(opened(folder, name).path) for name in dict.fromkeys(names)]
    for run in runs:
        run.label = folder.name_of(run.path)
        run.index(-1)
    return runs


def differences(folder: Folder, names: _Names) -> dict[str, Any]:
    """The settings that differ, and the curves that all of them have, on shared axes."""
    runs = [opened(folder, name) for name in dict.fromkeys(names)]
    seeds = [run.settings.seed for run in runs]
    settings = factors(runs) | ({"seed": seeds} if len(set(seeds)) > 1 else {})
    each, charts = [{curve["title"]: curve for curve in curves_of(run)} for run in runs], []
    for title in (title for title in each[0] if all(title in own for own in each)):
        curves, label = [own[title] for own in each], next(iter(each[0][title]["lines"]))
        with contextlib.suppress(KeyError):  # their games draw other lines
            lines = {r.label: curve["lines"][label] for r, curve in zip(runs, curves, strict=True)}
            about = {
                "title": title + f": {label}" * (len(curves[0]["lines"]) > 1),
                "caption": curves[0]["caption"],
            }
            charts.append(about | {"xs": [curve["x"] for curve in curves], "lines": lines})
    return {
        "names": [run.label for run in runs],
        "settings": [[name, *map(str, values)] for name, values in settings.items()],
        "charts": charts,
    }


def stronger(folder: Folder, names: _Names) -> list[str]:
    if len(runs := _begun(folder, names)) < 2:
        raise JaxgeneError("that is one run. Pick another under Runs.")
    with _judging:
        versus = compare(runs, findings.STARTS)
    ranked = sorted(
        zip(versus["strength"], runs, versus["generations"], strict=True), key=lambda row: -row[0]
    )
    scores = ", ".join(f"{run.label} {score:.0%} (generation {g})" for score, run, g in ranked)
    return [
        *verdict.of_several(versus),
        f"After {versus['fights_each']:,} fights each, their scores against these runs' champions, "
        f"with a draw as a half, are: {scores}.",
    ]


def report(folder: Folder, names: _Names) -> bytes:
    runs = _begun(folder, names)
    with _judging:
        return report_page(runs, findings.study(runs, findings.CHAMPIONS, findings.STARTS)).encode()
