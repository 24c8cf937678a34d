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
    """A player of one game, under any options. `card_agents.load` makes one.

    Its move depends on what its seat can see and on a seed, and on nothing else.
    """

    version = 1  # of a named agent's play
    is_custom = False  # whether it runs a user's code
    module: str | None = None  # in which that code is written, so that a result can hash it
    registered_from: str | None = None  # the name or path that a user gave it its own name for
    remembers = False  # whether it needs a game's history, or keeps notes during one
    seconds_per_move = 1e-6  # stated and not timed, so that plans are the same on any machine

    def __init__(self, name: str, game: str) -> None:
        self.name, self.game = name, find_game(game).name
        self._key = uuid.uuid4()  # to its notes: unlike its `id`, it survives a copy of the games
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
        """The name of the move that this agent makes for the seat to move."""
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
        """An action for each game of a batch, in the batch's encoding."""
        games = games_of(batch)
        self.check(games.rules)
        actions = self.decide(games, games.rows, self._next_seeds(games.rows))
        return games.in_encoding(games.rules.encoding(batch.encoding), games.rows, actions)

    def play_out(self, tables: Iterable[Table]) -> Array:
        """The returns, by table and seat, if this agent finishes a copy of each in every seat."""
        given = list(tables) if isinstance(tables, Iterable) else []
        parts = [games_of(table) for table in given if isinstance(table, Table)]
        rule_sets = {(part.rules, part.states.dtype) for part in parts}
        if len(parts) < len(given) or len(rule_sets) != 1:
            raise CardEnvsError("play_out takes a list of tables that have the same rules")
        self.check(parts[0].rules)
        games = GameArray.joined(parts, logged=self.remembers)
        return play_out(games, [self] * games.rules.players, self._next_seeds(games.rows))

    def probabilities(self, table: Table) -> dict[str, float]:
        """How much weight this agent puts on each legal move. They sum to 1."""
        weights = self._weigh(self._decision_at(table))
        shares = (weights / weights.sum()).tolist()
        return dict(zip(table.legal_moves(), shares, strict=True))

    def value(self, table: Table) -> float | None:
        """The return that this agent expects for the seat to move, if it has an estimate."""
        return self._estimate(self._decision_at(table))

    def identity(self) -> dict[str, Any]:
        """What a result must record for this agent to be found again."""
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
        """This makes an agent a `card_envs.seam.Chooser`."""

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
