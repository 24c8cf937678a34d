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
    answers: list[int]

    @property
    def key(self) -> Key:
        return self.lineup, self.deal


@dataclass
class Results:
    """Arrays are by lineup and deal, and then by seat. Only logged games have the last three."""

    numbers: range
    returns: Array
    truncated: Array
    moves: Array  # the bytes of each game's action ids, as int16
    seconds: Array  # the mean time of a decision, or 0 if there was none
    answers: Array  # how many decisions were asked for
    faults: dict[Key, list[Fault]] = field(default_factory=dict)

    @classmethod
    def blank(cls, numbers: range, lineups: int, seats: int, *, logged: bool) -> Self:
        shape, logs = (lineups, len(numbers)), (lineups, len(numbers) * logged)
        returns, truncated = np.zeros((*shape, seats)), np.zeros(shape, bool)
        seconds, answers = np.zeros((*logs, seats)), np.zeros((*logs, seats), np.int32)
        return cls(numbers, returns, truncated, np.empty(logs, object), seconds, answers)

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> Self:
        """Of deals that follow one another."""
        numbers = range(parts[0].numbers.start, parts[-1].numbers.stop)
        arrays = zip(*(part._arrays for part in parts), strict=True)
        returns, truncated, moves, seconds, answers = (np.concatenate(a, axis=1) for a in arrays)
        faults = {key: own for part in parts for key, own in part.faults.items()}
        return cls(numbers, returns, truncated, moves, seconds, answers, faults)

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.returns, self.truncated, self.moves, self.seconds, self.answers

    @property
    def is_logged(self) -> bool:
        return self.moves.size > 0

    def game(self, lineup: int, deal: int) -> FinishedGame:
        at = lineup, deal - self.numbers.start
        moves = np.frombuffer(self.moves[at], np.int16).tolist()
        ending = self.returns[at].tolist(), bool(self.truncated[at])
        faults = self.faults.get((lineup, deal), [])
        calls = self.seconds[at].tolist(), self.answers[at].tolist()
        return FinishedGame(lineup, deal, *ending, moves, faults, *calls)

    def games(self) -> Iterator[Key]:
        return ((lineup, deal) for deal in self.numbers for lineup in range(len(self.returns)))

    def put(self, games: Iterable[FinishedGame]) -> None:
        for game in games:
            at = game.lineup, game.deal - self.numbers.start
            self.returns[at], self.truncated[at] = game.returns, game.truncated
            self.moves[at] = np.array(game.moves, np.int16).tobytes()
            self.seconds[at], self.answers[at] = game.seconds, game.answers
            if game.faults:
                self.faults[game.key] = game.faults

    def part(self, numbers: range) -> "Results":
        own = slice(numbers.start - self.numbers.start, numbers.stop - self.numbers.start)
        returns, truncated, moves, seconds, answers = (array[:, own] for array in self._arrays)
        faults = {key: faults for key, faults in self.faults.items() if key[1] in numbers}
        return Results(numbers, returns, truncated, moves, seconds, answers, faults)
