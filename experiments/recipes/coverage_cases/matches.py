"""Scores, mean returns, par, comparisons and ratings."""

import functools
import itertools
from typing import Any

import numpy as np

import card_agents
from card_envs import Batch
from card_envs.ruleset import Ruleset
from card_experiments import compare, evaluate, report_card, tournament
from card_experiments.common.statistics import ratings

from . import Case, Checks, holds
from .truths import FOR_2, FOR_4, FOR_6, KUHN, KUHN_FOR_3, LEDUC, SHARED, SOLO, TEAMS, Small

EXACT, PLAIN_GAMES = "exact sum", 100_000
FIELD = "first", "random", "last"
METHOD = 4, 2  # a training seed's chance of gambling has this beta distribution

_against = functools.cache(Small.against)


def _effort(small: Small, deals: int, seed: int, each_deal: int = 0) -> dict[str, Any]:
    games = deals * (each_deal or len(small.tree.rules.outcome.sides))
    return {"games": games, "seed": seed, "workers": 1, **small.options}


def _match(small: Small, deals: int, partner: str | None, seed: int) -> Checks:
    effort = _effort(small, deals, seed, small.tree.rules.players if partner else 0)
    truth = _against(small, "last", "random", partner)
    found = evaluate(small.game, "last", "random", partner=partner, **effort)
    par = _against(small, "random", "random", partner and "random")
    checks = {
        "mean return": holds(found.mean_return_low, truth.mean_return, found.mean_return_high)
    }
    if small.tree.rules.outcome.is_shared or partner:
        checks["par"] = holds(found.par_return_low, par.mean_return, found.par_return_high)
    elif len(small.tree.rules.outcome.sides) > 2:
        checks["par"] = holds(found.par_low, par.score, found.par_high)
    if not small.tree.rules.outcome.is_shared:
        checks["score"] = holds(found.low, truth.score, found.high)
    return checks


