"""A real studio and a real Chromium, for the benchmark and the tests."""

import contextlib
import http.client
import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import Browser, Page, sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 740}
CHROMIUM = next(filter(shutil.which, ("chromium", "chromium-browser", "google-chrome")), "")
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking"
_QUIET += " disable-component-update disable-sync"


class Studio:
    def __init__(self, folder: Path, address: str) -> None:
        self.folder, self.address, parts = folder, address, urlsplit(address)
        self.home, self.port, self.query = f"http://{parts.netloc}", parts.port, parts.query

    def request(self, path: str, body: str | None = None, **headers: str) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as link:
            link.request("GET" if body is None else "POST", path, body, headers)
            response = link.getresponse()
            return response.status, response.read()

    def ask(self, route: str, **values: Any) -> Any:
        return json.loads(self.request(f"/api/{route}?{self.query}", json.dumps(values))[1])

    def start(self, order: dict[str, Any]) -> Any:
        """As the page does, with the seal of the plan that it shows."""
        return self.ask("start", order=order, seal=self.ask("plan", order=order).get("seal", ""))


@contextlib.contextmanager
def studio_of(folder: Path, *flags: str, port: int = 0) -> Iterator[Studio]:
    words = [sys.executable, "-m", "jaxgene", "studio", folder, "--no-browser", "--port", port]
    words += flags
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield Studio(folder, next(line.strip() for line in process.stdout if "token=" in line))
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as driver:
        flags = [f"--{flag}" for flag in _QUIET.split()]
        with driver.chromium.launch(executable_path=shutil.which(CHROMIUM), args=flags) as browser:
            yield browser


@contextlib.contextmanager
def tab_of(
    browser: Browser, home: str = "file:", viewport: Any = DESKTOP, expected: Sequence[str] = ()
) -> Iterator[Page]:
    """With storage of its own. It fails on any console error but those `expected`, and on any
    request beyond `home`, also in the tabs that are opened beside it."""
    problems: list[str] = []
    window, fine = browser.new_context(has_touch=True, viewport=viewport), (home, "data:")
    window.on("console", lambda m: problems.extend([m.text] * (m.type in ("error", "warning"))))
    window.on("weberror", lambda event: problems.append(str(event.error.stack)))
    window.on("request", lambda r: problems.extend([r.url] * (not r.url.startswith(fine))))
    try:
        yield window.new_page()
    finally:
        window.close()
        unexpected = [text for text in problems if not any(part in text for part in expected)]
        assert not unexpected, unexpected


@contextlib.contextmanager
def browser_tab(
    home: str = "file:", viewport: Any = DESKTOP, expected: Sequence[str] = ()
) -> Iterator[Page]:
    with chromium() as browser, tab_of(browser, home, viewport, expected) as tab:
        yield tab
