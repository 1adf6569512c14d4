"""What a notebook shows of a creature, a run and a tournament."""

import dataclasses

import jaxgene
from tests.support import cart

NAME = "<script>alert(1)</script>"


def test_a_creature_shows_its_body_and_its_motors_and_its_name_stays_text():
    shown = dataclasses.replace(jaxgene.load("buggy"), name=NAME)._repr_html_()
    assert "data:image/png" in shown and "enemy_root_azimuth" in shown
    assert "&lt;script&gt;" in shown and "<script" not in shown


def test_a_run_shows_its_champion_and_its_curves(tiny_run):
    shown = tiny_run._repr_html_()
    assert "tiny: 6 generations" in shown and "tiny@5" in shown and shown.count("<img") == 4


def test_a_tournament_shows_its_page_in_a_frame_of_its_own():
    held = jaxgene.tournament([dataclasses.replace(cart(), name=NAME), "dummy"], 1, fight_seconds=1)
    shown = held._repr_html_()
    assert shown.count("<") == 2 and "<iframe sandbox" in shown and "dummy" in shown
