"""Training, from Python."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jaxgene.core.errors import JaxgeneError, one_line
from jaxgene.core.layout import outside_records
from jaxgene.evolution.own_mutation import Mutation
from jaxgene.evolution.scores import Fitness
from jaxgene.evolution.strategy import Strategy
from jaxgene.genome.creature import Creature
from jaxgene.genome.genotype import Genotype
from jaxgene.sim.engines import Choice
from jaxgene.store import names
from jaxgene.store.names import Named, SettingsLike
from jaxgene.store.run import Run
from jaxgene.training.jobs import Job, own_strategy, resolve_settings
from jaxgene.training.loop import Training


def evolve(
    settings: SettingsLike = None,
    *,
    out: str | Path,
    resume: bool = False,
    fitness: Fitness | None = None,
    mutate: Mutation | None = None,
    strategy: Strategy | None = None,
    on_generation: Callable[[dict[str, Any]], None] | None = None,
    backend: Choice = "auto",
    **changes: Any,
) -> Run:
    """Evolve creatures, as `jaxgene train` does, and give the finished `Run`.

        champion = jaxgene.evolve("racing", out="runs/first", fights=2000).champion()

    Args:
        settings: A `Settings`, a file or a built-in experiment's name. The default is the paper's.
        out: The folder that will hold the run.
        resume: Whether to go on with a run that is already in that folder.
        fitness: Your own `fitness(results, turn)`, which scores F fights as [F, 2]. See
            docs/strategies.md#your-own-fitness.
        mutate: Your own `mutate(parent, rng)`, which gives a mutant, or None to leave that parent
            to the built-in mutation.
        strategy: A `Strategy`, which decides who fights and who breeds.
        on_generation: A function that is called with each generation's row of metrics.
        backend: What runs the fights: "auto", "kernel" or "jax".
        changes: Single settings, such as `generations=60`. `founders` and `opponents` take
            creatures as well as names.
    """
    if on_generation is not None and not callable(on_generation):
        raise JaxgeneError(f"on_generation must be a function, not {on_generation!r:.60}.")
    chosen = own_strategy(strategy, fitness, mutate, changes.get("scheme"))
    founders, opponents = (_take_creatures(changes, name) for name in ("founders", "opponents"))
    label, out = out, outside_records(out)
    settings = resolve_settings(settings, out, resume, changes)
    job = Job(out, settings, founders, opponents)
    with Training([job], resume, chosen, backend=backend, mutation=mutate) as training:
        training.run(lambda step: on_generation(step.rows[0]) if on_generation else None)
    run = Run(out)
    run.label = str(label)
    return run


def _take_creatures(changes: dict[str, Any], setting: str) -> list[Creature] | None:
    """Leave only text in that setting. Gives its creatures, if some of them have no name by which
    they could be found; those stand in it as <NAME>."""
    given = changes.get(setting)
    given = [given] if isinstance(given, Named) else given
    if not isinstance(given, list | tuple):
        return None
    given = [name.path if isinstance(name, Run) else name for name in given]
    given = [names.load(name) if isinstance(name, Genotype) else name for name in given]
    changes[setting] = [
        f"<{one_line(name.name)}>"
        if isinstance(name, Creature)
        else str(name)
        if isinstance(name, Path)
        else name
        for name in given
    ]
    if not any(isinstance(name, Creature) for name in given):
        return None
    if setting == "opponents":
        return [names.load(name) for name in given]
    return [creature for name in given for creature in names.load_all(name)]
