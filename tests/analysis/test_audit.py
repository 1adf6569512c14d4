import dataclasses
import json

import jax
import mujoco
import numpy as np
import pytest

from jaxgene import Settings, load
from jaxgene.analysis import faults
from jaxgene.analysis.audit import audit, describe
from jaxgene.analysis.behaviour import crippled_share, skills, wiring_use
from jaxgene.sim import blocks
from jaxgene.sim.engines import open_arena
from jaxgene.sim.launch import KernelLaunch
from jaxgene.sim.mujoco.scene import Scene
from tests.support import cart, chain, creature, link, node, packed, wire

RULES = Settings(fight_seconds=4, start_gap=0.5).rules


def test_a_plain_cart_is_sound_in_every_engine():
    found = audit(cart(), RULES, 8)
    assert found["verdict"] == "sound" and "Sound" in describe(found)
    speeds = [result["speed"] for result in found["dummy"].values()]
    assert min(speeds) > 0.1 and speeds == pytest.approx([speeds[0]] * 3, rel=0.35)
    json.dumps(found, allow_nan=False)


def test_the_audit_catches_a_broken_engine(monkeypatch):
    arena, real = open_arena(RULES), KernelLaunch._call_with

    def faulty(launch, *given):
        """Thrust from the first joint's motion, free energy, and a floor that gives way."""
        launch.kept = blocks.DATA
        real(launch, *given)
        data = jax.tree.map(np.array, launch.read().replace())
        data.state.centre_velocity[..., 0] += 0.01 * data.state.speed[..., 1]
        data.state.momentum[...] *= 1.03
        data.state.energy[...] = 1e9
        data.spheres.position[..., 2] -= 0.04
        launch.write(data)

    arena.settle([packed(cart()), packed(load("dummy"))])
    monkeypatch.setattr(KernelLaunch, "_call_with", faulty)
    found = audit(cart(), RULES, 8, peers=())
    assert found["verdict"] == "suspect"
    assert all(word in describe(found).splitlines()[-1] for word in ("sink", "energy", "swims"))


@pytest.mark.parametrize("failures", [4, 8])
def test_a_creature_is_not_blamed_for_fights_in_which_mujoco_blows_up(monkeypatch, failures):
    real, scenes = Scene.place, []

    def unstable(scene, poses):
        real(scene, poses)
        scenes.append(scene)
        if len(scenes) <= failures:
            scene.data.qvel[0] = 1e12

    monkeypatch.setattr(Scene, "place", unstable)
    found = audit(cart(), RULES, 8, peers=["mujoco"])
    assert found["dummy"]["default"]["hit_rate"] > 0.7
    assert (found["verdict"], found["invalid_in_mujoco"]) == ("sound", failures)
    assert f"the {failures} of 8 starts that MuJoCo could not finish" in describe(found)


def test_sinking_counts_only_when_one_contact_stays_deep():
    depth = np.zeros((20, 2))
    depth[3:8, 0] = depth[8:13, 1] = 0.5
    assert not faults.stays_sunk(depth, 0.02)
    depth[8, 0] = 0.11
    assert faults.stays_sunk(depth, 0.02)


def test_behaviour_tells_a_blind_runner_from_a_cripple():
    arena = open_arena(RULES)
    runner, idle = skills(arena, [cart(), cart(0, 0)], 16)
    assert (
        runner["speed"] > 0.1
        and runner["hit_rate"] > runner["tracking"] == runner["tracking_blinded"]
    )
    assert idle["hit_rate"] == 0 and idle["speed"] < 0.001
    assert crippled_share(arena, [cart(), cart(0, 0), cart(-1, 1), cart(0.9, -0.9)]) == 0.5


def test_wiring_use_counts_live_wires_between_spheres():
    def fed(source):
        return creature([node("root", 2, wire(source))], [link("a", "root", "root")])

    population = [fed("touch"), fed("root.touch"), fed("root.joint_angle"), fed("child.a.touch")]
    assert wiring_use(population) == {"root": 0.5, "child": 0.25, "spinal": 0}


def test_exported_mjcf_loads_in_mujoco_and_brax_with_the_same_body(cli, tmp_path):
    from jaxgene.sim.brax.quiet import mjcf

    assert cli("export", "buggy", "--out", tmp_path / "b.xml")[0] == 0
    model, radius = (
        mujoco.MjModel.from_xml_path(str(tmp_path / "b.xml")),
        packed(load("buggy")).radius,
    )
    mass = [model.body(f"a{i}").mass[0] for i in range(len(radius))]
    assert mass == pytest.approx(500 * 4 / 3 * np.pi * radius**3)
    assert model.actuator("a1").forcerange[1] == pytest.approx(6 * min(mass[:2]))
    with pytest.warns(UserWarning, match="maintained"):
        system = mjcf.load(tmp_path / "b.xml")
    assert (system.num_links(), system.act_size()) == (len(radius), len(radius) - 1)
    assert model.opt.cone == mujoco.mjtCone.mjCONE_ELLIPTIC  # as in an audit


def test_a_name_stays_text_in_mjcf(cli, tmp_path):
    dataclasses.replace(chain(2), name='"/><x \x01&').save(tmp_path / "odd.json")
    cli("export", tmp_path / "odd.json", "--out", tmp_path / "odd.xml")
    assert mujoco.MjModel.from_xml_path(str(tmp_path / "odd.xml")).nu == 1
