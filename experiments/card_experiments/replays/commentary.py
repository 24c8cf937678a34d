"""What a page says of a replay: the agents' move probabilities, and the review."""

from typing import Any

import card_agents
from card_agents.loading import default_agent
from card_envs import Table
from card_experiments.coach.playouts import MERIT
from card_experiments.coach.reviews import Review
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


def shown_review(review: Review) -> dict[str, Any]:
    units, measured = review.units, review.curves[review.curves["measured"]]
    # Points mostly stay far from their limits. Their scale has 0 in the middle.
    reach = float(abs(measured[["low", "high"]].to_numpy() - 0.5).max())
    least, most = (0.5 - reach, 0.5 + reach) if reach and units.outcome.counts_points else MERIT

    def point(step: int, chance: float, low: float, high: float) -> list[Any]:
        """Its heights are shares of the plot's."""
        heights = (round((merit - least) / (most - least), 3) for merit in (chance, low, high))
        return [step, *heights, units.within(chance, low, high)]

    return {
        "figure": "mean return" if units.outcome.counts_points else "chance of winning",
        "axis": [units.level(merit) for merit in (most, (least + most) / 2, least)],
        "curves": [
            [point(*row) for row in rows[["step", "chance", "low", "high"]].itertuples(index=False)]
            for _, rows in measured.groupby("seat")
        ],
        "mistakes": [
            {
                "step": mistake.step,
                "seat": mistake.seat,
                "better": mistake.better,
                "sure": mistake.sure,
                "sentences": review.sentences(mistake),
            }
            for mistake in review.mistakes_in_order().itertuples()
        ],
        "slips": review.slips,
        "luck": review.luck_rows(),
        "notes": review.notes,
    }
