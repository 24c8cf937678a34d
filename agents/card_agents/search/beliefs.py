"""What a seat may believe about the cards that it cannot see.

A redeal is likelier if a network would have played the opponents' latest turns as they did. Only
the seat's view and the public moves go into that, never the true cards.
"""

import numpy as np

from card_agents.games import knowledge_of
from card_agents.networks.network import Network
from card_envs.engine import hooks, loops
from card_envs.engine.jit import entry_point
from card_envs.engine.state import Array, States
from card_envs.engine.streams import derived_seed, scrambled
from card_envs.seam import GameArray

# Opponents are not the network: its preferences are softened, and any move may be a whim.
TEMPERATURE, WHIMS = 2.0, 0.15


@entry_point
def _redeal_each(states: States, seat: int, seed: int) -> None:
    for row in range(len(states)):
        hooks.redeal(states[row], seat, scrambled(seed + row + 1))


def redeals(games: GameArray, row: int, count: int, seed: int, seat: int) -> GameArray:
    """Games that a seat cannot tell from the one in `row`, all as likely as their deals."""
    worlds = games.take(np.full(count, row))
    _redeal_each(worlds.states, seat, seed)
    return worlds


def weighed_redeals(
    games: GameArray, row: int, count: int, seed: int, weights: Network
) -> tuple[GameArray, Array]:
    """Redeals from the mover's view, and their shares, which sum to 1.

    The shares are even where the game's history is not known, or its turns cannot be recalled.
    """
    seat = int(games.states["to_move"][row])
    worlds, evidence = redeals(games, row, count, seed, seat), np.zeros(count)
    recall, history = knowledge_of(games.rules.game.name).recall, games.history(row)
    if recall and history is not None and not weights.history:  # a recalled turn has none
        generator = np.random.default_rng(derived_seed(seed, "recall"))
        for turn, moves in recall(worlds, history.moves(), seat, generator):
            evidence += _log_chance(turn, moves, weights)
    odds = np.exp(evidence - evidence.max())
    return worlds, odds / odds.sum()


def likely_redeals(
    games: GameArray, row: int, count: int, seed: int, weights: Network, among: int
) -> GameArray:
    """`count` redeals, drawn by their shares from `among`, in random order."""
    worlds, shares = weighed_redeals(games, row, among, seed, weights)
    generator = np.random.default_rng(derived_seed(seed, "draws"))
    # Evenly spaced draws repeat as few redeals as can be.
    marks = (np.arange(count) + generator.random()) / count
    return worlds.take(generator.permutation(np.searchsorted(shares.cumsum()[:-1], marks)))


def _log_chance(turn: GameArray, moves: list[str], weights: Network) -> Array:
    """Of the moves of one turn, in each game. They are made, as far as all games allow them."""
    rows, total = turn.rows, np.zeros(len(turn))
    by_index, checked = turn.rules.encoding("moves"), np.empty(len(turn), np.int64)
    for move in moves:
        actions = np.full(len(turn), turn.legal_moves(0).get(move, hooks.NO_ACTION))
        if loops.check_actions(turn.states, rows, actions, False, checked) != loops.ALL_LEGAL:
            break
        scores = weights.assess(turn, rows, forced=False)[0].astype(float)
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)) / TEMPERATURE)
        chances = odds[rows, turn.in_encoding(by_index, rows, actions)] / odds.sum(axis=1)
        total += np.log((1 - WHIMS) * chances + WHIMS / np.isfinite(scores).sum(axis=1))
        turn.play(rows, actions)
    return total
