"""A job is a series of deals, and what to count in them.

Counts are whole numbers, so their sum is the same however the deals are cut into chunks, and in
whatever order the chunks come back.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from card_agents import Agent
from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset
from card_experiments.arena.entries import Entry
from card_experiments.arena.playing import as_scores, deal_seeds, lineups, play_deals

Counts = dict[str, Array]

MAX_GAMES = 10**9
LOSS, DRAW, WIN = range(3)  # what each is worth in half points
BLOCKS = 256


@dataclass(frozen=True)
class Job(ABC):
    rules: Ruleset
    seed: int
    deals: int
    entries: tuple[Entry, ...]

    @property
    @abstractmethod
    def games_per_deal(self) -> int: ...

    @abstractmethod
    def lineups(self) -> list[list[Agent]]:
        """Who sits where in a deal's games. An entry's first member stands for it."""

    @abstractmethod
    def count(self, deals: range) -> Counts:
        """Play the deals with these numbers."""

    def seeds(self, deals: range) -> Array:
        return deal_seeds(self.seed, deals.start, deals.stop)


class Rotation(NamedTuple):
    """An agent's games from every seat. Each array has shape (seats, deals)."""

    returns: Array
    truncated: Array

    @property
    def half_points(self) -> Array:
        return (WIN * as_scores(self.returns)).astype(np.int64)


def play_every_seat(rules: Ruleset, agent: Agent, opponent: Agent, seeds: Array) -> Rotation:
    returns, truncated = [], []
    for seat, lineup in enumerate(lineups(rules, agent, opponent)):
        states, by_seat = play_deals(rules, lineup, seeds)
        returns.append(by_seat[:, seat])
        truncated.append(states["truncated"].copy())
    return Rotation(np.array(returns), np.array(truncated))


def count_outcomes(half_points: Array) -> Array:
    """How many of these games were lost, drawn and won."""
    return np.bincount(half_points.ravel(), minlength=3)


def sum_by_block(values: Array, deals: range) -> Array:
    """A value for each deal, summed into blocks that every job forms in the same way.

    A bootstrap can then resample whole blocks, keeping together all games on the same cards,
    in memory that does not grow with their number.
    """
    blocks = np.zeros(BLOCKS, np.int64)
    np.add.at(blocks, np.arange(deals.start, deals.stop) % BLOCKS, values)
    return blocks


def block_sizes(deals: int) -> Array:
    return deals // BLOCKS + (np.arange(BLOCKS) < deals % BLOCKS)


def deals_for(games: int | None, per_deal: int, default: int) -> int:
    """The deals that make exactly `games`. Only the default is rounded, upwards."""
    if games is None:
        return -(-default // per_deal)
    deals, over = divmod(whole_number("games", games, 1, MAX_GAMES), per_deal)
    if over:
        nearest = " or ".join(str(n * per_deal) for n in (deals, deals + 1) if n)
        raise CardEnvsError(
            f"games must be a multiple of {per_deal}, so that every deal is played from every "
            f"seat: try {nearest}, not {games}"
        )
    return deals
