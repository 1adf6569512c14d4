"""The studio's screens, and saved pages opened as files, in a real Firefox."""

import shutil

import pytest

import jaxgene
from tests.support import TINY, cart
from tests.support.browser import DESKTOP, PHONE, studio_of
from tests.support.firefox import FIREFOX, firefox

pytestmark = [
    pytest.mark.portability,
    pytest.mark.xdist_group("firefox"),
    pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH"),
]


@pytest.fixture(scope="module")
def studio(tiny_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    shutil.copytree(tiny_run.path, folder / "tiny")
    jaxgene.Settings(**TINY).save(folder / "tiny.toml")
    cart().save(folder / "cart.json")
    with studio_of(folder) as opened:
        yield opened


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def tab(window):
    window.resize(DESKTOP)
    yield window
    window.resize(PHONE)
    window.until("document.documentElement.scrollWidth <= innerWidth")
    window.goto("about:blank")
    assert not window.errors


def value(label):
    return f"document.querySelector('[aria-label=\"{label}\"]')?.value"


def play_to_the_end(tab):
    """The fight moves by itself, is drawn in both sides' colours, and says how it ended."""
    tab.until("document.querySelector('.viewer:not(.stale) .scrub')?.value > 0")
    tab.click(".names")
    tab.press("End")
    pixels = "canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data"
    for more, less in ((0, 2), (2, 0)):  # orange, and then blue
        coloured = f"(_, i, all) => i % 4 === 0 && all[i + {more}] > all[i + {less}] + 40"
        tab.until(f"((canvas) => {pixels}.some({coloured}))(document.querySelector('.scene'))")
    return tab.until("document.querySelector('.result').textContent")


def test_a_run_is_read_and_its_champion_taken_to_the_arena(tab, studio):
    tab.goto(studio.address)
    tab.click(".runs a", "tiny")
    tab.expect(".charts polyline")
    play_to_the_end(tab)
    tab.click(".card.champion")
    tab.press("Tab", "Enter")
    score = jaxgene.fight(studio.folder / "tiny", "beta")
    tab.expect(".score", f"won {score.wins}, drew {score.draws} and lost {score.losses}.")
    tab.click(".starts button", "3")
    tab.reload()
    seen = jaxgene.replay(studio.folder / "tiny", "beta", start=2)
    assert f"{seen.time[-1]:.2f} s" in play_to_the_end(tab)


def test_a_draft_is_edited_undone_reloaded_and_saved(tab, studio):
    tab.goto(f"{studio.address}#workshop?open=cart.json")
    tab.expect(".score", f"{cart().name} won")
    tab.click("button", "Add a part to it")
    tab.click("[aria-label='Motor times']")
    tab.press("Control+a", "-", "2", ".", "5", "Control+z")
    tab.until(f"{value('Motor times')} === '1'")
    before = tab.evaluate("location.hash")
    tab.reload()
    tab.click("button", "Redo")
    tab.until(f"{value('Motor times')} === '-2.5'")
    assert tab.evaluate("location.hash") == before
    tab.click("button", "Save…")
    tab.press("Control+a", *"fox", "Enter")
    tab.expect(".said", "Saved as fox.json")
    assert jaxgene.load(studio.folder / "fox.json").genotype.nodes[-1].motor.weight == -2.5


def test_a_run_is_started(tab, studio):
    tab.goto(f"{studio.address}#start?experiment=tiny.toml")
    tab.expect("[aria-busy=false] pre", "tiny.toml")  # so that nothing moves under the click
    tab.click("[aria-label=Generations]")
    tab.press("2")
    tab.expect("[aria-busy=false] pre", "--generations 2")
    tab.press("Enter")
    tab.expect("h1 .state", "complete")
    assert jaxgene.Run(studio.folder / "runs" / "run-1").generations == 2


def test_a_saved_replay_plays_and_shows_its_wiring(tab, tmp_path):
    (seen := jaxgene.replay("buggy", "flail")).save(tmp_path / "fight.html")
    tab.goto((tmp_path / "fight.html").as_uri())
    assert seen.summary in play_to_the_end(tab)
    tab.click("button", "Brain")
    tab.expect(".brain .wired path")


def test_a_saved_report_plays_its_champions(tab, copy, cli):
    assert cli("report", copy, "--champions", 2)[0] == 0
    tab.goto((copy / "report.html").as_uri())
    tab.until("[...document.images].every((image) => image.naturalWidth > 0)")
    tab.click(".gallery .card")
    tab.expect(".name", "copy@0")
    play_to_the_end(tab)


def test_a_saved_tournament_plays_the_fight_that_is_picked(tab, tmp_path, cli):
    path = tmp_path / "cup.html"
    assert cli("tournament", "buggy", "worm", "dummy", "--out", path)[0] == 0
    tab.goto(path.as_uri())
    tab.click(".cross tr:last-child button")
    tab.expect(".names", "dummy")
    play_to_the_end(tab)
