"""Questions about strategy and balance, answered with intervals."""

from card_experiments.analysis.win_chances import mistakes, move_chances, win_curve

__all__ = ["mistakes", "move_chances", "win_curve"]
