"""The Brax `System` that Brax's wrappers read from an environment. The fight does not run on it."""

import warnings
from collections.abc import Sequence
from xml.etree import ElementTree as xml

import jax
import mujoco

from jaxgene.phenotype.pack import Phenotype
from jaxgene.settings.world import WorldSettings
from jaxgene.sim.brax.quiet import base, mjcf
from jaxgene.sim.mujoco.mjcf import to_mjcf
from jaxgene.view.render import COLOURS


def system_of(pair: Sequence[Phenotype], world: WorldSettings) -> base.System:
    """The agent's body and motors. Its `mj_model` is for drawing, and holds both creatures."""
    with jax.core.eval_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that Brax's physics is no longer maintained
        system = mjcf.loads(to_mjcf(pair[:1], world, [(0, 0, 1)]))
    return system.replace(mj_model=_puppets(pair))


def _puppets(pair: Sequence[Phenotype]) -> mujoco.MjModel:
    """Every sphere is posed by itself, and has a hinge only so that `q` fits."""
    document = xml.Element("mujoco")
    xml.SubElement(document, "statistic", extent="4", center="0 0 0.3")
    scene = xml.SubElement(document, "worldbody")
    xml.SubElement(scene, "light", pos="0 0 10", directional="true")
    xml.SubElement(scene, "geom", type="plane", size="0 0 1")
    for side, creature in enumerate(pair):
        for i, radius in enumerate(creature.radius):
            body = xml.SubElement(xml.SubElement(scene, "body", mocap="true"), "body")
            colour = " ".join(map(str, [*COLOURS[side, int(i == 0)] / 255, 1]))
            xml.SubElement(body, "joint")
            xml.SubElement(body, "geom", size=str(radius), rgba=colour)
    return mujoco.MjModel.from_xml_string(xml.tostring(document, encoding="unicode"))
