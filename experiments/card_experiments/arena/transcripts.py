"""Whole games, with the record as it stood before each move."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from card_agents import Agent
from card_envs.engine.columns import facts_of
from card_envs.engine.state import Array, States, take_states
from card_envs.ruleset import Ruleset
from card_experiments.arena.playing import deal_seeds, play_deals

_FIRST_GAMES, _MOVES_AT_ONCE = 64, 200_000


class Transcript:
    """A batch of deals, played. Its moves are numbered game by game, and called rows."""

    def __init__(
        self, rules: Ruleset, lineup: Sequence[Agent], seed: int, deals: range, log: "_Log"
    ) -> None:
        self.rules = rules
        log.clear()
        # An entry for each game.
        self.numbers = np.arange(deals.start, deals.stop)
        self.seeds = deal_seeds(seed, deals.start, deals.stop)
        self.endings, self.returns = play_deals(rules, lineup, self.seeds, log.add)
        games = np.concatenate(log.games)
        self.lengths = np.bincount(games)
        self.firsts = np.cumsum(self.lengths) - self.lengths
        # An entry for each row. The records are large, so they stay in the order of play.
        self._log, self._order = log.records(), np.argsort(games, kind="stable")
        self.games, self.actions = games[self._order], np.concatenate(log.actions)[self._order]

    def __len__(self) -> int:
        return len(self._order)

    def states(self, rows: Array) -> States:
        """A copy of the records in which these moves were made."""
        return take_states(self._log, self._order[rows])

    def field(self, name: str) -> Array:
        """One field of every row's record."""
        return np.ascontiguousarray(self._log[name])[self._order]

    @functools.cached_property
    def turns(self) -> Array:
        return facts_of(self.rules).turns(self.field, self.firsts[self.games])

    @property
    def turns_taken(self) -> Array:
        return np.asarray(self.turns[self.firsts + self.lengths - 1] + 1)


def transcripts(
    rules: Ruleset, lineup: Sequence[Agent], seed: int, deals: range
) -> Iterator[Transcript]:
    """The numbered deals of a series, in batches of about the same number of moves.

    Fresh memory costs more than the games do, so each batch overwrites the records of the last.
    """
    size, log = _FIRST_GAMES, _Log(rules)
    while deals:
        transcript = Transcript(rules, lineup, seed, deals[:size], log)
        deals, size = deals[size:], max(int(_MOVES_AT_ONCE / transcript.lengths.mean()), 1)
        yield transcript


class _Log:
    """The moves of a batch as they are made, with a copy of each one's record."""

    def __init__(self, rules: Ruleset) -> None:
        self._state = rules.game.state
        self._bytes = np.empty((2 * _MOVES_AT_ONCE, self._state.itemsize), np.uint8)

    def clear(self) -> None:
        self.games: list[Array] = []
        self.actions: list[Array] = []
        self._size = 0

    def add(self, states: States, rows: Array, actions: Array) -> None:
        start, self._size = self._size, self._size + len(rows)
        if self._size > len(self._bytes):
            full, self._bytes = self._bytes, np.empty((2 * self._size, states.itemsize), np.uint8)
            self._bytes[:start] = full[:start]
        whole = states.view(np.uint8).reshape(len(states), -1)
        # Any other mode would copy through a buffer.
        whole.take(rows, axis=0, out=self._bytes[start : self._size], mode="clip")
        self.games.append(rows)
        self.actions.append(actions)

    def records(self) -> States:
        return self._bytes[: self._size].reshape(-1).view(self._state)
