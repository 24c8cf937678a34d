"""Which agent judges: the strongest that is quick enough to play thousands of games."""

import functools
import warnings

import numpy as np

from card_agents import Agent
from card_agents.ladder import best_bot, trained
from card_agents.loading import load_for
from card_agents.networks.agent import NetworkAgent
from card_agents.search.lookahead import play_ahead
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

LONGEST_PLAYOUT = 2000  # moves: a game that stalls may go on for far more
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
    if len(quick) < 2 or not (game.agents or _is_new_to(quick[0], rules)):
        return quick[0] if quick else _strongest_search(rules)
    network, bot = quick
    merits = [_trial(rules, agent, bot, _TRIAL_GAMES)[0] for agent in quick]
    return network if merits[0] >= merits[1] else bot


def _is_new_to(agent: Agent, rules: Ruleset) -> bool:
    if isinstance(agent, NetworkAgent):
        return agent.checkpoint_for(rules).distance(rules) > 0
    return bool(rules.changed())


def _strongest_search(rules: Ruleset) -> Agent:
    agents = [load_for(name, rules) for name in _FOR_ANY_GAME]
    moves = _trial(rules, agents[-1], agents[-1], 32)[1]
    quick = (agent for agent in agents if agent.seconds_per_move * moves <= _MOST_SECONDS_A_GAME)
    return next(quick, agents[-1])


def _trial(rules: Ruleset, agent: Agent, rival: Agent, count: int) -> tuple[float, float]:
    """The agent's mean merit among rivals, and the mean length of those games."""
    deals = np.arange(count)
    games = GameArray.dealt(rules, deals, logged=agent.remembers or rival.remembers)
    seats = deals % rules.players
    played = play_ahead(games, seats, agent, rival, seed=0, deals=deals, most_moves=LONGEST_PLAYOUT)
    return rules.outcome.merits(games.returns(deals))[deals, seats].mean(), played.moves.mean()
