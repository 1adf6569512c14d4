import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from jaxgene import JaxgeneError
from jaxgene.core import files


def test_two_threads_can_write_into_one_folder(tmp_path):
    both = Barrier(2, timeout=30)

    def write(name):
        with files.replacing(tmp_path / name) as draft:
            draft.write_text(name)
            both.wait()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, "ab"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


def test_a_file_that_windows_has_in_use_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], os.replace

    def in_use(*paths):
        if refusals:
            refusals[-1].winerror = 32
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", in_use)
    files.write(tmp_path / "file", "new")
    assert (tmp_path / "file").read_text() == "new" and not refusals


def test_a_missing_drive_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(type(tmp_path), "is_dir", lambda path: False)
    with pytest.raises(JaxgeneError, match="cannot write"):
        files.write(tmp_path / "file", "new")


def test_a_file_is_synced_through_a_descriptor_that_can_write(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "fsync", lambda descriptor: os.write(descriptor, b"synced"))
    files.flush(tmp_path / "file")
    assert (tmp_path / "file").read_text() == "synced"
