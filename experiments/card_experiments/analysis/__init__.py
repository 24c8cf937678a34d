"""Questions about strategy and balance, answered with intervals."""

from card_experiments.analysis.balancing.study import Balance, balance
from card_experiments.analysis.estimates import estimate, quote
from card_experiments.analysis.forcing import card_values, compare_moves
from card_experiments.analysis.judging.advice import Advice, advise
from card_experiments.analysis.judging.reviews import Review, review
from card_experiments.analysis.win_chances import chances, mistakes, move_chances, win_curve
from card_experiments.recordings.recording import Recording, record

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
