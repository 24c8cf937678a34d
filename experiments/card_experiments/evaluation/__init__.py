"""How good an agent is: against one opponent, against the ladder, or beside another agent."""

from card_experiments.evaluation.comparison import Comparison, compare
from card_experiments.evaluation.match import Evaluation, evaluate
from card_experiments.evaluation.report_cards import ReportCard, report_card

__all__ = ["Comparison", "Evaluation", "ReportCard", "compare", "evaluate", "report_card"]
