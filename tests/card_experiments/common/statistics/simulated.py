"""How often the 95% intervals cover the truth, in simulated matches where it is known."""

from typing import NamedTuple

import numpy as np

from card_envs.engine.state import Array
from card_experiments.common.statistics import Moments, mean_interval, ratings
from card_experiments.common.statistics.intervals import seed_margin

Odds = tuple[float, float, float]  # of a loss, a draw and a win


class Case(NamedTuple):
    first_seat: Odds
    second_seat: Odds
    games: int = 1000
    decided_by_cards: float = 0  # the share of deals that one seat wins, whoever sits in it

    @property
    def true_score(self) -> float:
        by_skill = float(np.mean([self.first_seat, self.second_seat], axis=0) @ [0, 0.5, 1])
        return self.decided_by_cards / 2 + (1 - self.decided_by_cards) * by_skill


ORDINARY = {
    "even, first seat favoured": Case((0.33, 0.02, 0.65), (0.65, 0.02, 0.33)),
    "three in four": Case((0.1, 0.1, 0.8), (0.3, 0.1, 0.6)),
    "half the deals decided by the cards": Case((0.3, 0, 0.7), (0.4, 0, 0.6), 1000, 0.5),
    "200 games": Case((0.3, 0.05, 0.65), (0.5, 0.05, 0.45), 200),
}
EXTREME = {
    "score 0.99": Case((0.01, 0, 0.99), (0.01, 0, 0.99)),
    "score 0.999": Case((0.001, 0, 0.999), (0.001, 0, 0.999)),
    "score 0.005": Case((0.99, 0, 0.01), (1, 0, 0)),
    "score 0.98, 50 games": Case((0.02, 0, 0.98), (0.02, 0, 0.98), 50),
    "90% drawn": Case((0.02, 0.9, 0.08), (0.04, 0.9, 0.06)),
    "99.7% drawn": Case((0, 0.997, 0.003), (0, 0.997, 0.003)),
}


def score_coverage(case: Case, matches: int) -> float:
    generator = np.random.default_rng(0)
    shape = matches, case.games // 2
    half_points = sum(generator.choice(3, shape, p=odds) for odds in case[:2])
    scores = np.where(generator.random(shape) < case.decided_by_cards, 0.5, half_points / 4)
    intervals = np.array([mean_interval(Moments.of(deals), (0, 1)) for deals in scores])
    return _share_covering(intervals, case.true_score)


def method_coverage(seeds: int, matches: int) -> float:
    """A method that scores 0.6, whose training seeds differ by 0.05, on 500 deals."""
    generator = np.random.default_rng(0)
    intervals = []
    for strengths in generator.normal(0.6, 0.05, (matches, seeds, 1)):
        scores = generator.binomial(2, strengths, (seeds, 500)) / 2
        over_deals = mean_interval(Moments.of(scores.mean(axis=0)), (0, 1))
        intervals.append(over_deals.widened([seed_margin(scores.mean(axis=1))]))
    return _share_covering(np.array(intervals), 0.6)


def rating_coverage(tournaments: int) -> float:
    """Three agents on 100 shared deals, where an agent's luck holds against both others."""
    generator = np.random.default_rng(0)
    truth = np.array([150, 50, -200])
    intervals = []
    for seed in range(tournaments):
        # The difference of two Gumbel variables is logistic, as Bradley and Terry's model has it.
        form = generator.gumbel(truth[:, None, None], ratings.ELO_PER_LOGIT, (3, 1, 100))
        by_deal = (form > form.swapaxes(0, 1)).astype(float)
        estimates = ratings.bradley_terry(ratings.totals(by_deal))
        resampled = ratings.bradley_terry(ratings.resampled_totals(by_deal, seed))
        intervals.append(list(map(ratings.percentile_interval, estimates, resampled.T, [100] * 3)))
    return _share_covering(np.array(intervals), truth)


def _share_covering(intervals: Array, truth: float | Array) -> float:
    return float(np.mean((intervals[..., 1] <= truth) & (truth <= intervals[..., 2])))
