"""A user's own agent: it reads a table, and names a move."""

import copy
import functools
import inspect
import math
import numbers
import warnings
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_agents.agent_calls import ASYNC_CONCURRENCY, Answer, Pending, Question, answer_to, awaited
from card_agents.users_code import failed_with
from card_envs import CardEnvsError, IllegalMoveError, Table
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_envs.errors import number, quoted
from card_envs.seam import ONLY_ROW, GameArray, table_at


class Player(ABC):
    """Subclass this to write an agent. Pass the class, an instance or "module:Class" as the agent.

    Each seat of each game gets its own shallow copy: what `__init__` loads is shared, and what
    `start` sets is not. It may also have `probabilities(table)`, a dict of the probability that
    `choose` makes each move, and `value(table)`, its expected return.
    """

    seconds_per_move = 5e-5  # a rough figure, by which games are planned

    def start(self, seat: int, seed: int) -> None:  # noqa: B027 (it is optional)
        """Called before this copy's first decision in a game. Take all randomness from `seed`."""

    @abstractmethod
    def choose(self, table: Table) -> str | Awaitable[str]:
        """Return a move's name. Called at every decision, forced ones too. It may be `async`.

        The player may keep the table and play on it. Everything that its seat cannot see has been
        redealt at random.
        """


class _Seated:
    """A player's copy for one seat of one game. Even deep copies share what the original holds."""

    def __init__(self, original: Player, player: Player) -> None:
        self.original, self.player = original, player

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Seated":
        shared = {id(value): value for value in vars(self.original).values()}
        return _Seated(self.original, copy.deepcopy(self.player, shared))


