"""Playing on from positions, many times over, with all that a seat cannot see dealt afresh."""

import numpy as np

from card_agents import Agent
from card_envs import CardEnvsError
from card_envs.engine import loops
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array, States, take_states
from card_envs.engine.streams import branch_seeds
from card_envs.ruleset import Ruleset
from card_experiments.arena.playing import play_out

DEFAULT_AGENT = "expert"
MAX_PLAYOUTS = 20_000_000
_AT_ONCE = 4096


def win_shares(returns: Array) -> Array:
    """Each seat's share of the win: 1 alone, 1/k among k equals, 1/players in a truncated game."""
    players = returns.shape[-1]
    return np.asarray((returns * (players - 1) + 1) / players).round(12)


def shares_after(
    rules: Ruleset,
    agent: Agent,
    states: States,
    seats: Array,
    actions: Array,
    seeds: Array,
    playouts: int,
    *,
    end_turn: bool = False,
) -> Array:
    """The share of the win that each record's seat gets, in shape (records, playouts).

    Each play-out redeals what the seat cannot see and makes the record's action, unless that is
    NO_ACTION; with `end_turn`, the seat then ends its turn. From there `agent` plays all seats.
    Records with the same seed meet the same luck.
    """
    if (total := len(states) * playouts) > MAX_PLAYOUTS:
        raise CardEnvsError(
            f"that takes {total:,} play-outs, and the limit is {MAX_PLAYOUTS:,}: ask for fewer"
        )
    luck = branch_seeds(seeds, "play-outs", playouts).ravel()
    shares = np.empty(total)
    for start in range(0, total, _AT_ONCE):
        part = slice(start, min(start + _AT_ONCE, total))
        sources = np.arange(part.start, part.stop) // playouts
        games, rows = take_states(states, sources), np.arange(len(sources))
        loops.redeal(games, rows, seats[sources], luck[part])
        forced = np.flatnonzero(actions[sources] != NO_ACTION)
        loops.play(games, forced, actions[sources][forced])
        if end_turn:
            _end_turn(rules, games, np.flatnonzero(games["to_move"] == seats[sources]))
        returns = play_out(rules, games, [agent] * rules.players, luck[part])
        shares[part] = win_shares(returns)[rows, seats[sources]]
    return shares.reshape(len(states), playouts)


def _end_turn(rules: Ruleset, games: States, rows: Array) -> None:
    ends = np.empty(len(rows), np.int64)
    loops.check_actions(games, rows, np.full(len(rows), rules.game.pass_action), False, ends)
    loops.play(games, rows[ends != NO_ACTION], ends[ends != NO_ACTION])
