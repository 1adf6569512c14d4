"""The games as users play them, held to what their trajectories show."""

import dataclasses
import json
import runpy
import sys

import numpy as np
import pytest
from scipy import stats

import jaxgene
from jaxgene import Game, JaxgeneError, Settings, Trajectory
from jaxgene.analysis import panels
from jaxgene.analysis.audit import audit, describe
from jaxgene.games import BUILT_IN, outcomes
from jaxgene.games.starts import series
from jaxgene.games.unplaced import Unplaced
from jaxgene.sim.engines import open_arena
from tests.support import ROOT, ball, cart, chain, packed, recording
from tests.support.games import RACE

FORWARD, BACKWARD, STILL = cart(), cart(-1, 1), cart(0, 0)


def from_centre(seen):
    """[T, 2] of each root."""
    return np.linalg.norm(seen.position[:, seen.parent < 0, :2], axis=-1)


def carrying(creature, name, **origin):
    return jaxgene.Creature.from_dict(creature.to_dict() | {"name": name, "origin": origin})


@pytest.mark.parametrize("start", [0, 1])
def test_sumo_ends_as_a_root_leaves_the_ring_and_a_win_without_a_touch_earns_nothing(start):
    seen = jaxgene.replay(BACKWARD, STILL, game="sumo", ring_radius=2.5, start=start)
    distance = from_centre(seen)
    assert seen.winner == 1 and distance[:-1].max() <= 2.5 < distance[-1, 0] < 2.53
    assert seen.fitness == pytest.approx([0, 0], abs=0.01) and seen.ring == 2.5
    assert (
        jaxgene.fight(BACKWARD, STILL, game="sumo", consolation=False).opponent_mean_fitness == 100
    )


def test_pushing_the_other_out_earns_everything_and_waiting_nothing():
    pushed = jaxgene.fight_many([(FORWARD, ball(0.2))], game="sumo", jitter=0)
    assert (pushed["winner"], pushed["fitness_a"], pushed["fitness_b"]) == (0, 100, 0)
    assert np.hypot(pushed["x_b"], pushed["y_b"]) > 3 > np.hypot(pushed["x_a"], pushed["y_a"])
    waited = jaxgene.fight(STILL, STILL, game="sumo", starts=2, fight_seconds=2)
    assert waited.draws == 2 and waited.mean_fitness < 0.01


@pytest.mark.parametrize(
    "use",
    [
        lambda out, **rules: jaxgene.fight("buggy", "flail", **rules),
        lambda out, **rules: jaxgene.replay("flail", "buggy", **rules),
        lambda out, **rules: jaxgene.tournament(["buggy", "flail"], **rules),
        lambda out, **rules: jaxgene.knockouts("buggy", ["flail"], **rules),
        lambda out, **rules: jaxgene.envs.parallel_env("buggy", "flail", **rules),
        lambda out, **rules: jaxgene.evolve(out=out, opponents=["flail"], **rules),
        lambda out, **rules: jaxgene.evolve(out=out, founders="flail", **rules),
        lambda out, **rules: jaxgene.fight_many([("flail", "dummy")], **rules),
        lambda out, **rules: jaxgene.fight_function([("flail", "dummy")], **rules),
        lambda out, **rules: jaxgene.sim.make([("flail", "dummy")], **rules),
        lambda out, **rules: audit(jaxgene.load("flail"), Settings(**rules).rules),
    ],
)
def test_a_named_creature_that_would_start_outside_the_ring_is_refused(use, tmp_path):
    root = from_centre(jaxgene.replay("flail", "buggy", game="hill", fight_seconds=0.1))[0, 0]
    with pytest.raises(JaxgeneError, match=f"flail is too wide .* start {root:.2f} m from"):
        use(tmp_path / "run", game="sumo")
    assert not list(tmp_path.glob("run/[!.]*"))


def test_a_creature_just_inside_the_ring_fights_and_one_in_a_folder_is_skipped(tmp_path):
    root = from_centre(jaxgene.replay("flail", "buggy", game="hill", fight_seconds=0.1))[0, 0]
    rules = {"game": "sumo", "fight_seconds": 0.04, "starts": 2}
    assert jaxgene.fight("flail", "buggy", ring_radius=float(root) + 0.02, **rules).draws == 2
    jaxgene.load("flail").save(tmp_path / "flail.json")
    held = jaxgene.tournament([tmp_path, "buggy", "worm"], **rules)
    assert len(held.standings) == 2 and "too wide" in held.skipped[0]["reason"]


