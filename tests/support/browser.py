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

from playwright.sync_api import Page, sync_playwright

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


@contextlib.contextmanager
def studio_of(folder: Path, port: int = 0) -> Iterator[Studio]:
    words = [sys.executable, "-m", "jaxgene", "studio", folder, "--no-browser", "--port", port]
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield Studio(folder, next(line.strip() for line in process.stdout if "token=" in line))
        finally:
            process.send_signal(signal.SIGINT)


@contextlib.contextmanager
def browser_tab(
    home: str = "file:", viewport: Any = DESKTOP, expected: Sequence[str] = ()
) -> Iterator[Page]:
    """Fails on any console error but those `expected`, and on any request beyond `home`."""
    problems: list[str] = []
    with sync_playwright() as driver:
        flags = [f"--{flag}" for flag in _QUIET.split()]
        browser = driver.chromium.launch(executable_path=shutil.which(CHROMIUM), args=flags)
        tab, fine = browser.new_page(has_touch=True, viewport=viewport), (home, "data:")
        tab.on("console", lambda m: problems.extend([m.text] * (m.type in ("error", "warning"))))
        tab.on("pageerror", lambda error: problems.append(str(error.stack)))
        tab.on("request", lambda r: problems.extend([r.url] * (not r.url.startswith(fine))))
        try:
            yield tab
        finally:
            browser.close()
            unexpected = [text for text in problems if not any(part in text for part in expected)]
            assert not unexpected, unexpected
