"""Sims' contest (1994), as a game of your own: end nearer to a free ball than the other does.

Usage: python examples/possession.py [FOLDER] [FIGHTS]
"""

import sys
from typing import Any

import jaxgene


def score(end: jaxgene.End) -> Any:
    """1 + (d2 - d1) / (d1 + d2), by the last distances to the ball."""
    ours = end.over_floor(end.root - end.ball)
    theirs = end.other(ours)
    return 1 + (theirs - ours) / (ours + theirs + 1e-6)


POSSESSION = jaxgene.Game(
    "possession", score, ball=jaxgene.Ball(mass=10), wins="The root nearer to the ball wins."
)

if __name__ == "__main__":
    out, fights = [*sys.argv[1:], *["runs/possession", "5000"][len(sys.argv) - 1 :]]
    run = jaxgene.evolve("reflex", out=out, game=POSSESSION, fights=int(fights), resume=True)
    print(jaxgene.fight(run.champion(), run.champion(0)))
