"""A newcomer's first questions: a brain for my body, did this run improve, and which is better."""

# ruff: noqa: F811

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

import jaxgene
from jaxgene.analysis import live
from jaxgene.core.layout import Layout
from jaxgene.games import BUILT_IN
from jaxgene.store import checks
from jaxgene.studio.advice import on_screen
from tests.studio.test_studio import at_both_widths, own_tab, tab  # noqa: F401
from tests.studio.using import box, go, hold, press, problem
from tests.support import ANY_GAME, ROOT, ZOO, cart, fits, reseal
from tests.support.browser import CHROMIUM, DESKTOP, PHONE, studio_of

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
SHORT = ANY_GAME | {"fight_seconds": 0.5}


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    jaxgene.evolve("walk", out=folder / "walk", generations=40, max_spheres=6)
    for name, elite in (("plain", 0), ("elite", 2)):
        jaxgene.evolve(out=folder / name, generations=1, elite=elite, **SHORT)
    for game in BUILT_IN:
        jaxgene.evolve(out=folder / f"{game}-run", generations=1, game=game, **SHORT)
    jaxgene.evolve(out=folder / "bare", generations=1, **ZOO | {"founders": "dummy"} | SHORT)
    (folder / "sub").mkdir()
    cart().save(folder / "sub" / "x.json")
    shutil.copy(folder / "sub" / "x.json", folder / "LOUD.JSON")
    with studio_of(folder, "--game", f"{ROOT}/examples/possession.py:POSSESSION") as opened:
        yield opened


def by_key(tab, name):
    tab.get_by_role("button", name=name, exact=True).press("Enter")


def draft(tab):
    return json.loads(tab.evaluate("sessionStorage['jaxgene-own-draft']"))["stored"]["creature"]


@at_both_widths
def test_a_drawn_body_gets_a_brain_that_can_be_stopped_continued_edited_and_undone(tab, studio):
    go(tab, "Workshop")
    by_key(tab, "Open")
    for _ in range(4):
        box(tab, "Picked").select_option("0")
        by_key(tab, "Add a part to it")
    drawn = draft(tab)
    by_key(tab, "Find a brain")
    expect(tab.get_by_role("button", name="Keep looking")).to_be_visible()
    expect(tab.locator(".found")).to_contain_text(re.compile(r"wins (9\d|100)%"))
    held = hold(tab, "brain")
    by_key(tab, "Keep looking")
    by_key(tab, "Stop")
    assert held.pop().request.post_data_json["generation"] == 20
    found = jaxgene.Creature.from_dict(draft(tab))
    assert jaxgene.fight(found, "dummy", any_bearing=True, seed=5).wins >= 12
    assert (
        jaxgene.anatomy(found).body_id == jaxgene.anatomy(jaxgene.Creature.from_dict(drawn)).body_id
    )
    expect(tab.get_by_role("button", name="Keep looking")).to_be_focused()
    tab.locator(".reflexes summary").press("Enter")
    box(tab, "Picked").select_option("2")
    box(tab, "Raises its limb number").fill("0.5")
    edited = jaxgene.phenotype.pack.packed(jaxgene.Creature.from_dict(draft(tab)))
    assert edited.reflexes[2, jaxgene.genome.reflexes.NAMES.index("lift")] == pytest.approx(0.5)
    for _ in range(2):
        by_key(tab, "Undo")
    assert draft(tab) == drawn


@at_both_widths
def test_a_finished_run_is_judged_and_opens_its_report(tab, studio, cli):
    go(tab, "walk")
    expect(tab.locator(".verdict")).to_contain_text("Generations 0 to 39. This")
    assert tab.locator(".charts polyline").first.get_attribute("points").count(" ") > 2  # checks
    verdict = tab.inner_text(".verdict strong")
    assert verdict in cli("status", studio.folder / "walk")[1]
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="Open the report").press("Enter")
    expect(opened.value.locator(".verdict b")).to_have_text(verdict.partition(". ")[2])
    expect(opened.value.locator(".tally")).to_contain_text("From the start")
    assert opened.value.evaluate("origin") == "null"
    opened.value.close()


@pytest.mark.parametrize("game", BUILT_IN)
def test_the_report_of_each_game_opens_and_says_who_is_ahead(tab, game):
    go(tab, f"{game}-run")
    with tab.context.expect_page() as opened:
        tab.get_by_role("link", name="Open the report").press("Enter")
    with opened.value as report:
        expect(report.locator("body")).to_contain_text(BUILT_IN[game].wins)
        for size in (DESKTOP, PHONE):
            report.set_viewport_size(size)
            expect(report.locator(".tally")).to_contain_text(re.compile(r"\d"))
            assert fits(report)


