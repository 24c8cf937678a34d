"""The games that a run learns from, as the environment that its callbacks see."""

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from card_agents import Agent
from card_agents.loading import load_for
from card_agents.networks.exploring import Decisions
from card_agents.networks.torch_networks import Explorer
from card_agents.sb3_env import CardVecEnv
from card_agents.users_code import blamed_on, name_of
from card_envs import CardEnvsError
from card_envs.adapters.arguments import read_opponents
from card_envs.adapters.forfeits import ForfeitRule
from card_envs.adapters.gymnasium.learner_games import LearnerGames
from card_envs.adapters.render_modes import Renderer
from card_envs.engine.outcome import WIN
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.engine.streams import MAX_SEED, derived_seed
from card_envs.engine.threads import split_rows, threads_worth_using
from card_envs.errors import quoted
from card_experiments.training.recipes import LEAGUE, SELF, Recipe

MAX_IDLE_DEALS = 1000  # deals in a row that may end before the learner has had a choice


class OpponentMix(NamedTuple):
    """The opponents that new games draw from."""

    opponents: Sequence[Agent] = ()
    weights: Any = None
    self_play: float = 0.0  # the share of games in which the learner holds every seat
    has_sparring: bool = False  # whether games against all opponents but the first are sparring


class Episodes(NamedTuple):
    """Finished games, from the learner's seat. In self-play, one of its seats stands for all."""

    rows: Array
    opponents: Array  # each one's index in the `OpponentMix`, or NOBODY
    seats: Array
    rewards: Array  # for the whole game: its return, or the user's `reward`
    scores: Array  # 1 for a win, 0.5 for a draw, and 0 for a loss
    lengths: Array
    is_sparring: Array
    returns: Array  # the game's own, whatever the rewards

    @classmethod
    def joined(cls, parts: Sequence["Episodes"]) -> "Episodes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: Array) -> "Episodes":
        return Episodes(*(column[chosen] for column in self))


class RolloutStep(NamedTuple):
    """One decision in every game, and the rewards until the learner's next."""

    decisions: Decisions
    actions: Array  # in the run's encoding
    movers: Array  # the seats that decided
    rewards: Array  # (games, seats)
    episodes: Episodes


class TrainingEnv(CardVecEnv):
    """Every game waits for the learner, which holds one side against an opponent, or all seats."""

    def __init__(self, recipe: Recipe) -> None:
        settings = recipe.settings
        games = LearnerGames(
            recipe.rules,
            settings.games,
            [],
            ForfeitRule("raise", ""),
            encoding=recipe.encoding,
            dense_reward=settings.dense_reward,
            skip_forced=True,
            threads=settings.threads,
            starts=recipe.starts,
            rule_sets=recipe.rule_sets,
            whole_team=True,
        )
        self._recipe, self.mix, self.is_set_by_user = recipe, OpponentMix(), False
        self._wrap(games, True, Renderer(recipe.rules, "rgb_array", None), None)

    @property
    def most_moves(self) -> int:
        """The most legal moves that a decision can have, under any of the rules that are drawn."""
        return self._games.array.rules.encoding("moves").actions

    def set_opponent(self, opponent: Any, weights: Any = None) -> None:
        """Whom the next games are against, for the rest of the run. It also takes "self"."""
        name = opponent.strip().lower() if isinstance(opponent, str) else None
        require(name != LEAGUE, f"a run cannot turn to the league: give agents, or {SELF!r}")
        if name == SELF:
            self.set_mix(OpponentMix(self_play=1.0))
        else:
            rules, encoding = self._recipe.rules, self._recipe.encoding
            agents = [load_for(one, rules, encoding=encoding) for one in read_opponents(opponent)]
            for agent in agents:
                self._recipe.check_opponent(agent)
            self.set_mix(OpponentMix([*map(self._recipe.pinned, agents)], weights))
        self.is_set_by_user = True

    def set_mix(self, mix: OpponentMix) -> None:
        self._games.set_opponents(mix.opponents, mix.weights, mix.self_play)
        self.mix = mix

    def begin(self, seed: int) -> None:
        """Deal every game. It takes the place of `reset`, which callbacks may not call."""
        self._generator = np.random.default_rng(derived_seed(seed, "moves"))
        self.seed(seed)
        self._restart(self._games.rows)

    def decide(self, explorer: Explorer, threads: int = 1) -> tuple[Decisions, Array]:
        """The learner's next decision in every game, and the seats that make them."""
        games, rows = self._games.array, self._games.rows
        seeds = self._generator.integers(MAX_SEED, size=len(rows))
        parts = split_rows(
            lambda start, stop: explorer(games, rows[start:stop], seeds[start:stop]),
            len(rows),
            threads_worth_using(len(rows), threads),
        )
        return Decisions.joined(parts), games.to_move(rows)

    def play(self, decisions: Decisions, movers: Array) -> RolloutStep:
        """Make those moves and the replies. Finished games begin again."""
        games = self._games
        actions = games.array.in_encoding(games.encoding, games.rows, decisions.actions)
        games.play(games.rows, decisions.actions)
        self._lengths += 1
        is_over, is_learners = games.is_over(games.rows), games.is_learners(games.rows)
        rewards, (rows, seats) = np.zeros(is_learners.shape), is_learners.nonzero()
        rewards[rows, seats] = games.collect_rewards(rows, is_over[rows], seats)

        ended = np.flatnonzero(is_over)
        returns, own = games.returns_by_seat(ended), (np.arange(len(ended)), games.seats[ended])
        seated = np.where(games.is_seated(ended), returns, -np.inf)
        scores = games.outcome.half_points(seated)[own] / WIN
        if self._recipe.reward is not None:
            paid = self._users_rewards(ended, is_learners[ended])
            rewards[ended] += paid - returns * is_learners[ended]
            returns = paid
        met, lengths = games.opponent_of[ended], self._lengths[ended]
        is_sparring = self.mix.has_sparring & (met != 0)
        episodes = Episodes(
            ended, met, own[1], returns[own], scores, lengths, is_sparring, seated[own]
        )
        self._restart(ended)
        return RolloutStep(decisions, actions, movers, rewards, episodes)

    def _users_rewards(self, rows: Array, is_learners: Array) -> Array:
        paid, reward = np.zeros(is_learners.shape), self._recipe.reward
        culprit = f"the reward {name_of(reward)!r}"
        for index, seat in np.argwhere(is_learners).tolist():
            table, number = self._games.table(int(rows[index])), np.nan
            with blamed_on(culprit):
                given = reward(table, seat)
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                number = np.nan if isinstance(given, str) else float(given)
            if not abs(number) < 1e30:
                raise CardEnvsError(
                    f"{culprit} must return a finite number below 1e30, not {quoted(given)}"
                )
            paid[index, seat] = number
        return paid

    def _restart(self, rows: Array) -> None:
        """Deal until the learner has a choice in each of these games."""
        for _ in range(MAX_IDLE_DEALS):
            if not len(rows):
                return
            self._games.restart(rows)
            self._lengths[rows] = 0
            rows = rows[self._games.is_over(rows)]
        raise CardEnvsError(
            "there is nothing to learn: these games end before the learner has a choice"
        )

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise CardEnvsError(
            "a run steps its own games, and makes no padded observations or masks of them. For "
            "games of your own, as in an evaluation callback, make another CardVecEnv"
        )

    reset = step_async = action_masks = set_options = _refuse
