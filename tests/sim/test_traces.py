from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import jax
import numpy as np
import pytest

from jaxgene.core import files
from jaxgene.sim.jax import traces


@pytest.fixture
def scaled(tmp_path, monkeypatch):
    """Scales 2 by a factor through the cache, and says whether that took a new trace."""
    monkeypatch.setenv("JAXGENE_CACHE", str(tmp_path))

    def call(factor):
        traced = []

        def trace():
            traced.append(factor)
            return jax.export.export(jax.jit(lambda x: x * factor))(np.float32(0))

        return float(traces.cached(f"times {factor}", trace).call(np.float32(2))), bool(traced)

    return call


def test_a_program_is_traced_once_for_each_name_and_source(scaled, monkeypatch):
    assert [scaled(3), scaled(3), scaled(4)] == [(6, True), (6, False), (8, True)]
    monkeypatch.setattr(traces, "_source_digest", lambda: "edited")
    assert scaled(3) == (6, True)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + b"?"])
def test_a_damaged_trace_is_replaced(scaled, tmp_path, damage):
    scaled(3)
    [path] = tmp_path.glob("*/traces/*")
    path.write_bytes(damage(path.read_bytes()))
    assert [scaled(3), scaled(3)] == [(6, True), (6, False)]


def test_a_cache_that_is_off_or_unwritable_costs_only_time(scaled, monkeypatch):
    (traces.devices.cache_folder() / "traces").write_text("in the way")
    assert [scaled(3), scaled(3)] == [(6, True), (6, True)]
    monkeypatch.setenv("JAXGENE_CACHE", "off")
    assert scaled(3) == (6, True)


def test_two_threads_can_write_into_one_folder(tmp_path):
    both = Barrier(2, timeout=30)

    def write(name):
        with files.replacing(tmp_path / name) as draft:
            draft.write_text(name)
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}
