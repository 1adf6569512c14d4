"""The workshop in a real Chromium: it never loses work, and changes only what it says."""

import json
import re
from random import Random

import numpy as np
import pytest
from playwright.sync_api import expect

import jaxgene
from jaxgene.phenotype.circuit import grow_circuit
from jaxgene.phenotype.develop import sketch
from jaxgene.phenotype.pack import packed
from jaxgene.store.names import built_in_creatures
from jaxgene.view.scene import standing
from tests.studio.using import box, go, hold, press, problem
from tests.support import cart, fits, picture
from tests.support.browser import CHROMIUM, DESKTOP, PHONE, studio_of, tab_of

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with studio_of(tmp_path_factory.mktemp("workshop")) as opened:
        yield opened


@pytest.fixture
def tab(request, shared_tab, studio):
    """Its test fights are never answered, to save time, until a test calls `unroute_all`."""
    tab = shared_tab
    tab.set_viewport_size(getattr(request, "param", DESKTOP))
    hold(tab.context, "fight|series")
    tab.goto(f"{studio.address}#workshop")
    expect(box(tab, "Name")).to_be_visible()
    yield tab
    assert fits(tab)
    tab.evaluate("localStorage.clear(), sessionStorage.clear()")
    tab.goto("about:blank")
    for routed in (tab, tab.context):
        routed.unroute_all()


def draft(tab):
    """The contents of the creature file that the tab is editing."""
    expect(box(tab, "Name")).to_be_visible()
    return tab.evaluate("JSON.parse(sessionStorage['jaxgene-own-draft']).stored.creature")


def body(tab):
    return sketch(jaxgene.Creature.from_dict(draft(tab)))


def shape(spheres):
    return sorted((*np.round(s.position, 6) + 0.0, round(s.radius, 6)) for s in spheres)


def spheres(tab):
    return box(tab, "Picked").locator("option")


def open_creature(tab, name, sphere=0):
    box(tab, "Start again from").select_option(name)
    press(tab, "Open")
    expect(box(tab, "Name")).to_have_value(name)
    box(tab, "Picked").select_option(str(sphere))


@pytest.mark.parametrize("tab", [DESKTOP, PHONE], indirect=True)
def test_a_creature_is_built_from_nothing_wired_mended_and_saved(tab, studio):
    name = f"made-{tab.viewport_size['width']}"
    box(tab, "Name").fill(name)
    for count in (2, 3):
        box(tab, "Picked").select_option("0")
        tab.get_by_role("button", name="Add a part to it").dblclick()
        expect(spheres(tab)).to_have_count(count)
    before = picture(tab, ".body")
    box(tab, "Around its parent number").fill("80")
    expect(problem(tab)).to_contain_text("Spheres overlap: 1 and 2 by")
    assert picture(tab, ".body") != before
    press(tab, "Save…")
    press(tab, "Save the file")
    expect(problem(tab.locator("dialog"))).to_contain_text("Not saved")
    assert not (studio.folder / f"{name}.json").exists()
    press(tab, "Cancel")
    press(tab, "Undo")
    expect(box(tab, "Around its parent")).to_have_value("-90")
    box(tab, "Repeat").fill("3")
    box(tab, "Radius").fill("12")
    box(tab, "Most spheres").fill("4")
    expect(problem(tab)).to_contain_text("more than 4 spheres. Remove some, lower Repeat, or raise")
    box(tab, "Most spheres").fill("5")
    press(tab, "Add a neuron")
    box(tab, "n1 type").select_option("smooth")
    box(tab, "n1 input A").select_option("root.enemy_root_azimuth")
    expect(tab.locator("fieldset").last).to_contain_text(re.compile("slowly.*direction of the opp"))
    box(tab, "Motor").select_option("n1")
    box(tab, "Motor times").fill("-2")
    tab.context.unroute_all()
    tab.reload()
    expect(box(tab, "Picked")).to_have_value("2")
    expect(tab.locator(".score")).to_contain_text(f"{name} won")
    press(tab, "Save…")
    press(tab, "Save the file")
    expect(tab.locator(".said")).to_contain_text("Saved as")
    expect(box(tab, "Opponent")).to_contain_text(f"{name}.json")
    made = jaxgene.load(studio.folder / f"{name}.json")
    part = made.genotype.nodes[2]
    assert (part.motor[:2], [n.type for n in part.neurons]) == (("n1", -2), ["smooth"])
    assert packed(made).radius.round(2).tolist() == pytest.approx([0.12, 0.15, 0.12, 0.15, 0.15])

    for sphere, left in (("4", 4), ("2", 2)):  # a chain's last, and then its first
        box(tab, "Picked").select_option(sphere)
        press(tab, "Remove it")
        expect(spheres(tab)).to_have_count(left)
    press(tab, "Save…")
    press(tab, "Save the file")
    expect(problem(tab)).to_contain_text("already exists")
    press(tab, "Replace it")
    expect(tab.locator("dialog")).to_have_count(0)
    assert packed(jaxgene.load(studio.folder / f"{name}.json")).size == 2
    press(tab, "To the arena")
    expect(tab.locator(".name")).to_have_text([name, "buggy"])


