"""`python -m benchmarks.physics [RUN@59 ...]`: the figures of docs/physics.md."""

import argparse

import numpy as np
from scipy.stats import spearmanr

from benchmarks import cases, workloads
from benchmarks.cases import probe
from jaxgene import Settings, load
from jaxgene.analysis.audit import audit, describe
from jaxgene.arena import starts
from jaxgene.arena.motion import Motion
from jaxgene.backends import open_arena
from jaxgene.backends.mujoco.scene import probe_mujoco


def known_answers(physics: str) -> None:
    for case in cases.CASES:
        print(
            f"{case.__name__}:",
            "; ".join(f"{k} {v:.2g}" for k, v in case(physics).items()),
            flush=True,
        )


def travel() -> None:
    """Rank correlations of the distance that 200 random bodies travel in 20 s."""
    pairs, start, commands = cases.random_scenes(200, 8, 20.0, 0.0)
    half = cases.WORLD.model_copy(update={"time_step": cases.WORLD.time_step / 2})

    def distance(motion: Motion) -> np.ndarray:
        return np.linalg.norm(np.subtract(*motion.centre()[[-1, 0], ..., :2]), axis=-1).ravel()

    ours = distance(probe("spheres", cases.WORLD, pairs, start, commands))
    theirs = distance(probe_mujoco(cases.WORLD, pairs, start, commands))
    finer = distance(probe_mujoco(half, pairs, start, commands.repeat(2, axis=0)))
    print(f"spheres with MuJoCo: {spearmanr(ours, theirs)[0]:.3f}")
    print(f"MuJoCo with itself at half the step: {spearmanr(finer, theirs)[0]:.3f}")
    print(f"median distance: {np.median(ours):.2f} m, and in MuJoCo {np.median(theirs):.2f} m")


def stress(sizes: range, fights: int) -> None:
    """Whole fights between random valid creatures, counting the invalid ones."""
    creatures = [c for size in sizes for c in workloads.creatures_of_size(size, 200 // len(sizes))]
    seats = np.random.default_rng(0).integers(len(creatures), size=(fights, 2))
    drawn = starts.series(seats[:1], fights, 0, 15.0, False)[1]
    outcomes = open_arena(Settings().rules).fight(creatures, seats, drawn)
    invalid, overflow = outcomes["broken"].any(axis=1).sum(), outcomes["overflow"].sum()
    print(
        f"{sizes[0]} to {sizes[-1]} spheres: {invalid} of {fights} invalid, overflow {overflow}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.physics")
    parser.add_argument("part", choices=("cases", "travel", "stress", "audit"))
    parser.add_argument("creatures", nargs="*", help="For `audit`.")
    parser.add_argument("--physics", default="spheres", choices=("spheres", "brax"))
    parser.add_argument("--fights", type=int, default=10_000, help="For `stress`.")
    options = parser.parse_args()
    if options.part == "cases":
        known_answers(options.physics)
    elif options.part == "travel":
        travel()
    elif options.part == "stress":
        stress(range(2, 17), options.fights)
        stress(range(16, 17), options.fights)
    for name in options.creatures:
        print(describe(audit(load(name), Settings().rules, 64, peers=("quarter_step", "mujoco"))))


if __name__ == "__main__":
    main()
