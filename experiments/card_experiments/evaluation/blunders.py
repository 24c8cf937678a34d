"""An agent's mistakes in the endgames that can be solved quickly."""

from card_agents import Agent
from card_agents.endgames import Solver
from card_envs.engine.records import Array, States
from card_envs.rules import Rules
from card_experiments.evaluation.jobs import play_every_seat

# For one question. The few endgames that need more would take nearly all of a report's time.
POSITIONS = 50_000


class Blunders(Agent):
    """Plays as an agent does, and counts the solved decisions that worsen its true result."""

    def __init__(self, agent: Agent, solver: Solver) -> None:
        super().__init__(agent.name, agent.game)
        self._agent, self._solver = agent, solver
        self.decisions = self.blunders = 0

    def _decide(self, rules: Rules, states: States, rows: Array, seeds: Array) -> Array:
        actions = self._agent._decide(rules, states, rows, seeds)
        in_endgame = self._solver.applies(states, rows)
        for row, action in zip(
            rows[in_endgame].tolist(), actions[in_endgame].tolist(), strict=True
        ):
            best = self._solver.result(states, row)
            reached = None if best is None else self._solver.result(states, row, action)
            if best is not None and reached is not None:
                self.decisions += 1
                self.blunders += reached < best
        return actions


def quick_blunders(
    rules: Rules, agent: Agent, opponent: Agent, seeds: Array
) -> tuple[int, int] | None:
    """The decisions judged and the blunders among them, or None where there is no solver."""
    solver = Solver.for_rules(rules, POSITIONS)
    if solver is None:
        return None
    judged = Blunders(agent, solver)
    play_every_seat(rules, judged, opponent, seeds)
    return judged.decisions, judged.blunders
