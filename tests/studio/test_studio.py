"""Each screen of the studio in a real Chromium, at desktop and phone width."""

import dataclasses
import math
import re
import shutil

import pytest
from playwright.sync_api import expect

import jaxgene
from jaxgene.core.layout import Layout
from jaxgene.store import checks
from tests.api.test_agents import network_for
from tests.studio.using import box, ending, go, hold, press, problem
from tests.support import TINY, ZOO, cart, fits
from tests.support.browser import CHROMIUM, DESKTOP, PHONE, studio_of, tab_of

NAME = "<img src=x onerror=alert(1)>"
CHECK = checks.Check(0, 5, 20, 0.25, 0.1, "", 9, 2, 1, 0.0, "improved", "It has improved.")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")


@pytest.fixture(scope="module")
def studio(tiny_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    shutil.copytree(tiny_run.path, folder / "runs" / NAME)
    checks.write(Layout(folder / "runs" / NAME), [CHECK])
    for path in shutil.copytree(tiny_run.path, folder / "broken").rglob("run.json"):
        path.write_text("{")
    jaxgene.evolve(out=folder / "zoo", generations=3, **ZOO)
    jaxgene.Settings(**TINY).save(folder / "tiny.toml")
    dataclasses.replace(cart(), name=NAME).save(folder / "cart.json")
    large = TINY | {"population": 50, "fight_seconds": 0.1, "founders": str(folder / "cart.json")}
    jaxgene.evolve(out=folder / "large", generations=1, **large)
    jaxgene.evolve(out=folder / "hunt", generations=2, game="chase", **TINY)
    (folder / "worm").mkdir()  # as `jaxgene learn` leaves it, under a built-in's name
    (folder / "worm" / "learning.json").write_text("{}")
    jaxgene.Agent(cart(), network_for(cart())).save(folder / "worm" / "agent.json")
    (folder / "bad.json").write_text('{"root_radius": 7}')
    with studio_of(folder) as opened:
        yield opened


at_both_widths = pytest.mark.parametrize(
    "tab", [DESKTOP, PHONE], ids=["desktop", "phone"], indirect=True
)


@pytest.fixture
def tab(request, shared_tab, studio):
    shared_tab.set_viewport_size(getattr(request, "param", DESKTOP))
    shared_tab.goto("about:blank")  # or the page would remember the last test's choices
    shared_tab.goto(f"{studio.address}#runs")
    yield shared_tab
    assert fits(shared_tab)
    shared_tab.unroute_all()


@pytest.fixture
def own_tab(browser, studio):
    """For a test that changes the clock, or expects the browser to log refusals."""
    with tab_of(browser, studio.home, expected=("400", "403")) as opened:
        opened.goto(studio.address)
        yield opened


@at_both_widths
def test_a_run_shows_its_curves_fight_and_creatures(tab, studio):
    go(tab, "broken")
    expect(problem(tab)).to_contain_text("both damaged")
    go(tab, "Runs")
    expect(tab.locator(".runs")).to_contain_text("Generations 0 to 5. It")
    go(tab, "zoo")
    expect(tab.locator(".map .card")).to_have_count(len(jaxgene.Run(studio.folder / "zoo").cells()))
    expect(tab.locator(".map .card.champion")).to_have_count(1)
    expect(tab.locator(".charts")).to_contain_text("Cells filled")
    tab.locator(".map td").last.scroll_into_view_if_needed()
    for heading in (tab.locator(".map th[colspan]").last, tab.locator(".map th[scope]").last):
        expect(heading).to_be_in_viewport()
    tab.locator(".map .card").first.press("Enter")
    tab.get_by_role("button", name="Watch it").press("Enter")
    expect(tab.locator(".watching h2")).to_contain_text("A fight of zoo@2:")
    tab.get_by_role("button", name="Watch the newest").press("Enter")  # which disables it
    expect(tab.locator(".watching :focus")).to_have_count(1)
    tab.get_by_role("button", name="Latest").press("Enter")
    expect(tab).not_to_have_url(re.compile("generation="))  # so it follows the run again
    assert fits(tab)
    go(tab, "Runs")
    go(tab, f"runs/{NAME}")
    expect(tab.locator(".name").first).to_have_text(f"{NAME}@5")
    expect(tab.locator("h1")).to_have_text(f"runs/{NAME} complete")
    press(tab, "Play")
    expect(tab.locator(".clock")).not_to_have_value("0.00")  # it plays
    expect(tab.locator(".verdict")).to_contain_text("Generations 0 to 5. It is too early")
    expect(tab.locator(".charts h3").first).to_contain_text("panel")
    assert tab.locator(".charts polyline").count() >= 10 and fits(tab)
    box(tab, "Generation").fill("9")
    expect(tab.locator(".hint:visible")).to_have_text("A whole number from 0 to 5")
    box(tab, "Generation").fill("2")
    expect(tab.locator(".creatures [aria-busy=false]")).to_be_visible()
    tab.locator(".card.champion").press("Enter")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    champion = jaxgene.Run(studio.folder / "runs" / NAME).metrics[2]["champion"]
    expect(tab.locator(".score")).to_contain_text(f"{NAME}@2:{champion} won")


@at_both_widths
def test_the_arena_scores_plays_explains_and_saves(tab, tmp_path):
    go(tab, "Arena")
    box(tab, "Orange").select_option("bad.json")
    expect(problem(tab)).to_contain_text("bad.json: root_radius")
    box(tab, "Orange").select_option("cart.json")
    box(tab, "Blue").select_option("dummy")
    score = jaxgene.fight(cart(), "dummy")
    expect(tab.locator(".score")).to_contain_text(f"{NAME} won {score.wins}, drew {score.draws}")
    k = score.results.index("win", 1)
    with tab.expect_response(re.compile("api/fight")):
        press(tab, f"W{k + 1}")
    seen = jaxgene.replay(dataclasses.replace(cart(), name=NAME), "dummy", start=k)
    expect(tab.locator(".stale")).to_have_count(0)
    assert seen.summary in ending(tab)
    press(tab, "Brain")
    assert tab.locator(".wired b").all_inner_texts() == ["motor", "neuron “k”: constant"]
    assert tab.locator(".wired > svg path").count() == 1
    with tab.expect_download() as saved:
        press(tab, "Save as a page")
    assert b"<canvas" in saved.value.path().read_bytes()


def test_the_arenas_address_holds_its_state(tab):
    go(tab, "Arena")
    for side, generation in (("Orange", "1"), ("Blue", "0")):
        box(tab, side).select_option(label=f"runs/{NAME} (run)")
        box(tab, f"{side} generation").fill(generation)
    box(tab, "Fights").select_option("8")
    tab.get_by_label("Start facing any way").check()
    expect(tab.locator(".starts button")).to_have_count(8)
    tab.locator(".starts button").nth(4).click()
    expect(tab.locator(".stale")).to_have_count(0)
    before = tab.inner_text(".score"), ending(tab)
    assert before[0].startswith(f"{NAME}@1 won")
    tab.reload()
    expect(tab.locator(".name")).to_have_text([f"{NAME}@1", f"{NAME}@0"])
    expect(tab.locator(".starts [aria-pressed=true]")).to_contain_text("5")
    expect(tab.get_by_label("Start facing any way")).to_be_checked()
    assert (tab.inner_text(".score"), ending(tab)) == before
    box(tab, "Blue generation").fill("1")
    expect(tab.locator(".name")).to_have_text([f"{NAME}@1 (orange)", f"{NAME}@1 (blue)"])


def test_any_game_species_and_learned_fighter_can_be_picked(tab, studio):
    def agrees(a, b, **changes):
        score = jaxgene.fight(a, b, starts=8, **changes)
        said = f"won {score.wins}, drew {score.draws} and lost {score.losses}."
        expect(tab.locator(".score")).to_contain_text(said)
        return score

    hunt, learned = studio.folder / "hunt", studio.folder / "worm"
    tab.goto(f"{studio.address}#run?name=hunt")
    expect(tab.locator(".card.champion b")).to_have_count(2)
    tab.goto(f"{studio.address}#arena?a=hunt@1:predator&b=dummy&starts=8")
    box(tab, "Blue").select_option(label="hunt (run, prey)")
    box(tab, "Blue generation").fill("0")
    expect(tab.locator(".name").last).to_contain_text("hunt@0:prey")
    expect(tab.locator(".score")).to_contain_text("as the predator")
    agrees(f"{hunt}@1", f"{hunt}@0:prey")
    box(tab, "Blue").select_option(label="worm (learned)")
    box(tab, "Game").select_option("walk")
    tab.reload()
    score = agrees(f"{hunt}@1", learned, game="walk")
    expect(tab.locator(".score")).to_contain_text(
        f"worm covered {score.opponent_mean_fitness:.1f} m"
    )
    press(tab, "Watch worm")
    expect(tab.locator(".name").first).to_have_text("worm")
    alone = jaxgene.replay(learned, game="walk", fight_seconds=TINY["fight_seconds"])
    assert alone.summary in ending(tab)


def test_a_video_is_of_the_fight_that_was_picked_when_it_was_asked_for(tab, studio):
    tab.goto(f"{studio.address}#arena?a=cart.json&b=dummy&starts=8&fight=3")
    filming = hold(tab, "export")
    press(tab, "Save as a video")
    with tab.expect_request(re.compile("api/fight")) as playing:
        tab.locator(".starts button").nth(6).click()
    expect(tab.locator(".stale")).to_have_count(0)
    with tab.expect_download(timeout=120_000) as saved:
        filming[0].continue_()
    assert [r.post_data_json["fight"] for r in (filming[0].request, playing.value)] == ["3", "7"]
    assert saved.value.suggested_filename == "fight-3.mp4"
    assert b"ftypisom" in saved.value.path().read_bytes()


def test_a_bad_address_or_token_is_explained_and_shows_no_viewer(own_tab, studio):
    tab = own_tab
    for screen, said in {
        "arena?a=nobody": "nobody",
        "arena?a=/draft/gone": "does not have that draft",
        "arena?a=dummy&b=dummy&fight=0": "fight: must be greater than or equal to 1",
        "run?name=nothing": "nothing is not a run folder",
        "aren": 'no screen called "aren"',
        "start?population=1": "Population: must be greater than or equal to 2",
        "start?seed=1.5": "Seed: must be a valid integer",
    }.items():
        tab.goto(f"{studio.address}#{screen}")
        expect(problem(tab)).to_contain_text(said)
        expect(tab.locator(".viewer:visible")).to_have_count(0)
    tab.evaluate("localStorage.clear()")
    tab.goto(f"{studio.home}/?token=old")
    assert tab.inner_text("body").startswith("The token is missing or old.")


def test_a_runs_page_keeps_its_place_and_focus(tab, studio):
    tab.goto(f"{studio.address}#run?name=large&generation=0&page=9")
    expect(tab.locator(".creatures .more")).to_contain_text("Page 2 of 2")
    expect(tab.get_by_role("button", name="Next", exact=True)).to_be_disabled()
    expect(tab.locator(".settings")).to_contain_text("cart.json")
    card = tab.locator(".card").last
    card.press("Enter")
    tab.reload()
    expect(card).to_be_focused()
    tab.keyboard.press("Tab")
    with tab.expect_response(re.compile("api/run")):
        pass
    expect(tab.get_by_role("link", name="Fight it")).to_be_focused()
    tab.keyboard.press("Shift+Tab")
    expect(card).to_be_focused()
    expect(card).to_be_in_viewport()


def test_a_result_can_be_read_before_a_newer_champions_fight(own_tab, studio):
    tab = own_tab
    status, asked = studio.ask("run", name=f"runs/{NAME}") | {"state": "running"}, []
    tab.clock.install()
    tab.route(
        re.compile(r"api/run\?"), lambda r: r.fulfill(json=status | {"generation": len(asked)})
    )
    tab.on("request", lambda r: asked.extend([r] * ("api/champion" in r.url)))
    go(tab, f"runs/{NAME}")
    expect(tab.locator(".name").first).to_have_text(f"{NAME}@0")
    said = ending(tab)
    with tab.expect_response(re.compile(r"api/run\?")):
        tab.clock.fast_forward(1500)
    expect(tab.locator(".progress")).to_contain_text("Generation 1 of")
    assert (tab.inner_text(".result"), len(asked)) == (said, 1)
    tab.clock.fast_forward(6000)
    expect(tab.locator(".watching h2")).not_to_contain_text("generation 0")


def test_start_shows_the_limits_and_founders_that_will_hold(tab, studio):
    (studio.folder / "bred.toml").write_text('generations = 7\nfounders = ["cart.json"]')
    tab.goto(f"{studio.address}#start?experiment=bred.toml")
    box(tab, "Most fights").fill("5000")
    tab.reload()
    expect(tab.locator("pre")).to_contain_text("--generations 7 --fights 5000")
    expect(box(tab, "Generations")).to_have_attribute("placeholder", "7")
    expect(box(tab, "Founder 1").locator(":checked")).to_have_text("the experiment's: cart.json")


def test_every_screen_can_be_used_by_keyboard_alone(tab, studio):
    def reach(target, *keys):
        """By Tab alone, round the page. What has the focus must be in sight."""
        expect(target).to_be_enabled()
        for _ in range(200):
            if target.evaluate("element => element === document.activeElement"):
                break
            tab.keyboard.press("Tab")
        expect(target).to_be_focused()
        expect(target).to_be_in_viewport()
        for key in keys:
            tab.keyboard.press(key)

    def use(role, name):
        reach(tab.get_by_role(role, name=name, exact=True).first, "Enter")

    name = "keys"
    use("link", "zoo")
    reach(tab.locator(".map .card").first, "Enter")
    use("link", "Edit it")
    expect(box(tab, "Name")).to_have_value(re.compile("zoo@2:"))
    reach(box(tab, "Name"), "Control+a", *name)
    reach(box(tab, "Picked"), "ArrowDown")
    reach(box(tab, "Twist"), "ArrowRight")
    twist = box(tab, "Twist number").input_value()
    use("button", "Add a neuron")
    reach(box(tab, "n1 type"), "Home")
    expect(tab.locator(".score")).to_contain_text(f"{name} won")
    use("button", "Save…")
    tab.keyboard.press("Enter")
    use("link", "Start a run from it")
    reach(box(tab, "Seed"), "7")
    expect(tab.locator("pre")).to_contain_text(f"--seed 7 --founders {name}.json")
    reach(tab.get_by_role("button", name="Start"))
    use("link", "Arena")
    reach(box(tab, "Orange"), "End")
    expect(tab.locator(".score")).to_contain_text(f"{name} won")
    reach(tab.locator(".starts button").nth(1), "Enter")
    expect(tab.locator(".stale")).to_have_count(0)
    reach(tab.locator(".viewer"), "n")
    expect(tab.locator(".inspector")).to_be_visible()
    made = jaxgene.load(studio.folder / f"{name}.json").genotype
    assert float(twist) in [round(math.degrees(link.twist), 1) for link in made.links]


@at_both_widths
def test_a_run_is_started_watched_stopped_and_resumed(tab, studio):
    name, state = f"new-{tab.viewport_size['width']}", tab.locator("h1 .state")
    go(tab, "Start a run")
    box(tab, "Experiment").select_option("tiny.toml")
    box(tab, "Folder for the run").fill("zoo")
    expect(problem(tab)).to_contain_text("Choose another")
    box(tab, "Folder for the run").fill(name)
    box(tab, "Founder 1").select_option("buggy")
    expect(problem(tab)).to_contain_text("max_spheres")
    for role in ("Founder 2", "Opponent 1"):
        box(tab, role).select_option("cart.json")
    box(tab, "Founder 1").select_option("")
    box(tab, "Generations").fill("100000")
    words = f"--out {name} --generations 100000 --founders cart.json --opponents cart.json"
    expect(tab.locator("pre")).to_have_text(f"jaxgene train tiny.toml {words}")
    assert fits(tab)
    try:
        press(tab, "Start")
        for _ in range(2):
            expect(state).to_have_text("running")
            expect(tab.locator(".progress")).to_contain_text("a second")
            expect(tab.locator(".progress")).not_to_have_text(tab.inner_text(".progress"))
            press(tab, "Stop")
            expect(state).to_have_text("stopped")
            press(tab, "Resume")
    finally:
        expect(state).not_to_have_text("stopped")
        studio.ask("stop", name=name)
    expect(state).to_have_text("stopped")
    assert jaxgene.Run(studio.folder / name).opponents[0].name == NAME
