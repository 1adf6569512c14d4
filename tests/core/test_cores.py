import os

from loky.backend import context

from jaxgene.core import cores


def test_a_container_uses_no_more_cores_than_its_quota(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(128), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(context, "_cpu_count_cgroup", lambda _: 3)
    monkeypatch.setattr(cores, "_within_quota", cores._within_quota.__wrapped__)
    assert cores.core_count() == 3
