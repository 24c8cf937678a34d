"""What a network reads of a batch of decisions. Only the legal moves take room."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import check_definition
from card_envs.engine import features, hooks
from card_envs.engine.jit import entry_point
from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array, Floats, States
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

NO_MOVE = ""  # pads a history


class Inputs(NamedTuple):
    """In the "cards" encoding, a summary is the whole observation, and a move is its action id."""

    summaries: Floats
    moves: Array  # the legal ones, game after game
    counts: Array  # how many of them each game has
    history: Array  # (games, moves, 2): each move's seat and name

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> "Inputs":
        counts, firsts = self.counts[rows], (self.counts.cumsum() - self.counts)[rows]
        moves = np.arange(counts.sum()) + (firsts - (counts.cumsum() - counts)).repeat(counts)
        summaries, history = self.summaries.take(rows, 0), self.history.take(rows, 0)
        return Inputs(summaries, self.moves.take(moves, 0), counts, history)


@dataclass(frozen=True)
class Reader:
    """Makes the inputs of a network that was built for these rules."""

    rules: Ruleset
    encoding_key: str
    history: int = 0
    drawn: tuple[str, ...] = ()  # options that follow a "cards" observation, which lacks them

    @classmethod
    def for_network(cls, rules: Ruleset, encoding_key: str, drawn: Iterable[str]) -> Self:
        appended = () if rules.encoding(encoding_key).by_index else tuple(sorted(drawn))
        return cls(rules, encoding_key, drawn=appended)

    @property
    def encoding(self) -> Encoding:
        return self.rules.encoding(self.encoding_key)

    @property
    def reads_options(self) -> bool:
        return self.encoding.version > 1 or bool(self.drawn)

    def check_game(self, what: str, game: Game) -> None:
        """A user's game may have been edited and registered again since the network was made."""
        if game is not (own := self.rules.game) and game.name == own.name:
            check_definition(what, own.definition, game, reads_options=self.reads_options)

    @property
    def sizes(self) -> tuple[int, int]:
        """The arguments from which a network is made."""
        summary_size, other = sizes_of(self.encoding)
        return summary_size + len(self.drawn), other

    @functools.cached_property
    def move_names(self) -> dict[str, int]:
        """The number that stands for each move in a history."""
        game = self.rules.game
        heard = dict.fromkeys([NO_MOVE, *map(game.heard, game.move_names), *game.secret_moves])
        return {name: number for number, name in enumerate(heard)}

    def read(self, games: GameArray, rows: Array) -> Inputs:
        encoding, counts = self.encoding, games.count_moves(rows)
        if encoding.by_index:
            summaries = np.empty((len(rows), encoding.head.size), np.float32)
            moves = np.empty((counts.sum(), encoding.block.size), np.float32)
            _describe(games.states, rows, encoding.version, summaries, moves)
        else:
            summaries, masks = games.observe(encoding, rows, games.to_move(rows))
            moves = masks.nonzero()[1]
            if self.drawn:
                summaries = np.hstack([summaries, self.options(games.states, rows)])
        return Inputs(summaries, moves, counts, self._last_moves(games, rows))

    def options(self, states: States, rows: Array) -> Floats:
        """Each drawn option, from 0 at its lowest value to 1 at its highest."""
        declared = {option.name: option for option in self.rules.game.options}
        shown = np.empty((len(rows), len(self.drawn)), np.float32)
        for column, name in enumerate(self.drawn):
            low, high = int(declared[name].low), int(declared[name].high)
            shown[:, column] = (states[name][rows].astype(np.int64) - low) / max(high - low, 1)
        return shown

    def _last_moves(self, games: GameArray, rows: Array) -> Array:
        """Oldest first, padded in front with zeros. The mover is seat 1, the next seat 2, ..."""
        if not self.history:
            return np.empty((len(rows), 0, 2), np.int64)
        numbers: list[int] = []
        hear = self.rules.game.heard
        seating = games.to_move(rows).tolist(), games.states["players"][rows].tolist()
        for row, mover, players in zip(rows.tolist(), *seating, strict=True):
            if (past := games.history(row)) is None:
                raise CardEnvsError(
                    "a network with a history needs the games' moves, which were not kept: "
                    "a Batch needs keep_history=True"
                )
            numbers += [0, 0] * (self.history - past.length)
            for seat, name in past.moves(self.history):
                numbers += (
                    (seat - mover) % players + 1,
                    self.move_names[name if seat == mover else hear(name)],
                )
        return np.array(numbers, np.int64).reshape(len(rows), self.history, 2)


def sizes_of(encoding: Encoding) -> tuple[int, int]:
    """Those of a summary and of a move's row; for "cards", of an observation and of its mask."""
    if encoding.by_index:
        return encoding.head.size, encoding.block.size
    return encoding.size, encoding.actions


@entry_point
def _describe(states: States, rows: Array, version: int, summaries: Floats, moves: Floats) -> None:
    used = 0
    for index in range(len(rows)):
        game, action = states[rows[index]], hooks.NO_ACTION
        features.write_summary(game, version, summaries[index])
        for _ in range(hooks.count_legal(game)):
            action = hooks.next_legal(game, action)
            features.write_move(game, action, version, moves[used])
            used += 1
