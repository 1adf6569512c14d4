"""Bodies as MJCF, with the masses, joints and motors that they fight with. Imports no JAX."""

import itertools
import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree as xml

import numpy as np

from jaxgene.games.ball import Ball
from jaxgene.phenotype import pack
from jaxgene.phenotype.pack import Phenotype
from jaxgene.phenotype.quaternions import z_axis
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.motion import motor_constants

_FAR = 100.0  # m
_BALL_STIFFNESS = 0.5  # radians of its spring's swing in a step


def to_mjcf(
    creatures: Sequence[Phenotype],
    world: WorldSettings,
    places: Sequence[tuple[float, float, float]],
    name: str = "",
    ball: Ball | None = None,
) -> str:
    """One or two creatures on a floor, with their roots at `places`, and any `ball`.

    Bodies, joints and actuators are named `a0`, `a1`... and `b0`..., by sphere. A control is a
    share of the top speed.
    """
    document = xml.Element("mujoco", model=re.sub(r"[^\w .@:-]", "_", name) or "jaxgene")
    gravity = _numbers(0, 0, -world.gravity)
    # The elliptic cone is a true Coulomb cone, as ours is.
    xml.SubElement(
        document, "option", timestep=_numbers(world.time_step), gravity=gravity, cone="elliptic"
    )
    # The stiffest contact that MuJoCo takes at this step is the nearest to a rigid one.
    contact = {
        "friction": _numbers(world.friction, 0, 0),
        "solref": _numbers(2 * world.time_step, 1),
    }
    xml.SubElement(xml.SubElement(document, "default"), "geom", contact)
    scene, actuators = xml.SubElement(document, "worldbody"), xml.Element("actuator")
    xml.SubElement(scene, "light", pos="0 0 10", directional="true")
    xml.SubElement(scene, "geom", name="floor", type="plane", size="0 0 1")
    for side, (creature, place) in enumerate(zip(creatures, places, strict=True)):
        _add_creature(scene, actuators, "ab"[side], creature, world, place)
    if ball:
        _add_ball(document, scene, ball, world)
    if len(actuators):
        document.append(actuators)
    xml.indent(document)
    return xml.tostring(document, encoding="unicode") + "\n"


def _add_ball(document: xml.Element, scene: xml.Element, ball: Ball, world: WorldSettings) -> None:
    """Its contacts are listed as pairs, since only the floor has friction, and the walls stop
    nothing else. MuJoCo has no coefficient of restitution, so a damped spring gives the bounce."""
    others = [str(geom.get("name")) for geom in scene.iter("geom")]
    apart: dict[str, Any] = {"contype": "0", "conaffinity": "0"}
    body = xml.SubElement(
        scene, "body", name="ball", pos=_numbers(ball.x, ball.y, ball.radius + ball.drop)
    )
    xml.SubElement(body, "freejoint", name="ball")
    xml.SubElement(
        body, "geom", name="ball", size=_numbers(ball.radius), mass=_numbers(ball.mass), **apart
    )
    length, width, post = (
        size / 2 or _FAR for size in (ball.pitch_length, ball.pitch_width, ball.goal_width)
    )
    post *= bool(ball.goal_width)
    walls: list[Any] = [((0, way * (width + 1)), (_FAR, 1)) for way in (1, -1) if ball.pitch_width]
    for x, y in itertools.product((1, -1), repeat=2) if ball.pitch_length else ():
        walls.append(((x * (length + 1), y * (post + _FAR)), (1, _FAR)))
    for k, (place, size) in enumerate(walls):
        shape = {"type": "box", "pos": _numbers(*place, 0), "size": _numbers(*size, _FAR)}
        xml.SubElement(scene, "geom", shape | apart, name=f"wall{k}", rgba="0 0 0 0")
        others.append(f"wall{k}")
    ratios, rate = np.linspace(0.999, 0, 100), _BALL_STIFFNESS / world.time_step
    # The bounce of a spring with each damping ratio, which lets go when it would begin to pull.
    bounces = np.exp(-2 * ratios * np.arccos(ratios) / np.sqrt(1 - ratios**2))
    spring = _numbers(-rate * rate, -2 * rate * float(np.interp(ball.bounce, bounces, ratios)))
    rolling = 1.4 * ball.resistance * ball.radius
    grip = {"condim": "6", "friction": _numbers(*[world.friction] * 2, *[rolling] * 3)}
    pairs = xml.SubElement(document, "contact")
    for name in others:
        pair = {"geom1": name, "geom2": "ball", "solref": spring, "solimp": "0.99 0.99 0.001"}
        xml.SubElement(pairs, "pair", pair | (grip if name == "floor" else {"condim": "1"}))


def _add_creature(
    scene: xml.Element,
    actuators: xml.Element,
    prefix: str,
    creature: Phenotype,
    world: WorldSettings,
    place: tuple[float, float, float],
) -> None:
    bodies: list[xml.Element] = []
    radius = creature.radius.astype(float)
    for i, (_, mass, limit, gain, rotor) in enumerate(motor_constants(creature, world)):
        name, parent = f"{prefix}{i}", creature.parent[i]
        if parent < 0:
            body = xml.SubElement(scene, "body", name=name, pos=_numbers(*place))
            xml.SubElement(body, "freejoint", name=name)
        else:
            mount = creature.spheres[i, pack.MOUNT].astype(float)
            offset = _numbers(*z_axis(mount) * (radius[i] + radius[parent]))
            body = xml.SubElement(
                bodies[parent], "body", name=name, pos=offset, quat=_numbers(*mount)
            )
            xml.SubElement(body, "joint", name=name, axis="0 0 1", armature=_numbers(rotor))
            # Not a <velocity>, whose control would be in rad/s.
            xml.SubElement(
                actuators,
                "general",
                name=name,
                joint=name,
                ctrlrange="-1 1",
                forcerange=_numbers(-limit, limit),
                gainprm=_numbers(gain * world.motor_speed),
                biastype="affine",
                biasprm=_numbers(0, 0, -gain),
            )
        colour = "0.9 0.45 0.1 1" if parent < 0 else "0.95 0.75 0.45 1"
        size = _numbers(radius[i])
        xml.SubElement(body, "geom", name=name, size=size, mass=_numbers(mass), rgba=colour)
        bodies.append(body)


def _numbers(*values: float) -> str:
    return " ".join(f"{value + 0.0:.9g}" for value in values)
