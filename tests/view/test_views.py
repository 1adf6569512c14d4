import dataclasses
import json
import shutil
import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import jaxgene
from jaxgene.view import formulas, page
from jaxgene.view.plots import binned
from tests.support import (
    TINY,
    ZOO,
    ball,
    cart,
    creature,
    fits,
    link,
    node,
    picture,
    random_creatures,
    wire,
)
from tests.support.browser import PHONE

NAME = "</script><b>x"


@pytest.fixture(scope="module")
def fight():
    return jaxgene.replay(dataclasses.replace(cart(), name=NAME), ball(0.2), jitter=0, start_gap=1)


def test_the_replay_page_plays_and_obeys_its_controls(fight, tmp_path, visit):
    fight.save(tmp_path / "fight.html")
    tab = visit(tmp_path / "fight.html")
    assert tab.locator(".name").first.inner_text() == NAME and NAME in tab.title()
    tab.wait_for_function("() => document.querySelector('.scrub').value > 0.1")
    tab.keyboard.press("Home")
    seen = [picture(tab)]
    assert tab.inner_text(".play") == "Play" and picture(tab) == seen[0]
    actions = [
        lambda: tab.locator(".scrub").fill("0.9"),
        lambda: tab.keyboard.press("ArrowRight"),
        lambda: (
            tab.mouse.move(100, 100),
            tab.mouse.down(),
            tab.mouse.move(200, 130),
            tab.mouse.up(),
        ),
        lambda: (tab.keyboard.down("Control"), tab.mouse.wheel(0, 120), tab.keyboard.up("Control")),
        lambda: tab.keyboard.press("a"),
        lambda: (tab.select_option(".follow", "none"), tab.locator(".viewer").press("End")),
        lambda: tab.keyboard.press("f"),
    ]
    for action in actions:
        action()
        seen.append(picture(tab))
    assert (
        len(set(seen)) == len(seen)
        and tab.inner_text(".result")
        == f"{fight.summary}: its sphere 3 touched the root (in gold)."
    )

    assert tab.locator(".inspector").is_hidden()
    for x in range(500, 800, 20):
        tab.touchscreen.tap(x, 350)
        if tab.locator(".inspector").is_visible():
            break
    assert ": " in tab.inner_text(".inspector p")
    tab.click(".close")
    tab.keyboard.press("n")
    assert tab.inner_text(".inspector p") == f"{NAME}: sphere 1"
    rows = [row.split("\n")[:2] for row in tab.locator(".brain li").all_inner_texts()]
    assert rows[0] == ["motor", "1.00 of top speed"] and rows[1] == ["neuron “k”: constant", "1.00"]
    tab.select_option(".speed", "0.1")
    tab.click(".play")
    tab.wait_for_function("() => document.querySelector('.scrub').value > 0.01")
    assert tab.inner_text(".play") == "Pause"


def test_the_notebook_frame_plays_too(fight, tmp_path, visit):
    (tmp_path / "cell.html").write_text(
        f'<link rel="icon" href="data:,">{fight._repr_html_()}', "utf-8"
    )
    assert (
        visit(tmp_path / "cell.html").frame_locator("iframe").locator(".name").first.inner_text()
        == NAME
    )


def test_the_largest_replay_is_under_a_megabyte(fight):
    rng, frames = np.random.default_rng(0), 30_001
    shapes = {"position": (3,), "orientation": (4,), "sensors": (9,), "motor_command": ()}
    large = {name: rng.random((frames, 64, *shape), np.float32) for name, shape in shapes.items()}
    large |= {"neurons": np.broadcast_to(rng.random(2048), (frames, 2048))}
    large |= {"neuron_sphere": (63,) * 2048, "neuron_id": ("n" * 32,) * 2048}
    large |= {name: np.resize(getattr(fight, name), 64) for name in ("radius", "side", "parent")}
    text = page.replay_page(dataclasses.replace(fight, time=np.arange(frames) / 50, **large))
    assert 500_000 < len(text.encode()) < 1_000_000


