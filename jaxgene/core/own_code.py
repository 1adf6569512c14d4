"""What can be told of a user's function or object without calling it: the plain values that it was
made with, and a checksum of its code."""

import dis
import functools
import inspect
import itertools
import re
from collections.abc import Container, Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

import numpy as np

from jaxgene.core import checksums

_WORD = re.compile(r"[\w.-]{0,24}")  # longer text may be a path or a password
_METHOD = re.compile("(?!__)|__call__")
_MOST_SHOWN = 8  # items of a list; a longer one is given by its checksum
_DEEPEST = 3  # functions within functions
_CHANGING = {"append", "extend", "insert", "pop", "clear", "update", "add", "setdefault"}


def name_of(thing: object) -> str:
    return getattr(thing, "__name__", type(thing).__name__)


def flags_for(needed: dict[str, str], given: Container[str]) -> str:
    """The flags that would name the code in `needed`, by role, which is not among the `given`."""
    lacking = ((role, name) for role, name in needed.items() if role not in given)
    return " ".join(f"--{role} FILE.py:{name}" for role, name in lacking)


def values_of(thing: object) -> dict[str, Any]:
    """An object's attributes, the arguments that a function has been given, and the variables that
    it reads from outside. Those that the code itself changes, such as counters, are left out."""
    found: dict[str, Any] = {}
    for part in _parts(thing):
        changed = {name for own in _parts(part) for name in _changed(own)}
        for name, value in _given(part).items():
            if name not in changed and (plain := _plain(value)) is not None:
                found.setdefault(name.lstrip("_"), plain)
    return dict(sorted(found.items()))


def code_checksum(thing: object) -> str:
    """Comments, docstrings, layout and the names of local variables do not count."""
    functions = [part for part in _parts(thing) if isinstance(part, FunctionType)]
    steps = [
        (step.opname, step.arg if "FAST" in step.opname else _plain(step.argval))
        for function in functions
        for step in _steps(function.__code__)
    ]
    return checksums.of(repr(steps).encode())[:6]


def pinned(function: Any, depth: int = _DEEPEST) -> Any:
    """A copy that keeps the values which its outer variables have now, as a loop moves on."""
    if not (
        depth
        and isinstance(function, FunctionType)
        and _changed(function).isdisjoint(outer := _outer(function))
    ):
        return function
    kept = {
        name: pinned(value, depth - 1) if _is_beside(value, function) else value
        for name, value in outer.items()
    }
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(kept[name]) if name in kept else cell for name, cell in cells)
    scope = function.__globals__ | kept
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _parts(thing: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """It, its methods, and the functions that it uses from its own file."""
    yield thing
    if isinstance(thing, functools.partial):
        inner: list[Any] = [thing.func]
    elif inspect.ismethod(thing):
        inner = [thing.__self__]
    elif isinstance(thing, FunctionType):
        inner = [value for value in _outer(thing).values() if _is_beside(value, thing)]
    else:
        scopes = [_given(thing), *map(vars, type(thing).__mro__[:-1])]
        named = (own for scope in scopes for own in scope.items() if _METHOD.match(own[0]))
        inner = [value for _, value in named if isinstance(value, FunctionType)]
    for part in inner if depth else ():
        yield from _parts(part, depth - 1)


def _is_beside(value: Any, function: FunctionType) -> bool:
    return isinstance(value, FunctionType) and value.__globals__ is function.__globals__


def _given(part: Any) -> dict[str, Any]:
    if isinstance(part, functools.partial):
        return {f"argument {k + 1}": value for k, value in enumerate(part.args)} | part.keywords
    if isinstance(part, FunctionType):
        names = list(part.__code__.co_varnames[: part.__code__.co_argcount])
        defaults = dict(zip(names[::-1], (part.__defaults__ or ())[::-1], strict=False))
        # A list or a table out there is more often a log than a setting.
        outer = {k: v for k, v in _outer(part).items() if not isinstance(v, list | dict)}
        return outer | defaults | (part.__kwdefaults__ or {})
    names = [name for name in dir(part) if not name.startswith("__")]
    own = {name: inspect.getattr_static(part, name, None) for name in names}
    slots = {k: getattr(part, k, None) for k, v in own.items() if _is_field(v)}
    return own | slots


def _is_field(attribute: Any) -> bool:
    """Of a class with slots, or of a named tuple."""
    return inspect.isdatadescriptor(attribute) and not isinstance(attribute, property)


def _outer(function: FunctionType) -> dict[str, Any]:
    names = {s.argval for s in _steps(function.__code__) if s.opname == "LOAD_GLOBAL"}
    found = {name: function.__globals__[name] for name in sorted(names & {*function.__globals__})}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if cell != CellType():  # which has no value yet
            found[name] = cell.cell_contents
    return found


def _changed(part: Any) -> set[str]:
    steps = _steps(part.__code__) if isinstance(part, FunctionType) else ()
    stores = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
    stored = {step.argval for step in steps if step.opname in stores}
    pairs = itertools.pairwise(steps)
    return stored | {
        a.argval
        for a, b in pairs
        if a.opname == "LOAD_ATTR" and b.argrepr.split(" ")[0] in _CHANGING
    }


@functools.lru_cache(256)
def _steps(code: CodeType) -> tuple[dis.Instruction, ...]:
    inner = (step for own in code.co_consts if isinstance(own, CodeType) for step in _steps(own))
    return *(step for step in dis.get_instructions(code) if step.opname != "NOP"), *inner


def _plain(value: Any) -> Any:
    """As JSON would hold it, or None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool | int | float):
        return value if abs(value) < 1e300 else str(value)
    if isinstance(value, str):
        return value if _WORD.fullmatch(value) else None
    if not (isinstance(value, list | tuple | dict) and value):
        return None
    items = list(map(_plain, value.items() if isinstance(value, dict) else value))
    if None in items:
        return None
    return items if len(items) <= _MOST_SHOWN else checksums.of(repr(items).encode())[:6]
