"""Where a creature came from, and the settings that it evolved under."""

from collections.abc import Sequence
from typing import Annotated, Any

import pydantic

from jaxgene.core.schema import Schema

_MAX_TEXT = 1000
_Text = Annotated[str, pydantic.Field(max_length=_MAX_TEXT, coerce_numbers_to_str=True)]


class Origin(Schema):
    """`rules` and `breeding` hold only the settings that differ from the paper's, by name. So a
    setting that is added later changes no file, and no checksum, of a creature that leaves it
    alone. `jaxgene.settings.origins` writes and checks them."""

    run: _Text | None = None  # the name of its folder
    seed: int | None = pydantic.Field(default=None, ge=0)
    generation: int | None = pydantic.Field(default=None, ge=0)
    member: int | None = pydantic.Field(default=None, ge=0)
    species: _Text | None = None  # the role that it evolved for, in a game that has roles
    parents: tuple[_Text, ...] = pydantic.Field(
        default=(), max_length=2
    )  # if it was bred outside a run
    rules: dict[str, Any] | None = None  # physics, world and arena; None if it evolved in none
    breeding: dict[str, Any] = pydantic.Field(default={})  # how its mutants are made

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def descent(names: Sequence[str], origins: Sequence[Origin | None]) -> Origin:
    """An offspring's. It takes after the first parent that evolved somewhere."""
    parents = tuple(name[:_MAX_TEXT] for name in names)
    for origin in origins:
        if origin and origin.rules is not None:
            return origin.model_copy(update={"parents": parents, "member": None})
    return Origin(parents=parents)
