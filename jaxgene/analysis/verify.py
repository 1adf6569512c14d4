"""Whether a run is as it was written, and whether its fights went as it says."""

import dataclasses
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np

from jaxgene.analysis import integrity
from jaxgene.analysis.integrity import Fault
from jaxgene.core.errors import whole_number
from jaxgene.games import is_known
from jaxgene.games.outcomes import physics_of
from jaxgene.phenotype.pack import packed
from jaxgene.settings import MAX_FIGHTS
from jaxgene.settings.world import JAX_ENGINE_VERSION, PHYSICS_VERSION
from jaxgene.sim import replays
from jaxgene.store import info
from jaxgene.store.run import Run

_COMPARED = ("winner", "fitness", "seconds", "broken")


@dataclasses.dataclass(frozen=True)
class Verification:
    """What `verify` gives: which of a run's files are damaged, if any, and how much of the run it
    was able to check.

        print(jaxgene.verify("runs/demo", fights=10).faults)
    """

    run: str  # its name
    generations: int  # how many it has
    faults: dict[str, str]  # what is wrong, by file
    fights_repeated: int  # logged fights that were fought again
    unchecked: tuple[str, ...]  # what could not be checked, and why

    @property
    def sound(self) -> bool:
        """Whether no fault was found."""
        return not self.faults


def verify(run: Run | str | Path, *, fights: int = 200, seed: int = 0) -> Verification:
    """Check every file of a run, and repeat some of its logged fights. Gives a `Verification`.

        assert jaxgene.verify("runs/demo", fights=10).sound

    Args:
        run: A `Run`, or its folder.
        fights: How many of its fights to repeat.
        seed: Chooses which.
    """
    fights, seed = (
        whole_number("fights", fights, 0, MAX_FIGHTS),
        whole_number("seed", seed, 0, 2**63),
    )
    label = run.label if isinstance(run, Run) else str(run)
    run = Run(run.path if isinstance(run, Run) else run)
    faults = [
        *integrity.in_info(run),
        *integrity.in_opponents(run),
        *integrity.in_generations(run, range(run.generations)),
        *(Fault(*one) for _, found in integrity.in_checkpoints(run) for one in found.items()),
    ]
    unchecked = []
    if old := min(run.info.get("checksums_from", run.generations), run.generations):
        unchecked.append(f"generations 0 to {old - 1} have no checksums, so they were only read")
    damaged, repeatable = {fault.path for fault in faults}, []
    for generation in range(run.generations):
        if cause := fights and why_unrepeatable(run, generation):
            unchecked.append(f"no fight of {cause} can be repeated here")
        elif run.layout.history(generation) not in damaged:
            repeatable.append(generation)
    repeated = 0
    for generation, sample in _samples(run, repeatable, fights, seed):
        with run.despite_damage("Its fights are not repeated."):
            faults += _differences(run, generation, sample)
            repeated += len(sample)
    named = {run.layout.name(fault.path): fault.cause for fault in faults}
    return Verification(label, run.generations, named, repeated, tuple(dict.fromkeys(unchecked)))


def why_unrepeatable(run: Run, generation: int) -> str:
    from jaxgene.sim.engines import find_kernel
    from jaxgene.sim.machine import devices

    then = info.machine_at(run.info, generation)
    if not is_known(run.settings.arena.game, run.settings.arena.game_id):
        return f"the game {run.settings.arena.game}, which is defined in Python,"
    if then["physics_version"] != PHYSICS_VERSION:
        return f"physics version {then['physics_version']}"
    if then["backend"] == "kernel":
        return "" if find_kernel().library else "the kernel"
    if (version := then.get("jax_engine_version", 1)) != JAX_ENGINE_VERSION:
        return f"version {version} of the JAX engine"
    here = (devices.device_kind(), metadata.version("jaxlib"))
    if (then["device"], then["jaxlib"]) != here:
        return f"the JAX engine on {then['device']} with jaxlib {then['jaxlib']}"
    return ""


def _samples(
    run: Run, generations: list[int], count: int, seed: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each logged fight of those generations is as likely as any other."""
    firsts = np.cumsum([0, *(run.metrics[g]["fights"] for g in generations)])
    drawn = np.random.default_rng(seed).choice(firsts[-1], min(count, firsts[-1]), replace=False)
    places = np.searchsorted(firsts, drawn, "right") - 1
    for place in np.unique(places):
        yield generations[place], np.sort(drawn[places == place]) - firsts[place]


def _differences(run: Run, generation: int, sample: np.ndarray) -> list[Fault]:
    path, outcomes = run.layout.history(generation), run.read(generation, "outcomes")["outcomes"]
    if len(outcomes) != run.metrics[generation]["fights"]:
        return [Fault(path, "it has another number of fights than its row of metrics")]
    logged = outcomes[sample]
    numbers, seats = np.unique(logged["creatures"], return_inverse=True)
    fighters = [packed(creature) for creature in run.fighters(generation, numbers.tolist())]
    arena = replays.repeating_arena(run, generation)
    again = arena.fight(fighters, seats.reshape(-1, 2), logged["start"], physics_of(logged))
    same = np.column_stack([again[name] == logged[name] for name in _COMPARED]).all(axis=1)
    if not info.has_this_referee(run.info, generation):
        same |= logged["broken"].any(axis=1) & (again["broken"] == logged["broken"]).all(axis=1)
    return [Fault(path, f"fight {k} does not end as it is logged") for k in sample[~same][:1]]
