"""A real Firefox, driven by WebDriver BiDi. Playwright drives only a build of its own."""

import base64
import contextlib
import itertools
import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from websockets.sync.client import ClientConnection, connect

FIREFOX = next(filter(shutil.which, ("firefox-esr", "firefox")), "")
KEYS = {"Control": "\ue009", "Enter": "\ue007", "End": "\ue010", "Down": "\ue015", "Tab": "\ue004"}
_PATIENCE = 120  # seconds
# With no network, it makes none of its own requests either. Loopback still works.
_PREFERENCES = {"network.dns.disabled": True, "network.trr.mode": 5}


class Firefox:
    """One tab. Elements are named by CSS selectors."""

    def __init__(self, link: ClientConnection) -> None:
        self._link, self._numbers = link, itertools.count()
        self.errors: list[str] = []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._tab = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method: str, **values: Any) -> Any:
        number = next(self._numbers)
        self._link.send(json.dumps({"id": number, "method": method, "params": values}))
        while (said := json.loads(self._link.recv(_PATIENCE))).get("id") != number:
            if said["params"]["level"] == "error":
                self.errors.append(said["params"]["text"])
        assert said["type"] == "success", said
        return said["result"]

    def resize(self, viewport: dict[str, int]) -> None:
        self._ask("browsingContext.setViewport", context=self._tab, viewport=viewport)

    def goto(self, address: str) -> None:
        self._ask("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def reload(self) -> None:
        self._ask("browsingContext.reload", context=self._tab, wait="complete")

    def evaluate(self, expression: str) -> Any:
        code, target = f"JSON.stringify(({expression}) ?? null)", {"context": self._tab}
        done = self._ask("script.evaluate", expression=code, target=target, awaitPromise=False)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def until(self, expression: str) -> Any:
        deadline = time.monotonic() + _PATIENCE
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, (expression, self.errors)
            time.sleep(0.2)
        return value

    def expect(self, selector: str, text: str = "") -> None:
        """Waits for such an element that holds the text."""
        self.until(f"Boolean({_first(selector, text)})")

    def click(self, selector: str, text: str = "") -> None:
        self.expect(selector, text)
        self.evaluate(f"{_first(selector, text)}.scrollIntoView({{block: 'end'}})")
        box = self.evaluate(f"{_first(selector, text)}.getBoundingClientRect()")
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", **middle}, *press])

    def press(self, *chords: str) -> None:
        """Each is a key, or keys that are held together, as `Control+z`."""
        for keys in ([KEYS.get(key, key) for key in chord.split("+")] for chord in chords):
            down = [{"type": "keyDown", "value": key} for key in keys]
            self._perform("key", down + [{"type": "keyUp", "value": key} for key in keys[::-1]])

    def _perform(self, kind: str, actions: list[dict[str, Any]]) -> None:
        source = {"type": kind, "id": kind, "actions": actions}
        self._ask("input.performActions", context=self._tab, actions=[source])

    def screenshot(self) -> bytes:
        shot = self._ask("browsingContext.captureScreenshot", context=self._tab, origin="document")
        return base64.b64decode(shot["data"])


def _first(selector: str, text: str) -> str:
    found = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return f"{found}.find((each) => each.textContent.includes({json.dumps(text)}))"


@contextlib.contextmanager
def firefox(profile: Path) -> Iterator[Firefox]:
    """Fails on any error in a page's console."""
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    words = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    address = profile / "WebDriverBiDiServer.json"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **quiet) as process:
        try:
            while not (address.exists() and address.read_text().endswith("}")):
                assert process.poll() is None, "Firefox ended as it started"
                time.sleep(0.1)
            port = json.loads(address.read_text())["ws_port"]
            options = {"proxy": None, "max_size": None, "ping_interval": None, "open_timeout": None}
            with connect(f"ws://127.0.0.1:{port}/session", **options) as link:
                yield (tab := Firefox(link))
                assert not tab.errors, tab.errors
        finally:
            process.terminate()
