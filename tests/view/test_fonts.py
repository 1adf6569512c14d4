"""Names in pictures: drawn where a font has their letters, and otherwise stood in for."""

import dataclasses
import warnings
from pathlib import Path

import pytest

import jaxgene
from jaxgene.view import anatomy, fonts, scene
from jaxgene.view.film import Film
from tests.support import FIXTURES

CJK = FIXTURES / "cjk_name.json"


@pytest.fixture(autouse=True)
def stix(monkeypatch):
    """The one installed font, which has letters that ours lacks, but no CJK."""
    path = str(Path(fonts.BOLD).with_name("STIXGeneral.ttf"))
    monkeypatch.setattr(fonts, "_installed", lambda: [path])
    fonts._covering.cache_clear()
    yield path
    fonts._covering.cache_clear()


def test_an_installed_font_draws_what_ours_cannot(stix):
    name = "\N{MATHEMATICAL FRAKTUR CAPITAL A}b"
    assert fonts.legible(f"{name} \N{TURTLE}", "file") == name and fonts.font_for(name) == stix
    assert fonts.legible("\N{TURTLE}", "file") == "file" and fonts.font_for("Zoë") == fonts.BOLD


def test_a_name_that_no_font_has_gives_way_to_its_files_name(tmp_path):
    with warnings.catch_warnings(action="error"):
        figure = anatomy.draw(jaxgene.load(CJK))
        figure.savefig(tmp_path / "c.png")
    assert figure.axes[0].texts[0].get_text() == "cjk_name"
    jaxgene.replay(CJK, "dummy", fight_seconds=0.1).save(tmp_path / "f.npz")
    seen = jaxgene.Trajectory.load(tmp_path / "f.npz")
    plain = dataclasses.replace(seen, names=("cjk_name", "dummy"))
    assert Film(seen, (320, 180)).frame(0) == Film(plain, (320, 180)).frame(0)
    assert "\N{RIGHT-TO-LEFT OVERRIDE}" in seen.names[0]  # which would reverse a page's words
    assert "\N{RIGHT-TO-LEFT OVERRIDE}" not in scene.names_of(seen)[0]