def test_a_panel_leaves_out_just_those_that_would_lose_in_the_first_step():
    rules, members = {"game": "sumo", "ring_radius": 2.5}, panels.panel(2)
    arena = open_arena(Settings(fight_seconds=0.02, **rules).rules)
    bodies = [packed(jaxgene.load(each)) for each in ("dummy", *members)]
    seats = np.array([(k, 0) for k in range(1, len(bodies))])
    winners = arena.fight(bodies, seats, np.zeros((len(seats), 3)))["winner"]
    standing = [m for m, winner in zip(members, winners, strict=True) if winner < 0]
    assert 0 < len(standing) < len(members)
    assert panels.judges(2, arena) == standing


def test_a_shrinking_ring_reaches_the_larger_body_first():
    seen = jaxgene.replay(STILL, ball(), game="sumo", ring_shrink=0.5)
    assert seen.winner == 1
    assert seen.time[-1] == pytest.approx((3 - from_centre(seen)[-1, 0]) / 0.5, abs=0.011)


def test_each_starts_with_its_own_bounding_circle_half_of_the_gap_from_the_centre():
    seen = jaxgene.replay(chain(4, polar=0.4), ball(0.2), game="hill", fight_seconds=0.1)
    roots = seen.position[0, seen.parent < 0, :2]
    reach = np.linalg.norm(seen.position[0, :, :2] - roots[seen.side], axis=1) + seen.radius
    extents = [reach[seen.side == k].max() for k in (0, 1)]
    assert from_centre(seen)[0] - extents == pytest.approx([1, 1], abs=1e-4)


def test_hill_shares_the_points_by_the_ratio_of_the_distances():
    seen = jaxgene.replay(FORWARD, ball(), game="hill", fight_seconds=1, start=1)
    own, other = from_centre(seen)[-1]
    assert own < other and (seen.winner, seen.time[-1]) == (0, 1) and seen.spot > 0
    assert seen.fitness == pytest.approx(np.array([other, own]) * 100 / (own + other), abs=0.01)
    assert jaxgene.fight(ball(), ball(), game="hill", starts=2, fight_seconds=1).draws == 2


def test_in_chase_only_the_first_of_a_pair_can_catch_and_nobody_gains_by_leaving():
    pairs = [(FORWARD, ball(0.2)), (ball(0.2), FORWARD), (STILL, BACKWARD), (BACKWARD, STILL)]
    table = jaxgene.fight_many(pairs, 2, game="chase", jitter=0, fight_seconds=2, ring_radius=2.5)
    caught, rammed, fled, left = ({k: v[2 * i + 1] for k, v in table.items()} for i in range(4))
    assert table["winner"].tolist() == [0, 0, 1, 1, 0, 0, 1, 1] and not table["swapped"].any()
    assert caught["fitness_a"] == pytest.approx(100 - 25 * caught["seconds"] / 2)
    free = caught["seconds"] - caught["contact_seconds_b"]
    assert caught["fitness_b"] == pytest.approx(25 * free / 2)
    assert rammed["closest_b"] < 0.002 and rammed["seconds"] == 2
    held = rammed["contact_seconds_b"] / 2
    assert held > 0.05
    assert rammed["fitness_b"] == pytest.approx((100 - rammed["fitness_a"]) * (1 - held))
    assert fled["fitness_b"] == pytest.approx(25 * fled["seconds"] / 2) and fled["seconds"] < 2
    assert (left["fitness_a"], left["fitness_b"]) == pytest.approx((0, 100), abs=0.01)


