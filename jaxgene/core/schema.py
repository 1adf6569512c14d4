"""The base of settings and file schemas: forgiving about spelling, strict about meaning."""

import functools
import re
import typing
from typing import Annotated, Any, Literal, Self

import numpy as np
import pydantic

from jaxgene.core.errors import DamageError, JaxgeneError, suggest


@functools.lru_cache(4096)
def spelling(word: str) -> str:
    """What is left of a key or choice once case, hyphens and underscores are ignored."""
    return re.sub(r"[-_ ]", "", word).lower()


class Schema(pydantic.BaseModel):
    """A frozen, validated record. Unknown keys, NaN and infinity are refused."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            raise JaxgeneError(_explain(error)) from None

    # Nested records must raise pydantic's own error, which carries the path to the field.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def parse(cls, data: object, origin: str) -> Self:
        """Validate data read from `origin`, a file name for the error message."""
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            raise DamageError(f"{origin}: {_explain(error)}") from None

    @classmethod
    def advise(cls, key: str) -> str:
        """The mend for an unknown key."""
        return suggest(key.lower(), cls.model_fields)

    @classmethod
    def respell(cls, data: dict[Any, Any]) -> dict[str, Any]:
        """The same table with each key in its one proper spelling."""
        names = {spelling(name): name for name in cls.model_fields}
        result: dict[str, Any] = {}
        for key, value in data.items():
            name = names.get(spelling(str(key)))
            if name is None:
                raise ValueError(f"unknown key {str(key)[:100]!r}. {cls.advise(str(key))}")
            if name in result:
                raise ValueError(f"{name!r} is given twice, in two spellings. Keep one.")
            result[name] = value
        return result

    @pydantic.model_validator(mode="before")
    @classmethod
    def _normalise(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            name: _normalise_value(name, cls.model_fields[name].annotation, value)
            for name, value in cls.respell(data).items()
        }


def _plain(value: Any, nested: bool = False) -> Any:
    """NumPy's values as Python's. A float32 is the number that it prints as."""
    if isinstance(value, dict) and not nested:
        return {key: _plain(item, True) for key, item in value.items()}
    if not hasattr(value, "tolist"):
        return value
    array = np.asarray(value)
    return float(str(array)) if array.dtype.kind == "f" and not array.ndim else array.tolist()


def _normalise_value(name: str, kind: Any, value: Any) -> Any:
    value = _plain(value)
    if isinstance(value, bool) and kind in (int, float):
        raise ValueError(f"{name} is {str(value).lower()}, but must be a number.")
    if isinstance(value, str) and typing.get_origin(kind) is Literal:
        choices = {spelling(choice): choice for choice in typing.get_args(kind)}
        if spelling(value) not in choices:
            advice = suggest(value.lower(), choices.values())
            raise ValueError(f"{name} cannot be {value[:100]!r}. {advice}")
        return choices[spelling(value)]
    return value


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"it is {str(value).lower()}, but must be a number.")
    return value


Number = Annotated[float, pydantic.BeforeValidator(_not_boolean)]  # in a list or a table


def _explain(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"])
    if first["type"] == "value_error":
        cause = first["msg"].removeprefix("Value error, ")
    elif first["type"] == "missing":
        cause = "this key is required. Add it."
    elif first["type"] == "model_type":
        cause = f"expected a table of keys and values, not {first['input']!r:.60}."
    else:
        cause = f"{first['msg'].replace('Input should', 'must')}, not {first['input']!r:.60}."
    return f"{path.lstrip('.')}: {cause}" if path else cause


def setting(default: Any, description: str, **bounds: Any) -> Any:
    """A field with its default, its line of help, and bounds such as `ge=0`."""
    return pydantic.Field(default, description=description, **bounds)
