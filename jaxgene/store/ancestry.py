"""A run's family tree, as a table in the ALife data standard and as Newick."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from jaxgene.games.outcomes import Table

log = logging.getLogger(__name__)

_DEEPEST = 300  # DendroPy and Biopython read a tree by recursion
_COLUMNS = ("id", "ancestor_list", "ancestor_id", "secondary_id", "origin_time", "destruction_time")
_KEPT = ("generation", "member", "operator", "spheres", "live_neurons", "fitness")


def individuals(generations: Iterable[Table]) -> Table:
    """A row for each creature that was born, from each generation's `creatures` table. An elite is
    the same individual as before. The children of a lost generation have no known parents."""
    rows: dict[str, list] = {name: [] for name in (*_COLUMNS, *_KEPT)}
    ids: dict[int, np.ndarray] = {}  # by generation and member
    last = -1
    for table in generations:
        generation, now = int(table["generation"][0]), []
        primaries, secondaries = (_parents(table, ids, k) for k in ("primary", "secondary"))
        for member, operator in enumerate(table["operator"]):
            primary, secondary = primaries[member], secondaries[member]
            if operator == "elite" and primary >= 0:
                now.append(primary)
                rows["destruction_time"][primary] = generation + 1
                continue
            now.append(number := len(rows["id"]))
            # Readers of the standard build trees, and refuse a list of two.
            ancestor = (f"[{primary}]", primary) if primary >= 0 else ("[none]", number)
            values = (number, *ancestor, secondary, generation, generation + 1)
            for name, value in zip(
                rows, (*values, *(table[k][member] for k in _KEPT)), strict=True
            ):
                rows[name].append(value)
        ids[generation], last = np.array(now), generation
    result = {name: np.array(column) for name, column in rows.items()}
    ended = result["destruction_time"]
    return result | {"destruction_time": np.where(ended > last, np.nan, ended)}


def _parents(table: Table, ids: dict[int, np.ndarray], name: str) -> list[int]:
    places = zip(table[f"{name}_generation"].tolist(), table[name].tolist(), strict=True)
    return [int(ids[g][k]) if k < len(ids.get(g, ())) and k >= 0 else -1 for g, k in places]


def _branches(table: Table, shortest: int) -> tuple[dict[int, list[int]], int]:
    """Children by parent, and the tree's depth. Unless `shortest` is 0, lines that died out within
    so many generations are left out, and so is an ancestor that has one child left."""
    parents = np.where(table["ancestor_id"] == table["id"], -1, table["ancestor_id"]).tolist()
    ends = [*np.nan_to_num(table["destruction_time"], nan=np.inf).tolist(), 0]
    for child in reversed(range(len(parents))):
        ends[parents[child]] = max(ends[parents[child]], ends[child])
    kept = np.flatnonzero(ends[:-1] - table["origin_time"] >= shortest).tolist()
    counts = Counter(parents[child] for child in kept)
    children, shown, depths = defaultdict(list), {-1: -1}, {-1: 0}
    for child in kept:
        parent = shown[child] = shown[parents[child]]
        if not shortest or counts[child] != 1 or np.isnan(table["destruction_time"][child]):
            children[parent].append(child)
            shown[child], depths[child] = child, depths[parent] + 1
    return children, max(depths.values())


def newick(table: Table) -> str:
    """One tree of those `individuals` by their primary parents, under a root that joins the
    founders. `g25m17` is `RUN@25:17`, and a branch's length is in generations."""
    born, members = table["origin_time"].tolist(), table["member"].tolist()
    for shortest in (0, *(2**k for k in range(max(born).bit_length() + 2))):
        children, depth = _branches(table, shortest)
        if depth <= _DEEPEST:
            break
    if shortest:
        log.warning(
            "So that other programs can read the tree, it leaves out ancestors with one child, and "
            "lines that died out within %d generations. The table as .csv has them all.",
            shortest,
        )
    # A line of descent may be longer than Python's recursion allows.
    words: list[str] = []
    waiting: list[int | str] = ["root;\n", -1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            words.append(node)
            continue
        for k, child in enumerate(reversed(children[node])):
            length = born[child] - (born[node] if node >= 0 else 0)
            waiting += [f"g{born[child]}m{members[child]}:{length}{',' if k else ')'}", child]
        words.append("(" * bool(children[node]))
    return "".join(words)