def test_videos_and_pictures_show_the_fight(fight, tmp_path):
    for ending in ("mp4", "gif", "png"):
        fight.save(tmp_path / f"-f.{ending}", size=(160, 90))
    decode = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", tmp_path / "-f.mp4", "-f", "rawvideo"]
    raw = subprocess.check_output([*decode, "-pix_fmt", "gray", "-"])
    frames = np.frombuffer(raw, np.uint8).reshape(-1, 90, 160)
    assert len(frames) / 25 == pytest.approx(fight.time[-1] + 1.2, abs=0.1)
    assert (frames[0] != frames[20]).mean() > 0.05
    with Image.open(tmp_path / "-f.gif") as gif, Image.open(tmp_path / "-f.png") as sheet:
        assert gif.n_frames > 10
        red, green, blue = np.moveaxis(np.asarray(sheet, int), -1, 0)
    gold = (red > 235) & (abs(green - 215) < 8) & (blue < 70)
    assert (blue > red + 100).any() and gold[94:, 328:].any() and not gold[:90].any()


def test_a_trajectory_file_has_the_documented_arrays(fight, tmp_path):
    fight.save(tmp_path / "f.npz")
    with np.load(tmp_path / "f.npz") as data:
        frames = len(data["time"])
        shapes = {
            "position": (5, 3),
            "orientation": (5, 4),
            "motor_command": (5,),
            "sensors": (5, 9),
            "neurons": (2,),
        }
        assert {name: data[name].shape for name in shapes} == {
            k: (frames, *v) for k, v in shapes.items()
        }
        assert (data["parent"].tolist(), data["side"].tolist()) == (
            [-1, 0, 0, 0, -1],
            [0, 0, 0, 0, 1],
        )
        assert data["winner"] == 0 and data["mass"][0] == pytest.approx(
            500 * 4 / 3 * np.pi * 0.1**3
        )
        assert (data["neuron_sphere"].tolist(), data["neurons"][-1].tolist()) == ([1, 2], [1, -1])
    assert jaxgene.Trajectory.load(tmp_path / "f.npz").summary == fight.summary


def test_a_formula_inlines_what_it_can_and_names_a_cycle():
    neurons = [
        {"id": "loop", "type": "add", "inputs": [wire("loop", 0.5), wire("wave")]},
        {"id": "wave", "type": "sin", "inputs": [wire("root.touch", 2)]},
        {"id": "idle", "type": "constant"},
    ]
    summary = formulas.summarise(
        creature([node("root", 1, wire("loop", -1), neurons=neurons)], [link("a", "root", "root")])
    )
    assert (
        summary["spheres"][1]["motor"]
        == "-1 * add_loop; where add_loop = (0.5 * add_loop + sin(2 * root.touch))"
    )
    assert (summary["live_neurons"], summary["neurons"]) == (2, 6)


@pytest.mark.parametrize("ending", ["png", "svg", "html"])
def test_show_draws_any_creature_under_any_name(cli, tmp_path, ending):
    [made] = random_creatures(1, 8, add_neuron=1.0)
    dataclasses.replace(made, name=NAME + r"$\frac$").save(tmp_path / "c.json")
    code, out, _ = cli("show", tmp_path / "c.json", "--out", tmp_path / f"c.{ending}", "--json")
    drawn = (tmp_path / f"c.{ending}").read_bytes()
    assert code == 0 and len(json.loads(out)["spheres"]) >= 7 and len(drawn) > 20_000
    assert ending != "html" or NAME.encode() not in drawn


def test_the_report_opens_and_plays_its_gallery(
    tiny_run, tmp_path, cli, visit, small_panel, monkeypatch
):
    run = shutil.copytree(tiny_run.path, tmp_path / "<b>x")
    assert cli("report", run)[0] == 0
    tab = visit(run / "report.html")
    assert tab.inner_text("h1") == "<b>x" and tab.locator(".gallery .card").count() == 6
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    last = picture(tab)
    tab.locator(".card").first.click()
    assert tab.locator(".name").first.inner_text() == "<b>x@0" and picture(tab) != last
    tab.keyboard.press(" ")
    tab.keyboard.press("n")
    assert tab.inner_text(".play") == "Play" and tab.locator(".inspector").is_visible()
    tab.hover(".scene")
    top = tab.evaluate("scrollY")
    tab.mouse.wheel(0, 200)
    tab.wait_for_function("top => scrollY > top", arg=top)
    tab.set_viewport_size(PHONE)
    assert fits(tab) and tab.locator(".scrub").bounding_box()["width"] > 150
    assert "too early" in tab.inner_text(".verdict") and tab.locator(".family li").count() > 1

    ancestor = tab.locator(".family .card").last
    generation, member = ancestor.locator("code").inner_text()[1:].split(":")
    assert "The last champion" in ancestor.inner_text()
    assert f"means member {member} of generation {generation}" in tab.inner_text("main")
    assert ("lived on" in tab.inner_text("main")) == (int(generation) < 5)
    ancestor.press("Enter")
    assert tab.locator(".name").first.inner_text() == f"<b>x@{generation}:{member}"
    expect(tab.locator(".scene")).to_be_in_viewport(ratio=1)
    tab.keyboard.press("n")
    assert tab.locator(".brain .input").first.inner_text().startswith("= ")
    tab.keyboard.press("Shift+Tab")
    expect(ancestor).to_be_focused()

    monkeypatch.setattr("jaxgene.sim.arena.Arena.fight", None)  # it is all in the cache now
    found = json.loads(cli("report", run, "--json")[1])["progress"]
    assert [len(row) for row in found["ciao"]] == list(range(6)) == found["generations"]
    assert len(found["panel"]["score"]) == len(found["ratings"]["low"]) == 6


