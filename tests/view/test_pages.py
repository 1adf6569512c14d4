"""What saved pages show of brains, touches and tournaments, in a browser."""

import base64
import dataclasses
import io
import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import jaxgene
from jaxgene.genome.neurons import NEURON_TYPES
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.view import cross_table, glossary, packing, scene
from jaxgene.view.film import Film
from jaxgene.view.render import COLOURS
from jaxgene.view.wiring import wiring_of
from tests.support import ball, cart, creature, fits, link, node, picture, wire
from tests.support.browser import PHONE


@pytest.fixture(scope="module")
def clinch():
    """It ends with the buggy's root behind the flail's limbs."""
    return jaxgene.replay("buggy", "flail")


def pixels(tab):
    data = base64.b64decode(picture(tab).partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), int)


def test_the_viewer_rebuilds_every_sphere_from_the_joints(clinch, tmp_path, visit):
    clinch.save(tmp_path / "f.html")
    tab, frames = visit(tmp_path / "f.html"), list(range(0, len(clinch.time), 21))
    script = """async ([packed, times]) => {
        const fight = new (await import("view/fight.js")).Fight(packed);
        return times.map((time) => fight.at(time).spheres.map((sphere) => sphere.centre));
    }"""
    whole, brief = packing.pack_fight(clinch, 10**7), packing.pack_briefly(clinch, 500)
    for packed, metres in ((whole, 0.002), (brief, 0.05)):
        seen = tab.evaluate(script, [json.loads(json.dumps(packed)), clinch.time[frames].tolist()])
        error = np.linalg.norm(seen - clinch.position[frames], axis=-1)
        kept = np.isin(clinch.time[frames].round(4), packed["time"])
        assert error[kept].max() < metres and error.mean() < metres


def test_limbs_do_not_hide_the_winning_touch(clinch, tmp_path, visit):
    clinch.save(tmp_path / "f.html")
    tab = visit(tmp_path / "f.html")
    tab.keyboard.press("End")
    for shown in (pixels(tab), np.asarray(Film(clinch, (640, 360)).frame(99), int)):
        red, green, blue = np.moveaxis(shown, -1, 0)
        rows, columns = ((red > 2.5 * green) & (blue < 40)).nonzero()  # the buggy's root
        size = 2.2 * len(shown) * clinch.radius[0] / 3.4
        assert len(rows) > 0.3 * np.pi * size**2
        assert abs(np.median(columns) - shown.shape[1] / 2) < 2 * size


def test_a_saved_brain_reads_in_words_with_every_input_whole(tmp_path, visit):
    inputs = [wire("root.nearest_enemy_elevation", 2), wire("2e13aaaaaa"), wire("touch", -0.5)]
    neurons = [
        {"id": "2e13aaaaaa", "type": "greater_than", "inputs": [wire("touch"), wire("touch")]},
        {"id": "77aaaaaaaa", "type": "if_greater_than", "inputs": inputs},
    ]
    nodes = [node("root", 1), node("arm", 0, wire("77aaaaaaaa"), neurons=neurons)]
    made = creature(nodes, [link("a", "root", "arm")])
    jaxgene.replay(ball(), made, fight_seconds=0.2).save(tmp_path / "f.npz")
    jaxgene.Trajectory.load(tmp_path / "f.npz").save(tmp_path / "f.html")
    tab = visit(tmp_path / "f.html")
    tab.set_viewport_size(PHONE)
    for key in "nn":
        tab.keyboard.press(key)
    assert tab.inner_text(".inspector p") == "the creature (blue): sphere 1"
    assert tab.locator(".brain .input").all_inner_texts()[:4] == [
        "= 1 × neuron 2",  # noqa: RUF001
        "A = 2 × nearest enemy elevation of the root",  # noqa: RUF001
        "B = 1 × neuron 1",  # noqa: RUF001
        "C = -0.5 × touch",  # noqa: RUF001
    ]
    text = tab.inner_text(".brain")
    assert "neuron 1: greater than" in text and glossary.neuron("greater_than") in text
    assert "2e13" not in text and "threshold 0" in text
    expect(tab.locator(".wired > svg path[d]")).to_have_count(6)
    cut = "all => all.some(each => each.scrollWidth > each.clientWidth + 1)"
    assert fits(tab) and not tab.locator(".brain li, .brain .input").evaluate_all(cut)
    tab.locator(".clock").fill("0.1")
    tab.keyboard.press("Enter")
    assert float(tab.input_value(".scrub")) == pytest.approx(0.1)


def test_an_agents_motor_is_shown_to_follow_its_policy():
    agent = jaxgene.Agent(cart(), lambda observation: np.ones(3))
    seen = jaxgene.replay(cart(), cart(), fight_seconds=0.1)
    kinds = {key: cell["kind"] for key, cell in wiring_of([agent, cart()], seen).items()}
    assert (kinds["1.motor"], kinds["5.motor"]) == ("policy", "motor") and "1.k" not in kinds


