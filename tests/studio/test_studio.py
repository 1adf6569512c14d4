"""Each screen of the studio in a real Chromium, at desktop and phone width."""

import dataclasses
import re
import shutil

import pytest
from playwright.sync_api import expect

import jaxgene
from jaxgene.phenotype.pack import packed
from tests.support import TINY, ZOO, cart, fits, picture
from tests.support.browser import CHROMIUM, DESKTOP, PHONE, browser_tab, studio_of

NAME = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")


@pytest.fixture(scope="module")
def studio(tiny_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    shutil.copytree(tiny_run.path, folder / "runs" / NAME)
    for path in shutil.copytree(tiny_run.path, folder / "broken").rglob("run.json"):
        path.write_text("{")
    jaxgene.evolve(out=folder / "zoo", generations=3, **ZOO)
    jaxgene.Settings(**TINY).save(folder / "tiny.toml")
    dataclasses.replace(cart(), name=NAME).save(folder / "cart.json")
    (folder / "bad.json").write_text('{"root_radius": 7}')
    with studio_of(folder) as opened:
        yield opened


@pytest.fixture(
    params=[DESKTOP, pytest.param(PHONE, marks=pytest.mark.portability)], ids=["desktop", "phone"]
)
def tab(request, studio):
    with browser_tab(studio.home, request.param) as opened:
        opened.goto(studio.address)
        yield opened
        assert fits(opened)


def go(tab, name):
    tab.get_by_role("link", name=name, exact=True).first.click()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def box(tab, label):
    return tab.get_by_label(label, exact=True)


def problem(tab):
    return tab.locator(".problem:visible")


def test_a_run_shows_its_curves_fight_and_creatures(tab, studio):
    go(tab, "broken")
    expect(problem(tab)).to_contain_text("both damaged")
    go(tab, "Runs")
    go(tab, "zoo")
    expect(tab.locator(".map .card")).to_have_count(len(jaxgene.Run(studio.folder / "zoo").cells()))
    assert fits(tab)
    go(tab, "Runs")
    go(tab, f"runs/{NAME}")
    expect(tab.locator(".name").first).to_have_text(f"{NAME}@5")
    expect(tab.locator("h1")).to_have_text(f"runs/{NAME} complete")
    assert tab.locator(".charts polyline").count() == 10 and fits(tab)
    for generation, outcome in (("9", problem(tab)), ("2", tab.locator(".card").first)):
        box(tab, "Generation").fill(generation)
        box(tab, "Generation").press("Enter")
        expect(outcome).to_be_visible()
    expect(problem(tab)).to_have_count(0)
    tab.locator(".card").first.press("Enter")
    tab.keyboard.press("Enter")
    champion = jaxgene.Run(studio.folder / "runs" / NAME).metrics[2]["champion"]
    expect(tab.locator(".score")).to_contain_text(f"{NAME}@2:{champion} won")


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
    expect(tab.locator(".result")).to_contain_text(seen.summary)
    press(tab, "Brain")
    assert tab.locator(".wired b").all_inner_texts() == ["motor", "constant k"]
    assert tab.locator(".wired > svg path").count() == 1
    kinds = {"page": b"<canvas", "video": b"ftypisom"}
    for kind in ("page", "video")[: 1 + (tab.viewport_size == DESKTOP)]:
        with tab.expect_download(timeout=120_000) as saved:
            press(tab, f"Save as a {kind}")
        assert kinds[kind] in saved.value.path().read_bytes()


def test_a_creature_is_built_from_nothing_wired_mended_and_saved(tab, studio):
    spheres, name = box(tab, "Picked").locator("option"), f"made {tab.viewport_size['width']}"
    go(tab, "Workshop")
    box(tab, "Name").fill(name)
    for count in (2, 3):
        box(tab, "Picked").select_option("0")
        press(tab, "Add a part to it")
        expect(spheres).to_have_count(count)
    before = picture(tab, ".body")
    box(tab, "Around its parent").fill("80")
    expect(problem(tab)).to_contain_text("Spheres overlap: 1 and 2 by")
    assert picture(tab, ".body") != before
    press(tab, "Undo")
    expect(problem(tab)).to_have_count(0)
    press(tab, "Redo")
    expect(problem(tab)).to_have_count(1)
    tab.keyboard.press("Control+z")
    expect(box(tab, "Around its parent")).to_have_value("-90")
    box(tab, "Repeat").fill("3")
    expect(spheres).to_have_count(5)
    box(tab, "Radius").fill("12")
    press(tab, "Add a neuron")
    box(tab, "n1 type").select_option("smooth")
    box(tab, "n1 input 1").select_option("root.enemy_root_azimuth")
    box(tab, "Motor").select_option("n1")
    box(tab, "Motor times").fill("-2")
    box(tab, "Motor times").press("Tab")
    press(tab, "Remove steady")
    tab.reload()
    expect(spheres).to_have_count(5)
    expect(tab.locator(".score")).to_contain_text(f"{name} won")
    press(tab, "Save…")
    press(tab, "Save the file")
    expect(tab.locator(".said")).to_contain_text("Saved as")
    made = jaxgene.load(studio.folder / f"{name.replace(' ', '-')}.json")
    part = made.genotype.nodes[2]
    assert (part.motor[:2], [n.type for n in part.neurons]) == (("n1", -2), ["smooth"])
    assert packed(made).radius.round(2).tolist() == pytest.approx([0.12, 0.15, 0.12, 0.15, 0.15])

    box(tab, "Picked").select_option("2")
    press(tab, "Remove it")
    expect(spheres).to_have_count(2)
    press(tab, "Save…")
    press(tab, "Save the file")
    expect(problem(tab)).to_contain_text("already exists")
    press(tab, "Replace it")
    expect(tab.locator("dialog")).to_have_count(0)
    assert packed(jaxgene.load(studio.folder / f"{name.replace(' ', '-')}.json")).size == 2


def test_an_edit_does_not_fight_before_it_is_checked(tab):
    go(tab, "Workshop")
    press(tab, "Add a part to it")
    expect(box(tab, "Picked").locator("option")).to_have_count(2)
    with tab.expect_request(
        lambda asked: "api/fight" in asked.url and "buggy" in asked.post_data
    ) as checked:
        box(tab, "Opponent").select_option("buggy")
    tab.route(re.compile("api/body"), lambda _: None)  # never answered
    box(tab, "Radius").fill("12")
    with tab.expect_request(re.compile("api/fight")) as next_fight:
        box(tab, "Opponent").select_option("dummy")
    assert next_fight.value.post_data_json["a"] == checked.value.post_data_json["a"]


def test_an_evolved_creature_is_opened_and_bred_by_eye(tab):
    def draft():
        return jaxgene.Creature.from_dict(
            tab.evaluate("JSON.parse(localStorage['jaxgene-draft-1']).creature")
        )

    go(tab, "Workshop")
    box(tab, "Start again from").select_option("alpha")
    press(tab, "Open")
    expect(box(tab, "Name")).to_have_value("alpha")
    press(tab, "Make mutants")
    expect(tab.locator(".card")).to_have_count(8)
    tab.locator(".card").last.click()
    assert packed(draft()).digest != packed(jaxgene.load("alpha")).digest
    press(tab, "Undo")
    assert draft() == jaxgene.load("alpha")
    press(tab, "To the arena")
    expect(tab.locator(".name")).to_have_text(["alpha", "buggy"])


def test_a_run_is_started_watched_stopped_and_resumed(tab, studio):
    name, state = f"new-{tab.viewport_size['width']}", tab.locator("h1 .state")
    go(tab, "Start a run")
    box(tab, "Experiment").select_option("tiny.toml")
    box(tab, "Folder for the run").fill("zoo")
    expect(problem(tab)).to_contain_text("Choose another")
    box(tab, "Folder for the run").fill(name)
    box(tab, "Founders").select_option("buggy")
    expect(problem(tab)).to_contain_text("max_spheres")
    press(tab, "Add another to founders")
    for role in ("Founders", "Opponents"):
        box(tab, role).select_option("cart.json")
    press(tab, "Remove buggy")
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


def test_no_edit_is_lost_with_the_connection_or_the_studio(tmp_path):
    expected = ("ERR_CONNECTION", "ERR_INTERNET_DISCONNECTED", "ERR_EMPTY_RESPONSE", "403", "503")
    with browser_tab("http://127.0.0.1", expected=expected) as tab:
        spheres = box(tab, "Picked").locator("option")
        with studio_of(tmp_path) as studio:
            tab.goto(f"{studio.address}#workshop")
            expect(tab.locator(".score")).to_be_visible()
            tab.context.set_offline(True)
            press(tab, "Add a part to it")
            expect(problem(tab)).to_contain_text("connection to the studio is lost")
            # A test fight, not the page's own probe, is first to find the connection back.
            tab.route(re.compile("api/creature"), lambda probe: probe.abort("internetdisconnected"))
            tab.context.set_offline(False)
            with tab.expect_response(re.compile("api/series")):
                box(tab, "Opponent").select_option("buggy")
            tab.unroute_all(behavior="wait")
            expect(spheres).to_have_count(2)
        press(tab, "Add a part to it")
        with studio_of(tmp_path, studio.port) as again:
            expect(problem(tab)).to_contain_text("token is missing or old")
            tab.goto(f"{again.address}#workshop")
            expect(spheres).to_have_count(3)
