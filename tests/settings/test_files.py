"""Experiment and creature files as people save, mistype and damage them."""

import functools
import io
import json
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from jaxgene import Creature, JaxgeneError, Settings, Trajectory, fight, load, replay
from jaxgene.phenotype.develop import grow
from jaxgene.settings import SECTION_OF, SECTIONS
from jaxgene.store.names import built_in_creatures, built_in_experiments
from tests.support import link, node, wire

EXPERIMENT = """population = 41
physics = "brax"
[world]
motor_speed = 8.0
[selection]
scheme = "species"
"""
CLEAN = Settings(population=41, physics="brax", motor_speed=8, scheme="species")
BUGGY = load("buggy")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


def saved(folder, name, data):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / name


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_change_nothing(folder, encoding, ending):
    def convert(text):
        return text.replace("\n", ending).encode(encoding)

    assert Settings.load(saved(folder, "e.toml", convert(EXPERIMENT))) == CLEAN
    assert load(saved(folder, "c.json", convert(json.dumps(BUGGY.to_dict(), indent=1)))) == BUGGY


def test_spelling_of_keys_choices_and_numbers_changes_nothing(folder):
    text = 'Population = 41.0\nPHYSICS = "Brax"\nscheme = "SPECIES"\n[World]\nmotor-speed = 8\n'
    assert Settings.load(saved(folder, "e.toml", text)) == CLEAN
    text = re.sub(
        r'"(\w+)":', lambda m: m[0].upper().replace("_", "-"), json.dumps(BUGGY.to_dict())
    )
    text = text.replace("enemy_root_azimuth", "Enemy-Root-Azimuth").replace('"add"', '"ADD"')
    assert (
        load(
            saved(
                folder, "c.json", text.replace(": 1.0", ": 1").replace('"LIMIT": 2', '"LIMIT": 2.0')
            )
        )
        == BUGGY
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("populaton = 4", "Did you mean 'population'"),
        ("[world]\nfricton = 1", "world: unknown key 'fricton'. Did you mean 'friction'"),
        ("[world]\nseed = 1", "Move it above every section"),
        ("[world]\nmax_spheres = 4", r"Move it under \[body\]"),
        ("friction = 1\n[world]\nFriction = 2", "twice"),
        ("population = 40.5", "population: must be a valid integer"),
        ("population = true", "must be a number"),
        ("population = 3", "tournament_size 4 is larger than the population"),
        ("population = 1000000", "100000"),
        ("time_step = 0.02", "too long to be stable"),
        ("time_step = 0.003", "whole number of physics steps"),
        ("gravity = nan", "finite"),
        ("min_radius = 0.3", "no valid body"),
        ('physics = "ode"', "Choose from: spheres, brax"),
        ("version = 2\nnovelty = 1", "newer jaxgene"),
        ("population = = 4", "line 1"),
        ("a = " + "[" * 20_000, "nested too deeply"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_experiment_names_the_file_the_field_and_the_mend(folder, text, message):
    with pytest.raises(JaxgeneError, match=f"e.toml.*{message}"):
        Settings.load(saved(folder, "e.toml", text))


def test_an_empty_experiment_is_named(folder, caplog):
    assert Settings.load(saved(folder, "e.toml", "")) == Settings() and "nothing" in caplog.text


def test_flags_override_a_file_before_it_is_checked(folder):
    assert (
        Settings.load(saved(folder, "e.toml", "population = 3"), tournament_size=2).population == 3
    )


def test_settings_round_trip_and_no_two_share_a_name(folder):
    CLEAN.save(folder / "e.toml", overwrite=True)
    assert Settings.load(folder / "e.toml") == CLEAN
    assert len(SECTION_OF) == sum(len(kind.model_fields) for kind in SECTIONS.values())
    assert not set(SECTION_OF) & set(Settings.model_fields)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes": [node("root", 1, wire("tuoch"))]}, "Did you mean 'touch'"),
        ({"nodes": [node("root", 1, wire("child.x.touch"))]}, "no link 'x' leaves"),
        ({"nodes": [node("root", 1, wire("parent.touch"))]}, "must be SIGNAL"),
        ({"nodes": [node("root"), node("root")]}, "used twice"),
        ({"nodes": [node("root", neurons=[{"id": "n", "type": "add"}])]}, "takes 2 inputs"),
        ({"nodes": [node("root", neurons=[{"id": "n", "type": "sine"}])]}, "Did you mean 'sin'"),
        ({"nodes": [node(f"n{i}") for i in range(300)]}, "256"),
        ({"nodes": [{}] * 50_000}, "far over the limits"),
        ({"links": [link("a", "root", "rot")]}, "no node 'rot'. Did you mean 'root'"),
        ({"links": [link("a", "root", "root", polar=90)]}, r"links\[0\].polar"),
        ({"root_radius": float("nan")}, "finite"),
        ({"version": 4, "wings": 1}, "newer jaxgene"),
    ],
)
def test_a_bad_creature_names_the_file_the_field_and_the_mend(folder, change, message):
    with pytest.raises(JaxgeneError, match=f"c.json.*{message}"):
        load(
            saved(
                folder, "c.json", json.dumps({"root_radius": 0.1, "nodes": [node("root")]} | change)
            )
        )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"[" * 100_000, "nested"),
        (b" " * (5 << 20), "limit"),
        (b'{"a": 1, "a": 2}', "twice"),
        (b"\xe9", "UTF-8"),
        (b"", "JSON"),
    ],
    ids=["deep", "large", "repeated", "latin", "empty"],
)
def test_a_file_that_is_no_creature_is_refused(folder, data, message):
    with pytest.raises(JaxgeneError, match=message):
        load(saved(folder, "c.json", data))


