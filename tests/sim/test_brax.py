import json

import pytest

import jaxgene
from jaxgene.sim.launch import reference_programs
from jaxgene.sim.machine import devices
from tests.support import ball, cart, results_of, run_module

pytestmark = [pytest.mark.portability, pytest.mark.xdist_group("brax")]
SHORT = {
    "physics": "brax",
    "population": 5,
    "max_spheres": 4,
    "fight_seconds": 0.4,
    "relax_seconds": 0.3,
    "tournament_size": 2,
}


def test_brax_evolves_mixed_bodies_in_one_program_and_resumes(tmp_path):
    program = reference_programs(devices.local()[0])[1]
    before = program._cache_size()
    whole = jaxgene.evolve(out=tmp_path / "whole", generations=3, **SHORT)
    jaxgene.evolve(out=tmp_path / "parts", generations=1, **SHORT)
    jaxgene.evolve(out=tmp_path / "parts", generations=3, resume=True)
    assert results_of(tmp_path / "whole") == results_of(tmp_path / "parts")
    assert whole.metrics[0]["distinct_bodies"] == 5 and not whole.table("metrics")["invalid"].any()
    assert program._cache_size() <= before + 1


def test_a_cart_wins_in_brax_about_when_it_does_in_spheres():
    ours, theirs = (
        jaxgene.replay(cart(), ball(0.2), jitter=0, start_gap=0.5, physics=p)
        for p in ("spheres", "brax")
    )
    assert ours.winner == theirs.winner == 0 and theirs.time[-1] == pytest.approx(
        ours.time[-1], rel=0.4
    )


def test_brax_keeps_its_notices_to_itself():
    words = ("--json", "--brax", "--starts", 1, "--fight-seconds", 0.1, "--relax-seconds", 0)
    done = run_module("jaxgene", "audit", "dummy", *words)
    assert "brax" in json.loads(done.stdout)["dummy"] and not done.stderr
