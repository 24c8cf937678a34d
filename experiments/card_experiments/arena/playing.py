"""Whole games between agents."""

from collections.abc import Sequence

import numpy as np

from card_agents.agent import Agent
from card_envs import game_array
from card_envs.engine.state import Array, States
from card_envs.engine.streams import branch_seeds, derived_seed, row_seeds
from card_envs.ruleset import Ruleset
from card_envs.seam import Watcher, play_on, seat_streams


def deal_seeds(seed: int, start: int, stop: int) -> Array:
    """The seeds of the deals numbered `start` up to `stop` in the series that `seed` names.

    Training deals its games from other series, so these are always fresh to a trained agent.
    """
    numbered = row_seeds(derived_seed(seed, "deals"), np.arange(start, stop))
    return branch_seeds(numbered, "deals", 1)[:, 0]


def play_out(
    rules: Ruleset,
    states: States,
    lineup: Sequence[Agent],
    seeds: Array,
    watcher: Watcher | None = None,
) -> Array:
    """Finish the games in place, with an agent for each seat, and give the returns by seat.

    The agents must have been checked against the rules. Their random streams come from each
    game's entry in `seeds`, so a game does not depend on which others are played with it.
    """
    rows = np.arange(len(states))
    distinct = list(dict.fromkeys(lineup))
    seating = np.tile([distinct.index(agent) for agent in lineup], (len(rows), 1))
    choosers = [agent._decide for agent in distinct]
    streams = seat_streams(rules, seeds)
    play_on(
        rules, states, rows, choosers, seating, streams, skip_forced=not watcher, watcher=watcher
    )
    return game_array.returns(rules, states, rows)


def play_deals(
    rules: Ruleset, lineup: Sequence[Agent], seeds: Array, watcher: Watcher | None = None
) -> tuple[States, Array]:
    """Play the games that `Table` deals from `seeds`. Give their last states, and the returns."""
    states = game_array.new_games(rules, seeds)
    return states, play_out(rules, states, lineup, seeds, watcher)


def as_scores(returns: Array) -> Array:
    """1 for a win alone, 0 for a loss, and a half for a draw: a shared win, or a truncation."""
    return np.where(returns == 1, 1.0, np.where(returns < 0, 0.0, 0.5))


def lineups(rules: Ruleset, agent: Agent, opponent: Agent) -> list[list[Agent]]:
    """The agent in each seat in turn, with the opponent in all the others."""
    seats = range(rules.players)
    return [[agent if other == seat else opponent for other in seats] for seat in seats]


def mean_score(rules: Ruleset, agent: Agent, opponent: Agent, seeds: Array) -> float:
    """An agent's score over these deals, from every seat, with `opponent` in the others."""
    seated = enumerate(lineups(rules, agent, opponent))
    returns = [play_deals(rules, lineup, seeds)[1][:, seat] for seat, lineup in seated]
    return float(as_scores(np.array(returns)).mean())
