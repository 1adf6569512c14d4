import pytest

from jaxgene.analysis import panels
from tests.support import random_creatures
from tests.support.browser import CHROMIUM, DESKTOP, browser_tab


@pytest.fixture
def small_panel(monkeypatch):
    """The real one would have every size class compiled."""
    monkeypatch.setattr(panels, "panel", lambda version: random_creatures(2, seed=version))


@pytest.fixture(scope="module")
def tab():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with browser_tab() as opened:
        yield opened


@pytest.fixture
def visit(tab):
    tab.set_viewport_size(DESKTOP)
    return lambda path: tab.goto(path.as_uri()) and tab