def test_typing_is_a_step_of_the_one_history_and_no_number_changes_nothing(tab):
    open_creature(tab, "buggy", 1)
    first, weight = draft(tab), box(tab, "drive input B times")
    weight.fill("2.5")
    weight.press("Tab")
    second = draft(tab)
    weight.fill("")
    weight.press_sequentially("-3.25")
    third = draft(tab)
    assert third["nodes"][1]["neurons"][1]["inputs"][1]["weight"] == -3.25
    weight.press("Control+z")
    expect(weight).to_have_value("2.5")
    weight.press("End")
    for _ in "2.5":
        weight.press("Backspace")
    expect(tab.locator(".hint:visible")).to_have_text("A number from -10 to 10")
    assert draft(tab) == second
    weight.press("Control+z")
    expect(weight).to_have_value("2.5")
    weight.fill("99")
    weight.press("Tab")
    expect(weight).to_have_value("2.5")
    box(tab, "Time in seconds").press("Control+z")
    tab.reload()
    for name, expected in (("Redo", third), ("Undo", second), ("Undo", first)):
        press(tab, name)
        assert draft(tab) == expected


def test_arrow_keys_in_a_menu_lose_no_wiring(tab):
    open_creature(tab, "buggy", 1)
    before, menu = draft(tab), box(tab, "drive type")
    for key, kind in (("End", "spinal"), ("ArrowUp", "constant"), ("Home", "add")):
        menu.press(key)
        expect(menu).to_have_value(kind)
        expect(menu).to_be_focused()
    assert jaxgene.Creature.from_dict(draft(tab)) == jaxgene.Creature.from_dict(before)


@pytest.mark.parametrize(("route", "action"), [("creature", "Open"), ("mutants", "Make mutants")])
def test_a_late_answer_replaces_no_newer_work(route, action, tab):
    open_creature(tab, "worm")
    held = hold(tab, route)
    with tab.expect_request(re.compile(f"api/{route}")):
        press(tab, action)
    box(tab, "Name").fill("newer")
    with tab.expect_response(re.compile(f"api/{route}")) as late:
        held[0].continue_()
    late.value.finished()
    with tab.expect_response(re.compile("api/check")):
        box(tab, "Radius").fill("10")
    assert draft(tab)["name"] == "newer" and tab.locator(".card").count() == 0


def test_only_a_checked_creature_fights(tab):
    tab.context.unroute_all()
    tab.reload()
    expect(tab.locator(".score")).to_be_visible()
    checks, fights = hold(tab, "check"), hold(tab, "fight")
    press(tab, "Add a part to it")
    box(tab, "Opponent").select_option("buggy")
    expect(tab.locator(".score")).to_have_count(0)
    assert not fights
    with tab.expect_request(re.compile("api/fight")) as asked:
        checks[0].continue_()
    assert asked.value.post_data_json["match"]["a"] == draft(tab)


def test_mutants_have_names_and_results_and_come_and_go_with_their_parent(tab):
    open_creature(tab, "worm")
    press(tab, "Make mutants")
    said = tab.locator(".card").last.inner_text()
    tab.locator(".card").last.click()
    child = jaxgene.Creature.from_dict(draft(tab))
    score = jaxgene.fight(child, "dummy", starts=8)
    assert child.name == "worm mutant 8" and child.genotype != jaxgene.load("worm").genotype
    assert f"won {score.wins}, drew {score.draws} and lost {score.losses}" in said
    expect(tab.locator(".card").first).to_contain_text("worm mutant 8.1")
    press(tab, "Undo")
    expect(tab.locator(".card").last).to_have_text(said, use_inner_text=True)
    assert jaxgene.Creature.from_dict(draft(tab)) == jaxgene.load("worm")
    box(tab, "Name").fill("another")
    expect(tab.locator(".card")).to_have_count(0)


