"""Counting the results of deals, and how many deals make so many games."""

import math
from typing import Any

import numpy as np

from card_envs import CardEnvsError
from card_envs.engine.state import Array, States
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset

# Of whole numbers, so that their sum is the same however the deals are cut into chunks.
Counts = dict[str, Any]

MAX_GAMES = 10**9
BLOCKS = 256


def count_outcomes(half_points: Array) -> Array:
    """How many of these games were lost, drawn and won."""
    return np.bincount(half_points.ravel(), minlength=3)


def in_units(returns: Array, rules: Ruleset) -> list[int]:
    """For each deal, the sum over its seatings. Python's ints hold their squares too."""
    return [*map(int, np.rint(returns * return_unit(rules)).sum(axis=0).tolist())]


def return_unit(rules: Ruleset) -> int:
    """Returns are counted in parts of this size: wins exactly, and points to four decimals."""
    return share_unit(rules) * (rules.outcome.contenders - 1) * 10_000


def share_unit(rules: Ruleset) -> int:
    """Any share of the win is a whole number of parts of this size."""
    return math.lcm(*range(1, rules.outcome.contenders + 1))


def sum_by_block(values: Array, deals: range) -> Array:
    """A value for each deal, summed into blocks that every match forms in the same way.

    A bootstrap can then resample whole blocks, keeping together all games on the same cards,
    in memory that does not grow with their number.
    """
    blocks = np.zeros(BLOCKS, np.int64)
    np.add.at(blocks, np.arange(deals.start, deals.stop) % BLOCKS, values)
    return blocks


def block_sizes(deals: int) -> Array:
    return deals // BLOCKS + (np.arange(BLOCKS) < deals % BLOCKS)


def deals_for(games: int | None, per_deal: int, default: int, starts: States | None = None) -> int:
    """The deals that make exactly `games`. Only the default is rounded, upwards.

    The default also plays each of the `starts` equally often.
    """
    if games is None:
        a_round = 1 if starts is None else len(starts)
        return -(-default // (per_deal * a_round)) * a_round
    deals, over = divmod(whole_number("games", games, 1, MAX_GAMES), per_deal)
    if over:
        nearest = " or ".join(str(n * per_deal) for n in (deals, deals + 1) if n)
        raise CardEnvsError(
            f"games must be a multiple of {per_deal}, so that every deal is played from every "
            f"seat: try {nearest}, not {games}"
        )
    return deals
