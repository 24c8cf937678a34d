"""Round robins, with ratings."""

from card_experiments.tournaments.result import Tournament
from card_experiments.tournaments.round_robin import tournament

__all__ = ["Tournament", "tournament"]
