"""A round robin, as a class or a club would hold it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jaxgene.analysis.entries import enter
from jaxgene.analysis.round_robin import RoundRobin
from jaxgene.core import outputs
from jaxgene.core.display import Displayed
from jaxgene.core.errors import JaxgeneError, whole_number
from jaxgene.settings import MAX_FIGHTS
from jaxgene.sim.engines import Choice, open_arena
from jaxgene.store.names import Named, SettingsLike


class Tournament(RoundRobin, Displayed):
    """What `tournament` gives. In a notebook it shows its standings and plays its fights. The rules
    of ranking are in docs/tournament.md.

        print(*jaxgene.tournament(["buggy", "worm"], starts=2).ranking)
    """

    def __repr__(self) -> str:
        return f"<Tournament of {len(self.standings)}, led by {self.standings[0]['name']!r}>"

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write its page to `path`, as `.html`. `overwrite` is as in `Creature.save`."""
        from jaxgene.view.cross_table import tournament_page

        path = outputs.check(path, overwrite, (".html",))
        outputs.write(path, tournament_page(self), ".html", overwrite)


def tournament(
    entries: Iterable[Named] | Named,
    starts: int = 8,
    *,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Tournament:
    """Have every entry fight every other, and rank them.

        held = jaxgene.tournament(["buggy", "hedgehog", "worm"], game="hill")
        print(held.standings[0]["name"])
        held.save("results.html")

    Args:
        entries: Creatures, as in `fight`. A folder enters every creature file and run in it.
        starts: Fights for each two entries. In `chase` they take turns as the predator, so it must
            be even. In `walk` each plays alone, and the ranks go by the mean distance.
        any_bearing, seed, settings, backend, changes: As in `fight`.
    """
    named = [entries] if isinstance(entries, Named) else list(entries)
    field = enter(named, settings, changes, backend)
    entered, skipped = field.entries, field.skipped
    if len(entered) < 2:
        reasons = "".join(f"\nSkipped {entry['name']}: {entry['reason']}" for entry in skipped)
        raise JaxgeneError(f"a tournament needs two entries, and has {len(entered)}.{reasons}")
    pairs = len(entered) * (len(entered) - 1) // 2
    starts = whole_number("starts", starts, 1, MAX_FIGHTS // pairs)
    arena = open_arena(field.settings.rules, backend)
    return Tournament.hold(arena, field, starts, seed, any_bearing)
