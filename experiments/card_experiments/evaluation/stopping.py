"""When a sequential match has played enough."""

from collections.abc import Callable
from typing import Literal

from card_envs.engine.reading import require
from card_envs.errors import number, quoted
from card_experiments.arena.deal_counts import Counts
from card_experiments.arena.match import Match
from card_experiments.arena.match_totals import Stop
from card_experiments.common.statistics import Interval

SEQUENTIAL_NOTE = "The interval is that of a confidence sequence, which allows for stopping early."

Verdict = Literal["better", "worse", "inconclusive"]
Estimator = Callable[[Match, Counts], Interval]


def verdict_of(lead: Interval) -> Verdict:
    return "better" if lead.low > 0 else "worse" if lead.high < 0 else "inconclusive"


def stopping_rule(
    match: Match, sequential: object, interval_width: object, lead: Estimator, figure: Estimator
) -> Stop | None:
    """Stop at a verdict on the `lead`, or once the `figure` is known to within a width."""
    require(sequential in (True, False), f"sequential is True or False, not {quoted(sequential)}")
    if not sequential and interval_width is None:
        return None
    require(
        all(len(entry.members) == 1 for entry in match.entries),
        "a sequential match is for single agents: more games would add no training seeds",
    )
    a_round = 1 if match.starts is None else len(match.starts)
    require(
        match.deals % a_round == 0,
        f"a sequential match plays all {a_round:,} positions equally often: leave games out, or "
        f"give {a_round:,} times as many",
    )
    if interval_width is None:
        return lambda *so_far: verdict_of(lead(*so_far)) != "inconclusive"
    widest = number("interval_width", interval_width, 1e-9, 1e9)

    def is_narrow(so_far: Match, counts: Counts) -> bool:
        _, low, high = figure(so_far, counts)
        return high - low <= widest

    return is_narrow
