"""Routes that grow, breed and save the creature that is being edited."""

from typing import Annotated, Any

from pydantic import Field

from jaxgene import games
from jaxgene.analysis.family import changes
from jaxgene.api.breeding import mutate
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import destination
from jaxgene.genome import neurons, reflexes
from jaxgene.genome import settings as limits
from jaxgene.genome.creature import Creature, dummy
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.phenotype.develop import sketch
from jaxgene.studio import fights
from jaxgene.studio.folder import Fighter, Folder
from jaxgene.view import formulas, glossary
from jaxgene.view.scene import standing

_MUTANTS = 8
_LONGEST_CHAIN = 12


class ExistsError(JaxgeneError):
    """The page then asks whether to replace the file."""


def spheres_of(creature: Creature) -> list[dict[str, Any]]:
    """The `Sphere`s of `scene.js`."""
    shown = standing(sketch(creature))
    columns = (part.round(4).tolist() for part in (shown.position, shown.orientation, shown.radius))
    return [
        {"centre": centre, "turn": turn, "radius": radius, "side": 0, "root": i == 0}
        for i, (centre, turn, radius) in enumerate(zip(*columns, strict=True))
    ]


def rules() -> dict[str, Any]:
    """The `RULES` of `body.js`: what a creature may be made of."""
    types = {
        name: {
            "inputs": kind.inputs,
            "parameters": [p._asdict() for p in kind.parameters],
            "about": glossary.neuron(name),
        }
        for name, kind in neurons.NEURON_TYPES.items()
    }
    return {
        "neurons": types,
        "sensors": ALL_SENSORS,
        "glossary": {name: _about(name) for name in (*ALL_SENSORS, neurons.MOTOR)},
        "games": dict.fromkeys(games.BUILT_IN, True),
        "reflexes": {
            name: {"words": signal.words(1).capitalize(), "games": _games_with(k)}
            for k, (name, signal) in enumerate(reflexes.SIGNALS.items())
        },
        "channels": neurons.SPINAL_CHANNELS,
        "weight": neurons.WEIGHT_LIMIT,
        "scale": limits.SCALE_RANGE,
        "spheres": limits.MAX_SPHERES,
        "brain_size": limits.MAX_NEURONS,
        "limit": limits.MAX_RECURSION,
        "repeats": _LONGEST_CHAIN,
        "body": dummy().to_dict()["body"],
    }


def _games_with(signal: int) -> list[str]:
    return [name for name, own in games.BUILT_IN.items() if signal in reflexes.offered(own.sensors)]


def _about(signal: str) -> str:
    lacking = [name for name, game in games.BUILT_IN.items() if signal not in game.sensors]
    absent = f" It reads 0 in {', '.join(lacking)}." * bool(lacking and signal != neurons.MOTOR)
    return glossary.sensor(signal) + absent


def creature(folder: Folder, source: Fighter) -> dict[str, Any]:
    """With every key of its file filled in."""
    return folder.creature(source).with_genes("edit").to_dict()


def check(folder: Folder, draft: dict[str, Any]) -> dict[str, str]:
    return {"problem": _problem(folder.creature(draft))}


def _problem(made: Creature) -> str:
    """Why it cannot fight, if it cannot, with a mend that the workshop has controls for."""
    body, bounds = sketch(made), made.body
    if len(body) > bounds.max_spheres:
        return (
            f"It has more than {bounds.max_spheres} spheres. Remove some, lower Repeat, or raise "
            "Most spheres, below its brain."
        )
    if (count := sum(len(sphere.node.neurons) for sphere in body)) > bounds.max_neurons:
        return (
            f"It has {count} neurons, and may have {bounds.max_neurons}. Remove some, or raise "
            "Most neurons, below its brain."
        )
    return formulas.problem(made)


def mutants(
    folder: Folder,
    match: fights.Match,
    seed: Annotated[int, Field(ge=0, lt=2**32)],
    starts: Annotated[int, Field(ge=1, le=16)],
) -> list[dict[str, Any]]:
    """Of its first creature, each with its score in that creature's place."""
    parent, found = folder.creature(match.a), []
    for k in range(_MUTANTS):
        child = mutate(parent, _MUTANTS * seed + k, clean_variation=True)
        draft = child.to_dict() | {"name": _mutant_name(parent.name, k + 1)}
        shown = {"draft": draft, "spheres": spheres_of(child), "changes": changes(parent, child)}
        found.append(fights.series(folder, match.model_copy(update={"a": draft}), starts) | shown)
    return found


def _mutant_name(parent: str, number: int) -> str:
    """`worm mutant 3`, and then `worm mutant 3.5`. Only the last few numbers are kept."""
    stem, _, line = parent.rpartition(" mutant ")
    if not (stem and line.replace(".", "").isdecimal()):
        return f"{parent[:200]} mutant {number}"
    return f"{stem} mutant {'.'.join(line.split('.')[-5:])}.{number}"


def save(folder: Folder, draft: dict[str, Any], name: str, replace: bool = False) -> str:
    path = folder.listed(name if name.lower().endswith(".json") else f"{name}.json")
    made = folder.creature(draft)
    if problem := _problem(made):
        raise JaxgeneError(f"Not saved, since it could not fight. The draft is kept. {problem}")
    if path.exists() and not replace:
        raise ExistsError(f"{folder.name_of(path)} already exists.")
    # With no seal, so that no command takes a design for an output of its own and replaces it.
    files.write(destination(path), made.to_json())
    return folder.name_of(path)
