"""Round robins, with ratings."""

from card_experiments.evaluation.tournaments.result import Tournament
from card_experiments.evaluation.tournaments.round_robin import tournament

__all__ = ["Tournament", "tournament"]
