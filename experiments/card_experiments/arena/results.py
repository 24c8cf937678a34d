"""How each game of a match went, by lineup and deal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from card_envs.engine.state import Array
from card_experiments.common.replay_format import Fault

Key = tuple[int, int]  # a game's lineup, and its deal's number


class FinishedGame(NamedTuple):
    """One game's part of `Results`, as plain values."""

    lineup: int
    deal: int
    returns: list[float]
    truncated: bool
    moves: list[int]
    faults: list[Fault]
    seconds: list[float]

    @property
    def key(self) -> Key:
        return self.lineup, self.deal


@dataclass
class Results:
    """Arrays are by lineup and deal, and then by seat. Only logged games have the last two."""

    numbers: range
    returns: Array
    truncated: Array
    moves: Array  # the bytes of each game's action ids, as int16
    seconds: Array  # the mean time of a decision, or 0 if there was none
    faults: dict[Key, list[Fault]] = field(default_factory=dict)

    @classmethod
    def blank(cls, numbers: range, lineups: int, seats: int, *, logged: bool) -> Self:
        shape, logs = (lineups, len(numbers)), (lineups, len(numbers) * logged)
        returns, truncated = np.zeros((*shape, seats)), np.zeros(shape, bool)
        return cls(numbers, returns, truncated, np.empty(logs, object), np.zeros((*logs, seats)))

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> Self:
        """Of deals that follow one another."""
        numbers = range(parts[0].numbers.start, parts[-1].numbers.stop)
        arrays = zip(*((p.returns, p.truncated, p.moves, p.seconds) for p in parts), strict=True)
        returns, truncated, moves, seconds = (np.concatenate(own, axis=1) for own in arrays)
        faults = {key: own for part in parts for key, own in part.faults.items()}
        return cls(numbers, returns, truncated, moves, seconds, faults)

    @property
    def is_logged(self) -> bool:
        return self.moves.size > 0

    def game(self, lineup: int, deal: int) -> FinishedGame:
        at = lineup, deal - self.numbers.start
        moves = np.frombuffer(self.moves[at], np.int16).tolist()
        ending = self.returns[at].tolist(), bool(self.truncated[at])
        faults = self.faults.get((lineup, deal), [])
        return FinishedGame(lineup, deal, *ending, moves, faults, self.seconds[at].tolist())

    def games(self) -> Iterator[Key]:
        return ((lineup, deal) for deal in self.numbers for lineup in range(len(self.returns)))

    def put(self, games: Iterable[FinishedGame]) -> None:
        for game in games:
            at = game.lineup, game.deal - self.numbers.start
            self.returns[at], self.truncated[at] = game.returns, game.truncated
            self.moves[at] = np.array(game.moves, np.int16).tobytes()
            self.seconds[at] = game.seconds
            if game.faults:
                self.faults[game.key] = game.faults

    def part(self, numbers: range) -> "Results":
        own = slice(numbers.start - self.numbers.start, numbers.stop - self.numbers.start)
        arrays = self.returns, self.truncated, self.moves, self.seconds
        returns, truncated, moves, seconds = (array[:, own] for array in arrays)
        faults = {key: faults for key, faults in self.faults.items() if key[1] in numbers}
        return Results(numbers, returns, truncated, moves, seconds, faults)
