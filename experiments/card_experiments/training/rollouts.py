"""The games that a learner practises on, and what each of its decisions there was worth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from card_agents import Agent
from card_agents.networks.exploring import Decisions, explore
from card_agents.networks.network import Weights
from card_envs import CardEnvsError
from card_envs.engine import loops
from card_envs.engine.state import GAME_OVER, Array, put_states, take_states
from card_envs.engine.streams import MAX_SEED
from card_envs.engine.threads import split_rows, threads_worth_using
from card_envs.engine.turn_order import NOBODY
from card_envs.seam import GameArray, play_on
from card_experiments.arena.outcomes import WIN, half_points
from card_experiments.training.recipes import Recipe

MAX_IDLE_DEALS = 1000  # in a row, in every one of which the learner has no choice to make


class Endings(NamedTuple):
    """The games that a step finished, as the learner's first seat saw them."""

    rows: Array
    opponents: Array  # each one's index, or NOBODY in self-play
    returns: Array
    scores: Array
    lengths: Array


class Turn(NamedTuple):
    """One decision in every game, and what came of it."""

    decisions: Decisions
    movers: Array
    returns: Array  # by seat, of each game that ended before the learner's next decision
    endings: Endings


class Practice:
    """Every game waits for the learner, which holds one seat against an opponent, or all seats."""

    def __init__(self, recipe: Recipe, opponents: Sequence[Agent], odds: Array, seed: int) -> None:
        """Each game draws from `opponents` by their `odds`. A last entry there is self-play's."""
        self.opponents, self.odds = opponents, odds
        self.generator = np.random.default_rng(seed)
        self._threads, size = recipe.settings.threads, recipe.settings.games
        rule_sets = recipe.rule_sets() if recipe.drawn else [recipe.rules]
        self._blanks = GameArray.joined([GameArray(r, r.blank_states(1)) for r in rule_sets]).states
        self.most_players = max(rules.players for rules in rule_sets)
        # Options are part of each game's state. The array's own rules only set buffers' sizes.
        widest = max(reversed(rule_sets), key=lambda rules: rules.encoding("moves").actions)
        logged = any(opponent.remembers for opponent in opponents)
        self._games = GameArray(
            widest, widest.blank_states(size), logged=logged, starts=recipe.starts
        )
        self._rows = self._games.rows
        self._seating, self._streams = np.zeros((2, size, self.most_players), np.int64)
        self._seats, self._opponent_of, self._lengths = np.zeros((3, size), np.int64)
        self._restart(self._rows)

    def step(self, weights: Weights) -> Turn:
        games, rows, seeds = self._games, self._rows, self._seeds(len(self._rows))
        threads = threads_worth_using(len(rows), self._threads)
        parts = split_rows(
            lambda a, b: explore(weights, games, rows[a:b], seeds[a:b]), len(rows), threads
        )
        decisions, movers = Decisions.joined(parts), games.to_move(rows)
        games.play(rows, decisions.actions)
        self._lengths += 1
        ended = self._play_on(rows)
        returns = np.empty((len(ended), self.most_players))
        loops.write_rewards(games.states, ended, returns)
        is_seated = np.arange(self.most_players) < games.states["players"][ended, None]
        own = np.arange(len(ended)), self._seats[ended]
        scores = half_points(np.where(is_seated, returns, -np.inf))[own] / WIN
        endings = Endings(
            ended, self._opponent_of[ended], returns[own], scores, self._lengths[ended]
        )
        self._restart(ended)
        return Turn(decisions, movers, returns, endings)

    def targets(self, turns: Sequence[Turn], weights: Weights, gae_lambda: float) -> Array:
        """Each decision's lambda-return, in shape (turns, games).

        It runs along its seat's own decisions, since another seat's value is blind to this one's
        cards. It is NaN for a last decision of which nothing has come yet.
        """
        rows = self._rows
        ahead = np.full((len(rows), self.most_players), np.nan)
        ahead[rows, self._games.to_move(rows)] = weights.assess(self._games, rows)[1]
        targets = np.empty((len(turns), len(rows)), np.float32)
        for index, turn in reversed(list(enumerate(turns))):
            ahead[turn.endings.rows] = turn.returns
            targets[index] = target = ahead[rows, turn.movers]
            values = turn.decisions.values
            ahead[rows, turn.movers] = values + gae_lambda * np.nan_to_num(target - values)
        return targets

    def _seeds(self, shape: int | tuple[int, ...]) -> Array:
        return self.generator.integers(MAX_SEED, size=shape)

    def _play_on(self, rows: Array) -> Array:
        """Play up to the learner's next choice, and give the rows whose games end before it."""
        play_on(self._games, rows, self.opponents, self._seating, self._streams, skip_forced=True)
        return np.asarray(rows[self._games.to_move(rows) == GAME_OVER])

    def _restart(self, rows: Array) -> None:
        games, generator = self._games, self.generator
        for _ in range(MAX_IDLE_DEALS):
            if not len(rows):
                return
            blanks = generator.integers(len(self._blanks), size=len(rows))
            put_states(games.states, rows, take_states(self._blanks, blanks))
            games.begin(rows, self._seeds(len(rows)))
            drawn = generator.choice(len(self.odds), len(rows), p=self.odds / self.odds.sum())
            self._opponent_of[rows] = np.where(drawn < len(self.opponents), drawn, NOBODY)
            self._seats[rows] = generator.integers(games.states["players"][rows])
            self._seating[rows] = self._opponent_of[rows, None]
            self._seating[rows, self._seats[rows]] = NOBODY
            self._streams[rows] = self._seeds((len(rows), self.most_players))
            self._lengths[rows] = 0
            rows = self._play_on(rows)
        raise CardEnvsError(
            "there is nothing to learn: these games end before the learner has a choice"
        )
