import pytest

from tests.support.browser import chromium, tab_of


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def shared_tab(browser, studio):
    """A window costs more than most tests do. Its fights start paused, since drawing costs too."""
    with tab_of(browser, studio.home) as opened:
        opened.emulate_media(reduced_motion="reduce")
        yield opened
