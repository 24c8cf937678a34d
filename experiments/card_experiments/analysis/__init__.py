"""Questions about strategy and balance, answered with intervals."""

import importlib
from typing import TYPE_CHECKING, Any

from card_experiments.analysis.estimates import estimate, quote
from card_experiments.analysis.forcing import card_values, compare_moves
from card_experiments.coach.advice import Advice, advise
from card_experiments.coach.frames import chances, mistakes, move_chances, win_curve
from card_experiments.coach.reviews import Review, review
from card_experiments.recordings.recorder import record
from card_experiments.recordings.recording import Recording

if TYPE_CHECKING:
    from card_experiments.balance.study import Balance, balance

__all__ = [
    "Advice",
    "Balance",
    "Recording",
    "Review",
    "advise",
    "balance",
    "card_values",
    "chances",
    "compare_moves",
    "estimate",
    "mistakes",
    "move_chances",
    "quote",
    "record",
    "review",
    "win_curve",
]


def __getattr__(name: str) -> Any:
    """`balance` is documented here, but builds on this package, so it is imported on first use."""
    if name not in ("Balance", "balance"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("card_experiments.balance.study"), name)
