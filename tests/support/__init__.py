"""Creatures and shortcuts that several test files share."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np

from jaxgene import Creature, Run, Settings, evolve
from jaxgene.core.layout import Layout
from jaxgene.evolution.generation import RunState, begin, play
from jaxgene.games.outcomes import OUTCOME
from jaxgene.games.starts import series
from jaxgene.genome.create import random_genotype
from jaxgene.genome.mutate import MutationSettings, mutate
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.develop import InvalidBodyError, develop
from jaxgene.phenotype.pack import packed
from jaxgene.sim.engines import open_arena
from jaxgene.sim.machine import devices
from jaxgene.sim.run import Backend, Worker
from jaxgene.store import info
from jaxgene.training.timing import TIMINGS

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
TINY = {"population": 8, "max_spheres": 4, "fight_seconds": 4, "start_gap": 0.3}
ANY_GAME = {name: value for name, value in TINY.items() if name != "start_gap"}
ZOO = TINY | {"scheme": "zoo", "tournament_size": 2, "founders": "buggy", "max_spheres": 8}


def flags_of(settings):
    return [
        str(x) for key, value in settings.items() for x in (f"--{key.replace('_', '-')}", value)
    ]


TINY_FLAGS = flags_of(TINY)


def wire(source, weight=1.0):
    return {"source": source, "weight": weight}


def node(name, limit=0, motor=None, **rest):
    return {"id": name, "limit": limit, "motor": motor, **rest}


def driven(name, speed, limit=0):
    steady = {"id": "k", "type": "constant", "parameters": {"value": speed}}
    return node(name, limit, wire("k"), neurons=[steady])


def link(name, parent, child, radius=0.1, **rest):
    return {"id": name, "parent": parent, "child": child, "radius": radius, **rest}


def creature(nodes, links=(), radius=0.1, **rest):
    return Creature.from_dict({"root_radius": radius, "nodes": nodes, "links": list(links), **rest})


def ball(radius=0.1):
    return creature([node("root")], radius=radius)


def chain(count, radius=0.1, speed=0.0, **shape):
    links = [link("next", "root", "root", radius, **shape)]
    return creature([driven("root", speed, count - 1)], links, radius, body={"max_spheres": 32})


def cart(left=1.0, right=-1.0):
    """A root between two wheels, with a nose. By default it drives straight ahead."""
    nodes = [node("root", 1), driven("left", left), driven("right", right), node("nose")]
    links = [
        link("left", "root", "left", 0.18, polar=np.pi / 2, azimuth=np.pi / 2),
        link("right", "root", "right", 0.18, polar=np.pi / 2, azimuth=-np.pi / 2),
        link("nose", "root", "nose", 0.16, polar=np.pi / 2),
    ]
    return creature(nodes, links, 0.1)


def random_creatures(count, max_spheres=4, seed=0, mutations=20, **rates):
    rng, body, made = Random(seed), BodySettings(max_spheres=max_spheres), []
    while len(made) < count:
        genotype, valid = random_genotype(rng, body), None
        for _ in range(mutations):
            mutant = mutate(valid or genotype, rng, body, MutationSettings(**rates))
            with contextlib.suppress(InvalidBodyError):
                valid = mutant if len(develop(mutant, body)) >= max_spheres - 1 else valid
        made += [Creature(valid, body=body)] if valid else []
    return made


def outcomes(a, b, count=2, any_bearing=False, backend="auto", **changes):
    settings = Settings(**changes)
    pair = [x if not isinstance(x, Creature) else packed(x) for x in (a, b)]
    seats, starts = series(np.array([[0, 1]]), count, 0, settings.arena.jitter, any_bearing)
    return open_arena(settings.rules, backend).fight(pair, seats, starts)


def recording(arena, pair, start, **options):
    [seen] = arena.recordings(pair, np.array([[0, 1]]), start[None], np.zeros(1, bool), **options)
    return seen


def kernel_backend(library):
    """With a stand-in for the kernel's library."""
    return Backend([Worker(devices.cpu(), library)])


def bigger_wins(creatures, seats, starts):
    """Made-up fights, which the creature with the larger root wins."""
    radius = np.array([creature.radius[0] for creature in creatures])[seats]
    made = np.zeros(len(seats), OUTCOME)
    made["creatures"], made["start"] = seats, starts
    made["fitness"] = 100 * (radius > radius[:, ::-1])
    made["winner"] = np.where(radius[:, 0] == radius[:, 1], -1, radius.argmax(axis=1))
    return made


def make_believe(strategy, fight, generations, settings, founders, opponents=()):
    """Each generation's result, with `fight` in place of an arena."""
    snapshot, results = begin(settings, strategy, founders, opponents), []
    for _ in range(generations):
        game, fought = play(RunState(settings, strategy, snapshot, opponents)), None
        try:
            while bouts := game.send(fought):
                fought = fight(bouts.creatures, bouts.seats, bouts.starts)
        except StopIteration as ended:
            results.append(ended.value)
            snapshot = ended.value.snapshot
    return results


def command(*words):
    return [sys.executable, "-m", *map(str, words)]


def run_module(*words, **options):
    return subprocess.run(command(*words), capture_output=True, text=True, check=False, **options)


def results_of(folder):
    """What must repeat exactly: the champions' bytes, and the metrics less their timings."""
    champions = {path.name: path.read_bytes() for path in (folder / "champions").glob("[0-9]*")}
    rows = [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]
    return champions, [{k: row[k] for k in row if k not in (*TIMINGS, "checksum")} for row in rows]


def reseal(folder, **changes):
    """Change a run's settings behind its back, checksums and all."""
    known, settings = info.read(Layout(folder))
    info.write(Layout(folder), known, settings.changed(**changes))


def files_of(folder):
    """`results_of`, and every array of the history and of the trajectories."""
    arrays = {}
    for path in folder.glob("*/[0-9]*.npz"):
        with np.load(path) as stored:
            arrays |= {(path.name, k): stored[k].tobytes() for k in stored if k != "metrics"}
    return results_of(folder), arrays


def start(out, generations, *words, **options):
    words = ("--out", out, "--resume", "--generations", generations, *TINY_FLAGS, *words)
    return subprocess.Popen(
        command("jaxgene.train", *words), stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(process, text):
    for line in process.stderr:
        if text in line:
            return
    raise AssertionError(f"it ended without printing {text!r}")


def assert_as_if_unbroken(out, settings=TINY):
    """Fight one more generation, and compare with a run that was never stopped."""
    generations = Run(out).generations + 1
    evolve(out=out, resume=True, generations=generations)
    whole = evolve(out=out.with_name("whole"), generations=generations, **settings)
    assert results_of(out) == results_of(whole.path)


def picture(tab, canvas=".scene"):
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return tab.evaluate("canvas => document.querySelector(canvas).toDataURL()", canvas)


def fits(tab):
    """Whether the page needs no scrolling sideways."""
    return tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
