"""What every agent can do."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from card_agents.scripted.catalogue import game_module
from card_envs import Batch, CardEnvsError, IllegalMoveError, Table, game_array
from card_envs.engine import loops
from card_envs.engine.state import Array, States
from card_envs.engine.streams import checked_seed, derived_seed, row_seeds
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset

ONLY_ROW = np.zeros(1, np.int64)


class Agent(ABC):
    """A player of one game, under any options. `card_agents.load` makes one.

    Its move depends on what its seat can see and on a seed, and on nothing else.
    """

    version = 1  # rises when a named agent's play changes

    def __init__(self, name: str, game: str) -> None:
        self.name, self.game = name, find_game(game).name
        self.reseed(0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        game_module(self.game, "script")  # a fresh process may have to compile the game's bots

    def reseed(self, seed: int | None) -> None:
        """Restart the random stream of `choose` and `act`. In a match, each deal has its own."""
        self._seed, self._calls = checked_seed(seed), 0

    def choose(self, table: Table) -> str:
        """The name of the move that this agent makes for the seat to move."""
        rules, states = self._decision_at(table)
        action = self._decide(rules, states, ONLY_ROW, self._next_seeds(ONLY_ROW))[0]
        return rules.game.move_name(game_array.record(states, 0), int(action))

    def act(self, batch: Batch) -> Array:
        """An action for each game of a batch, in the batch's encoding."""
        self._check(batch.rules)
        rows = np.arange(len(batch))
        actions = self._decide(batch.rules, batch._states, rows, self._next_seeds(rows))
        if batch.rules.encoding(batch.encoding).by_index:
            loops.ids_to_indices(batch._states, rows, actions)
        return actions

    def probabilities(self, table: Table) -> dict[str, float]:
        """How much weight this agent puts on each legal move. They sum to 1."""
        weights = self._weigh(*self._decision_at(table))
        shares = (weights / weights.sum()).tolist()
        return dict(zip(table.legal_moves(), shares, strict=True))

    def value(self, table: Table) -> float | None:
        """The return that this agent expects for the seat to move, if it has an estimate."""
        return self._estimate(*self._decision_at(table))

    def identity(self) -> dict[str, Any]:
        """What a result must record for this agent to be found again."""
        return {"name": self.name, "version": self.version}

    def __repr__(self) -> str:
        return f"<Agent {self.name!r} for {self.game}>"

    def _check(self, rules: Ruleset) -> None:
        """Refuse rules that this agent cannot play. Call it once before `_decide`."""
        if rules.game.name != self.game:
            raise CardEnvsError(
                f"agent {self.name!r} plays {self.game}, and was given a game of {rules.game.name}"
            )

    @abstractmethod
    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        """A legal action id for each of `rows`: this is a `card_envs.seam.Chooser`."""

    def _weigh(self, rules: Ruleset, states: States) -> Array:
        """A weight for each legal move of a single game. By default, all on the move chosen."""
        action = self._decide(rules, states, ONLY_ROW, self._fixed_seed())[0]
        return np.array(
            [a == action for a in game_array.legal_moves(rules, states, 0).values()], float
        )

    def _estimate(self, rules: Ruleset, states: States) -> float | None:
        return None

    def _decision_at(self, table: Table) -> tuple[Ruleset, States]:
        if not isinstance(table, Table):
            raise CardEnvsError(f"agent {self.name!r} needs a Table, not a {type(table).__name__}")
        self._check(table.rules)
        if table.to_move is None:
            raise IllegalMoveError(f"the game is over, so agent {self.name!r} has no move to make")
        return table.rules, table._states

    def _next_seeds(self, rows: Array) -> Array:
        self._calls += 1
        return row_seeds(derived_seed(self._seed, "move", self._calls), rows)

    def _fixed_seed(self) -> Array:
        """For reports on a position, which must not change the moves that follow."""
        return np.array([derived_seed(self._seed, "report")])
