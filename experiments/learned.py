"""`python -m experiments.learned`: do champions' bodies fight better under learned controllers?

Each of six champions gives its body to `jaxgene.learn`, against some of the panels' champions. The
learned controller and the evolved brain then meet the rest, which neither has met.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import jaxgene
from jaxgene.analysis.panels import panel

_STARTS = 32


def record(fighter: jaxgene.Creature, opponents: Sequence[jaxgene.Creature]) -> str:
    winner = jaxgene.fight_many([(fighter, other) for other in opponents], _STARTS)["winner"]
    return " / ".join(f"{np.mean(winner == k):.0%}" for k in (0, -1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.learned", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/experiments/learned"))
    parser.add_argument("--steps", type=int, default=2_000_000)
    options = parser.parse_args()
    weak, strong = panel(1), panel(2)
    print("Won / drawn / lost against the strong, then the weak, that neither has met; then the")
    print("same against those that the network learned from.")
    for k, champion in enumerate(strong[:6]):
        others = strong[k + 1 :] + strong[:k]
        met, unmet = [*others[::2], *weak[::2]], (others[1::2], weak[1::2])
        out = options.out / champion.name
        agent = jaxgene.learn(champion, out, met, steps=options.steps, resume=True)
        for label, fighter in (
            ("evolved", champion),
            ("learned", agent),
            ("still", agent.creature),
        ):
            records = " | ".join(record(fighter, group) for group in (*unmet, met))
            print(f"| {champion.name} | {label} | {records} |", flush=True)


if __name__ == "__main__":
    main()
