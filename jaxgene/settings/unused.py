"""Settings that were given where they can have no effect."""

import logging
from collections.abc import Collection, Iterable

from jaxgene.core.schema import spelling
from jaxgene.settings import SECTION_OF, SECTIONS, Settings
from jaxgene.settings.selection import FOUNDING, SPECIES_LIMITS

log = logging.getLogger(__name__)
RULES = ("physics", "body", "world", "arena")  # the parts that bear on a fight
_SELECTING: tuple[str, ...] = (
    *("scheme", "tournament_size", "hall_of_fame", "scoring", "elite", "fitness_sharing"),
    *("islands", "cohorts", "opponent_starts"),
)
_SELECTING += tuple(name for limits in SPECIES_LIMITS for name in limits.values())


def warn_of_idle(settings: Settings, custom: Collection[str]) -> None:
    """In a run. `custom` are the roles that the user's own Python takes."""
    selection, own = settings.selection, "strategy" in custom
    idle = {
        "with your own strategy, unless it reads it": _SELECTING * own,
        "with your own fitness": ("scoring",) * ("fitness" in custom),
        "without an opponent": ("scoring",) * settings.rules.game.solo,
        "but under racing": ("heats", "heat_rounds", "dummy_heat", "exposure_cost")
        * (own or selection.scheme != "racing"),
        "but in combat": ("exposure_cost",) * (settings.arena.game != "combat"),
        "but under zoo": ("rivals",) * (own or selection.scheme != "zoo"),
        "on one island": ("migrants", "migration_interval")
        * (selection.islands * selection.cohorts == 1),
        "without opponents": ("opponent_starts",) * (not settings.opponents),
        "under racing": ("opponent_starts",) * (selection.scheme == "racing"),
        "with founders": FOUNDING * bool(settings.founders and selection.freeze != "body"),
        "without relaxing": ("relax_tilt", "relax_damping") * (not settings.arena.relax_seconds),
    }
    changed = set(settings.differences(Settings()))
    for where, names in idle.items():
        for name in sorted(changed.intersection(names)):
            log.warning("The setting %s has no effect %s.", name, where)
            changed.remove(name)


def warn_of_others(given: Iterable[str], parts: Collection[str]) -> None:
    """Name those that are in none of the sections, and none of the settings, that are used."""
    proper = {spelling(name): name for name in (*SECTION_OF, *SECTIONS, *Settings.model_fields)}
    for name in (proper[spelling(key)] for key in given):
        if name not in parts and SECTION_OF.get(name) not in parts:
            log.warning("The setting %s has no effect here.", name)
