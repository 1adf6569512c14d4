"""Round robins, as a class would hand them in."""

import dataclasses
import itertools
import json

import numpy as np
import pytest

import jaxgene
from jaxgene.analysis import attackers
from jaxgene.view.scene import ending
from tests.support import FIXTURES, ball, cart, chain, driven

SHORT = {"fight_seconds": 2, "start_gap": 0.2}
FLAGS = ("--fight-seconds", 2, "--start-gap", 0.2)


def named(creature, name):
    return dataclasses.replace(creature, name=name)


def test_the_standings_are_the_sums_of_each_pairs_own_series():
    entries = [named(ball(0.2), "ball"), named(cart(), "fast"), named(cart(0.5, -0.5), "slow")]
    held = jaxgene.tournament(entries, 4, **SHORT)
    ranked = [{c.name: c for c in entries}[row["name"]] for row in held.standings]
    for a, b in itertools.combinations(entries, 2):
        score, i, j = jaxgene.fight(a, b, starts=4, **SHORT), ranked.index(a), ranked.index(b)
        assert (held.wins[i, j], held.wins[j, i]) == (score.wins, score.losses)
    for i, row in enumerate(held.standings):
        won, lost = held.wins[i].sum(), held.wins[:, i].sum()
        assert [row[k] for k in ("rank", "wins", "draws", "losses")] == [
            i + 1,
            won,
            8 - won - lost,
            lost,
        ]
    ratings = [row["rating"] for row in held.standings]
    assert ranked[-1].name == "ball" and ratings == sorted(ratings, reverse=True)
    pairs, table = [(0, 2), (2, 0), (1, 2)], held.fights
    for (i, j), seen in zip(pairs, held.typical_fights(pairs), strict=True):
        assert seen.names[seen.winner] == ranked[min(i, j)].name
        own = (table["a"] + table["b"] == i + j) & (table["winner"] >= 0)
        assert seen.time[-1] == pytest.approx(table["seconds"][own][0])


def test_breaking_the_physics_loses_and_equals_share_a_rank():
    entries = [named(cart(), "reckless"), ball(), ball(0.2)]
    *level, last = jaxgene.tournament(entries, 2, speed_limit=0.5, **SHORT).standings
    assert (last["name"], last["losses"], last["invalid"]) == ("reckless", 4, 4)
    assert [(row["rank"], row["name"]) for row in level] == [
        (1, "the creature"),
        (1, "the creature #2"),
    ]


def test_what_never_attacks_ranks_below_all_that_do_whatever_its_points():
    turtle = jaxgene.load(FIXTURES / "turtle.json")
    twitching = turtle.to_dict() | {"name": "twitching"}
    twitching["nodes"][1] = driven("s", 0.001)
    entries = [turtle, jaxgene.Creature.from_dict(twitching), "worm", "buggy", "starfish"]
    held = jaxgene.tournament(entries, 2)
    rows = {row["name"]: row for row in held.standings}
    assert {row["name"] for row in held.standings[3:]} == {"turtle", "twitching"}
    assert [row["attacks"] for row in held.standings] == [True] * 3 + [False] * 2
    assert rows["turtle"]["losses"] == 0 and rows["turtle"]["points"] >= rows["worm"]["points"]
    assert "starfish wins" in held.ranking[0] and "never attack" in held.ranking[-1]


def test_sudden_death_decides_draws_and_its_replay_says_so(cli):
    words = ("starfish", FIXTURES / "turtle.json")
    held = jaxgene.tournament(words, 2)
    assert not held.wins.any() and held.tie_breaks.tolist() == [[0, 2], [0, 0]]
    assert [row["points"] for row in held.standings] == [2, 0]
    for seen in held.typical_fights([(0, 1), (1, 0)]):
        assert seen.names[seen.winner] == "starfish" and "by sudden death" in ending(seen)
    assert "decided 2 of 2 draws" in cli("tournament", *words, "--starts", 2)[1]


def test_one_that_lies_in_wait_attacks_if_its_motors_win_its_fights(monkeypatch):
    monkeypatch.setattr(attackers, "approaching", lambda _, bodies, __: np.zeros(len(bodies), bool))
    held = jaxgene.tournament([ball(0.2), named(cart(), "cart")], 8, **SHORT)
    assert [(row["name"], row["attacks"]) for row in held.standings] == [
        ("cart", True),
        ("the creature", False),
    ]


def test_a_folder_enters_what_it_can_and_names_the_rest(tiny_run, tmp_path, cli):
    folder = tmp_path / "class"
    named(cart(), "mine").save(folder / "ann" / "entry.json")
    named(ball(), "mine").save(folder / "bo" / "ENTRY.JSON")
    named(chain(20), "\x1b[2Jgiant").save(folder / "giant.json")
    for name in ("torn.json", "._entry.json", "entry.json.txt"):
        (folder / name).write_text('{"nodes": ')
    code, out, err = cli("tournament", folder, tiny_run.path, "worm", *FLAGS, "--json")
    found = json.loads(out)
    assert code == 0 and {row["name"] for row in found["standings"]} == {
        f"mine ({folder / 'ann' / 'entry.json'})",
        f"mine ({folder / 'bo' / 'ENTRY.JSON'})",
        "tiny@5",
        "worm",
    }
    reasons = {entry["name"]: entry["reason"] for entry in found["skipped"]}
    assert set(reasons) == {str(folder / "torn.json"), str(folder / "giant.json")}
    assert "max_spheres = 20" in reasons[str(folder / "giant.json")]
    assert "entry.json.txt is left out" in err and "\x1b" not in err
    assert np.sum(found["wins"]) == sum(row["losses"] for row in found["standings"]) > 0
    code, _, err = cli("tournament", folder, "--max-radius", 0.15)
    assert code == 2 and "needs two entries" in err and "needs max_radius = 0.18" in err


@pytest.mark.parametrize(
    ("entry", "message"),
    [(len, "is no creature"), ("wrom", "Did you mean 'worm'"), (chain(20), "max_spheres = 20")],
)
def test_an_entry_that_is_named_is_never_skipped(entry, message):
    with pytest.raises(jaxgene.JaxgeneError, match=message):
        jaxgene.tournament([entry, "starfish", "flail"])


def test_entries_from_one_run_meet_under_its_settings(tiny_run):
    held = jaxgene.tournament(f"{tiny_run.path}@5:all", 2)
    assert len(held.standings) == 8 and held.fights["seconds"].max() == pytest.approx(4)


def test_an_entry_that_is_skipped_does_not_choose_the_arena(tmp_path):
    for file, name in {"a": "strider", "b": "buggy", "c": "hedgehog"}.items():
        jaxgene.load(name).save(tmp_path / f"{file}.json")
    held = jaxgene.tournament(tmp_path, 2, max_mass=50, **SHORT)
    assert ["strider weighs" in entry["reason"] for entry in held.skipped] == [True]
    assert held.arena.source == "paper" and "game" not in held.arena.rules


def test_in_a_game_for_one_to_break_the_physics_is_worse_than_any_score():
    rest = jaxgene.Game("rest", lambda end: -1 - end.path, solo=True)
    entries = [named(cart(), "fast"), named(ball(0.2), "ball")]
    held = jaxgene.tournament(entries, 2, game=rest, speed_limit=1.3, **SHORT)
    assert [(row["name"], row["invalid"]) for row in held.standings] == [("ball", 0), ("fast", 2)]
