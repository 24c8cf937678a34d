"""How good an agent is: against one opponent, against the ladder, or beside another agent."""

from card_experiments.evaluation.match import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
