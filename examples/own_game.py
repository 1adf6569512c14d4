"""A game of one's own: two creatures start side by side, and race to a goal 4 m away."""

import sys

import numpy as np

import jaxgene


def start(setup: jaxgene.Setup) -> np.ndarray:
    """Each root's x, y and heading. The goal is at the origin, and the heading is random."""
    y = (setup.extent + 0.25) * (-1, 1)
    heading = setup.uniform("heading", -1.5, 1.5)[:, None] * (-1, 1)
    return np.stack([np.full_like(y, -4.0), y, heading], axis=-1)


def score(end: jaxgene.End) -> np.ndarray:
    """Up to 50 points for nearing the goal, and up to 50 more for reaching it early."""
    neared = end.closed(end.over_floor(end.first_root), end.from_centre)
    return 50 * neared + 50 * end.arrived * (1 - end.seconds / end.fight_seconds)


race = jaxgene.Game(
    "race",
    score,
    winner=lambda end: end.arrived,
    start=start,
    goal=0.4,
    wins="The first root to reach the goal wins.",
)

out = sys.argv[1] if sys.argv[1:] else "runs/race"
generations = int(sys.argv[2]) if sys.argv[2:] else 40
run = jaxgene.evolve(out=out, resume=True, game=race, generations=generations, fight_seconds=10)
print(jaxgene.fight(run.champion(), run.champion(0), game=race))
jaxgene.replay(run.champion(), run.champion(0), game=race).save(f"{out}.html")
