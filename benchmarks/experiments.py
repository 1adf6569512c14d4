"""`python -m benchmarks.experiments`: runs every experiment of docs/findings.md, resumably, then
prints its numbers and redraws its figures."""

import argparse
import sys
from pathlib import Path

from benchmarks import arms, findings
from jaxgene.cli.main import run

SCREENED = "species champion hall_of_fame sharing islands elitism bearings state"
# The folder under --out, and the arguments of `jaxgene sweep`. No seed of `arms_race` plays a part
# in the screening, which the panel also comes from.
SWEEPS = (
    (".", "paper --seeds 0 1 2 3 4"),
    (".", "control no_relaxing no_consolation --seeds 0 1 2"),
    ("screen", "paper --generations 30 --seeds 100 101 102 103"),
    ("screen", f"{SCREENED} --seeds 100 101 102 103"),
    (".", "arms_race --seeds 300 301 302 303 304"),
)
_PAPER = (findings.sixty, findings.early, findings.late, findings.fighters)
PARTS = {p.__name__: p for p in (*_PAPER, arms.arms, arms.eras, arms.screening, arms.arms_race)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/experiments"))
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    parser.add_argument("--only", nargs="+", choices=PARTS, help="Just measure these.")
    options = parser.parse_args()
    for folder, words in () if options.only else SWEEPS:
        if code := run(["sweep", *words.split(), "--out", str(options.out / folder)]):
            sys.exit(code)
    for name in options.only or PARTS:
        print(f"\n# {name}", flush=True)
        PARTS[name](options.out, options.figures)


if __name__ == "__main__":
    main()
