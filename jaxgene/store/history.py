"""A generation's own file, from which its champion and its row of metrics can be rebuilt."""

import json
from typing import Any

import numpy as np

from jaxgene.core import checksums, files
from jaxgene.core.arrays import read_arrays, to_npz
from jaxgene.core.errors import DamageError
from jaxgene.core.layout import Layout
from jaxgene.evolution.generation import Result
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype
from jaxgene.phenotype.pack import packed
from jaxgene.settings import Settings
from jaxgene.settings.origins import origin_in
from jaxgene.store import storage
from jaxgene.store.info import Info

FORMAT_VERSION = 1
Row = dict[str, Any]


def to_bytes(result: Result, row: Row, beside: dict[str, bytes], genotypes: bytes) -> bytes:
    """`beside` are the generation's other files, by name, whose checksums it keeps. The members'
    `genotypes` are an archive already."""
    bodies = list(map(packed, result.members))
    arrays = storage.pedigree_to_arrays(result.pedigree) | {
        "version": FORMAT_VERSION,
        "metrics": np.bytes_(json.dumps(row)),
        "files": np.bytes_(json.dumps({name: checksums.of(data) for name, data in beside.items()})),
        "outcomes": result.outcomes,
        "fitness": result.fitness.astype(np.float32),
        "spheres": np.array([body.size for body in bodies], np.int16),
        "live_neurons": np.array([body.neuron_count for body in bodies], np.int16),
    }
    if result.scores is not None:
        arrays["scores"] = result.scores
    if result.cells is not None:
        arrays["cells"] = np.array(result.cells, "S")
    if result.species is not None:
        arrays["species"] = np.array(result.species, "S")
    arrays |= {f"column_{name}": values for name, values in result.columns.items()}
    if result.guests:
        arrays["guest_genotypes"] = storage.genotypes_of(result.guests)
        arrays["guest_labels"] = storage.labels_of(result.guests)
    return to_npz(arrays, genotypes)


def read(layout: Layout, generation: int, *names: str, optional: str = "") -> storage.Arrays:
    """It need not have those that are `optional`, which are names with spaces between."""
    path = layout.history(generation)
    arrays = read_arrays(path, FORMAT_VERSION, (*names, *optional.split()))
    for name in set(names) - set(arrays):
        raise DamageError(f"{path} is damaged: it has no {name}. Restore it from a copy.")
    return arrays


def row_of(layout: Layout, generation: int) -> Row:
    return json.loads(read(layout, generation, "metrics")["metrics"].item())


def checksums_beside(layout: Layout, generation: int) -> dict[str, str]:
    """Those of its champion and its stored fight. An older history has none."""
    return json.loads(
        read(layout, generation, optional="files").get("files", np.array("{}")).item()
    )


def champion_file(genotype: Genotype, generation: int, settings: Settings, known: Info) -> bytes:
    """A lost one is rebuilt to match its checksum. So a run keeps to the version of creature files
    that it began with, and the file does not name the folder, which may be renamed."""
    origin = origin_in(settings, generation) if known.get("creature_version", 1) > 1 else None
    name = f"champion {generation} of seed {settings.seed}"
    return Creature(genotype, name, body=settings.body, origin=origin).to_json().encode()


def simulated(row: Row) -> int:
    """A generation's distinct fights. Rows from before those were counted give all of them."""
    return row["fights_simulated" if "fights_simulated" in row else "fights"]


def read_rows(layout: Layout, sealed: bool) -> list[Row]:
    """Of generations 0, 1, 2 and on. One that `metrics.jsonl` has lost comes from its history."""
    lines = files.read_bytes(layout.metrics).splitlines(True) if layout.metrics.is_file() else []
    parsed = map(checksums.unsealed if sealed else _unchecked, lines)
    found = {row["generation"]: row for row in parsed if row}
    rows: list[Row] = []
    while (generation := len(rows)) in found or layout.history(generation).exists():
        rows.append(found.get(generation) or row_of(layout, generation))
    if len(rows) + 1 in found or layout.history(len(rows) + 1).exists():
        raise DamageError(
            f"{layout.path} has lost generation {len(rows)}, from both {layout.metrics.name} and "
            f"{layout.name(layout.history(len(rows)))}. Restore either from a copy."
        )
    return rows


def _unchecked(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
        whole = all(type(row[key]) is int for key in ("generation", "fights", "champion"))
    except (ValueError, KeyError, TypeError):
        return None
    return {key: value for key, value in row.items() if key != "checksum"} if whole else None


def metrics_file(rows: list[Row]) -> bytes:
    return b"".join(map(checksums.sealed, rows))