def test_walk_scores_the_metres_of_the_centre_of_mass_over_the_floor():
    seen = jaxgene.replay(cart(1, -0.5), game="walk", fight_seconds=4)
    centre = (seen.position * seen.mass[:, None]).sum(axis=1) / seen.mass.sum()
    metres = np.linalg.norm((centre[-1] - centre[0])[:2])
    assert seen.solo and seen.fitness == pytest.approx([metres, 0], abs=1e-3) and metres > 0.5
    table = jaxgene.fight_many([cart(1, -0.5), STILL], game="walk", fight_seconds=4)
    assert table["fitness_a"][0] == seen.fitness[0] and table["path_a"][0] > 1.1 * metres
    assert not any(table[name].any() for name in table if name.endswith("_b") and name != "turn_b")
    race = jaxgene.fight(STILL, FORWARD, game="walk", starts=3, fight_seconds=2)
    alone = jaxgene.fight(FORWARD, game="walk", starts=3, fight_seconds=2)
    assert race.losses == 3 and race.opponent_mean_fitness == alone.mean_fitness > 1


@pytest.mark.parametrize("game", ["combat", "sumo", "hill", "chase", "walk", RACE])
def test_a_replay_is_the_fight_and_its_file_keeps_the_game(game, tmp_path):
    pair = ["buggy"] if game == "walk" else ["buggy", "rake"]
    drawn = {"sensor_noise": 0.05, "randomise": {"density": (300, 700)}}
    options = {"game": game, "fight_seconds": 1.5, **drawn}
    table = jaxgene.fight_many(pair if game == "walk" else [pair], 2, **options)
    jaxgene.replay(*pair, start=1, **options).save(tmp_path / "a.npz")
    seen = Trajectory.load(tmp_path / "a.npz")
    assert seen.fitness.tolist() == [table["fitness_a"][1], table["fitness_b"][1]]
    assert seen.winner == table["winner"][1] and seen.wins == Settings(game=game).rules.game.wins
    assert seen.mass == pytest.approx(table["density"][1] * 4 / 3 * np.pi * seen.radius**3)
    assert ("game" in np.load(tmp_path / "a.npz")) == (game != "combat")


def test_each_fight_draws_its_own_physics_even_without_jitter():
    options = {"game": "walk", "jitter": 0, "fight_seconds": 0.1, "relax_seconds": 0}
    ranges = {"friction": (0.5, 1.5), "gravity": (2, 4)}
    table = jaxgene.fight_many([FORWARD], 400, randomise=ranges, **options)
    assert stats.kstest(table["friction"], stats.uniform(0.5, 1).cdf).pvalue > 0.01
    assert abs(np.corrcoef(table["friction"], table["gravity"])[0, 1]) < 0.15
    fixed = {name: float(table[name][7]) for name in ranges}
    alone = jaxgene.fight_many([FORWARD], **options, **fixed)
    assert alone["fitness_a"][0] == pytest.approx(table["fitness_a"][7], rel=1e-3)
    assert table["fitness_a"].max() > 1.3 * table["fitness_a"].min()
    other = jaxgene.fight_many([FORWARD], 5, seed=1, randomise=ranges, **options)
    assert not np.isin(other["friction"], table["friction"]).any()