def damaged(text):
    def apply(edits):
        data = text if isinstance(text, bytes) else text.encode()
        for place, length, new in edits:
            data = data[:place] + new + data[place + length :]
        return data

    tokens = st.sampled_from(
        [b"null", b"1e999", b"[]", b"{}", b"true", b'"x"', b"-1", b"9" * 30, b"\\ud800"]
    )
    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 12), st.binary(max_size=4) | tokens)
    return st.lists(edit, min_size=1, max_size=3).map(apply)


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=5), inner, max_size=2)
    ),
    max_leaves=4,
)


def replace_somewhere(data, value):
    keys = (
        list(value)
        if isinstance(value, dict)
        else range(len(value))
        if isinstance(value, list)
        else []
    )
    if not keys or data.draw(st.integers(0, 5)) == 5:
        return data.draw(ANYTHING)
    key = data.draw(st.sampled_from(keys))
    value[key] = replace_somewhere(data, value[key])
    return value


def check_creature(read):
    try:
        made = read()
        score = fight(made, "dummy", starts=1, fight_seconds=0.1, relax_seconds=0.1)
    except JaxgeneError as error:
        assert re.search(r"c\.json|the creature|grows past|overlaps|the root is open", str(error))
        return "refused"
    assert score.wins + score.draws + score.losses + score.invalid == 1
    text = json.dumps(made.to_dict(), ensure_ascii=False).encode()
    assert Creature.from_dict(json.loads(text)) == made
    return "read"


def check_settings(read):
    try:
        settings = read()
    except JaxgeneError as error:
        assert "e.toml" in str(error)
        return "refused"
    assert settings.changed() == settings
    # Damaged bounds may rule the buggy out, so it keeps its own.
    brief = {"fight_seconds": 0.1, "relax_seconds": 0, "physics": "spheres"}
    usable = settings.changed(**brief, **BUGGY.body.model_dump())
    score = fight(BUGGY, "dummy", starts=1, settings=usable)
    assert (score.wins, score.draws, score.losses, score.invalid) == (0, 1, 0, 0)
    return "read"


def endings_of(check):
    """How often it ends in each way, over many draws of damage."""
    seen = Counter()
    given(st.data())(lambda data: seen.update(check(data)))()
    return seen


def test_a_damaged_creature_is_read_whole_or_refused_by_name(folder):
    def check(data):
        text = data.draw(damaged(json.dumps(BUGGY.to_dict())))
        yield check_creature(lambda: load(saved(folder, "c.json", text)))
        yield check_creature(lambda: Creature.from_dict(replace_somewhere(data, BUGGY.to_dict())))

    assert endings_of(check).keys() == {"read", "refused"}


def test_a_damaged_experiment_is_read_whole_or_refused_by_name(folder):
    def check(data):
        text, values = data.draw(damaged(EXPERIMENT)), replace_somewhere(data, CLEAN.model_dump())
        yield check_settings(lambda: Settings.load(saved(folder, "e.toml", text)))
        yield check_settings(lambda: Settings.parse(values, "e.toml"))

    assert endings_of(check).keys() == {"read", "refused"}


@functools.cache
def short_fight():
    return replay("buggy", "worm", fight_seconds=0.1).to_npz()


def check_trajectory(path):
    try:
        seen = Trajectory.load(path)
    except JaxgeneError as error:
        assert "t.npz" in str(error)
        return "refused"
    seen.save(path.with_suffix(".html"))
    assert "<canvas" in path.with_suffix(".html").read_text()
    return "watched"


def test_a_damaged_trajectory_can_be_watched_or_is_refused_by_name(folder):
    def check(data):
        yield check_trajectory(saved(folder, "t.npz", data.draw(damaged(short_fight()))))
        arrays = dict(np.load(io.BytesIO(short_fight())))
        name = data.draw(st.sampled_from(sorted(arrays)))
        old, shapes = arrays[name], hnp.array_shapes(min_dims=0, min_side=0)
        dtype = data.draw(st.just(old.dtype) | hnp.scalar_dtypes())
        arrays[name] = data.draw(hnp.arrays(dtype, st.just(old.shape) | shapes))
        np.savez(folder / "t.npz", **arrays)
        yield check_trajectory(folder / "t.npz")

    assert check_trajectory(saved(folder, "t.npz", short_fight())) == "watched"
    assert endings_of(check).keys() == {"watched", "refused"}


def test_a_pickle_is_never_loaded(folder):
    np.savez(folder / "t.npz", version=1, time=np.array([{}], object))
    with pytest.raises(JaxgeneError, match="pickle"):
        Trajectory.load(folder / "t.npz")


def test_every_built_in_loads():
    assert Settings.load(built_in_experiments()["paper"]) == Settings()
    assert len({Settings.load(path) for path in built_in_experiments().values()}) == len(
        built_in_experiments()
    )
    for name in built_in_creatures():
        assert grow(load(name)) and re.match("Designed|Evolved.*jaxgene", load(name).about)
