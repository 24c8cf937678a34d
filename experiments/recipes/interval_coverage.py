"""How often the product's 95% intervals hold a truth that was found another way.

python experiments/recipes/interval_coverage.py [MODULE...] [--trials 200] [--only TEXT]
"""

import argparse
import importlib
import pkgutil
import sys
import warnings

import coverage_cases
from coverage_cases import LEAST_COVERAGE, coverage_of

MODULES = [module.name for module in pkgutil.iter_modules(coverage_cases.__path__)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help=f"of {', '.join(MODULES)}")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the cases whose conditions hold this text")
    given = parser.parse_args()
    seeds, shortfalls = range(given.first_seed, given.first_seed + given.trials), 0
    warnings.simplefilter("ignore")
    print("| Figure | Conditions | Truth | Covered | Could not tell |\n|---|---|---|---:|---:|")
    for name in given.modules or MODULES:
        for case in getattr(importlib.import_module(f"coverage_cases.{name}"), "CASES", ()):
            if given.only not in case.conditions:
                continue
            for figure, (covered, untold) in coverage_of(case, seeds).items():
                is_short = covered is not None and covered < LEAST_COVERAGE
                shortfalls += is_short
                shares = "" if covered is None else f"{covered:.1%}", f"{untold:.0%}" * bool(untold)
                cells = (
                    figure,
                    case.conditions,
                    case.truth,
                    shares[0] + " LOW" * is_short,
                    shares[1],
                )
                print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nRows under {LEAST_COVERAGE:.0%}: {shortfalls}")
    return int(shortfalls > 0)


if __name__ == "__main__":
    sys.exit(main())
