"""A strategy's state between two generations, in the form that a checkpoint holds.

Every generation begins from a snapshot, stored or not, so a resumed run cannot tell the difference.
"""

import itertools
from collections import defaultdict
from typing import Any, NamedTuple, Self

import numpy as np

from jaxgene.evolution.births import identity, pedigree
from jaxgene.evolution.hall import Hall
from jaxgene.genome.creature import Creature

AGENT = (
    "{} is an agent, and a run stores only genes. Give it as one of the opponents, or keep it out "
    "of the population and the state"
)


class Snapshot(NamedTuple):
    generation: int  # the next to be fought
    tree: Any  # JSON. Each table in it has one key, which says what it stands for
    creatures: list[Creature]
    pedigree: np.ndarray  # [creatures] `PEDIGREE`
    arrays: list[np.ndarray]
    hall: Hall | None = None  # goes from one generation to the next, but into no checkpoint

    @classmethod
    def of(cls, generation: int, state: Any) -> Self:
        """With its creatures as founders. Raises `ValueError` for what cannot be stored."""
        creatures: dict[int, Creature] = {}
        arrays: list[np.ndarray] = []
        numbers = defaultdict[int, int](itertools.count().__next__)

        def numbered(some: list[Creature]) -> list[int]:
            for creature in some:
                if creature.policy:
                    raise ValueError(AGENT.format(creature.name))
            creatures.update(zip(keys := list(map(identity, some)), some, strict=True))
            return list(map(numbers.__getitem__, keys))

        def store(value: Any) -> Any:
            if isinstance(value, Creature):
                return {"creature": numbered([value])[0]}
            if value is None or type(value) in (bool, int, float, str):
                return value
            if type(value) is list and all(isinstance(item, Creature) for item in value):
                return {"creatures": numbered(value)}
            if type(value) is list:
                return [store(item) for item in value]
            if type(value) is tuple:
                return {"tuple": [store(item) for item in value]}
            if type(value) is dict:
                return {"dict": [[store(key), store(item)] for key, item in value.items()]}
            if hasattr(value, "dtype") and not (array := np.array(value)).dtype.hasobject:
                arrays.append(array)
                return {"scalar" if isinstance(value, np.generic) else "array": len(arrays) - 1}
            raise ValueError(
                f"its state holds a {type(value).__name__}, which cannot be stored. Use creatures, "
                "arrays of numbers, numbers, text, and plain lists, tuples and dicts"
            )

        try:
            return cls(
                generation, store(state), [*creatures.values()], pedigree(len(creatures)), arrays
            )
        except RecursionError:
            raise ValueError("its state contains itself, or is nested too deeply") from None
        finally:
            creatures.clear()  # `store` refers to itself, and would keep them until a collection

    def state(self) -> Any:
        """A copy that the strategy is free to change."""
        return self._load(self.tree)

    def _load(self, value: Any) -> Any:
        match value:
            case {"creature": number}:
                return self.creatures[number]
            case {"creatures": numbers}:
                return [self.creatures[number] for number in numbers]
            case {"array": number}:
                return self.arrays[number].copy()
            case {"scalar": number}:
                return self.arrays[number][()]
            case {"tuple": items}:
                return tuple(map(self._load, items))
            case {"dict": items}:
                return {self._load(key): self._load(item) for key, item in items}
            case list():
                return list(map(self._load, value))
        return value
