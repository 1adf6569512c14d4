"""What a script or a notebook calls. The commands call the same functions."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from jaxgene.arena import starts as seeded
from jaxgene.backends import Choice, open_arena
from jaxgene.core.errors import JaxgeneError
from jaxgene.evolution.schemes import Fitness, Scheme
from jaxgene.phenotype.develop import grow
from jaxgene.phenotype.pack import pack
from jaxgene.runs import names, replays
from jaxgene.runs.jobs import Job, SettingsLike, resolve_settings
from jaxgene.runs.names import Named
from jaxgene.runs.run import Run
from jaxgene.runs.training import Training
from jaxgene.view.trajectory import Trajectory

MAX_STARTS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Score:
    """A series of fights, from the first creature's side."""

    wins: int
    losses: int
    draws: int
    invalid: int
    starts: int
    mean_fitness: float
    opponent_mean_fitness: float
    mean_seconds: float
    results: tuple[str, ...] = dataclasses.field(repr=False)  # "win", "loss", "draw" or "invalid"


def prepare() -> None:
    """Tune JAX for the JAX engine. Needed only by a program that starts JAX before it uses that."""
    from jaxgene.backends.jax import config

    config.prepare()


def fight(
    a: Named,
    b: Named,
    *,
    starts: int = 16,
    any_bearing: bool = False,
    seed: int = 0,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Score:
    """Play seeded starts with the seats alternating. `changes` override single settings."""
    if not 1 <= starts <= MAX_STARTS:
        raise JaxgeneError(f"starts must be from 1 to {MAX_STARTS:,}, not {starts}.")
    pair, chosen = names.gather([a, b], settings, changes)
    seats, drawn = seeded.series(np.array([[0, 1]]), starts, seed, chosen.arena.jitter, any_bearing)
    outcomes = open_arena(chosen.rules, backend).fight([pack(grow(c)) for c in pair], seats, drawn)
    results = np.select(
        [outcomes["broken"].any(axis=1), outcomes["winner"] < 0, outcomes["winner"] == seats[:, 0]],
        ["invalid", "draw", "win"],
        "loss",
    ).tolist()
    return Score(
        wins=results.count("win"),
        losses=results.count("loss"),
        draws=results.count("draw"),
        invalid=results.count("invalid"),
        starts=starts,
        mean_fitness=float(outcomes["fitness"][seats == 0].mean()),
        opponent_mean_fitness=float(outcomes["fitness"][seats == 1].mean()),
        mean_seconds=float(outcomes["seconds"].mean()),
        results=tuple(results),
    )


def replay(
    a: Named,
    b: Named | None = None,
    *,
    start: int = 0,
    any_bearing: bool = False,
    seed: int = 0,
    fight: int | None = None,
    settings: SettingsLike = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Trajectory:
    """Record start number `start` of `jaxgene.fight(a, b)`, or with `replay("RUN@25", fight=K)`,
    a fight that a run logged."""
    if (b is None) == (fight is None):
        raise JaxgeneError("name either two creatures, or RUN@GENERATION and --fight K.")
    if fight is not None:
        if settings is not None or changes or start or any_bearing or seed:
            raise JaxgeneError(
                "a logged fight keeps its own start and settings. To change them, name its two "
                "creatures, as RUN@25:17."
            )
        run, generation = names.find_generation(str(a.path if isinstance(a, Run) else a))
        return Trajectory(**vars(replays.replay_logged(run, generation, fight, backend)))
    if not 0 <= start < MAX_STARTS:
        raise JaxgeneError(f"start must be from 0 to {MAX_STARTS - 1:,}, not {start}.")
    assert b is not None
    pair, chosen = names.gather([a, b], settings, changes)
    _, drawn = seeded.series(np.array([[0, 1]]), start + 1, seed, chosen.arena.jitter, any_bearing)
    seen = replays.record_creatures(
        open_arena(chosen.rules, backend), pair, drawn[start], start % 2 == 1
    )
    return Trajectory(**vars(seen))


def evolve(
    settings: SettingsLike = None,
    *,
    out: str | Path,
    resume: bool = False,
    scheme: Scheme | str | None = None,
    fitness: Fitness | None = None,
    on_generation: Callable[[dict[str, Any]], None] | None = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Run:
    """Train into the folder `out`, as `jaxgene train` does. `scheme` and `fitness` may be functions
    of your own; `on_generation` gets each row of metrics."""
    if isinstance(scheme, str):
        changes["scheme"], scheme = scheme, None
    job = Job(Path(out), resolve_settings(settings, Path(out), resume, changes))
    with Training([job], resume, scheme, fitness, backend=backend) as training:
        training.run(lambda rows: on_generation(rows[0]) if on_generation else None)
    return Run(out)
