"""Exact endgames, for the games that have a solver, and what they say of an agent."""

import importlib.util
from collections.abc import Iterable
from typing import Self

import numpy as np

from card_agents.agent import ONLY_ROW, Agent
from card_agents.scripted.catalogue import game_module
from card_envs import CardEnvsError, Table, game_array
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_experiments.arena.playing import lineups, play_deals

MAX_POSITIONS = 200_000_000  # for one question: a few minutes, and reached only with large hands


class Solver:
    """Answers questions about games under one set of rules, and reuses what it has proved."""

    def __init__(self, rules: Ruleset, budget: int) -> None:
        self._budget = budget
        self._module = game_module(rules.game.name, "solver")
        self._room = self._module.new_room(rules)

    @classmethod
    def for_rules(cls, rules: Ruleset, budget: int = MAX_POSITIONS) -> Self | None:
        exists = importlib.util.find_spec(f"card_agents.games.{rules.game.name}.solver")
        return cls(rules, budget) if exists and rules.players == 2 else None

    def applies(self, states: States, rows: Array) -> Array:
        """Whether each game has reached its endgame."""
        return np.asarray(self._module.is_endgame(states, rows))

    def result(self, states: States, row: int, action: int = NO_ACTION) -> int | None:
        """The mover's return with best play, after `action` if given; None if out of budget."""
        found = self._module.solve(states, row, action, self._room, self._budget)
        return None if found == self._module.UNKNOWN else int(found)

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
    solver, states = Solver.for_rules(table.rules), table._states
    if solver is None or not solver.applies(states, ONLY_ROW)[0]:
        raise CardEnvsError(
            f"this position of {table.rules} cannot be solved: that needs a game with a solver, "
            "two players, and nothing left hidden"
        )
    results = {}
    for move, action in game_array.legal_moves(table.rules, states, 0).items():
        if (result := solver.result(states, 0, action)) is None:
            raise CardEnvsError(f"solving {move!r} takes more than {MAX_POSITIONS:,} positions")
        results[move] = result
    return results


class _Judged(Agent):
    """Plays as an agent does, and notes whether each solved decision worsens its true result."""

    def __init__(self, agent: Agent, solver: Solver) -> None:
        super().__init__(agent.name, agent.game)
        self._agent, self._solver = agent, solver
        self.blundered: list[bool] = []

    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        actions = self._agent._decide(rules, states, rows, seeds)
        judged = self._solver.applies(states, rows)
        for row, action in zip(rows[judged].tolist(), actions[judged].tolist(), strict=True):
            best = self._solver.result(states, row)
            reached = None if best is None else self._solver.result(states, row, action)
            if best is not None and reached is not None:
                self.blundered.append(reached < best)
        return actions


def count_blunders(
    rules: Ruleset, agent: Agent, opponent: Agent, seeds: Array, budget: int = MAX_POSITIONS
) -> tuple[int, int] | None:
    """An agent's endgame decisions over these deals, from both seats, and its blunders among them.

    Only moves are left out, as is what takes more than `budget` positions to solve. The answer is
    None where there is no solver.
    """
    solver = Solver.for_rules(rules, budget)
    if solver is None:
        return None
    judged = _Judged(agent, solver)
    for lineup in lineups(rules, judged, opponent):
        play_deals(rules, lineup, seeds)
    return len(judged.blundered), sum(judged.blundered)
