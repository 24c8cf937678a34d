"""What a page says of a replay: the agents' move probabilities, and the review."""

from collections.abc import Sequence
from typing import Any

import card_agents
from card_agents.loading import default_agent
from card_envs import Table
from card_experiments.analysis.judging.remarks import points_within
from card_experiments.analysis.judging.reviews import Review
from card_experiments.common.saved_game import SavedGame, short_name
from card_experiments.replays.story import label, shipped_agent


class Commentators:
    """Each seat has `agent`, or else its own agent if that is a shipped one."""

    def __init__(self, replay: SavedGame, agent: str | None, seed: int) -> None:
        game = replay.game
        asked = [agent or shipped_agent(n, game) or default_agent(game) for n in replay.agents]
        self._agents = [card_agents.load(name, game, seed=seed) for name in asked]
        self.names = [short_name(agent.name) for agent in self._agents]

    def choices(self, table: Table, made: str) -> list[tuple[str, float, bool]]:
        """Each legal move's label, its probability and whether it was made; likeliest first."""
        assert table.to_move is not None
        shares = self._agents[table.to_move].probabilities(table)
        return [
            (label(table, move), round(shares[move], 3), move == made)
            for move in sorted(shares, key=lambda move: (-shares[move], move != made))
        ]


def shown_review(review: Review, tables: Sequence[Table]) -> dict[str, Any]:
    curves = review.curves.round(3).groupby("seat")
    return {
        "curves": [rows[["chance", "low", "high"]].to_numpy().tolist() for _, rows in curves],
        "mistakes": [
            {
                "step": step,
                "seat": seat,
                "better": better,
                "labels": [label(tables[step], move), label(tables[step], better)],
                "cost": points_within(*loss) + " points of chance" + " (proven)" * proven,
            }
            for step, seat, move, better, *loss, proven in review.mistakes.itertuples(index=False)
        ],
        "luck": review.luck_rows(),
        "notes": review.remarks(),
    }
