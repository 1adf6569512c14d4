"""How far a run has got. It only reads."""

import dataclasses
from statistics import median

from jaxgene.store import checks
from jaxgene.store.history import Row
from jaxgene.store.lock import is_locked
from jaxgene.store.run import Run

_RECENT = 9  # generations, whose median gives the rate


@dataclasses.dataclass(frozen=True)
class Status:
    run: str
    state: str  # "running", "stopped" or "complete"
    generation: int | None  # the latest that has been fought
    last_generation: int | None  # under a budget of fights, an estimate
    fights: int  # simulated so far
    fights_per_second: float | None = None
    seconds_left: float | None = None  # of training, at that rate
    champion: dict[str, str | float] | None = None
    invalid_share: float = 0.0  # of all its fights: those in which the physics broke
    progress: dict[str, str | float] | None = None  # the latest check's fields
    # In a game with roles, the champion of each. `champion` is the first of them.
    species: dict[str, dict[str, str | float]] = dataclasses.field(default_factory=dict)
    # The report's sentences, if it has judged these generations, or else that of the latest check.
    verdict: list[str] = dataclasses.field(default_factory=list)


def invalid_share(rows: list[Row]) -> float:
    return sum(row["invalid"] for row in rows) / max(sum(row["fights"] for row in rows), 1)


def describe_invalid(share: float) -> str:
    """A sentence to follow another, or nothing if no fight was invalid."""
    amount = f"{share:.1%}" if share >= 0.001 else "Under 0.1%"
    return f" {amount} of its fights were invalid: the physics broke." if share else ""


def status_of(run: Run) -> Status:
    fights = int(run.fights_so_far[-1]) if run.generations else 0
    complete = run.settings.ends_at(run.generations, fights)
    state = "complete" if complete else "running" if is_locked(run.layout) else "stopped"
    last = run.settings.last_generation(run.generations, fights)
    if not run.generations:
        return Status(run.label, state, None, None if run.settings.fights else last, 0)
    recent, latest = run.metrics[-_RECENT:], run.generations - 1

    def champion(role: str = "") -> dict[str, str | float]:
        name, column = f"{run.label}@{latest}" + f":{role}" * bool(role), f"{role}_" * bool(role)
        sizes = {key: recent[-1][f"{column}champion_{key}"] for key in ("spheres", "live_neurons")}
        return {"name": name, **sizes}

    made = checks.read(run.layout, run.generations)
    judged = checks.read_verdict(run.layout, run.generations)
    as_of, said = (
        (latest, judged) if judged or not made else (made[-1].generation, [made[-1].sentence])
    )
    return Status(
        run.label,
        state,
        latest,
        last,
        fights,
        fights_per_second=median(row["fights_per_second"] for row in recent),
        seconds_left=median(row["seconds"] for row in recent) * (last - latest),
        champion=champion(),
        species={role: champion(role) for role in run.species},
        invalid_share=invalid_share(run.metrics),
        progress=made[-1]._asdict() if made else None,
        verdict=[f"Generations 0 to {as_of}. {first}" for first in said[:1]] + said[1:],
    )
