"""Recorded moves as arrays to learn from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array
from card_experiments.arena.transcripts import Transcript


@dataclass(frozen=True, eq=False)
class MoveArrays:
    """A row for each move, in the order of `Recording.moves`. It also unpacks as a dict does."""

    observation: Array  # float32 (moves, features): what the mover saw
    action_mask: Array  # bool (moves, actions)
    action: Array  # int64: the move made, in the same encoding
    reward: Array  # float32: the mover's return at the end of that game
    seat: Array  # int64
    game: Array  # int64

    @classmethod
    def _empty(cls, encoding: Encoding, moves: int) -> "MoveArrays":
        kinds = (np.int64, np.float32, np.int64, np.int64)
        return cls(
            np.empty((moves, encoding.size), np.float32),
            np.empty((moves, encoding.actions), np.bool_),
            *(np.empty(moves, kind) for kind in kinds),
        )

    def keys(self) -> list[str]:
        return list(vars(self))

    def __getitem__(self, name: str) -> Array:
        array: Array = vars(self)[name]
        return array

    def _fill(self, start: int, encoding: Encoding, transcript: Transcript, rows: Array) -> None:
        part, before = slice(start, start + len(rows)), transcript.before
        games, seats = transcript.games[rows], before.to_move(rows)
        before.observe_into(encoding, rows, seats, self.observation[part], self.action_mask[part])
        self.action[part] = before.in_encoding(encoding, rows, transcript.actions[rows])
        self.reward[part] = transcript.returns[games, seats]
        self.seat[part], self.game[part] = seats, transcript.numbers[games]


def in_batches(
    transcripts: Iterable[Transcript], encoding: Encoding, moves: int, size: int
) -> Iterator[MoveArrays]:
    """The transcripts' `moves`, `size` at a time but for the last."""
    batch, filled = MoveArrays._empty(encoding, min(size, moves)), 0
    for transcript in transcripts:
        rows = transcript.before.rows
        while len(rows):
            taken, rows = np.split(rows, [len(batch.action) - filled])
            batch._fill(filled, encoding, transcript, taken)
            filled, moves = filled + len(taken), moves - len(taken)
            if filled == len(batch.action):
                yield batch
                batch, filled = MoveArrays._empty(encoding, min(size, moves)), 0
