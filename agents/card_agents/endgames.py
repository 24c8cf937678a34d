"""Exact endgames, for the games that have a solver."""

from collections.abc import Iterable
from typing import Self

from card_agents.games import knowledge_of
from card_agents.knowledge import Solving
from card_envs import CardEnvsError, Table
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_envs.seam import ONLY_ROW, games_of

MAX_POSITIONS = 200_000_000  # for one question: a few minutes, and reached only with large hands


class EndgameSolver:
    """Answers questions about games under one set of rules, and reuses what it has proved."""

    def __init__(self, solving: Solving, rules: Ruleset, budget: int) -> None:
        self._solving, self._room = solving, solving.new_room(rules)
        self.budget = budget  # the most positions for one question
        self.searched = 0  # the positions of all questions so far

    @classmethod
    def for_rules(cls, rules: Ruleset, budget: int = MAX_POSITIONS) -> Self | None:
        solving = knowledge_of(rules.game.name).solving
        return cls(solving, rules, budget) if solving and rules.players == 2 else None

    def applies(self, states: States, rows: Array) -> Array:
        """Whether each game has reached its endgame."""
        return self._solving.is_endgame(states, rows)

    def result(self, states: States, row: int, action: int = NO_ACTION) -> int | None:
        """The mover's return with best play, after `action` if given; None if out of budget."""
        found, left = self._solving.solve(states, row, action, self._room, self.budget)
        self.searched += self.budget - left
        return int(found) if abs(found) <= 1 else None

    def first_best(self, states: States, row: int, actions: Iterable[int]) -> int | None:
        """The first of the legal `actions` that keeps the best result; None if out of budget."""
        if (best := self.result(states, row)) is not None:
            for action in actions:
                if (found := self.result(states, row, action)) in (best, None):
                    return None if found is None else action
        return None


def solve(table: Table) -> dict[str, int]:
    """Each legal move's result for the mover, with best play by both: 1, 0 or -1.

    It needs a two-player game of Survive! whose draw pile is empty.
    """
    game = games_of(table)
    solver, states = EndgameSolver.for_rules(game.rules), game.states
    if solver is None or not solver.applies(states, ONLY_ROW)[0]:
        raise CardEnvsError(
            f"this position of {table.rules} cannot be solved: that needs a game with a solver, "
            "two players, and nothing left hidden"
        )
    results = {}
    for move, action in game.legal_moves(0).items():
        if (result := solver.result(states, 0, action)) is None:
            raise CardEnvsError(f"solving {move!r} takes more than {MAX_POSITIONS:,} positions")
        results[move] = result
    return results
