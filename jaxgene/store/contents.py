"""What a run's founders, opponents and own code were. Its settings only name them, and a name
may have meant another thing on another day."""

import contextlib
from collections.abc import Sequence

from jaxgene.core import checksums
from jaxgene.core.errors import DamageError
from jaxgene.genome.creature import Creature
from jaxgene.phenotype.pack import packed
from jaxgene.store import storage
from jaxgene.store.run import Run


def of_founders(founders: Sequence[Creature]) -> str:
    """A checksum of their genes, which is all that a run takes from them."""
    return checksums.of(storage.genotypes_of(founders).tobytes())


def of_opponents(opponents: Sequence[Creature]) -> str:
    """A checksum of their bodies and brains as they fight."""
    return checksums.of(repr([packed(creature).digest for creature in opponents]).encode())


def founders_in(run: Run) -> str | None:
    """`of_founders`, if it is known. A run that did not record it has them first in generation 0,
    though it cannot tell how many a whole generation brought."""
    names = run.settings.founders
    if "founders" in run.info:
        return run.info["founders"]
    if run.generations and not any(name.lower().endswith(":all") for name in names):
        with contextlib.suppress(DamageError):
            return of_founders(run.population(0)[: len(names)])
    return None


def opponents_in(run: Run) -> str | None:
    with contextlib.suppress(DamageError):
        return of_opponents(run.opponents)
    return None


def labels(runs: Sequence[Run]) -> list[dict[str, str]]:
    """For each run, text for its `founders`, its `opponents` and the user's own code, if it has
    any. Two runs have the same text just when they had the same, under whatever names."""
    found: list[dict[str, str]] = [{} for _ in runs]
    for role, contents_in in (("founders", founders_in), ("opponents", opponents_in)):
        known: dict[str, str] = {}
        for run, label in zip(runs, found, strict=True):
            if names := " ".join(getattr(run.settings, role)):
                contents = contents_in(run)
                if (key := contents or names) not in known:
                    mark = f" ({contents[:6] if contents else 'contents unknown'})"
                    known[key] = names + mark * (names in known.values())
                label[role] = known[key]
    for role in dict.fromkeys(role for run in runs for role in run.own_code):
        for label, text in zip(found, _of_code(runs, role), strict=True):
            label.update({role: text} if text else {})
    return found


def _of_code(runs: Sequence[Run], role: str) -> list[str]:
    """Each one's name, with those of its values that differ among namesakes. Where those do not
    tell two pieces of code apart, their checksums do."""
    names = [run.own_code.get(role, "") for run in runs]
    records = [run.info.get("made_with", {}).get(role, {"values": {}}) for run in runs]
    texts = []
    for name, record in zip(names, records, strict=True):
        namesakes = [other for own, other in zip(names, records, strict=True) if own == name]
        apart = [
            f"{key}={value}"
            for key, value in record["values"].items()
            if any(other["values"].get(key) != value for other in namesakes)
        ]
        alike = (other for other in namesakes if other["values"] == record["values"])
        if any(other.get("code") != record.get("code") for other in alike):
            apart.append(f"code {record.get('code', 'unknown')}")
        texts.append(name + f"({', '.join(apart)})" * bool(apart))
    return texts
