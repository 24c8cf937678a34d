"""Which agent judges: the strongest that is quick enough to play thousands of games."""

import functools
import warnings

import numpy as np

import card_agents
from card_agents import Agent
from card_agents.loading import load_for
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_experiments.arena.deals import Deals

_TRAINED, _SCRIPTED = "ppo", "expert"
_FOR_ANY_GAME = ("ismcts", "ismcts:simulations=16", "random")
_MOST_SECONDS_A_GAME = 0.01
_TRIAL_GAMES = 400


@functools.cache
def strongest_agent(rules: Ruleset, game: Game) -> Agent:
    """`game` keeps two games with the same options apart in the cache."""
    with warnings.catch_warnings():
        # Whether a network suits other rules than its own is measured here.
        warnings.simplefilter("ignore", UserWarning)
        offered = [name for name in (_TRAINED, _SCRIPTED) if name in card_agents.names(game.name)]
        agents = [load_for(name, rules) for name in offered]
    if not agents:
        return _strongest_search(rules)
    if len(agents) == 1 or not rules.changed():
        return agents[0]
    deals = Deals.numbered(rules, 0, range(_TRIAL_GAMES // rules.players))
    trained, scripted = agents
    is_better = deals.from_every_seat(trained, scripted).own().mean() >= 0
    return trained if is_better else scripted


def _strongest_search(rules: Ruleset) -> Agent:
    agents = [load_for(name, rules) for name in _FOR_ANY_GAME]
    games = Deals.numbered(rules, 0, range(32)).play([agents[-1]] * rules.players, logged=True)
    moves = np.mean(games.log.lengths)
    quick = (agent for agent in agents if agent.seconds_per_move * moves <= _MOST_SECONDS_A_GAME)
    return next(quick, agents[-1])
