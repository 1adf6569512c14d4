"""Bodies as MJCF, with the masses, joints and motors that they fight with. Imports no JAX."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree as xml

from jaxgene.phenotype import pack
from jaxgene.phenotype.pack import Phenotype
from jaxgene.phenotype.quaternions import z_axis
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.motion import motor_constants


def to_mjcf(
    creatures: Sequence[Phenotype], world: WorldSettings, heights: Sequence[float], name: str = ""
) -> str:
    """One or two creatures on a floor, with their roots at `heights`.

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
    for side, (creature, height) in enumerate(zip(creatures, heights, strict=True)):
        _add_creature(scene, actuators, "ab"[side], creature, world, (20.0 * side, 0, height))
    if len(actuators):
        document.append(actuators)
    xml.indent(document)
    return xml.tostring(document, encoding="unicode") + "\n"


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
