"""Telling a strategy's own columns and metrics from the built-in ones."""

import re
from collections.abc import Iterable

# Of both tables. Those of a species begin with its role.
_BUILT_IN = """generation fights fights_simulated decided invalid decided_share mean_fight_seconds
contact_overflow champion distinct_bodies body_diversity gene_diversity copied unchanged_share cells
won_share seconds own_seconds breed_seconds place_seconds wait_seconds write_seconds device_busy
fights_per_second simulated_seconds_per_second checksum run seed member primary secondary operator
unchanged fitness spheres live_neurons species cell primary_generation secondary_generation id
ancestor_list origin_time destruction_time fight_seconds"""
NAME = r"[A-Za-z][A-Za-z0-9_]{0,39}"


def is_own(name: str, roles: Iterable[str] = ()) -> bool:
    prefixes = "".join(f"(?:{re.escape(role)}_)?" for role in roles)
    stem = re.sub(f"^{prefixes}(?:mean_|champion_)?", "", name)
    named = re.fullmatch(NAME, name) and not name.endswith("_champion")
    return bool(named) and {name, stem}.isdisjoint(_BUILT_IN.split())


def own_names(keys: Iterable[str], roles: Iterable[str]) -> tuple[list[str], list[str]]:
    """Of its columns, and of its other metrics, from the keys of a run's rows."""
    own = [key for key in dict.fromkeys(keys) if is_own(key, roles)]
    columns = [key[5:] for key in own if key.startswith("mean_") and f"champion_{key[5:]}" in own]
    made = {f"{kind}_{name}" for name in columns for kind in ("mean", "champion")}
    return columns, [key for key in own if key not in made]