def test_physics_that_is_given_for_a_fight_overrides_the_rules_and_is_logged():
    common = {"fight_seconds": 1, "relax_seconds": 0}
    seats, starts = series(np.array([[0, 1]]), 1, 0, 15, False)
    pair, arena = [packed(FORWARD), packed(ball())], open_arena(Settings(**common).rules)
    slow = Unplaced(pair, seats, starts, {"motor_speed": np.array([4.0])})
    with arena.fighting(Unplaced.joined([slow, Unplaced(pair, seats, starts), slow])) as finish:
        got = finish()
    plain = arena.fight(pair, seats, starts)
    expected = open_arena(Settings(motor_speed=4, **common).rules).fight(pair, seats, starts)
    assert got["motor_speed"].tolist() == [4, 10, 4] and arena.fought == 3
    assert got["path"][:2].tolist() == [*expected["path"].tolist(), *plain["path"].tolist()]
    both = outcomes.joined([plain, got])
    assert np.isnan(both["motor_speed"][0]) and both[1:].tobytes() == got.tobytes()
    again = recording(arena, pair, starts[0], physics=outcomes.physics_of(got[0]))
    assert again.fitness.tolist() == got["fitness"][0].tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"game": "sumoo"}, "Did you mean 'sumo'"),
        ({"game": 3}, "a jaxgene.Game"),
        ({"game": "walk", "blind": True}, "walk has no opponent, so it cannot use blind"),
        ({"game": "walk", "start_gap": 1}, "cannot use start_gap"),
        ({"game": "hill", "consolation": False}, "cannot use consolation"),
        ({"ring_radius": 4}, "combat has no ring"),
        ({"game": "sumo", "start_gap": 6}, "would start outside"),
        ({"sensor_noise": 2}, "sensor_noise"),
        ({"randomise": {"time_step": (0.001, 0.01)}}, "Only these can differ"),
        ({"randomise": {"friction": 1}}, "friction takes two numbers"),
        ({"randomise": {"friction": (1, 0.5)}}, "Put the least first"),
        ({"randomise": {"friction": (True, 2)}}, "must be a number"),
        ({"randomise": {"friction": (1, 3)}}, "randomise: friction: must be less"),
        ({"randomise": {"motor_speed": (5, 50)}}, "most that is stable"),
        ({"randomise": {"motor_slip": (0.01, 0.2)}}, "too long to be stable"),
        ({"randomise": "friction"}, "write it as friction=0.5:1.5"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_its_mend(changes, message):
    with pytest.raises(JaxgeneError, match=message):
        Settings(**changes)


def test_ranges_are_read_from_tables_flags_and_arrays_and_leave_the_world_alone(tmp_path):
    (path := tmp_path / "a.toml").write_text("friction = 0.7\n[randomise]\nFriction = [0.5, 1.5]\n")
    loaded = Settings.load(path)
    assert loaded == Settings(friction=0.7, randomise="friction=0.5:1.5")
    assert loaded == Settings(friction=0.7).changed(randomise={"friction": np.array([0.5, 1.5])})
    assert Settings.load(path, friction=0.9) == Settings(friction=0.9)
    assert Settings.load(path, gravity=5).arena.randomise.given == {"friction": (0.5, 1.5)}
    assert Settings.load(path, randomise="none") == Settings(friction=0.7)
    loaded.save(tmp_path / "b.toml")
    assert Settings.load(tmp_path / "b.toml") == loaded


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jaxgene.fight("buggy"), "Name an opponent"),
        (lambda: jaxgene.fight_many(["buggy", "worm"]), "give pairs"),
        (lambda: jaxgene.fight_many([("buggy", "worm")], game="walk"), "in place of pairs"),
        (lambda: jaxgene.sim.make([("buggy", "worm")], game="walk"), "in place of pairs"),
        (lambda: jaxgene.replay("buggy", "worm", game="walk"), "Name one creature"),
        (lambda: jaxgene.knockouts("buggy", "worm", game="walk"), "only one creature"),
        (lambda: jaxgene.knockouts("buggy", role="prey"), "sides are alike"),
        (lambda: jaxgene.knockouts("buggy", game="chase", role="pray"), "Did you mean 'prey'"),
        (lambda: jaxgene.tournament(["buggy", "worm"], 3, game="chase"), "an even number"),
        (lambda: jaxgene.fight("buggy", "worm", game="custom:lost"), "Add --game FILE.py:NAME"),
        (lambda: Settings().rules.check_physics({"friction": [1, np.nan]}), "finite"),
        (lambda: Settings().rules.check_physics({"friction": [1, 5]}), "friction: must be"),
        (lambda: Game("a b", abs), "name must be"),
        (lambda: Game("a", 1), "score must be a function"),
        (lambda: Game("a", abs, ring=-1), "ring must be a radius"),
        (lambda: Game("a", abs, roles=("x", "x")), "two different names"),
        (lambda: Game("a", abs, solo=True, touch=True), "no opponent"),
        (lambda: Game("a", abs, touch="first"), "give them roles"),
        (lambda: Game("a", abs, ring=1, goal=2), "Make it smaller"),
    ],
)
def test_a_call_that_does_not_suit_its_game_is_refused(call, message):
    with pytest.raises(JaxgeneError, match=message):
        call()


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"score": lambda end: end.speed}, "score of the game race failed: AttributeError"),
        ({"score": lambda end: end.work[:, 0]}, r"shape \(2, 2\), not \(2,\)"),
        ({"score": lambda end: end.work / 0}, "NaN or infinity"),
        ({"winner": lambda end: None}, "winner of the game race failed.*numbers"),
        ({"start": lambda setup: np.full((2, 3), np.nan)}, "finite"),
        ({"start": lambda setup: np.zeros((2, 3))}, "overlap"),
    ],
)
def test_a_fault_in_a_users_game_is_named(parts, message):
    game = dataclasses.replace(RACE, **parts)
    with pytest.raises(JaxgeneError, match=message):
        jaxgene.fight(FORWARD, STILL, starts=2, game=game, fight_seconds=0.1)


