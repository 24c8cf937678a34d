"""Whole games, with the state as it stood before each move."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from card_envs import CardEnvsError
from card_envs.engine import loops
from card_envs.engine.move_log import History
from card_envs.engine.state import Array, States
from card_envs.engine.turn_order import NOBODY
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.arena.deals import Deals
from card_experiments.arena.entries import Entry
from card_experiments.arena.match import Match
from card_experiments.arena.referee import FORFEIT
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution, Schedule

MOVES_AT_ONCE = 200_000


class GameLogs(NamedTuple):
    """All that it takes to play some deals again, in two bytes a move."""

    deals: Deals
    numbers: Array
    lengths: Array
    actions: Array
    forfeits: Array | None = None  # the seat that forfeited each game, or NOBODY

    @classmethod
    def of_results(cls, match: Match, results: Results) -> "GameLogs":
        """The logged games that count, numbered by deal and then by lineup."""
        each, numbers = match.games_a_deal, results.numbers
        deals, logs = match.numbered(numbers), results.moves[:each].T.ravel().tolist()
        actions = np.frombuffer(bytearray().join(logs), np.int16)
        lengths = np.fromiter(map(len, logs), np.int64) // actions.itemsize
        forfeits = np.full(len(logs), NOBODY, np.int8)
        for (row, deal), [*_, last] in results.faults.items():
            if last.ruling == FORFEIT and row < each:
                forfeits[(deal - numbers.start) * each + row] = last.seat
        games = np.arange(numbers.start * each, numbers.stop * each)
        return cls(
            replace(deals, seeds=deals.seeds.repeat(each)), games, lengths, actions, forfeits
        )


def play_transcripts(
    rules: Ruleset, seed: int, numbers: range, seats: Sequence[Entry], execution: Execution
) -> Iterator["Transcript"]:
    """Those of some deals, with an entry for each seat."""
    lineup, deals = [entry.members[0] for entry in seats], numbers.stop
    match = Match.of_lineups(rules, seed, deals, seats, [lineup], logged=deals)
    played = Schedule([match], execution).summaries(GameLogs.of_results, [[numbers]])
    return transcripts(part for _, _, part in played)


class Transcript:
    """Some games, played again. Their moves are numbered game by game, and called rows."""

    def __init__(self, played: GameLogs, room: States) -> None:
        self.rules, self.seeds = played.deals.rules, played.deals.seeds
        # An entry for each game.
        self.numbers, self.lengths = played.numbers, played.lengths
        self.firsts = np.cumsum(self.lengths) - self.lengths
        # An entry for each row.
        self.actions = played.actions.astype(np.int64)
        self.games = np.repeat(np.arange(len(self.lengths)), self.lengths)
        self.before = GameArray(self.rules, room[: len(self.actions)])

        endings = played.deals.begun()
        if not loops.retrace(endings.states, self.lengths, self.actions, self.before.states):
            raise CardEnvsError(f"these moves do not follow the rules of {self.rules}")
        self.endings, self.returns = endings.states, endings.returns(endings.rows)
        unbroken = np.full(len(self.lengths), NOBODY, np.int8)
        self.forfeits = unbroken if played.forfeits is None else played.forfeits
        for game in np.flatnonzero(self.forfeits != NOBODY):
            self.returns[game] = self.rules.outcome.forfeit_returns([self.forfeits[game]])

    def __len__(self) -> int:
        return len(self.actions)

    def note_histories(self) -> None:
        """Give each game of `before` its history, for an agent that remembers."""
        rows, names = self.before.rows, self.rules.game.move_names
        named = self.before.name_indices(rows, self.actions).tolist()
        firsts, past = set(self.firsts.tolist()), History()
        for row, seat in enumerate(self.before.to_move(rows).tolist()):
            past = self.before.pasts[row] = History() if row in firsts else past
            past = past.then([(seat, names[named[row]])])

    def field(self, name: str) -> Array:
        """One field of every row's state."""
        return np.ascontiguousarray(self.before.states[name])

    @functools.cached_property
    def turns(self) -> Array:
        return self.rules.game.columns.turns(self.field, self.firsts[self.games])

    @property
    def turns_taken(self) -> Array:
        taken, has_moves = np.zeros(len(self.lengths), np.int64), self.lengths > 0  # or forfeited
        taken[has_moves] = self.turns[(self.firsts + self.lengths - 1)[has_moves]] + 1
        return taken


def transcripts(parts: Iterable[GameLogs], most_moves: int | None = None) -> Iterator[Transcript]:
    """The games in batches of at most `most_moves`, or of one game if that is longer.

    Fresh memory costs more than the games do, so each batch overwrites the states of the last.
    """
    room: States = np.empty(0, np.void)
    for deals, numbers, lengths, actions, forfeits in parts:
        ends, start = np.cumsum(lengths), 0
        while start < len(lengths):
            first = ends[start] - lengths[start]
            fitting = np.searchsorted(ends, first + (most_moves or MOVES_AT_ONCE), "right")
            games = slice(start, start := max(int(fitting), start + 1))
            moves = actions[first : ends[start - 1]]
            if len(moves) >= len(room):
                room = np.empty(2 * len(moves) + 1, deals.rules.game.state)
            own = replace(deals, seeds=deals.seeds[games])
            lost = None if forfeits is None else forfeits[games]
            yield Transcript(GameLogs(own, numbers[games], lengths[games], moves, lost), room)
