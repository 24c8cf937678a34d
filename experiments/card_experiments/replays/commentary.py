"""What agents make of a replay: their move probabilities, and each seat's chance of winning."""

from typing import Any

import card_agents
from card_envs import Table
from card_envs.rendering.phrases import with_symbols
from card_envs.seam import looks_of
from card_experiments.analysis.win_chances import win_curve
from card_experiments.common.saved_game import SavedGame
from card_experiments.replays.story import DEFAULT_AGENT, shipped_agent, short_name

_PLAYOUT_AGENT, _PLAYOUTS, _PLAYOUTS_A_CURVE = "greedy", 200, 100_000


class Judges:
    """Each seat is judged by `agent`, or else by its own agent if that is a shipped one."""

    def __init__(self, replay: SavedGame, agent: str | None, seed: int) -> None:
        game = replay.game
        judges = [agent or shipped_agent(name, game) or DEFAULT_AGENT for name in replay.agents]
        self._judges = [card_agents.load(judge, game, seed=seed) for judge in judges]
        self.names = [short_name(judge.name) for judge in self._judges]

    def choices(self, table: Table, made: str) -> list[tuple[str, float, bool]]:
        """Each legal move's label, its probability and whether it was made; likeliest first."""
        assert table.to_move is not None
        shares = self._judges[table.to_move].probabilities(table)
        words, view = looks_of(table).narration, table.view(table.to_move)
        return [
            (with_symbols(words.label(view, move)), round(shares[move], 3), move == made)
            for move in sorted(shares, key=lambda move: (-shares[move], move != made))
        ]


def win_chances(replay: SavedGame, seed: int) -> dict[str, Any]:
    """Each seat's curve, and how it was measured. A long game gets fewer play-outs a move."""
    tables, moves = list(replay.tables()), replay.moves
    playouts = min(_PLAYOUTS, _PLAYOUTS_A_CURVE // len(tables))
    curves = [
        win_curve(tables, moves, seat=seat, agent=_PLAYOUT_AGENT, playouts=playouts, seed=seed)
        for seat in range(len(replay.agents))
    ]
    return {
        "curves": [curve["chance"].round(3).tolist() for curve in curves],
        "note": f"As each seat sees it, from {playouts} play-outs by {_PLAYOUT_AGENT}.",
    }