class PlayerAgent(Agent):
    is_custom = remembers = True

    def __init__(self, name: str, game: str, player: Player) -> None:
        super().__init__(name, game)
        self._player, self.module = player, type(player).__module__
        self.is_async = inspect.iscoroutinefunction(inspect.unwrap(player.choose)) or (
            inspect.iscoroutinefunction(player.choose)
        )
        self.seconds_per_move = number(
            f"seconds_per_move of {name!r}", player.seconds_per_move, 1e-9, 1e6
        )

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        answers = self._answers("choose", games, rows, seeds)
        return np.array([self._action(move, games, row) for row, move in answers], np.int64)

    def questions(self, games: GameArray, rows: Array, seeds: Array) -> list[Question]:
        """`decide`, for a caller that does the asking: a question for each row."""
        calls = self._calls_of("choose", games, rows, seeds)
        return [
            Question(
                rows[place : place + 1],
                call,
                functools.partial(self._read, games=games, row=row),
                functools.partial(self._report, games=games, row=row),
            )
            for place, (row, call) in enumerate(zip(rows.tolist(), calls, strict=True))
        ]

    @property
    def player_class(self) -> type[Player]:
        return type(self._player)

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array | None:
        if not _has_method(self._player, "probabilities"):
            return None
        chances = np.zeros((len(rows), games.rules.encoding("moves").actions))
        for place, (row, stated) in enumerate(self._answers("probabilities", games, rows, seeds)):
            if not isinstance(stated, Mapping):  # it is a helper of the player's own
                problem = f"the probabilities of {self.name!r} are not a dict by move"
                warnings.warn(f"{problem}, and are ignored", stacklevel=1)
                return None
            weights = self._weights(stated, games, row)
            chances[place, : len(weights)] = weights / weights.sum()
        return chances

    def _estimate(self, game: GameArray) -> float | None:
        if not _has_method(self._player, "value"):
            return None
        [(_, value)] = self._answers("value", game, ONLY_ROW, self._fixed_seed())
        return None if value is None else number(f"the value of {self.name!r}", value, -1e9, 1e9)

    def _answers(
        self, method: str, games: GameArray, rows: Array, seeds: Array
    ) -> Iterator[tuple[int, Any]]:
        """Each row, with what this method of its seat's copy makes of a fair table."""
        calls = self._calls_of(method, games, rows, seeds)
        answers = _together(calls) if self.is_async else map(answer_to, calls)
        for row, (value, error, _) in zip(rows.tolist(), answers, strict=True):
            if error is not None:
                raise CardEnvsError(self._report(failed_with(error), games, row)) from error
            yield row, value

    def _calls_of(
        self, method: str, games: GameArray, rows: Array, seeds: Array
    ) -> list[Callable[[], Any]]:
        seats = games.to_move(rows)
        # Hashed, since a stream could be run backwards to the seed of the true deal.
        hashed = [derived_seed(seed, "player") for seed in seeds.tolist()]
        fair = games.take(rows)
        pasts = enumerate(map(games.history, rows.tolist()))
        fair.pasts = {place: past for place, past in pasts if past is not None}
        fair.redeal(fair.rows, seats, np.array(hashed))

        def call(copies: dict[int, _Seated], seat: int, seed: int, table: Table) -> Any:
            if seat not in copies:
                player: Any = copy.copy(self._player)
                awaited(player.start(seat, derived_seed(seed, "start") % 2**32))
                copies[seat] = _Seated(self._player, player)
            return awaited(getattr(copies[seat].player, method)(table))

        return [
            functools.partial(call, self._notes(games, row), seat, hashed[n], table_at(fair, n))
            for n, (row, seat) in enumerate(zip(rows.tolist(), seats.tolist(), strict=True))
        ]

    def _weights(self, stated: Mapping[Any, Any], games: GameArray, row: int) -> Array:
        """Stated probabilities, in the order of the legal moves."""
        weights = dict.fromkeys(games.legal_moves(row).values(), 0.0)
        for move, chance in stated.items():
            if not (isinstance(chance, numbers.Real) and 0 <= float(chance) < math.inf):
                deed = f"gave {quoted(move)} the probability {quoted(chance)}"
                raise CardEnvsError(self._report(deed, games, row))
            if chance:
                weights[self._action(move, games, row)] += float(chance)
        if not math.isclose(total := sum(weights.values()), 1, abs_tol=1e-3):
            deed = f"gave probabilities that add up to {total:g}, and not to 1"
            raise CardEnvsError(self._report(deed, games, row))
        return np.array([*weights.values()])

    def _action(self, move: object, games: GameArray, row: int) -> int:
        [action] = self._read(move, games, row)
        if isinstance(action, str):
            raise IllegalMoveError(self._report(action, games, row))
        return action

    def _read(self, move: object, games: GameArray, row: int) -> list[int | str]:
        legal, spell = games.legal_moves(row), games.rules.game.spelling
        if not isinstance(move, str):
            return [f"gave {quoted(move)}, which is not a move's name"]
        action = legal.get(move if move in legal else spell(move))
        return [f"chose {quoted(move)}, which is not legal" if action is None else action]

    def _report(self, deed: str, games: GameArray, row: int) -> str:
        return (
            f"agent {self.name!r} {deed}. It held seat {games.states['to_move'][row]} of "
            f"{games.whereabouts(row)}. Legal moves: {', '.join(games.legal_moves(row))}"
        )


def _together(calls: list[Callable[[], Any]]) -> Iterator[Answer]:
    for start in range(0, len(calls), ASYNC_CONCURRENCY):
        waiting = [Pending(call) for call in calls[start : start + ASYNC_CONCURRENCY]]
        try:
            yield from (pending.answer.result() for pending in waiting)
        finally:
            for pending in waiting:
                pending.give_up()


def _has_method(player: Player, method: str) -> bool:
    """Whether it has this optional method, and not a helper of its own with the same name."""
    own = getattr(player, method, None)
    if not inspect.ismethod(own):
        return False
    names = [*inspect.signature(own).parameters][:1]
    return names in (["table"], [*inspect.signature(player.choose).parameters][:1])