def test_shared_genes_are_shown_and_can_be_separated(tab):
    open_creature(tab, "buggy", 6)
    expect(tab.locator(".kin")).to_contain_text("its brain or Repeat also changes spheres 3 and 4.")
    press(tab, "Give it genes of its own")
    expect(tab.locator(".kin")).to_have_count(0)
    press(tab, "Add a neuron")
    assert [len(sphere.node.neurons) for sphere in body(tab)] == [0, 2, 2, 0, 0, 1, 1]

    open_creature(tab, "flail", 1)
    before = shape(body(tab))
    for count in (2, 1):
        box(tab, "Repeat").fill(str(count))
        box(tab, "Repeat").blur()
        expect(spheres(tab)).to_have_count(len(before) + count - 1)
    assert shape(body(tab)) == before


def test_a_drag_is_one_step_and_none_if_it_comes_back(tab):
    open_creature(tab, "flail", 1)
    before = draft(tab)
    for stops, undos in (((0.5, 0), 0), ((0.5, 0.2), 1)):
        box(tab, "Repeat").hover(position={"x": 6, "y": 8})
        track = box(tab, "Repeat").bounding_box()
        tab.mouse.down()
        for share in stops:
            tab.mouse.move(track["x"] + share * track["width"], track["y"] + 8, steps=2)
            assert (draft(tab) == before) == (share == 0)
        tab.mouse.up()
        for _ in range(undos):
            tab.keyboard.press("Control+z")
        assert draft(tab) == before


_EVERY_EDIT = """async (creature) => {
  const [{ grow }, limbs] = [await import("studio/body.js"), await import("studio/limbs.js")];
  const after = (picked, ...edits) => {
    const work = { creature: structuredClone(creature), picked };
    for (const edit of edits) edit(work);
    return work.creature;
  };
  const body = grow(creature);
  const edits = body.map((part) => ({
    separated: after(part.path, (work) => limbs.carefully(limbs.separate, work)),
    removed: part.root ? null : after(part.path, (work) => limbs.carefully(limbs.remove, work)),
    repeated: limbs.chainOf(creature, part).length > 1 ? null :
      after(part.path, ...[2, 1].map((count) => (work) => limbs.repeat(work, count))),
  }));
  return JSON.stringify({ centres: body.map((part) => part.centre), edits });
}"""


def wires(grown):
    """Of every live neuron, but for those that carry nothing."""
    cells = grow_circuit(grown).items()
    return {
        at: [wire[:2] for wire in cell.wires if wire.source and wire.weight] for at, cell in cells
    }


def test_an_edit_of_any_sphere_changes_no_other(tab):
    def grown(contents):
        return sketch(jaxgene.Creature.from_dict(contents))

    for creature in map(jaxgene.load, built_in_creatures()):
        made, whole = json.loads(tab.evaluate(_EVERY_EDIT, creature.to_dict())), sketch(creature)
        np.testing.assert_allclose(made["centres"], standing(whole).position, atol=1e-9)
        for i, (sphere, edit) in enumerate(zip(whole, made["edits"], strict=True)):
            apart = grown(edit["separated"])
            assert shape(apart) == shape(whole) and wires(apart) == wires(whole)
            assert [other.node.id for other in apart].count(apart[i].node.id) == 1
            if edit["removed"]:
                others = [s for s in whole if s.path[: len(sphere.path)] != sphere.path]
                assert shape(grown(edit["removed"])) == shape(others)
            if edit["repeated"]:
                assert shape(grown(edit["repeated"])) == shape(whole)


