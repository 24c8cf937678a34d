"""The cases of `interval_coverage.py`. Each module lists its own in `CASES`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

LEAST_COVERAGE = 0.92

# By figure: whether its interval held the truth, or None where the product said it cannot tell.
# A list is for several intervals of one kind, such as each entry's rating.
Checks = Mapping[str, bool | list[bool] | None]


@dataclass(frozen=True)
class Case:
    """Some of the product's figures under one set of conditions."""

    conditions: str  # such as "Leduc, 50 games"
    truth: str  # how it was found, such as "exact sum" or "symmetry"
    trial: Callable[[int], Checks]  # runs the product once, on this seed
    is_quick: bool = False  # whether the tests run a few of its trials


def coverage_of(case: Case, seeds: Iterable[int]) -> dict[str, tuple[float | None, float]]:
    """By figure: the share of its intervals that held, and of trials in which it could not tell."""
    checks: dict[str, list[bool | list[bool] | None]] = {}
    for seed in seeds:
        for figure, check in case.trial(seed).items():
            checks.setdefault(figure, []).append(check)
    found = {}
    for figure, own in checks.items():
        told = [held for check in own if check is not None for held in np.atleast_1d(check)]
        found[figure] = float(np.mean(told)) if told else None, own.count(None) / len(own)
    return found


def holds(low: float, truth: float, high: float, rounding: float = 1e-9) -> bool:
    return bool(low - rounding <= truth <= high + rounding)
