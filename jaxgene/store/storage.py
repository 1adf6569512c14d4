"""Creatures and snapshots as arrays of numbers, for the history, checkpoints and other hosts."""

import io
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from jaxgene.core.arrays import to_npz
from jaxgene.evolution.births import GAP, pedigree
from jaxgene.evolution.snapshot import Snapshot
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import decode, encode
from jaxgene.genome.origin import Origin
from jaxgene.genome.settings import BodySettings

Arrays = dict[str, np.ndarray]


def as_array(data: bytes) -> np.ndarray:
    return np.frombuffer(data, np.uint8)


def genotypes_of(creatures: Sequence[Creature]) -> np.ndarray:
    return as_array(encode([creature.encoded for creature in creatures]))


def labels_of(creatures: Sequence[Creature], native: Iterable[bool] = repeat(False)) -> np.ndarray:
    """JSON: the distinct names, descriptions, bounds and origins, and which each creature has. The
    origin of one that is `native` is left out."""
    kinds: dict[tuple[str, str, BodySettings, str], int] = {}
    keys = (
        (c.name, c.about, c.body, json.dumps(c.origin.to_dict()) if c.origin and not own else "")
        for c, own in zip(creatures, native, strict=False)
    )
    which = [kinds.setdefault(key, len(kinds)) for key in keys]
    table = [
        [name, about, body.model_dump(), *([json.loads(origin)] if origin else [])]
        for name, about, body, origin in kinds
    ]
    return as_array(json.dumps([table, which]).encode())


def creatures_from(genotypes: np.ndarray, labels: np.ndarray) -> list[Creature]:
    table, which = json.loads(labels.tobytes())
    kinds = [
        (name, about, BodySettings(**body), Origin(**origin[0]) if origin else None)
        for name, about, body, *origin in table
    ]
    return [Creature(g, *kinds[k]) for g, k in zip(decode(genotypes.tobytes()), which, strict=True)]


def archive_of(*columns: Sequence[Any]) -> bytes:
    """An archive that holds genotypes, which are given as a column for each encoded field."""
    return to_npz({"genotypes": as_array(encode(zip(*columns, strict=True)))})


def pedigree_to_arrays(pedigree: np.ndarray) -> Arrays:
    """`parents` are in the last generation, unless `parent_gaps` says how many lie between."""
    places = np.column_stack([pedigree["primary"], pedigree["secondary"]])
    gaps = np.maximum(places, 0) // GAP
    return ({"parent_gaps": gaps.astype(np.int32)} if gaps.any() else {}) | {
        "parents": (places - GAP * gaps).astype(np.int32),
        "operator": pedigree["operator"].copy(),
        "unchanged": pedigree["unchanged"].copy(),
    }


def _read_pedigree(pedigree: np.ndarray, arrays: Arrays) -> None:
    pedigree["operator"], pedigree["unchanged"] = arrays["operator"], arrays["unchanged"]
    pedigree["primary"], pedigree["secondary"] = (
        arrays["parents"].reshape(-1, 2) + GAP * np.int64(arrays.get("parent_gaps", 0))
    ).T


def to_arrays(snapshot: Snapshot) -> Arrays:
    """Of numbers alone. The strategy's own arrays may be thousands, and of text or records, so they
    follow one another in `own`, in NumPy's format."""
    creatures, own = snapshot.creatures, io.BytesIO()
    for array in snapshot.arrays:
        np.save(own, array, allow_pickle=False)
    return pedigree_to_arrays(snapshot.pedigree) | {
        "genotypes": genotypes_of(creatures),
        "labels": labels_of(creatures, snapshot.pedigree["native"]),
        "crowned": snapshot.pedigree["crowned"].copy(),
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
    _read_pedigree(known := pedigree(len(creatures)), arrays)
    known["crowned"], known["native"] = arrays["crowned"], [not c.origin for c in creatures]
    return Snapshot(generation, tree, creatures, known, own)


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
    snapshot = Snapshot.of(generation, {"members": members, "champions": champions})
    known = snapshot.pedigree
    _read_pedigree(known[: len(members)], arrays)
    known["crowned"][len(members) :] = (
        -1 if paired else range(generation - len(champions), generation)
    )
    known["native"] = True
    return snapshot
