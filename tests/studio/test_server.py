"""The studio's guards, its routes, and `jaxgene status`."""

import http.client
import json
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

import jaxgene
from jaxgene.studio import plans, trainers
from jaxgene.studio.folder import Folder
from tests.support import TINY, cart, life_of_a_run, results_of, start, wait_for
from tests.support.browser import Studio, studio_of

CART = cart().to_dict()


@pytest.fixture(scope="module")
def studio(tiny_run, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    shutil.copytree(tiny_run.path, outside / "secret")
    shutil.copytree(tiny_run.path, outside / "home" / "tiny")
    cart().save(outside / "secret.json")
    (outside / "home" / "door").symlink_to(outside)
    (outside / "home" / "alias.json").symlink_to(outside / "secret.json")
    (outside / "home" / "leak.toml").write_text('founders = ["../secret.json"]')
    jaxgene.Settings(**TINY).save(outside / "home" / "tiny.toml")
    with studio_of(outside / "home") as opened:
        yield opened


def until(condition):
    life_of_a_run.until(condition, 120)


def test_only_its_own_page_with_the_token_is_answered(studio):
    good = f"/api/runs?{studio.query}"
    assert studio.request(good, "{}", Origin=studio.home)[0] == 200
    assert studio.request(good, "{}", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    for path in ("/", "/?token=", "/?token=%C3%A9", f"/?{studio.query}x", "/api/runs"):
        assert studio.request(path)[0] == studio.request(path, "{}")[0] == 403
    for headers in (
        {"Origin": "http://127.0.0.1:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.invalid"},
        {"Host": "["},
    ):
        assert studio.request(good, "{}", **headers)[0] == 403
    assert studio.request(good)[0] == 405


def test_it_listens_on_loopback_only_and_names_a_busy_port(studio, cli):
    with socket.create_server(("127.0.0.2", studio.port)):  # which it would hold, if on all
        code, _, err = cli("studio", studio.folder, "--port", studio.port, "--no-browser")
    assert code == 2 and f"port {studio.port}" in err and "--port 0" in err


@pytest.mark.parametrize("way", ["..", "door", "{}", "tiny/../.."])
def test_nothing_outside_its_folder_is_read_or_written(way, studio):
    way, before = way.format(studio.folder.parent), sorted(studio.folder.parent.iterdir())
    order = {"name": "new", "experiment": "paper"}
    for route, values in (
        ("creature", {"source": f"{way}/secret.json"}),
        ("creature", {"source": "alias.json"}),
        ("fight", {"match": {"a": "dummy", "b": f"{way}/secret@1:2"}}),
        ("run", {"name": f"{way}/secret"}),
        ("population", {"name": f"{way}/secret", "generation": 0}),
        ("stop", {"name": f"{way}/secret"}),
        ("resume", {"name": f"{way}/secret"}),
        ("save", {"draft": CART, "name": f"{way}/new.json"}),
        ("save", {"draft": CART, "name": "alias.json", "replace": True}),
        ("start", {"seal": "", "order": order | {"name": f"{way}/new"}}),
        ("start", {"seal": "", "order": order | {"experiment": f"{way}/secret"}}),
        ("start", {"seal": "", "order": order | {"experiment": "leak.toml"}}),
        ("start", {"seal": "", "order": order | {"opponents": [f"{way}/secret"]}}),
    ):
        assert "outside the studio's folder" in studio.ask(route, **values)["error"]
    assert sorted(studio.folder.parent.iterdir()) == before
    assert "secret" not in json.dumps([studio.ask("catalogue"), studio.ask("runs")])


def test_no_file_is_replaced_unasked_and_no_record_at_all(studio):
    assert studio.ask("save", draft=CART, name="mine") == "mine.json"
    other = cart(0.5).to_dict()
    assert studio.ask("save", draft=other, name="mine.json")["exists"]
    assert jaxgene.load(studio.folder / "mine.json") == cart()
    assert studio.ask("save", draft=other, name="mine", replace=True) == "mine.json"
    assert jaxgene.load(studio.folder / "mine.json") == cart(0.5)
    assert "records" in studio.ask("save", draft=CART, name="tiny/run.json", replace=True)["error"]
    for name in ("tiny", "", "mine.json", "tiny/history/x"):
        assert studio.ask("plan", order={"name": name, "experiment": "paper"})["problem"]


def test_the_size_and_cost_of_a_request_are_bounded(studio):
    path = f"/api/check?{studio.query}"
    assert studio.request(path, "", **{"Content-Length": str(5 << 20)})[0] == 413
    assert studio.request(path, "0\r\n\r\n", **{"Transfer-Encoding": "chunked"})[0] == 413
    for body in ("", "[]", "[" * 100_000, '{"draft": 1}', '{"folder": "/", "draft": {}}'):
        assert studio.request(path, body)[0] == 400
    assert "256" in studio.ask("series", match={"a": "worm", "b": "worm"}, starts=257)["error"]
    slow = TINY | {"fight_seconds": 600, "founders": "dummy", "population": 4, "generations": 1}
    jaxgene.evolve(out=studio.folder / "slow", trajectory_every=0, **slow)
    assert (
        "Choose fewer"
        in studio.ask("series", match={"a": "slow", "b": "slow"}, starts=256)["error"]
    )
    assert (
        "too long"
        in studio.ask("export", match={"a": "slow@0:0", "b": "dummy"}, ending="mp4")["error"]
    )
    order = {"name": "x", "experiment": "paper", "changes": {"out": 1}}
    assert "experiment file" in studio.start(order)["error"]


def test_its_fights_are_those_of_the_command_line(studio):
    found = studio.ask("series", match={"a": "tiny@2:1", "b": CART}, starts=6)
    score = jaxgene.fight(f"{studio.folder}/tiny@2:1", cart(), starts=6)
    assert (found["results"], found["mean_fitness"]) == (list(score.results), score.mean_fitness)
    wiring = studio.ask("fight", match={"a": "dummy", "b": CART})["wiring"]
    assert wiring["2.motor"]["inputs"] == [["2.k", 1]] and wiring["2.k"]["kind"] == "constant"


def test_a_run_outlives_its_studio_stops_from_another_and_is_as_if_unwatched(tmp_path):
    jaxgene.Settings(**TINY).save(tmp_path / "tiny.toml")
    order = {"name": "-a b", "experiment": "tiny.toml", "changes": {"generations": 10**6}}
    with studio_of(tmp_path) as first:
        assert first.start(order) == "-a b"
    with studio_of(tmp_path) as second:
        try:
            until(lambda: (second.ask("run", name="-a b").get("generation") or 0) > 1)
            assert second.ask("champion", name="-a b", generation=-1)["time"]
            assert "running already" in second.ask("resume", name="-a b")["error"]
        finally:
            second.ask("stop", name="-a b")
        until(lambda: second.ask("run", name="-a b")["state"] == "stopped")
    run = jaxgene.Run(tmp_path / "-a b")
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=run.generations, **TINY)
    assert results_of(run.path) == results_of(whole.path) and jaxgene.verify(run).sound


def test_a_built_in_is_never_taken_for_a_run_of_its_name(tiny_run, tmp_path, monkeypatch, cli):
    for name in ("paper", "buggy"):
        shutil.copytree(tiny_run.path, tmp_path / name)
    changes = {"generations": "1", "population": "4"}
    order = plans.Order(
        name="new", experiment="paper", founders=["buggy", "buggy@2"], changes=changes
    )
    plan = plans.planned(Folder(tmp_path), order)
    expected = [jaxgene.load("buggy").genotype, tiny_run.champion(2).genotype]
    monkeypatch.chdir(tmp_path)
    assert cli(*plan.words)[0] == 0
    run = jaxgene.Run("new")
    assert run.settings.differences(plan.settings).keys() == {"founders"}
    assert run.settings.arena == jaxgene.Settings().arena != tiny_run.settings.arena
    assert [creature.genotype for creature in run.population(0)[:2]] == expected


@pytest.mark.parametrize("changed", ["moving.toml", "moving.json"])
def test_a_run_is_refused_if_its_files_changed_after_it_was_shown(changed, tmp_path):
    (tmp_path / "moving.toml").write_text("gravity = 5")
    cart().save(tmp_path / "moving.json")
    order = plans.Order(name="new", experiment="moving.toml", opponents=["moving.json"])
    seal = plans.planned(folder := Folder(tmp_path), order).seal
    (tmp_path / changed).write_text("gravity = 6" if "toml" in changed else cart(0.5).to_json())
    with pytest.raises(jaxgene.JaxgeneError, match="changed since it was shown"):
        trainers.start(folder, order, seal)
    assert not (tmp_path / "new").exists()


def test_a_run_that_is_stopped_as_it_starts_resumes_and_keeps_its_log(studio):
    def state():
        return studio.ask("run", name="early")["state"]

    studio.start({"name": "early", "experiment": "tiny.toml", "changes": {"generations": 2}})
    studio.ask("stop", name="early")
    until(lambda: state() != "starting")
    assert state() == "stopped"
    before = (studio.folder / "early" / ".studio.log").read_text()
    assert studio.ask("resume", name="early") is None
    until(lambda: state() not in ("starting", "running"))
    assert (state(), jaxgene.Run(studio.folder / "early").generations) == ("complete", 2)
    after = (studio.folder / "early" / ".studio.log").read_text()
    assert after.startswith(before) and after.count("jaxgene train") == 2


def test_what_lies_in_a_runs_folder_is_listed_but_for_its_records(tiny_run, tmp_path):
    for name in ("outer", "outer/inner"):
        shutil.copytree(tiny_run.path, tmp_path / name)
    cart().save(tmp_path / "outer" / "best.json")
    found = Folder(tmp_path).contents()
    assert found == (["outer", "outer/inner"], [], [tmp_path / "outer" / "best.json"])


def test_status_tells_running_from_stopped_and_complete_and_only_reads(cli, tmp_path, tiny_run):
    def status(path):
        return json.loads(cli("status", path, "--json")[1])

    with start(tmp_path / "r", 10**6) as process:
        wait_for(process, "generation 1/")
        going = status(tmp_path / "r")
        process.kill()
    assert (going["state"], going["last_generation"]) == ("running", 10**6 - 1)
    assert going["seconds_left"] > 0 < going["fights_per_second"]
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert [one["state"] for one in status(tmp_path)["runs"]] == ["stopped"]
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    done = status(tiny_run.path)
    assert (done["state"], done["generation"], done["seconds_left"]) == ("complete", 5, 0)
    assert jaxgene.load(done["champion"]["name"]) == tiny_run.champion()
    assert "is complete: generation 5 of 5" in cli("status", tiny_run.path)[1]


def test_too_many_requests_at_once_are_turned_away(studio):
    path = f"/api/runs?{studio.query}"
    links = [http.client.HTTPConnection("127.0.0.1", studio.port) for _ in range(17)]
    for link in links:
        link.request("POST", path, headers={"Content-Length": "2"})
    try:
        until(lambda: studio.request(path, "{}")[0] == 429)
    finally:
        for link in links:
            link.send(b"{}")
            link.getresponse().read()
            link.close()
    assert studio.request(path, "{}")[0] == 200


BUSY = """
import threading
from jaxgene.cli.main import main
from jaxgene.studio import app, fights
fights.warm_up = threading.Event().wait
app._ROUTES["runs"] = lambda folder: (print("busy", flush=True), threading.Event().wait())
main(["studio", "--port", "0", "--no-browser"])
"""


def test_ctrl_c_ends_a_busy_studio_with_no_traceback_and_tells_the_page(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY], cwd=tmp_path, **pipes) as process:
        try:
            studio = Studio(tmp_path, next(x.strip() for x in process.stdout if "token=" in x))
            answer = ThreadPoolExecutor().submit(studio.request, f"/api/runs?{studio.query}", "{}")
            assert "busy\n" in process.stdout
            process.send_signal(signal.SIGINT)
            assert answer.result(60)[0] == 503 and process.wait(60) == 128 + signal.SIGINT
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


def test_a_ninth_trainer_is_refused(tmp_path, monkeypatch):
    going = {tmp_path / str(k): SimpleNamespace(poll=lambda: None) for k in range(8)}
    monkeypatch.setattr(trainers, "_started", going)
    folder, order = Folder(tmp_path), plans.Order(name="new", experiment="demo")
    with pytest.raises(jaxgene.JaxgeneError, match="8 runs going"):
        trainers.start(folder, order, plans.planned(folder, order).seal)
    assert not [*tmp_path.iterdir()]
