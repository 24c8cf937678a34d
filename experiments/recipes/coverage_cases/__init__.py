"""The cases of `interval_coverage.py`. Each module lists its own in `CASES`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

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