def test_a_zoos_report_is_a_map_whose_pictures_play(tmp_path, cli, visit, small_panel):
    run = jaxgene.evolve(out=tmp_path / "zoo", generations=4, **ZOO)
    assert cli("report", run.path, "--champions", 2)[0] == 0
    tab = visit(run.path / "report.html")
    shown = [text.removeprefix("★ ") for text in tab.locator(".map .card").all_inner_texts()]
    assert sorted(shown) == sorted(run.cells()) != []
    marked = tab.locator(".map .champion").inner_text().removeprefix("★ ")
    assert run.cells()[marked].genotype == run.champion().genotype
    assert "one kind" in tab.inner_text("main") and tab.get_by_alt_text("Cells filled").count() == 1
    for name in run.cells():
        row = tab.locator(".map tr").nth(2 + ord(name[0]) - ord("a"))
        row.locator("td").nth(int(name[1:]) - 1).get_by_role("button").click()
        assert tab.locator(".name").first.inner_text() == f"zoo@3:{name}"


def test_a_report_compares_runs_by_their_settings_at_equal_fights(
    tiny_run, tmp_path, cli, visit, small_panel
):
    for name, changes in {"a": {"seed": 1}, "b": {"seed": 2}, "c": {"tournament_size": 2}}.items():
        jaxgene.evolve(out=tmp_path / name, generations=7 if name == "c" else 2, **TINY | changes)
    code, out, _ = cli(
        "report", tmp_path, "--json", "--out", tmp_path / "all.html", "--champions", 2
    )
    found = json.loads(out)["progress"]
    assert code == 0 and list(found["groups"].values()) == [[0, 1], [2]]
    runs = [jaxgene.Run(tmp_path / name) for name in "abc"]
    spent = [np.cumsum([row["fights_simulated"] for row in run.metrics]) for run in runs]
    assert found["fights_each"] == min(own[-1] for own in spent) < 56  # repeats do not count
    assert found["generations"] == [
        max((own <= found["fights_each"]).sum() - 1, 0) for own in spent
    ]
    tab = visit(tmp_path / "all.html")
    assert tab.locator(".card").count() == 3
    usual = jaxgene.Settings().flat()["tournament_size"]
    assert f"Against “tournament_size={usual}”, “tournament_size=2” won" in tab.inner_text("body")


def test_long_curves_are_averaged_and_short_ones_kept():
    assert binned(np.array([0, 2, 4, 6, 8, 10]), 3).tolist() == [1, 5, 9]
    assert binned(np.array([3, 1]), 3).tolist() == [3, 1]


def test_a_result_of_the_cross_table_plays_its_fight(tmp_path, visit):
    (tmp_path / "<b>.json").write_text("{")
    entries = [dataclasses.replace(cart(), name=NAME), "dummy", "worm", tmp_path]
    held = jaxgene.tournament(entries, 2, fight_seconds=2, start_gap=0.2)
    held.save(tmp_path / "t.html")
    tab, names = visit(tmp_path / "t.html"), [row["name"] for row in held.standings]
    assert tab.locator(".entry").all_inner_texts() == [*names[:2], "dummy (never attacks)"]
    assert "<b>.json" in tab.inner_text("main") and tab.locator(".cross button").count() == 6
    tab.locator(".cross tr").nth(3).locator("button").last.click()
    assert tab.locator(".name").all_inner_texts() == names[1:]
    tab.wait_for_function("() => document.querySelector('.scrub').value > 0.1")
    tab.locator(".viewer").press("n")
    assert tab.locator(".inspector").is_hidden()  # the page leaves the sensors out
