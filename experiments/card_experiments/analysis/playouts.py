"""Playing on from positions, many times over, with all that a seat cannot see dealt afresh."""

import numpy as np

from card_agents import Agent
from card_envs import CardEnvsError
from card_envs.engine import loops
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.state import Array
from card_envs.engine.streams import branch_seeds
from card_envs.seam import GameArray, play_out

MAX_PLAYOUTS = 20_000_000
AT_ONCE = 4096


def require_affordable(playouts: int) -> None:
    if playouts > MAX_PLAYOUTS:
        raise CardEnvsError(
            f"that takes {playouts:,} play-outs, and the limit is {MAX_PLAYOUTS:,}: ask for fewer"
        )


def shares_after(
    agent: Agent,
    positions: GameArray,
    seats: Array,
    actions: Array,
    seeds: Array,
    playouts: int,
    *,
    end_turn: bool = False,
) -> Array:
    """The share of the win that each game's seat gets, in shape (games, playouts).

    Each play-out redeals what the seat cannot see and makes the game's action, unless that is
    NO_ACTION; with `end_turn`, the seat then ends its turn. From there `agent` plays all seats.
    Games with the same seed meet the same luck.
    """
    require_affordable(total := len(positions) * playouts)
    luck = branch_seeds(seeds, "play-outs", playouts).ravel()
    shares = np.empty(total)
    for start in range(0, total, AT_ONCE):
        part = slice(start, min(start + AT_ONCE, total))
        sources = np.arange(part.start, part.stop) // playouts
        games, rows = positions.take(sources, logged=agent.remembers), np.arange(len(sources))
        games.redeal(rows, seats[sources], luck[part])
        forced = np.flatnonzero(actions[sources] != NO_ACTION)
        games.play(forced, actions[sources][forced])
        if end_turn:
            _end_turn(games, np.flatnonzero(games.to_move(rows) == seats[sources]))
        returns = play_out(games, [agent] * games.rules.players, luck[part])
        shares[part] = games.rules.outcome.merits(returns)[rows, seats[sources]]
    return shares.reshape(len(positions), playouts)


def _end_turn(games: GameArray, rows: Array) -> None:
    ends = np.empty(len(rows), np.int64)
    loops.check_actions(
        games.states, rows, np.full(len(rows), games.rules.game.pass_action), False, ends
    )
    games.play(rows[ends != NO_ACTION], ends[ends != NO_ACTION])
