"""Physics that differs from fight to fight: the ranges of `randomise`, and the draws from them."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pydantic

from jaxgene.core.errors import JaxgeneError
from jaxgene.core.schema import Number, Schema
from jaxgene.games.outcomes import VARIABLE
from jaxgene.games.starts import uniform
from jaxgene.settings.world import WorldSettings

Span = tuple[float, float]
_Range = tuple[Number, Number] | None
_CHOICES = f"Only these can differ from fight to fight: {', '.join(VARIABLE)}."


class Ranges(Schema):
    """The least and the greatest value of each setting that is drawn, in that setting's units."""

    gravity: _Range = None
    density: _Range = None
    friction: _Range = None
    motor_speed: _Range = None
    motor_strength: _Range = None
    motor_slip: _Range = None
    motor_spin_up: _Range = None

    @property
    def given(self) -> dict[str, Span]:
        return {name: span for name, span in self if span}

    @classmethod
    def advise(cls, key: str) -> str:
        return _CHOICES

    @classmethod
    def respell(cls, data: dict[Any, Any]) -> dict[str, Any]:
        for name, span in data.items():
            if span is not None and np.shape(np.array(span, object)) != (2,):
                raise ValueError(
                    f"{name!s:.60} takes two numbers, the least and the greatest, not {span!r:.60}."
                )
        return super().respell(data)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        """As a flag gives it."""
        if not isinstance(data, str):
            return data
        parts = [part.partition("=") for part in data.split(",") if data not in ("", "none")]
        if any(span.count(":") != 1 for _, _, span in parts):
            raise ValueError(f"write it as friction=0.5:1.5,gravity=8:11, not {data!r:.60}.")
        if len({name for name, _, _ in parts}) < len(parts):
            raise ValueError(f"{data!r:.60} gives one setting twice. Keep one.")
        return {name: span.split(":") for name, _, span in parts}

    @pydantic.model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, (low, high) in self.given.items():
            if low > high:
                raise ValueError(f"{name} runs from {low:g} down to {high:g}. Put the least first.")
        return self

    @pydantic.model_serializer
    def _as_table(self) -> dict[str, list[float]]:
        return {name: list(span) for name, span in self.given.items()}


def spans(given: Mapping[str, Any]) -> dict[str, Span]:
    """The least and the greatest of each one's values."""
    found = {}
    for name, values in given.items():
        if name not in VARIABLE:
            raise ValueError(f"there is no {name!r:.60} to set. {_CHOICES}")
        array = np.asarray(values)
        if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
            raise ValueError(f"the values of {name} must be finite numbers.")
        if array.size:  # a float32 is the number that it prints as
            found[name] = float(str(array.min())), float(str(array.max()))
    return found


def check(world: WorldSettings, ranges: Mapping[str, Span]) -> None:
    """Raises `ValueError` unless every world within the ranges is valid. Each condition on a world
    is at its worst with all of them at one end."""
    for end in (0, 1) if ranges else ():
        try:
            values: dict[str, Any] = {name: span[end] for name, span in ranges.items()}
            WorldSettings(**dict(world) | values)
        except JaxgeneError as error:
            raise ValueError(str(error)) from None


def values_for(
    world: WorldSettings, ranges: Ranges, starts: np.ndarray, given: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """See `Rules.physics_for`."""
    found, drawn = {}, ranges.given
    for name in (name for name in VARIABLE if name in drawn or name in given):
        low, high = drawn.get(name) or (getattr(world, name),) * 2
        own, values = given.get(name, np.nan), low + (high - low) * uniform(starts, name)
        found[name] = np.where(np.isnan(own), values, own).astype(np.float32)
    return found
