"""`python -m tests.support.life_of_a_run FOLDER`: what must work on every system, done with that
system's own means. It needs only the package, and prints the checksum of the run's champions."""

import json
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import psutil

from jaxgene import Run, Settings
from jaxgene.core import checksums
from jaxgene.core.children import kill_tree

# Enough creatures for workers to breed them.
SETTINGS = {"population": 160, "max_spheres": 4, "fight_seconds": 0.2, "relax_seconds": 0.1}
GENERATIONS = 12
JAXGENE = [sys.executable, "-m", "jaxgene"]


def champions_of(folder):
    paths = (Run(folder).layout.champion(g) for g in range(GENERATIONS))
    return checksums.of(b"".join(path.read_bytes() for path in paths))


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def state_of(run):
    return json.loads(subprocess.check_output([*JAXGENE, "status", run, "--json"]))["state"]


def start_and_stop_in_the_studio(folder):
    words = [*JAXGENE, "studio", folder, "--no-browser", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as studio:
        try:
            home, token = next(x.strip() for x in studio.stdout if "token=" in x).split("/?")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

            def ask(route, **values):
                with direct.open(f"{home}/api/{route}?{token}", json.dumps(values).encode()) as got:
                    return json.load(got)

            order = {"name": "a run", "experiment": "large.toml"}
            ask("start", order=order, seal=ask("plan", order=order)["seal"])
            until(lambda: (ask("run", name="a run").get("generation") or 0) > 0)
            assert "a run" in json.dumps(ask("runs")) and state_of(folder / "a run") == "running"
            ask("stop", name="a run")
            until(lambda: ask("run", name="a run")["state"] == "stopped")
        finally:
            kill_tree(studio.pid)
    run = Run(folder / "a run")
    assert (run.layout.checkpoints / str(run.generations)).is_dir()


def kill_a_trainer(run):
    wanted = max(Run(run).generations + 2, GENERATIONS)
    with subprocess.Popen(
        [*JAXGENE, "train", "--out", run, "--resume", "--threads", "2"]
    ) as parent:
        until(lambda: Run(run).generations >= wanted)
        children = psutil.Process(parent.pid).children(recursive=True)
        number = int(run.joinpath(".trainer").read_text().split()[1])  # a launcher may come between
        psutil.Process(number).kill()
    assert len(children) >= 2 or psutil.cpu_count() < 2
    until(lambda: not any(map(_is_alive, children)))
    assert state_of(run) == "stopped"


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    home = Path(sys.argv[1])
    Settings(**SETTINGS, generations=10**6).save(home / "large.toml")
    start_and_stop_in_the_studio(home)
    kill_a_trainer(home / "a run")
    print(champions_of(home / "a run"))
