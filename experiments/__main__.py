"""`python -m experiments`: runs every experiment of docs/findings.md, resumably, then
prints its numbers and redraws its figures."""

import argparse
import shlex
import sys
from pathlib import Path

from experiments import arms, boxing, findings, games, strategies, thesis
from jaxgene.cli.main import run


def _seeds(first: int, count: int) -> str:
    return f"--seeds {' '.join(map(str, range(first, first + count)))}"


# The folder under --out, and the arguments of `jaxgene sweep`.
SWEEPS = (
    (".", f"paper {_seeds(0, 5)}"),
    (".", f"control no_relaxing no_consolation {_seeds(0, 3)}"),
    ("judged", f"paper racing zoo --fights 20000 {_seeds(700, 3)}"),
)
_PAPER = (findings.sixty, findings.early, findings.late, findings.fighters, arms.arms, arms.eras)
# These train their own runs, also under --only.
_GAMES = (boxing.arms_race, boxing.boxing, boxing.football, games.brains, games.lightweight)
PARTS = {
    p.__name__: p for p in (*_PAPER, strategies.zoo, *_GAMES, thesis.thesis, thesis.robustness)
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    parser.add_argument("--only", nargs="+", choices=PARTS, help="Just measure these.")
    options = parser.parse_args()
    for folder, words in () if options.only else SWEEPS:
        if code := run(["sweep", *shlex.split(words), "--out", str(options.out / folder)]):
            sys.exit(code)
    for name in options.only or PARTS:
        print(f"\n# {name}", flush=True)
        PARTS[name](options.out, options.figures)


if __name__ == "__main__":
    main()
