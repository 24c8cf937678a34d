"""A learner's decisions, drawn in compiled code and noted with all that its update needs."""

from typing import NamedTuple, Self

import numpy as np

from card_agents.networks.network import (
    FEATURES,
    SCORE,
    SCORES,
    SUMMARY,
    Network,
    Weights,
    draw_move,
    likeliest,
    position_value,
    read_position,
    score_moves,
)
from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats, States
from card_envs.seam import GameArray

# A move that is less likely than this, beside the likeliest, adds almost nothing to a gradient.
# Most moves soon are, and leaving them out spares most of an update's work.
LEAST_ODDS = 0.002


class Decisions(NamedTuple):
    """One decision in each of many games."""

    summaries: Floats
    moves: Floats  # the features of the moves that were noted, game after game
    counts: Array  # how many of them each game has
    choices: Array  # the place of the move made among those
    log_chances: Floats  # of that move among those
    values: Floats
    actions: Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))


def explore(weights: Weights, games: GameArray, rows: Array, seeds: Array) -> Decisions:
    """Draw a move for each row. None is made."""
    size, encoding = len(rows), weights.encoding
    most_moves = size * games.rules.encoding("moves").actions
    counts, choices, actions = np.empty((3, size), np.int64)
    log_chances, values = np.empty((2, size), np.float32)
    summaries = np.empty((size, encoding.head.size), np.float32)
    moves = np.empty((most_moves, encoding.block.size), np.float32)
    noted = Decisions(summaries, moves, counts, choices, log_chances, values, actions)
    _explore(games.states, rows, seeds, weights.network(games.rules), noted)
    return noted._replace(moves=moves[: counts.sum()].copy())


@kernel
def _copy(target: Floats, source: Floats) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@entry_point
def _explore(states: States, rows: Array, seeds: Array, network: Network, noted: Decisions) -> None:
    scratch, used = network[2], 0
    for index in range(len(rows)):
        game = states[rows[index]]
        read_position(game, network)
        noted.values[index] = position_value(network)
        _copy(noted.summaries[index], scratch[SUMMARY, 0])
        totals = scratch[SCORES, 0, : score_moves(game, network)]
        highest = totals[likeliest(totals)]
        choice = draw_move(totals, 1.0, seeds[index])
        noted.actions[index] = hooks.nth_legal(game, choice)
        first, noted_odds = used, 0.0
        for move in range(len(totals)):
            odds = totals[move] - (totals[move - 1] if move else 0)
            if move == choice:
                noted.choices[index] = used - first
            if move == choice or odds >= LEAST_ODDS:
                _copy(noted.moves[used], scratch[FEATURES, move])
                used, noted_odds = used + 1, noted_odds + odds
        noted.counts[index] = used - first
        noted.log_chances[index] = scratch[SCORE, choice, 0] - highest - np.log(noted_odds)
