"""Which agent judges: the strongest that is quick enough to play thousands of games."""

import functools
import warnings

import numpy as np

from card_agents import Agent
from card_agents.ladder import best_bot, trained
from card_agents.loading import load_for
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_experiments.arena.deals import Deals
from card_experiments.arena.match import quick_match

_FOR_ANY_GAME = ("ismcts", "ismcts:simulations=16", "random")
_MOST_SECONDS_A_GAME = 0.01
_TRIAL_GAMES = 400


def strongest_agent(rules: Ruleset) -> Agent:
    """What a user has registered may change on disk, so then it is not remembered."""
    return (_strongest.__wrapped__ if rules.game.agents else _strongest)(rules, rules.game)


@functools.cache
def _strongest(rules: Ruleset, game: Game) -> Agent:
    """`game` keeps two games with the same options apart in the cache."""
    with warnings.catch_warnings():
        # Whether a network suits other rules than its own is measured here.
        warnings.simplefilter("ignore", UserWarning)
        offered = (name for name in (trained(game.name), best_bot(game.name)) if name)
        agents = [load_for(name, rules) for name in offered if name != "random"]
    quick = [agent for agent in agents if not agent.is_slow]
    if len(quick) < 2 or not (rules.changed() or game.agents):
        return quick[0] if quick else _strongest_search(rules)
    games = quick_match(rules, 0, range(_TRIAL_GAMES // rules.players), *quick)
    return quick[0] if (games.returns - games.par_returns).mean() >= 0 else quick[1]


def _strongest_search(rules: Ruleset) -> Agent:
    agents = [load_for(name, rules) for name in _FOR_ANY_GAME]
    games = Deals.numbered(rules, 0, range(32)).play([agents[-1]] * rules.players, logged=True)
    moves = np.mean(games.log.lengths)
    quick = (agent for agent in agents if agent.seconds_per_move * moves <= _MOST_SECONDS_A_GAME)
    return next(quick, agents[-1])
