"""A run's family tree, as a table in the ALife data standard and as Newick."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from jaxgene.games.outcomes import Table

_COLUMNS = ("id", "ancestor_list", "ancestor_id", "secondary_id", "origin_time", "destruction_time")
_KEPT = ("generation", "member", "operator", "spheres", "live_neurons", "fitness")


def individuals(generations: Iterable[Table]) -> Table:
    """A row for each creature that was born, from each generation's `creatures` table. An elite is
    the same individual as before. Where a generation is missing, the next has no known parents."""
    rows: dict[str, list] = {name: [] for name in (*_COLUMNS, *_KEPT)}
    before: list[int] = []  # the last generation's ids, by member
    last = -1
    for table in generations:
        generation, now = int(table["generation"][0]), []
        known = before if generation == last + 1 else []
        for member, operator in enumerate(table["operator"]):
            places = (table["primary"][member], table["secondary"][member])
            primary, secondary = (known[k] if 0 <= k < len(known) else -1 for k in places)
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
        before, last = now, generation
    result = {name: np.array(column) for name, column in rows.items()}
    ended = result["destruction_time"]
    return result | {"destruction_time": np.where(ended > last, np.nan, ended)}


def newick(table: Table) -> str:
    """One tree of those `individuals` by their primary parents, under a root that joins the
    founders. `g25m17` is `RUN@25:17`, and a branch's length is in generations."""
    born, members = table["origin_time"].tolist(), table["member"].tolist()
    children = defaultdict(list)
    for child, parent in enumerate(table["ancestor_id"].tolist()):
        children[-1 if parent == child else parent].append(child)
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
