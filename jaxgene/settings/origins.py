"""Between a run's settings and the part of them that its creatures carry."""

import functools
import json
from collections.abc import Collection
from typing import Any

from jaxgene.core.errors import DamageError, suggest
from jaxgene.core.schema import spelling
from jaxgene.genome.origin import Origin
from jaxgene.settings import SECTION_OF, Settings
from jaxgene.settings.rules import Rules

RULE_NAMES = ("physics", *(name for name, part in SECTION_OF.items() if part in Rules._fields))
_BREEDING_NAMES = (
    *(name for name, part in SECTION_OF.items() if part == "mutation"),
    *("breeding_tries", "clean_variation", "neuron_types", "brain"),
)
paper = functools.cache(Settings)


def departures(settings: Settings, names: Collection[str] = RULE_NAMES) -> dict[str, Any]:
    """Those that differ from the paper's. They are sorted, since files are compared by checksum."""
    found = paper().differences(settings)
    return {name: found[name][1] for name in sorted(found) if name in names}


def origin_in(settings: Settings, generation: int | None, run: str | None = None) -> Origin:
    rules, breeding = departures(settings), departures(settings, _BREEDING_NAMES)
    return Origin(
        run=run, seed=settings.seed, generation=generation, rules=rules, breeding=breeding
    )


def settings_of(origin: Origin | None, label: str) -> Settings | None:
    """The paper's, changed as the origin says. None if the creature evolved in no arena."""
    if origin is None or origin.rules is None:
        return None
    try:
        return _settings(json.dumps([origin.rules, origin.breeding], default=str))
    except DamageError as error:
        raise DamageError(f"{label}: {error}") from None


@functools.lru_cache(256)  # a batch may hold thousands of creatures of one run
def _settings(tables: str) -> Settings:
    rules, breeding = json.loads(tables)
    for table, names in ((rules, RULE_NAMES), (breeding, _BREEDING_NAMES)):
        for key in table:
            if spelling(key) not in map(spelling, names):
                raise DamageError(
                    f"origin: unknown setting {key[:100]!r}. {suggest(key.lower(), names)} If a "
                    "newer jaxgene wrote the file, upgrade."
                )
    return Settings.parse(rules | breeding, "origin")
