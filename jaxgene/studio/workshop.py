"""Routes that grow, breed and save the creature that is being edited."""

from typing import Annotated, Any

from pydantic import Field

from jaxgene.analysis.family import changes
from jaxgene.api.breeding import mutate
from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import destination
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.develop import overlaps, sketch
from jaxgene.studio.folder import Fighter, Folder
from jaxgene.view import formulas
from jaxgene.view.scene import standing

_LITTER = 8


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


def creature(folder: Folder, source: Fighter) -> dict[str, Any]:
    """With every key of its file filled in."""
    return folder.creature(source).to_dict()


def body(folder: Folder, draft: dict[str, Any]) -> dict[str, Any]:
    made = folder.creature(draft)
    grown = sketch(made)
    return {
        "spheres": [
            shown | {"node": sphere.node.id, "path": sphere.path, "budget": sphere.budget}
            for shown, sphere in zip(spheres_of(made), grown, strict=True)
        ],
        "overlapping": sorted({i for pair in overlaps(grown) for i in pair}),
        "problem": formulas.problem(made),
    }


def mutants(
    folder: Folder, draft: dict[str, Any], seed: Annotated[int, Field(ge=0, lt=2**32)]
) -> list[dict[str, Any]]:
    parent = folder.creature(draft)
    litter = [mutate(parent, _LITTER * seed + k, clean_variation=True) for k in range(_LITTER)]
    return [
        {
            "draft": child.to_dict() | {"name": parent.name},
            "spheres": spheres_of(child),
            "changes": changes(parent, child),
        }
        for child in litter
    ]


def save(folder: Folder, draft: dict[str, Any], name: str, replace: bool = False) -> str:
    path = folder.inside(name if name.lower().endswith(".json") else f"{name}.json")
    if path.exists() and not replace:
        raise ExistsError(f"{folder.name_of(path)} already exists.")
    # With no seal, so that no command takes a design for an output of its own and replaces it.
    files.write(destination(path), folder.creature(draft).to_json())
    return folder.name_of(path)