def test_a_users_game_starts_ends_and_scores_as_it_says():
    def start(setup):
        return [[-2, 0, 0], [0, 3, np.pi / 2]]

    game = Game("dash", lambda end: end.root[..., 1] + 10 * end.arrived, start=start, goal=0.5)
    seen = jaxgene.replay(FORWARD, FORWARD, game=game, jitter=0)
    roots = seen.position[:, seen.parent < 0]
    assert roots[0, :, :2].tolist() == [[-2, 0], [0, 3]] and seen.game == "custom:dash"
    assert from_centre(seen)[-1, 0] < 0.5 <= from_centre(seen)[-2, 0] and seen.winner == 0
    assert seen.fitness == pytest.approx(roots[-1, :, 1] + (10, 0)) and roots[-1, 1, 1] > 4


def test_a_creature_leaves_behind_the_settings_that_another_game_cannot_use():
    rules = {"game": "sumo", "ring_radius": 2.0, "blind": True, "gravity": 5.0}
    wrestler = carrying(FORWARD, "wrestler", rules=rules)
    used = {
        game: jaxgene.fight(wrestler, STILL, starts=1, game=game, fight_seconds=0.1).arena.rules
        for game in ("sumo", "chase", "walk")
    }
    assert [sorted(set(own) - {"game", "gravity", "fight_seconds"}) for own in used.values()] == [
        ["blind", "ring_radius"],
        ["blind"],
        [],
    ]


def test_tournaments_rank_by_each_games_own_measure(cli, tmp_path):
    entries = [carrying(c, name) for c, name in ((cart(0.3, -0.3), "slow"), (FORWARD, "fast"))]
    held = jaxgene.tournament([*entries, "dummy"], 2, game="walk", fight_seconds=2)
    assert [row["name"] for row in held.standings] == ["fast", "slow", "dummy"]
    alone = jaxgene.fight(FORWARD, starts=2, game="walk", fight_seconds=2).mean_fitness
    assert held.standings[0]["mean_fitness"] == pytest.approx(alone)
    [shown] = held.typical_fights([(1, 0)])
    assert shown.names == ("slow", "") and "fast wins" in held.ranking[0]
    chased = jaxgene.tournament([entries[1], ball(0.2)], 2, game="chase", jitter=0, fight_seconds=2)
    assert chased.wins.tolist() == [[0, 2], [0, 0]] and not chased.tie_breaks.any()
    [shown] = chased.typical_fights([(1, 0)])
    assert (shown.winner, shown.names[1], shown.roles[1]) == (1, "fast", "predator")
    code, out, _ = cli("fight", "buggy", "--game", "walk", "--randomise", "gravity=5:6", "--json")
    assert code == 0 and json.loads(out)["arena"]["rules"]["randomise"] == {"gravity": [5, 6]}


def test_knockouts_find_the_wheels_of_a_walker_and_take_a_side_in_chase():
    found = jaxgene.knockouts(FORWARD, starts=2, game="walk", fight_seconds=2)
    assert {1, 2} <= set(found.working_spheres) and len(found.working_neurons) == 2
    options = {"starts": 2, "game": "chase", "jitter": 1, "fight_seconds": 3}
    hunting, hunted = (
        jaxgene.knockouts(FORWARD, [ball(0.2)], role=role, **options).neurons[1, "k"]
        for role in ("predator", "prey")
    )
    assert hunting > 30 and hunted < 0


