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
MODULES.remove("truths")  # it has no cases, only what they share


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help=f"of {', '.join(MODULES)}")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the cases whose conditions hold this text")
    given = parser.parse_args()
    if unknown := set(given.modules) - set(MODULES):
        parser.error(f"no module {min(unknown)!r}. Choose from: {', '.join(MODULES)}")
    modules = (importlib.import_module(f"coverage_cases.{n}") for n in given.modules or MODULES)
    cases = [case for module in modules for case in module.CASES if given.only in case.conditions]
    if not cases or given.trials < 1:
        parser.error("nothing to check: --only must match a case, and --trials be at least 1")
    seeds, shortfalls = range(given.first_seed, given.first_seed + given.trials), 0
    warnings.simplefilter("ignore")
    print("| Figure | Conditions | Truth | Covered | Could not tell |\n|---|---|---|---:|---:|")
    for case in cases:
        for figure, (covered, untold) in coverage_of(case, seeds).items():
            is_short = covered is not None and covered < LEAST_COVERAGE
            shortfalls += is_short
            held = "" if covered is None else f"{covered:.1%}" + " LOW" * is_short
            cells = figure, case.conditions, case.truth, held, f"{untold:.0%}" if untold else ""
            print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nRows under {LEAST_COVERAGE:.0%}: {shortfalls}")
    return int(shortfalls > 0)


if __name__ == "__main__":
    sys.exit(main())