class Walker:
    """A tab, and the plain list of steps that its draft must hold."""

    def __init__(self, tab, steps, at):
        self.tab, self.steps, self.at = tab, list(steps), at
        self.check()

    def check(self):
        expected = self.steps[self.at]
        assert draft(self.tab) == expected
        assert box(self.tab, "Name").input_value() == expected["name"]

    def edit(self, rng):
        tab, label = (
            self.tab,
            rng.choice(["Name", "Radius number", "Add a neuron", "Add a part to it"]),
        )
        if label.startswith("Add"):
            tab.get_by_role("button", name=label).press("Enter")
        else:
            box(tab, label).fill(f"{rng.uniform(8, 20):.3f}")
            box(tab, label).blur()
        now = draft(tab)
        assert now != self.steps[self.at]
        self.steps, self.at = [*self.steps[: self.at + 1], now], self.at + 1

    def step(self, by):
        self.tab.keyboard.press("Control+z" if by < 0 else "Control+Shift+z")
        self.at = min(max(self.at + by, 0), len(self.steps) - 1)

    def reopened(self, how):
        """In a second tab: by its address, or duplicated with the session's storage."""
        if how == "duplicate":
            with self.tab.context.expect_page() as opened:
                self.tab.evaluate("void open(location.href)")
            return Walker(opened.value, self.steps, self.at)
        other = self.tab.context.new_page()
        other.goto(self.tab.url)
        return Walker(other, self.steps, self.at)

    def check_every_step(self):
        for by in [-1] * self.at + [1] * (len(self.steps) - 1):
            self.step(by)
            assert draft(self.tab) == self.steps[self.at]


def test_a_random_walk_in_two_tabs_loses_no_step(tab, studio):
    rng, saved = Random(0), {}
    first = Walker(tab, [draft(tab)], 0)
    walkers = [first, first.reopened("address")]
    moves = ["edit"] * 10 + ["undo"] * 6 + ["redo"] * 3 + ["reload"] * 3 + ["save"]
    moves += ["duplicate"]
    for k, move in enumerate(rng.sample(moves, len(moves))):
        walker = rng.choice(walkers)
        if move == "edit":
            walker.edit(rng)
        elif move in ("undo", "redo"):
            walker.step(1 if move == "redo" else -1)
        elif move == "reload":
            walker.tab.reload()
        elif move == "save":
            press(walker.tab, "Save…")
            box(walker.tab, "File name").fill(name := f"walk-{k}.json")
            with walker.tab.expect_response(re.compile("api/save")) as answer:
                press(walker.tab, "Save the file")
            if answer.value.json() == name:
                saved[name] = jaxgene.Creature.from_dict(walker.steps[walker.at])
            else:  # its spheres overlap
                press(walker.tab, "Cancel")
            expect(walker.tab.locator("dialog")).to_have_count(0)
        else:
            walker.edit(rng)
            walkers.append(walker.reopened(move))
        for each in walkers:
            each.check()
    for walker in walkers:
        walker.edit(rng)
    for walker in walkers:  # each tab's work outlives it
        later = walker.reopened("address")
        if walker is not first:
            walker.tab.close()
        later.check_every_step()
        later.tab.close()
    assert saved and {name: jaxgene.load(studio.folder / name) for name in saved} == saved


def test_a_draft_of_the_last_release_opens_and_a_full_browser_says_so(tab, studio):
    old = json.dumps({"creature": cart().to_dict(), "past": []})
    tab.evaluate("text => localStorage['jaxgene-draft-1'] = text", old)
    tab.reload()
    tab.get_by_text("Drafts of other tabs (1)").click()
    go(tab, cart().name)
    expect(spheres(tab)).to_have_count(4)
    tab.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    tab.once("dialog", lambda warning: warning.accept())  # on leaving
    press(tab, "Add a neuron")
    expect(problem(tab)).to_contain_text("no room for the draft")


def test_no_edit_is_lost_with_the_connection_or_the_studio(browser, tmp_path):
    expected = ("ERR_CONNECTION", "ERR_INTERNET_DISCONNECTED", "ERR_EMPTY_RESPONSE", "403", "503")
    with tab_of(browser, "http://127.0.0.1", expected=expected) as tab:
        with studio_of(tmp_path) as studio:
            tab.goto(f"{studio.address}#workshop")
            expect(tab.locator(".score")).to_be_visible()
            tab.context.set_offline(True)
            press(tab, "Add a part to it")
            expect(problem(tab)).to_contain_text("connection to the studio is lost")
            tab.context.set_offline(False)
            expect(tab.locator(".score")).to_be_visible()
        press(tab, "Add a part to it")
        with studio_of(tmp_path, port=studio.port) as again:
            expect(problem(tab)).to_contain_text("token is missing or old")
            tab.goto(f"{again.address}#workshop")
            expect(spheres(tab)).to_have_count(3)
