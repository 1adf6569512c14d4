"""`python -m experiments.physics [RUN@59 ...]`: the figures of docs/physics.md."""

import argparse

import numpy as np
from scipy.stats import spearmanr

from jaxgene import Settings, load
from jaxgene.analysis.audit import audit, describe
from jaxgene.sim.motion import Motion
from jaxgene.sim.mujoco.scene import probe_mujoco
from tests.support import cases
from tests.support.cases import probe


def known_answers(engine: str) -> None:
    for case in cases.CASES:
        print(
            f"{case.__name__}:",
            "; ".join(f"{k} {v:.2g}" for k, v in case(engine).items()),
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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.physics")
    parser.add_argument("part", choices=("cases", "travel", "audit"))
    parser.add_argument("creatures", nargs="*", help="For `audit`.")
    parser.add_argument("--engine", default="spheres", choices=cases.ENGINES, help="For `cases`.")
    options = parser.parse_args()
    if options.part == "cases":
        known_answers(options.engine)
    elif options.part == "travel":
        travel()
    for name in options.creatures:
        print(describe(audit(load(name), Settings().rules, 64)))


if __name__ == "__main__":
    main()