@pytest.mark.portability
def test_an_audit_compares_a_games_scores_across_engines():
    rules = Settings(game="walk", fight_seconds=1.5, randomise={"motor_speed": (4, 5)}).rules
    found = audit(jaxgene.load("buggy"), rules, starts=2)
    scores = [each["score"] for each in found["dummy"].values()]
    assert len(scores) == 3 and scores == pytest.approx([scores[0]] * 3, rel=0.15)
    assert found["verdict"] == "sound" and scores[0] > 0.5 and "Alone, mujoco" in describe(found)


@pytest.mark.portability
def test_brax_plays_the_games_too():
    options = {"game": "walk", "fight_seconds": 1.5, "randomise": {"motor_speed": (4, 5)}}
    ours, brax = (jaxgene.fight_many(["buggy"], physics=p, **options) for p in ("spheres", "brax"))
    assert brax["fitness_a"] == pytest.approx(ours["fitness_a"], rel=0.05) != 0


def test_the_example_defines_a_game_and_evolves_in_it(tmp_path, monkeypatch, capsys):
    script = ROOT / "examples" / "own_game.py"
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "race"), "1"])
    run = runpy.run_path(str(script))["run"]
    assert len(script.read_text().splitlines()) < 40 and "Score(" in capsys.readouterr().out
    assert run.settings.arena.game == "custom:race" and jaxgene.verify(run, fights=10).sound
    monkeypatch.setattr(
        jaxgene.games, "_known", {("combat", ""): BUILT_IN["combat"]}
    )  # as in a new process
    checked = jaxgene.verify(run, fights=10)
    assert checked.sound and not checked.fights_repeated and "custom:race" in checked.unchecked[0]


def test_a_creature_takes_the_role_that_it_evolved_for(caplog, tmp_path):
    how = {"game": "chase", "fight_seconds": 0.5}
    hare = carrying(BACKWARD, "hare", rules=how, species="prey")
    hound = carrying(FORWARD, "hound", rules=how, species="predator")
    listed = jaxgene.fight(FORWARD, BACKWARD, starts=2, **how)
    for pair in ((hare, FORWARD), (BACKWARD, hound)):
        score = jaxgene.fight(*pair, starts=2)
        assert (score.role, score.wins) == ("prey", listed.losses)
        assert score.mean_fitness == listed.opponent_mean_fitness != listed.mean_fitness
        assert jaxgene.replay(*pair).fitness[0] == jaxgene.fight_many([pair])["fitness_a"][0] > 50
    assert jaxgene.fight(hare, FORWARD, starts=1, role="predator").losses == 1 and not caplog.text
    jaxgene.fight(hare, hare, starts=1)
    assert "hare evolved as the prey, but plays the predator" in caplog.text
    run = jaxgene.evolve(out=tmp_path, founders=[hare, hound], population=8, generations=1, **how)
    assert [c.genotype for c in run.population()[::4]] == [hound.genotype, hare.genotype]


@pytest.mark.parametrize("relax_seconds", [0, 6])
def test_roots_are_scored_where_they_were_when_the_physics_broke(relax_seconds):
    pair, how = [("buggy", "dummy")], {"speed_limit": 1.3 if relax_seconds else 1e-3}
    table = jaxgene.fight_many(pair, game="sumo", relax_seconds=relax_seconds, **how)
    assert table["broken_a"].all() and table["x_a"] < -0.5 and table["x_b"] > 1
    assert table["fitness_b"] == pytest.approx(0, abs=1e-3)


def test_two_that_lie_still_draw_at_walking_and_share_a_rank():
    assert jaxgene.fight("worm", "hedgehog", game="walk", starts=2).draws == 2
    held = jaxgene.tournament(["worm", "hedgehog", "strider"], 2, game="walk")
    assert [row["rank"] for row in held.standings] == [1, 2, 2]


def test_those_that_break_the_physics_do_not_raise_a_runs_mean(tmp_path):
    low = jaxgene.Game("low", lambda end: -1 - 0 * end.path, solo=True)
    how = {"game": low, "speed_limit": 1.3, "population": 4, "fight_seconds": 1}
    run = jaxgene.evolve(out=tmp_path, founders=["buggy", "dummy"] * 2, generations=1, **how)
    assert run.metrics[0]["invalid"] and run.metrics[0]["mean_fitness"] == -1
