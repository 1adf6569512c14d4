"""A real Chromium."""

import contextlib
import shutil

import pytest
from playwright.sync_api import sync_playwright

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 740}
_QUIET = "disable-gpu disable-quic no-first-run disable-background-networking"
_QUIET += " disable-component-update disable-sync"


@contextlib.contextmanager
def browser_tab(home="file:", viewport=DESKTOP, expected=()):
    """Fails on any console error but those `expected`, and on any request beyond `home`."""
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not program:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as driver:
        flags = [f"--{flag}" for flag in _QUIET.split()]
        browser = driver.chromium.launch(executable_path=program, args=flags)
        tab, problems = browser.new_page(has_touch=True, viewport=viewport), []
        tab.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
        tab.on("pageerror", lambda error: problems.append(error.stack))
        tab.on("request", lambda r: r.url.startswith((home, "data:")) or problems.append(r.url))
        try:
            yield tab
        finally:
            browser.close()
            assert [text for text in problems if not any(part in text for part in expected)] == []


def picture(tab, canvas=".scene"):
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return tab.evaluate("canvas => document.querySelector(canvas).toDataURL()", canvas)


def fits(tab):
    """Whether the page needs no scrolling sideways."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