@pytest.mark.parametrize("stored", ["[", '{"9.x": {"kind": "add", "inputs": []}}', '{"1.k": 3}'])
def test_a_files_wiring_is_dropped_unless_it_fits(stored, tmp_path):
    jaxgene.replay(cart(), ball(), fight_seconds=0.1).save(tmp_path / "f.npz")
    assert jaxgene.Trajectory.load(tmp_path / "f.npz").wiring["1.k"]["kind"] == "constant"
    with np.load(tmp_path / "f.npz") as arrays:
        np.savez(tmp_path / "g.npz", **dict(arrays) | {"wiring": stored})
    assert jaxgene.Trajectory.load(tmp_path / "g.npz").wiring == {}


def test_every_sensor_and_neuron_has_words():
    assert {*ALL_SENSORS, *NEURON_TYPES} <= set(glossary.everything())
    assert not any(glossary.neuron(kind).startswith("Computes") for kind in NEURON_TYPES)


def test_names_are_never_cut_where_they_differ():
    names = [f"{'a' * before}{k}{'z' * (70 - before)}" for before in (2, 30, 69) for k in range(3)]
    short = scene.shortened([*names, "worm"], 24)
    assert len(set(short)) == 10 and max(map(len, short)) <= 26 and short[-1] == "worm"


@pytest.mark.parametrize("side", [0, 1])
def test_a_camera_can_follow_one_creature(side, tmp_path, visit, cli):
    words = ("replay", "buggy", "worm", "--fight-seconds", 0.2, "--start-gap", 8, "--follow")
    for ending in ("html", "png"):
        size = ("--size", "200x120") * (ending == "png")
        assert cli(*words, "ab"[side], "--out", tmp_path / f"f.{ending}", *size)[0] == 0
    with Image.open(tmp_path / "f.png") as sheet:
        frame = np.asarray(sheet, int)[:120, :200]
    for shown in (pixels(visit(tmp_path / "f.html")), frame):
        warmth = (shown[..., 0] - shown[..., 2]) * np.sign(COLOURS[side, 0] @ (1, 0, -1))
        assert (warmth > 60).sum() > 100 and not (warmth < -60).any()
    code, _, err = cli(*words, "c", "--out", tmp_path / "g.png")
    assert code == 2 and "Give a or b" in err and not (tmp_path / "g.png").exists()


def test_a_tournament_fits_a_phone_and_the_keyboard(tmp_path, visit):
    stem = "the champion of the long run with the seed number "
    entries = [dataclasses.replace(cart(k / 5), name=f"{stem}{k}, {stem}9") for k in range(5)]
    held = jaxgene.tournament(entries, 2, fight_seconds=1, start_gap=0.2)
    held.save(tmp_path / "t.html")
    tab = visit(tmp_path / "t.html")
    tab.set_viewport_size(PHONE)
    points = tab.locator(".standings td:nth-child(4)").first.bounding_box()
    assert fits(tab) and points["x"] + points["width"] < PHONE["width"] - 16
    assert held.ranking[0] in tab.inner_text("main")
    assert len({text[3:] for text in tab.locator(".cross th[scope]").all_inner_texts()}) == 5
    tab.locator(".scroll").first.focus()
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter"):
        tab.keyboard.press(key)
    assert tab.locator(".name").all_inner_texts() == [e.name for e in held.entries[1:3]]
    expect(tab.locator(".scene")).to_be_in_viewport(ratio=1)
    tab.keyboard.press("Shift+Tab")
    expect(tab.locator("[title^='2 against 3']")).to_be_focused()


def test_the_page_of_a_hundred_entries_is_under_five_megabytes(clinch, monkeypatch):
    """Its fights, which fill their room, and its pictures are copies of one."""
    held = jaxgene.tournament(["beta", "alpha"], 2, fight_seconds=0.1)
    entries = [held.entries[k % 2]._replace(name=f"{k} {'é' * 80}") for k in range(100)]
    wins = np.full((100, 100), 10)
    many = {"entries": entries, "standings": held.standings * 50, "wins": wins, "tie_breaks": wins}
    packed, drawn = packing.pack_briefly(clinch, 500), cross_table.portrait
    image = drawn(scene.standing(cross_table.grow(entries[0].creature)), (72, 52))
    monkeypatch.setattr(type(held), "typical_fights", lambda _, pairs: pairs)
    monkeypatch.setattr(packing, "pack_briefly", lambda *_: packed)
    monkeypatch.setattr(cross_table, "portrait", lambda *_: image)
    page = cross_table.tournament_page(dataclasses.replace(held, **many))
    assert cross_table.FIGHT_BYTES < len(page.encode()) < 5_000_000
    assert '"100 against 1: ' in page and '"12 against 11: ' in page
