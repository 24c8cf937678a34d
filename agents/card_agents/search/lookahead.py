"""The one look-ahead: on redealt games, force some moves and let agents play on.

`champion` stops after a few turns and takes its network's value. The coach plays to the end.
"""

from typing import NamedTuple

import numpy as np

from card_agents.agent import Agent
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.network import (
    Packed,
    Weights,
    favourite,
    new_memory,
    position_value,
    read_position,
)
from card_envs import CardEnvsError
from card_envs.engine import hooks, loops
from card_envs.engine.jit import entry_point
from card_envs.engine.state import GAME_OVER, Array, States
from card_envs.engine.streams import derived_seed, row_seeds
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

TO_THE_END = 2**62  # as a number of turns or of moves
MAX_PLAYOUTS, PLAYOUTS_AT_ONCE = 20_000_000, 4096  # of one call, and of one batch
_DECISIONS_A_GAME = 8  # of one side, as room in a network's memory

CompiledAgent = tuple[Packed, Array]  # a network, and its memory of what it chose


class Progress(NamedTuple):
    """How far each game went."""

    values: Array  # the seat's return; at the horizon its network's value; otherwise NaN
    moves: Array
    choices: Array  # the moves that had an alternative
    last_movers: Array  # GAME_OVER if no move was made


def require_affordable(playouts: int) -> None:
    if playouts > MAX_PLAYOUTS:
        raise CardEnvsError(
            f"that takes {playouts:,} play-outs, and the limit is {MAX_PLAYOUTS:,}: ask for fewer"
        )


def force(games: GameArray, seats: Array, lines: Array) -> None:
    """Make each game's row of `lines`, for as long as its seat is to move and the move is legal.

    Short lines are padded with NO_ACTION.
    """
    rows = games.rows
    for actions in lines.T:
        legal = np.empty(len(rows), np.int64)
        loops.check_actions(games.states, rows, actions[rows], False, legal)
        goes_on = (legal != hooks.NO_ACTION) & (games.to_move(rows) == seats[rows])
        rows = rows[goes_on]
        games.play(rows, legal[goes_on])


def play_ahead(
    games: GameArray,
    seats: Array,
    own: Agent,
    rival: Agent,
    *,
    seed: int,
    deals: Array,
    turns: int = TO_THE_END,
    most_moves: int = TO_THE_END,
) -> Progress:
    """Play each game on, with `own` in its seat and `rival` in the others.

    It stops at the seat's first real choice once its turn has come round `turns` times. Games with
    the same entry in `deals` give their agents the same random numbers.
    """
    moves, choices = np.zeros((2, len(games)), np.int64)
    progress = Progress(np.full(len(games), np.nan), moves, choices, np.full(len(games), GAME_OVER))
    if runs_compiled(own, games.rules) and runs_compiled(rival, games.rules):
        agents = _compiled(own, games), _compiled(rival, games)
        _play_compiled(games.states, seats, turns, most_moves, *agents, progress)
    else:
        _play_in_steps(games, seats, turns, most_moves, own, rival, seed, deals, progress)
    return progress


def runs_compiled(agent: Agent, rules: Ruleset) -> bool:
    """Whether it makes the built-in network's likeliest move, which compiled code can ask for."""
    if not isinstance(agent, NetworkAgent) or type(agent).decide is not NetworkAgent.decide:
        return False
    return not agent.temperature and isinstance(agent.checkpoint_for(rules).weights, Weights)


def _compiled(agent: Agent, games: GameArray) -> CompiledAgent:
    assert isinstance(agent, NetworkAgent)
    weights = agent.checkpoint_for(games.rules).weights
    assert isinstance(weights, Weights)
    return weights.packed(games.rules), new_memory(_DECISIONS_A_GAME * len(games))


@entry_point
def _play_compiled(
    states: States,
    seats: Array,
    turns: int,
    most_moves: int,
    own: CompiledAgent,
    rival: CompiledAgent,
    progress: Progress,
) -> None:
    for row in range(len(states)):
        game, turns_left, was_away = states[row], turns, False
        while not hooks.is_over(game) and progress.moves[row] < most_moves:
            is_away, choice = game.to_move != seats[row], 0
            turns_left -= was_away and not is_away
            was_away = is_away
            if hooks.count_legal(game) > 1:
                network, memory = rival if is_away else own
                if turns_left <= 0 and not is_away:
                    read_position(game, network)
                    progress.values[row] = position_value(network)
                    break
                choice = favourite(game, network, memory)
                progress.choices[row] += 1
            progress.moves[row] += 1
            progress.last_movers[row] = game.to_move
            hooks.play(game, hooks.nth_legal(game, choice))
        if hooks.is_over(game):
            progress.values[row] = hooks.reward(game, seats[row])


def _play_in_steps(
    games: GameArray,
    seats: Array,
    turns: int,
    most_moves: int,
    own: Agent,
    rival: Agent,
    seed: int,
    deals: Array,
    progress: Progress,
) -> None:
    """The same, a move of all games at a time, for agents that compiled code cannot call."""
    rows, turns_left = games.rows, np.full(len(games), turns)
    was_away, is_due = np.zeros((2, len(games)), np.bool_)
    for _ in range(most_moves):
        movers, has_choice = games.to_move(rows), games.count_moves(rows) > 1
        is_away, seed = movers != seats[rows], derived_seed(seed, "rival")
        turns_left[rows] -= was_away[rows] & ~is_away
        was_away[rows] = is_away
        is_due[rows] = ~is_away & (turns_left[rows] <= 0) & has_choice
        goes_on = (movers != GAME_OVER) & ~is_due[rows]
        rows, is_away = rows[goes_on], is_away[goes_on]
        if not len(rows):
            break
        progress.moves[rows] += 1
        progress.choices[rows] += has_choice[goes_on]
        progress.last_movers[rows] = movers[goes_on]
        parts = [(own, rows)] if own is rival else [(own, rows[~is_away]), (rival, rows[is_away])]
        for agent, asked in parts:
            if len(asked):
                games.play(asked, agent.decide(games, asked, row_seeds(seed, deals[asked])))
    over, due = np.flatnonzero(games.to_move(games.rows) == GAME_OVER), np.flatnonzero(is_due)
    progress.values[over] = games.returns(over)[np.arange(len(over)), seats[over]]
    if isinstance(own, NetworkAgent) and len(due):
        progress.values[due] = own.checkpoint_for(games.rules).weights.assess(games, due)[1]
