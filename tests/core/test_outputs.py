"""No output replaces a file that a user made or edited."""

import json
import os
import shutil
import xml.etree.ElementTree as xml

import pytest

import jaxgene
from tests.support import FIXTURES

REPLAY = "replay worm dummy --fight-seconds 0.1"
COMMANDS = [
    ("export worm", "json"),
    ("export worm", "xml"),
    ("export RUN --table fights", "csv"),
    *(("show dummy", ending) for ending in ("png", "svg", "pdf", "html")),
    *((REPLAY, ending) for ending in ("html", "npz")),
    *((f"{REPLAY} --size 64x64", ending) for ending in ("mp4", "gif", "png")),
    ("tournament worm dummy --starts 1 --fight-seconds 0.1", "html"),
]


@pytest.mark.parametrize(("words", "ending"), COMMANDS)
def test_a_command_replaces_only_its_own_unedited_file(cli, tiny_run, tmp_path, words, ending):
    path = tmp_path / f"thesis.{ending}"
    words = (*(tiny_run.path if word == "RUN" else word for word in words.split()), "--out", path)

    def assert_kept(data):
        path.write_bytes(data)
        code, _, err = cli(*words)
        assert code == 2 and "--overwrite" in err and path.read_bytes() == data
        assert list(tmp_path.iterdir()) == [path]

    assert_kept(b"years of work")
    assert cli(*words, "--overwrite")[0] == cli(*words)[0] == 0
    if ending in ("xml", "svg"):
        xml.parse(path)
    written = path.read_bytes()
    assert_kept(written[:50] + b"edit" + written[54:])


def test_a_report_spares_a_page_of_the_users(cli, copy):
    (copy / "report.html").write_text("<title>Mine</title></html>")
    for words in ((), ("--out", copy / "report.html")):
        code, _, err = cli("report", copy, *words)
        assert code == 2 and "--overwrite" in err


def test_save_replaces_its_own_file_and_an_edited_one_still_loads(tmp_path):
    path = tmp_path / "best.json"
    path.touch()  # as `tempfile` gives
    for name in ("worm", "buggy"):
        jaxgene.load(name).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"name": "mine"}))
    with pytest.raises(jaxgene.JaxgeneError, match="overwrite=True"):
        jaxgene.load("worm").save(path)
    assert jaxgene.load(path).name == "mine"

    path = tmp_path / "e.toml"
    for seed in (1, 2):
        jaxgene.Settings(seed=seed).save(path)
    path.write_text("# why\n" + path.read_text())
    with pytest.raises(jaxgene.JaxgeneError, match="overwrite=True"):
        jaxgene.Settings().save(path)
    assert jaxgene.Settings.load(path).seed == 2
    jaxgene.Settings().save(path, overwrite=True)


def test_a_table_replaces_another_that_is_known_to_be_unedited(tmp_path):
    run, path = jaxgene.Run(FIXTURES / "release-e7da6d0" / "paper"), tmp_path / "t.csv"
    run.export("fights", path, 0)
    copied = shutil.copyfile(path, tmp_path / "copied.csv")  # which drops extended attributes
    with pytest.raises(jaxgene.JaxgeneError, match="overwrite=True"):
        run.export("metrics", copied)
    run.export("fights", copied)
    if not (hasattr(os, "listxattr") and "user.jaxgene" in os.listxattr(path)):
        pytest.skip("this filesystem has no extended attributes")
    run.export("metrics", path)
