"""`python -m experiments`: runs every experiment of docs/findings.md, resumably, then
prints its numbers and redraws its figures."""

import argparse
import shlex
import sys
from pathlib import Path

from experiments import arms, findings, games, long_runs, strategies, thesis
from jaxgene.cli.main import run

SCREENED = "species champion hall_of_fame sharing islands elitism bearings state"
_RECIPE = shlex.quote(str(Path(__file__).parent / "recipe" / "recipe.toml"))


def _seeds(first: int, count: int) -> str:
    return f"--seeds {' '.join(map(str, range(first, first + count)))}"


# The folder under --out, and the arguments of `jaxgene sweep`. No seed of `arms_race` or of those
# judged played a part in choosing them, or gave a champion to a panel.
SWEEPS = (
    (".", f"paper {_seeds(0, 5)}"),
    (".", f"control no_relaxing no_consolation {_seeds(0, 3)}"),
    ("screen", f"paper --generations 30 {_seeds(100, 4)}"),
    ("screen", f"{SCREENED} {_seeds(100, 4)}"),
    (".", f"arms_race {_seeds(300, 5)}"),
    ("judged", f"racing {_seeds(500, 16)}"),
    ("judged", f"{_RECIPE} {_seeds(600, 16)}"),
    ("judged", f"paper --fights 20000 {_seeds(700, 16)}"),
    ("judged", f"zoo {_seeds(700, 3)}"),
    ("long", f"long --vary min_exposure=0,0.3 {_seeds(0, 3)}"),
)
_PAPER = (findings.sixty, findings.early, findings.late, findings.fighters)
_ARMS = (arms.arms, arms.eras, arms.screening, arms.arms_race)
_STRATEGIES = (strategies.racing, strategies.zoo, long_runs.long)
# These train their own runs, also under --only.
_GAMES = (games.walk, games.hill, games.chase, games.sumo, games.lightweight)
PARTS = {
    p.__name__: p
    for p in (*_PAPER, *_ARMS, *_STRATEGIES, *_GAMES, thesis.thesis, thesis.robustness)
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