@functools.cache
def _played_plainly(game: str, agent: str, opponent: str, players: int) -> tuple[float, float]:
    """The score and the mean return in the first game of each row of a batch, from every side."""
    options = {"players": players} if game == "survive" else {}
    outcome, found = Ruleset(game, options).outcome, []
    own, other = (card_agents.load(name, game) for name in (agent, opponent))
    for index, side in enumerate(outcome.sides):
        batch = Batch(game, PLAIN_GAMES // len(outcome.sides), seed=10**9 + index, **options)
        step, returns = batch.reset(), np.zeros((len(batch), players))
        goes_on = np.ones(len(batch), bool)
        while goes_on.any():
            step = batch.step(
                np.where(np.isin(step.to_move, side), own.act(batch), other.act(batch))
            )
            returns[goes_on] += step.rewards[goes_on]
            goes_on &= ~(step.terminated | step.truncated)
        found.append(
            (outcome.half_points(returns)[:, side[0]].mean() / 2, returns[:, side[0]].mean())
        )
    score, mean_return = np.mean(found, axis=0)
    return score, mean_return


def _large_match(game: str, agent: str, opponent: str, players: int, seed: int) -> Checks:
    score, mean_return = _played_plainly(game, agent, opponent, players)
    options = {"players": players} if game == "survive" else {}
    found = evaluate(game, agent, opponent, games=200, seed=seed, workers=1, **options)
    return {
        "score": holds(found.low, score, found.high),
        "mean return": holds(found.mean_return_low, mean_return, found.mean_return_high),
    }


def _comparison(small: Small, deals: int, seed: int) -> Checks:
    effort, outcome = _effort(small, deals, seed), small.tree.rules.outcome
    first, second = (_against(small, agent, "random") for agent in ("last", "random"))
    found = compare(small.game, "last", "random", against="random", **effort)
    gap = first.mean_return - second.mean_return
    equals = compare(small.game, small.mixer(0.5), "random", against="first", **effort)
    checks = {
        "difference in return": holds(found.return_low, gap, found.return_high),
        "no verdict between equals": equals.verdict == "inconclusive",
    }
    if not outcome.is_shared:
        checks["difference in score"] = holds(found.low, first.score - second.score, found.high)
    return checks


@functools.cache
def _mean_of_method(small: Small) -> Any:
    """A seat moves once, so the mean over seeds is the figure of the mean seed."""
    return small.against(small.mixer(METHOD[0] / sum(METHOD)), "first")


def _method(small: Small, seeds: int, seed: int) -> Checks:
    members = [small.mixer(p) for p in np.random.default_rng(seed).beta(*METHOD, seeds)]
    effort, truth = _effort(small, 2000, seed), _mean_of_method(small).score
    found = evaluate(small.game, members, "first", **effort)
    compared = compare(small.game, members, "first", against="first", **effort)
    gap = truth - _against(small, "first", "first").score
    return {
        "score": holds(found.low, truth, found.high),
        "difference in score": holds(compared.low, gap, compared.high),
    }


@functools.cache
def _cross_table(small: Small) -> Any:
    table = np.zeros((len(FIELD), len(FIELD)))
    for (row, one), (column, other) in itertools.permutations(enumerate(FIELD), 2):
        alone, among = _against(small, one, other).score, 1 - _against(small, other, one).score
        table[row, column] = (alone + among) / 2
    return table


def _tournament(small: Small, deals: int, seed: int) -> Checks:
    sides, table = len(small.tree.rules.outcome.sides), _cross_table(small)
    effort = _effort(small, deals, seed, sides * (1 + (sides > 2)))
    found, true_ratings = tournament(small.game, FIELD, **effort), ratings.bradley_terry(table)
    rated, pairs = found.ratings.loc[[*FIELD]], found.pairs
    return {
        "rating": [*map(holds, rated.low, true_ratings, rated.high)],
        "a pair's score": [
            holds(pairs.low[FIELD[i], FIELD[j]], table[i, j], pairs.high[FIELD[i], FIELD[j]])
            for i, j in itertools.combinations(range(len(FIELD)), 2)
        ],
    }


def _report_card(small: Small, deals: int, seed: int) -> Checks:
    share, rivals = _against(small, "last", "random").share, small.tree.rules.outcome.contenders - 1
    truth = ratings.ELO_PER_LOGIT * np.log(share * rivals / (1 - share))
    card = report_card(small.game, "last", **_effort(small, deals, seed))
    is_rated = card.low is not None and card.high is not None
    return {"report card's rating": holds(card.low, truth, card.high) if is_rated else None}  # type: ignore[arg-type]


def _cases(trial: Any, grid: list[tuple[Small, int]], unit: str = "deals") -> list[Case]:
    return [
        Case(
            f"{small.title}, {n:,} {unit}", EXACT, functools.partial(trial, small, n), small is KUHN
        )
        for small, n in grid
    ]


CASES = [
    *_cases(
        lambda small, deals, seed: _match(small, deals, None, seed),
        [
            (SOLO, 20), (SOLO, 10_000), (SHARED, 100), (KUHN, 10), (LEDUC, 25), (LEDUC, 5000),
            (KUHN_FOR_3, 100), (FOR_2, 5000), (FOR_4, 25), (FOR_6, 10), (FOR_6, 1667), (TEAMS, 100),
        ],
    ),
    Case(f"{TEAMS.title}, with a partner", EXACT, functools.partial(_match, TEAMS, 100, "first")),
    *(
        Case(
            f"{game} for {players}, {agent} against {opponent}, 200 games", "plain play-outs",
            functools.partial(_large_match, game, agent, opponent, players),
        )
        for game, agent, opponent, players in [
            ("survive", "expert", "greedy", 2), ("survive", "greedy", "random", 5),
            ("supply", "greedy", "rush", 2), ("spades", "greedy", "random", 4),
        ]
    ),
    *_cases(_comparison, [(SOLO, 500), (KUHN, 25), (KUHN_FOR_3, 1000), (FOR_6, 50), (TEAMS, 1000)]),
    *_cases(_method, [(FOR_2, 2), (FOR_4, 5)], "training seeds"),
    *_cases(_tournament, [(KUHN, 10), (LEDUC, 1000), (FOR_4, 25), (TEAMS, 100)]),
    *_cases(_report_card, [(FOR_2, 20), (LEDUC, 1000), (TEAMS, 100)]),
]  # fmt: skip
