"""What every agent can do."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from card_envs import Batch, CardEnvsError, IllegalMoveError, Table
from card_envs.engine.move_log import History
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed, derived_seed, row_seeds
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, GameArray, games_of, play_out


class Agent(ABC):
    """A bot, a search, a network or your own code, loaded to play one game under any options.

    `name` is what results call it, and `game` is the game's name. It acts for whichever seat is to
    move, so one agent can hold several seats and play many games. It never sees hidden cards: its
    move depends only on what that seat can see, and on a random stream that `load` seeds.

    To write an agent, subclass `Player` or write a function. Subclassing `Agent` is not supported.
    """

    version = 1  # of a named agent's play
    is_custom = False  # whether it runs a user's code
    module: str | None = None  # in which that code is written, so that a result can hash it
    registered_from: str | None = None  # the name or path that a user gave it its own name for
    remembers = False  # whether it needs a game's history, or keeps notes during one
    seconds_per_move = 1e-6  # stated and not timed, so that plans are the same on any machine

    def __init__(self, name: str, game: str) -> None:
        self.name, self.game = name, find_game(game).name
        self._key = uuid.uuid4()  # to its notes in `GameArray.memories`, also in a copy of those
        self.reseed(0)

    @property
    def is_slow(self) -> bool:
        """Whether whoever plans games should give it far fewer than a script."""
        return self.seconds_per_move >= 2e-4

    def reseed(self, seed: int | None) -> None:
        """Restart the random stream of `choose` and `act`. In a match, each deal has its own."""
        self._seed, self._calls = checked_seed(seed), 0
        self._followed: tuple[History, dict[Any, Any]] = History(), {}

    def choose(self, table: Table) -> str:
        """The name of its move for the seat to move. Pass it to `table.play` to make the move."""
        game = self._decision_at(table)
        if self.remembers and (now := game.history(0)) is not None:
            # Its notes are of one game: the last that it was asked about.
            before, notes = self._followed
            game.memories[0] = notes if now.continues(before) else {}
            self._followed = now, game.memories[0]
        elif self.remembers and self.is_custom:
            table.history()  # which says why there is none
        return game.move_name(0, self.decide(game, ONLY_ROW, self._next_seeds(ONLY_ROW))[0])

    def act(self, batch: Batch) -> Array:
        """An array with an action for each game of a `Batch`, to pass to `batch.step`."""
        games = games_of(batch)
        self.check(games.rules)
        actions = self.decide(games, games.rows, self._next_seeds(games.rows))
        return games.in_encoding(games.rules.encoding(batch.encoding), games.rows, actions)

    def play_out(self, tables: Iterable[Table]) -> Array:
        """Play a copy of each table to the end, with this agent in every seat.

        It gives the returns, in shape (tables, seats). The tables must all have the same rules.
        """
        given = list(tables) if isinstance(tables, Iterable) else []
        parts = [games_of(table) for table in given if isinstance(table, Table)]
        rule_sets = {(part.rules, part.states.dtype) for part in parts}
        if len(parts) < len(given) or len(rule_sets) != 1:
            raise CardEnvsError("play_out takes a list of tables that have the same rules")
        self.check(parts[0].rules)
        games = GameArray.joined(parts, logged=self.remembers)
        return play_out(games, [self] * games.rules.players, self._next_seeds(games.rows))

    def probabilities(self, table: Table) -> dict[str, float]:
        """A dict from each legal move to its weight. The weights sum to 1.

        They are a network's softmax, even if it always makes its likeliest move, and the visit
        shares of `ismcts`. Other agents put all the weight on the moves that they would make.
        """
        weights = self._weigh(self._decision_at(table))
        shares = (weights / weights.sum()).tolist()
        return dict(zip(table.legal_moves(), shares, strict=True))

    def value(self, table: Table) -> float | None:
        """Its estimate of the return of the seat to move, or `None` if it has none."""
        return self._estimate(self._decision_at(table))

    def identity(self) -> dict[str, Any]:
        """The dict by which results record this agent.

        It has the `name`, an agent `version` or `custom`, and any hash of its weights or its code.
        """
        kind: dict[str, Any] = {"custom": True} if self.is_custom else {"version": self.version}
        source = {"registered_from": self.registered_from} if self.registered_from else {}
        return {"name": self.name, **kind, **source}

    def __repr__(self) -> str:
        return f"<Agent {self.name!r} for {self.game}>"

    def check(self, rules: Ruleset) -> None:
        """Refuse rules that this agent cannot play. Call it once before `decide`."""
        if rules.game.name != self.game:
            raise CardEnvsError(
                f"agent {self.name!r} plays {self.game}, and was given a game of {rules.game.name}"
            )

    @abstractmethod
    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        """An action id for each of `rows`, given a seed for each, as a `seam.Chooser` gives."""

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array | None:
        """The chance that `decide` makes each legal move, or None if the agent cannot say.

        Each of `rows` gets a row as wide as the "moves" encoding's actions, padded with zeros.
        """
        return None

    def _notes(self, games: GameArray, row: int) -> dict[int, Any]:
        """What this agent keeps for each seat of a game, until that ends."""
        notes: dict[int, Any] = games.memories.setdefault(row, {}).setdefault(self._key, {})
        return notes

    def _weigh(self, game: GameArray) -> Array:
        """A weight for each legal move of a single game: its chance, or all on the move chosen."""
        legal, seed = game.legal_moves(0).values(), self._fixed_seed()
        if (chances := self.strategy(game, ONLY_ROW, seed)) is not None:
            return chances[0, : len(legal)]
        return np.asarray(np.equal([*legal], self.decide(game, ONLY_ROW, seed)[0]), float)

    def _estimate(self, game: GameArray) -> float | None:
        return None

    def _decision_at(self, table: Table) -> GameArray:
        if not isinstance(table, Table):
            raise CardEnvsError(f"agent {self.name!r} needs a Table, not a {type(table).__name__}")
        self.check(games_of(table).rules)
        if table.to_move is None:
            raise IllegalMoveError(f"the game is over, so agent {self.name!r} has no move to make")
        return games_of(table).one(0) if self.remembers else games_of(table)

    def _next_seeds(self, rows: Array) -> Array:
        self._calls += 1
        return row_seeds(derived_seed(self._seed, "move", self._calls), rows)

    def _fixed_seed(self) -> Array:
        """For reports on a position, which must not change the moves that follow."""
        return np.array([derived_seed(self._seed, "report")])