def test_a_zoo_with_no_keeper_has_its_map(tab):
    go(tab, "bare")
    expect(tab.locator(".creatures")).to_contain_text("No cell is filled yet")
    expect(tab.locator(".map td")).to_have_count(320)


@at_both_widths
def test_two_runs_are_compared(tab):
    expect(tab.locator(".runs")).to_contain_text("chase, settings of its own")
    for name in ("plain", "elite"):
        box(tab, f"Compare {name}").press(" ")
    by_key(tab, "Compare the ticked runs")
    expect(tab.locator("tr").last).to_have_text("elite02")
    expect(tab.locator(".verdict")).to_contain_text("do not show that any of these settings")
    assert tab.locator("figure").first.locator(".dot").count() == 2


@pytest.mark.parametrize("trend", ["improved", "unclear", "mixed", "worse"])
def test_a_stopped_runs_verdict_of_each_kind_says_which_generations_it_is_of(tab, studio, trend):
    shutil.copytree(
        studio.folder / "walk", out := studio.folder / trend, ignore=lambda *_: ["analysis"]
    )
    reseal(out, generations=99)
    [first, *_] = checks.read(Layout(out), 99)
    checks.write(Layout(out), [first._replace(trend=trend, sentence=live._OPENINGS[trend])])
    go(tab, trend)
    said = f"Generations 0 to {first.generation}. {live._OPENINGS[trend]}"
    expect(tab.locator(".verdict")).to_have_text(said)


def test_the_prey_is_watched_in_its_own_fight_and_colour(tab):
    go(tab, "chase-run")
    tab.locator(".card.champion", has_text="prey").click()
    press(tab, "Watch it")
    expect(tab.locator(".name").first).to_contain_text("prey")
    expect(tab.locator(".name").first).to_have_css("color", "rgb(20, 80, 205)")


def test_the_arena_follows_a_file_remembers_and_goes_back(tab, studio):
    tab.goto(f"{studio.address}#arena?a=LOUD.JSON&b=dummy&starts=8")
    expect(tab.locator(".score")).to_be_in_viewport()
    (studio.folder / "LOUD.JSON").write_text(jaxgene.load("worm").to_json())
    expect(tab.locator(".score")).to_contain_text("worm")
    box(tab, "Game").select_option("custom:possession")
    expect(tab.locator(".tally")).to_contain_text("Root to ball")
    go(tab, "Runs")
    go(tab, "Arena")
    expect(box(tab, "Game")).to_have_value("custom:possession")
    for _ in range(3):
        tab.go_back()
    expect(box(tab, "Game")).to_have_value("")


def test_controls_show_what_is_there_and_save_goes_back_to_its_file(tab, studio):
    tab.goto(f"{studio.address}#workshop?open=starfish")
    expect(box(tab, "Description")).to_have_value(jaxgene.load("starfish").about)
    box(tab, "Picked").select_option("13")
    expect(box(tab, "Radius number")).to_have_value("20")
    box(tab, "Radius number").fill("16")
    grown = jaxgene.phenotype.develop.grow(jaxgene.Creature.from_dict(draft(tab)))
    assert grown[13].radius == pytest.approx(0.16, abs=1e-5)
    tab.goto(f"{studio.address}#workshop?open=sub/x.json&opponent=wrestler")
    expect(tab.locator(".score")).to_contain_text("won")
    press(tab, "Save…")
    expect(box(tab, "File name")).to_have_value("sub/x.json")
    box(tab, "File name").fill(".secret")
    press(tab, "Save the file")
    expect(problem(tab)).to_contain_text("hidden")
    box(tab, "File name").fill("y")
    press(tab, "Save the file")
    expect(tab.get_by_role("link", name="Start a run from it")).to_have_attribute(
        "href", re.compile("game=sumo")
    )


def test_an_old_bookmark_finds_its_screen_only_in_a_browser_that_has_the_token(own_tab, studio):
    old = re.sub(r"token=[\w-]+", "token=old", studio.address)
    expect(own_tab.locator("h1")).to_have_text("Runs")
    own_tab.goto(f"{old}#arena")
    expect(own_tab.locator("h1")).to_have_text("Arena")
    own_tab.evaluate("localStorage.clear()")
    answer = own_tab.goto(f"{old}#start")
    assert answer.status == 403 and studio.address.partition("token=")[2] not in answer.text()
    own_tab.goto(studio.address)
    expect(own_tab.locator("h1")).to_have_text("Start a run")


def test_errors_advise_only_what_the_screen_has():
    assert on_screen("It is wide. Raise ring_radius.", "series").endswith("creature or game.")
    assert on_screen("It is taken. Choose another.", "plan") == "It is taken. Choose another."
