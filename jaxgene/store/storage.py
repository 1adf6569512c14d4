"""Creatures and snapshots as arrays of numbers, for the history, checkpoints and other hosts."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxgene.core.arrays import to_npz
from jaxgene.evolution.member import Member, encoded_of
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.evolution.strategies.paper import crown
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import decode, encode
from jaxgene.genome.origin import Origin
from jaxgene.genome.settings import BodySettings

Arrays = dict[str, np.ndarray]


def as_array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8)


def genotypes_of(creatures: Sequence[Creature]) -> np.ndarray:
    return as_array(encode(map(encoded_of, creatures)))


def labels_of(creatures: Sequence[Creature]) -> np.ndarray:
    """JSON: the distinct names, descriptions, bounds and origins, and which each creature has."""
    kinds: dict[tuple[str, str, BodySettings, str], int] = {}
    keys = ((c.name, c.about, c.body, _foreign_origin(c)) for c in creatures)
    which = [kinds.setdefault(key, len(kinds)) for key in keys]
    table = [
        [name, about, body.model_dump(), *([json.loads(origin)] if origin else [])]
        for name, about, body, origin in kinds
    ]
    return as_array(json.dumps([table, which]).encode())


def _foreign_origin(creature: Creature) -> str:
    native = isinstance(creature, Member) and creature.native
    return json.dumps(creature.origin.to_dict()) if creature.origin and not native else ""


def creatures_from(genotypes: np.ndarray, labels: np.ndarray) -> list[Creature]:
    table, which = json.loads(labels.tobytes())
    kinds = [
        (name, about, BodySettings(**body), Origin(**origin[0]) if origin else None)
        for name, about, body, *origin in table
    ]
    return [Creature(g, *kinds[k]) for g, k in zip(decode(genotypes.tobytes()), which, strict=True)]


def members_to_arrays(members: Sequence[Member]) -> Arrays:
    return {
        "genotypes": genotypes_of(members),
        "parents": np.array([member.parents for member in members], np.int32).reshape(-1, 2),
        "operator": np.array([member.operator for member in members], np.int8),
        "unchanged": np.array([member.unchanged for member in members], bool),
    }


def _members(creatures: Sequence[Creature], arrays: Any, crowned: Sequence[int]) -> list[Member]:
    columns = (arrays[name].tolist() for name in ("operator", "parents", "unchanged"))
    return [
        Member.of(creature, operator=operator, parents=(a, b), unchanged=same, crowned=when)
        for creature, when, operator, (a, b), same in zip(creatures, crowned, *columns, strict=True)
    ]


def to_arrays(snapshot: Snapshot) -> Arrays:
    """Of numbers alone. The strategy's own arrays may be thousands, and of text or records, so they
    follow one another in `own`, in NumPy's format."""
    creatures, own = snapshot.creatures, io.BytesIO()
    for array in snapshot.arrays:
        np.save(own, array, allow_pickle=False)
    return members_to_arrays(creatures) | {
        "labels": labels_of(creatures),
        "crowned": np.array([member.crowned for member in creatures], np.int32),
        "tree": as_array(json.dumps([snapshot.tree, len(snapshot.arrays)]).encode()),
        "own": as_array(own.getvalue()),
    }


def from_arrays(generation: int, given: Arrays) -> Snapshot:
    """Empty arrays may be left out."""
    arrays = defaultdict(lambda: as_array(b""), given)
    tree, count = json.loads(arrays["tree"].tobytes())
    creatures = creatures_from(arrays["genotypes"], arrays["labels"])
    stream = io.BytesIO(arrays["own"].tobytes())
    own = [array for name, array in given.items() if name.startswith("arr_")]  # in format 2
    own = own or [np.load(stream, allow_pickle=False) for _ in range(count)]
    return Snapshot(generation, tree, _members(creatures, arrays, arrays["crowned"].tolist()), own)


def to_bytes(snapshot: Snapshot) -> bytes:
    return to_npz(to_arrays(snapshot))


def from_bytes(generation: int, data: bytes) -> Snapshot:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return from_arrays(generation, dict(arrays))


def paper_snapshot(
    generation: int, arrays: Arrays, body: BodySettings, paired: bool = False
) -> Snapshot:
    """The paper's strategy, from a generation's members and its latest `champions`. A checkpoint
    of format 1 holds just those, and so does the history. If `paired`, they are of two species."""
    members, champions = (
        [Creature(genotype, body=body) for genotype in decode(arrays[name].tobytes())]
        for name in ("genotypes", "champions")
    )
    state = {
        "members": _members(members, arrays, [-1] * len(members)),
        "champions": [
            crown(c, -1 if paired else g)
            for g, c in enumerate(champions, generation - len(champions))
        ],
    }
    return Snapshot.of(generation, state, Member.of)
