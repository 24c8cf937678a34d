"""Sampling a rollout's moves from the built-in network, and storing what PPO's update needs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from card_agents.networks.inputs import Inputs
from card_agents.networks.network import (
    FEATURES,
    SCORE,
    SUMMARY,
    Packed,
    Weights,
    draw_move,
    likeliest,
    raw_value,
    read_position,
    score_moves,
)
from card_envs.engine import hooks
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats, States
from card_envs.seam import GameArray


class Decisions(NamedTuple):
    """One decision in each of many games."""

    inputs: Inputs
    choices: Array  # the place of the move made among the moves of `inputs`
    log_probs: Floats  # of that move
    values: Floats
    actions: Array  # its action id

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        inputs, *columns = zip(*parts, strict=True)
        return cls(Inputs.joined(inputs), *map(np.concatenate, columns))

    def take(self, rows: Array) -> "Decisions":
        return Decisions(self.inputs.take(rows), *(column[rows] for column in self[1:]))


def explore(
    weights: Weights, least_odds: float, games: GameArray, rows: Array, seeds: Array
) -> Decisions:
    """Sample a move for each row from the policy, without making it.

    Other moves are left out of the result if they are under `least_odds` times as likely as the
    likeliest. The log-probabilities are then those of the softmax over the moves that remain.
    """
    size, encoding, counts = len(rows), weights.encoding, games.count_moves(rows)
    choices, actions = np.empty((2, size), np.int64)
    log_probs, values = np.empty((2, size), np.float32)
    summaries = np.empty((size, encoding.head.size), np.float32)
    moves = np.empty((counts.sum(), encoding.block.size), np.float32)
    inputs = Inputs(summaries, moves, counts, np.empty((size, 0, 2), np.int64))
    noted = Decisions(inputs, choices, log_probs, values, actions)
    _explore(games.states, rows, seeds, weights.packed_for_one_call(games.rules), least_odds, noted)
    return noted._replace(inputs=inputs._replace(moves=moves[: counts.sum()].copy()))


@kernel
def _copy(target: Floats, source: Floats) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@entry_point
def _explore(
    states: States, rows: Array, seeds: Array, network: Packed, least_odds: float, noted: Decisions
) -> None:
    scratch, inputs, used = network.scratch, noted.inputs, 0
    for index in range(len(rows)):
        game = states[rows[index]]
        read_position(game, network)
        noted.values[index] = raw_value(network)
        _copy(inputs.summaries[index], scratch[SUMMARY, 0])
        totals = network.logits[: score_moves(game, network)]
        highest = totals[likeliest(totals)]
        choice = draw_move(totals, 1.0, seeds[index])
        noted.actions[index] = hooks.nth_legal(game, choice)
        first, noted_odds = used, 0.0
        for move in range(len(totals)):
            odds = totals[move] - (totals[move - 1] if move else 0)
            if move == choice:
                noted.choices[index] = used - first
            if move == choice or odds >= least_odds:
                _copy(inputs.moves[used], scratch[FEATURES, move])
                used, noted_odds = used + 1, noted_odds + odds
        inputs.counts[index] = used - first
        noted.log_probs[index] = scratch[SCORE, choice, 0] - highest - np.log(noted_odds)
