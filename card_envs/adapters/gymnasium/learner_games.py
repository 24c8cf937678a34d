"""Many games, each seen from one seat, with opponents in the others.

The Gymnasium and Stable-Baselines3 environments are thin layers over this, and so is the trainer,
whose learner may also hold every seat, and whose games may differ in their rules.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from card_envs.adapters.arguments import read_dense_reward
from card_envs.adapters.forfeits import ForfeitRule
from card_envs.engine import batch_loop, loops
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.reading import require
from card_envs.engine.state import GAME_OVER, Array, States, put_states, take_states
from card_envs.engine.streams import MAX_SEED, branch_seeds, checked_seed, row_seeds
from card_envs.engine.threads import MAX_THREADS, split_rows, threads_worth_using
from card_envs.engine.turn_order import NOBODY
from card_envs.errors import CardEnvsError, number, whole_number
from card_envs.game_array import as_actions
from card_envs.ruleset import Ruleset
from card_envs.seam import Chooser, GameArray, play_on, seat_streams, table_at
from card_envs.table import Table

MAX_ENVS = 2**18  # Gymnasium keeps bounds for every entry of every game's observation


@dataclass(frozen=True)
class _Threaded:
    """A chooser that shares its rows among threads."""

    chooser: Chooser
    threads: int

    @property
    def remembers(self) -> bool:
        return self.chooser.remembers

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        def part(start: int, stop: int) -> Array:
            return self.chooser.decide(games, rows[start:stop], seeds[start:stop])

        threads = threads_worth_using(len(rows), self.threads)
        return np.concatenate(split_rows(part, len(rows), threads))


class LearnerGames:
    """Each row's games, seats and opponents follow from that row's seed alone.

    A game can end before the learner has moved. Its mask then offers one action, which changes
    nothing, so that the ending and its reward still arrive through a step.
    """

    def __init__(
        self,
        rules: Ruleset,
        size: int,
        opponents: Sequence[Chooser],
        on_illegal: ForfeitRule,
        *,
        encoding: str = "cards",
        seat: int | None = None,
        dense_reward: float = 0.0,
        skip_forced: bool = False,
        threads: int = 1,
        starts: States | None = None,
        rule_sets: Sequence[Ruleset] = (),
        whole_team: bool = False,
    ) -> None:
        """With `rule_sets`, each game draws its rules from them.

        With `whole_team` the learner holds its partners' seats too, and must not call `observe`.
        """
        self.rules, self.encoding = rules, rules.encoding(encoding)
        self.rows = np.arange(whole_number("the number of games", size, 1, MAX_ENVS))
        self._fixed_seat = (
            seat if seat is None else whole_number("seat", seat, 0, rules.players - 1)
        )
        self._on_illegal, self._skip_forced = on_illegal, skip_forced
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self._dense_reward = read_dense_reward(dense_reward)
        self._idle_action = 0 if self.encoding.by_index else rules.game.pass_action

        self.states, self._rule_sets = rules.blank_states(size), rule_sets
        if rule_sets:
            blanks = [GameArray(drawn, drawn.blank_states(1)) for drawn in rule_sets]
            self._blanks = GameArray.joined(blanks).states
        # Options are part of each game's state. An array's own rules only set buffers' sizes.
        widest = max([*rule_sets, rules], key=lambda drawn: drawn.encoding("moves").actions)
        self.array = GameArray(widest, self.states, logged=True, starts=starts)
        fullest = max([rules, *rule_sets], key=lambda drawn: drawn.players)
        self._every_seat = GameArray(fullest, self.states)
        self.seats, self.opponent_of, self._rules_of, self._next_seeds, self._next_seats = np.zeros(
            (5, size), np.int64
        )
        self._seating, self._streams = np.zeros((2, size, fullest.players), np.int64)
        self._seating[:] = NOBODY
        self.outcome, self._choosers = fullest.outcome, list[Chooser]()
        self._holds_team = whole_team and self.outcome.has_teams
        self.set_opponents(opponents)
        self.forfeited = np.zeros(size, np.bool_)
        self._paid = np.zeros(self._seating.shape)
        # An error in an opponent or in a user's game leaves some games at an opponent's turn, which
        # the learner must not take. So this is true only once the opponents have finished.
        self._is_ready = False
        self._is_seeded = np.zeros(size, np.bool_)
        self.generator: np.random.Generator | None = None  # if set, it gives every game its seed

    def spaces(self) -> tuple[Box, Discrete[Any]]:
        """The observation and action spaces of one game."""
        low, high = self.encoding.bounds()
        return Box(low, high, dtype=np.float32), Discrete(self.encoding.actions)

    def set_opponents(
        self, opponents: Sequence[Chooser], weights: Any = None, self_play: float = 0.0
    ) -> None:
        """Whom the next games draw from, and how often. Games under way keep theirs.

        In the share `self_play` of them the learner holds every seat, and the opponent is NOBODY.
        """
        self._weights = _read_weights(weights, len(opponents)) if opponents else np.empty(0)
        if self_play:
            shares = (1 - self_play) * self._weights / self._weights.sum()
            self._weights = np.append(shares, self_play)
        self.opponents, choosers = list(opponents), list(opponents)
        places = np.full(len(self._choosers) + 1, NOBODY)
        for place in np.unique(self._seating[self._seating != NOBODY]):
            if (seated := self._choosers[place]) not in choosers:
                choosers.append(seated)
            places[place] = choosers.index(seated)
        self._choosers, self._seating = choosers, places[self._seating]
        playing = self._seating.max(axis=1)
        self.opponent_of = np.where(playing < len(opponents), playing, NOBODY)

    def seed(self, rows: Array, seeds: Array) -> None:
        """Make each row's next game the one that `Table` deals from its seed."""
        self._follow(rows, seeds)
        self._is_seeded[rows] = True
        if len(rows):
            self.generator = None

    def reset(self, rows: Array, start: States | None = None) -> None:
        """As `restart`, but a row that was never seeded begins a new series.

        So copies deal different cards, as when a library sends an environment to its workers.
        """
        if len(unseeded := rows[~self._is_seeded[rows]]):
            seeds = row_seeds(checked_seed(None), unseeded)
            if self.array.seeds is None:  # in later games, the seat goes on rotating
                self._follow(unseeded, seeds)
            self._next_seeds[unseeded] = seeds
        self.restart(rows, start)

    def restart(self, rows: Array, start: States | None = None) -> None:
        """Begin each row's next game in the next seat, and play up to the learner's first move.

        From a `start`, a learner with no fixed seat takes the one that is to move.
        """
        if len(rows) < len(self.rows):
            self.require_ready()
        if self.generator is not None:
            self._follow(rows, np.frombuffer(self.generator.bytes(8 * len(rows)), "<i8") & MAX_SEED)
        self._is_ready = False
        seeds = self._next_seeds[rows]
        players: Any = self.rules.players
        if self._rule_sets:
            self._rules_of[rows] = branch_seeds(seeds, "rules", 1)[:, 0] % len(self._rule_sets)
            put_states(self.states, rows, take_states(self._blanks, self._rules_of[rows]))
            players = self.states["players"][rows]
        self.array.begin(rows, seeds, start)
        if start is not None:
            self._next_seats[rows] = self.array.to_move(rows)
        batch_loop.advance_seeds(self._next_seeds, rows)
        next_seats = self._next_seats[rows]
        self.seats[rows] = next_seats % players if self._fixed_seat is None else self._fixed_seat
        self._next_seats[rows] = next_seats + 1
        self.opponent_of[rows] = self._draw_opponents(seeds)
        self._seating[rows] = self.opponent_of[rows, None]
        self._seating[rows, self.seats[rows]] = NOBODY
        if self._holds_team:
            side_of = self.outcome.side_of
            games, partners = np.nonzero(side_of == side_of[self.seats[rows], None])
            self._seating[rows[games], partners] = NOBODY
        self._streams[rows] = seat_streams(self._every_seat.rules, seeds)
        self.forfeited[rows], self._paid[rows] = False, 0.0
        self._play_opponents(rows)

    def step(self, rows: Array, actions: Any) -> None:
        """Make the learner's moves and the replies. If an illegal one raises, none is made."""
        self.require_ready()
        actions = as_actions(actions, len(rows))
        ids = np.empty(len(rows), np.int64)
        illegal = loops.check_actions(self.states, rows, actions, self.encoding.by_index, ids)
        if illegal != loops.ALL_LEGAL:
            is_move = ids != NO_ACTION
            self._judge(rows[~is_move], actions[~is_move])
            rows, ids = rows[is_move], ids[is_move]
        self.play(rows, ids)

    def play(self, rows: Array, ids: Array) -> None:
        """The same for action ids that are known to be legal."""
        self._is_ready = False
        self.array.play(rows, ids)
        self._play_opponents(rows)

    def observe(self, rows: Array) -> tuple[Array, Array]:
        """The learner's observations and masks. No mask is empty."""
        observations, masks = self.array.observe(
            self.encoding, rows, self.seats[rows], self._threads
        )
        (finished,) = self.is_over(rows).nonzero()
        if len(finished):
            masks[finished] = False
            masks[finished, self._idle_action] = True
        return observations, masks

    def is_over(self, rows: Array) -> Array:
        over: Array = (self.states["to_move"][rows] == GAME_OVER) | self.forfeited[rows]
        return over

    def is_truncated(self, rows: Array) -> Array:
        truncated: Array = self.states["truncated"][rows] & ~self.forfeited[rows]
        return truncated

    def is_seated(self, rows: Array) -> Array:
        """Whether each game has each seat, in shape (rows, the most players)."""
        return np.asarray(np.arange(self._seating.shape[1]) < self.states["players"][rows, None])

    def is_learners(self, rows: Array) -> Array:
        """Whether the learner holds each seat of each game."""
        return np.asarray((self._seating[rows] == NOBODY) & self.is_seated(rows))

    def returns_by_seat(self, rows: Array) -> Array:
        return self._every_seat.returns(rows)

    def returns(self, rows: Array, seats: Array | None = None) -> Array:
        """The return of the learner's seat in each game, or of `seats`: 0 until it is over."""
        seats = self.seats[rows] if seats is None else seats
        own: Array = self.returns_by_seat(rows)[np.arange(len(rows)), seats]
        own[self.forfeited[rows]] = self.rules.outcome.forfeit_returns([0])[0]
        return own

    def collect_rewards(self, rows: Array, is_over: Array, seats: Array | None = None) -> Array:
        """What the seats have earned since the last call. Over a game, that sums to the return."""
        earned, seats = np.zeros(len(rows)), self.seats[rows] if seats is None else seats
        if self._dense_reward:
            loops.write_leads(self.states, rows, seats, earned)
            earned *= self._dense_reward
        (finished,) = is_over.nonzero()
        if len(finished):
            earned[finished] = self.returns(rows[finished], seats[finished])
        if not self._dense_reward:
            return earned
        due: Array = earned - self._paid[rows, seats]
        self._paid[rows, seats] = earned
        return due

    def table(self, row: int) -> Table:
        """A copy of one of the games."""
        self.require_ready()
        game = self.array.one(whole_number("the row", row, 0, len(self.rows) - 1))
        game.rules = self._rule_sets[self._rules_of[row]] if self._rule_sets else self.rules
        return table_at(game, 0)

    def require_ready(self) -> None:
        if not self._is_ready:
            raise CardEnvsError("call reset() first: no game has begun, or the last step failed")

    def _follow(self, rows: Array, seeds: Array) -> None:
        """Set each row's next deal, and the learner's seat in it."""
        self._next_seeds[rows] = seeds
        # A seed's remainder picks among positions, so it must not pick the seat as well.
        starts = self.array.starts
        self._next_seats[rows] = (
            seeds // (1 if starts is None else len(starts)) % self.rules.players
        )

    def _judge(self, rows: Array, actions: Array) -> None:
        """Raise or forfeit for illegal actions. A finished game's idle action is allowed."""
        offends = ~self.is_over(rows) | (actions != self._idle_action)
        rows, actions = rows[offends], actions[offends]
        if len(rows):
            in_space = (actions >= 0) & (actions < self.encoding.actions)
            worst = in_space.argmin()
            row, action = int(rows[worst]), int(actions[worst])
            offence = self.array.illegal_action(self.encoding, row, action)
            self._on_illegal.raise_or_warn(offence, in_space=bool(in_space[worst]))
            self.forfeited[rows] = True

    def _draw_opponents(self, seeds: Array) -> Array:
        limits = np.cumsum(self._weights)
        draws = branch_seeds(seeds, "opponent", 1)[:, 0] / MAX_SEED * limits[-1]
        drawn: Array = np.searchsorted(limits[:-1], draws, side="right")
        drawn[drawn == len(self.opponents)] = NOBODY
        return drawn

    def _play_opponents(self, rows: Array) -> None:
        opponents = self._choosers
        if self._threads > 1:
            # The trainer's choosers say if they run a user's code, which may not be thread-safe.
            opponents = [
                one if getattr(one, "is_custom", False) else _Threaded(one, self._threads)
                for one in opponents
            ]
        seats = self._seating, self._streams
        play_on(self.array, rows, opponents, *seats, skip_forced=self._skip_forced)
        self._is_ready = True


def _read_weights(weights: Any, opponents: int) -> Array:
    if weights is None:
        return np.ones(opponents)
    require(np.shape(weights) == (opponents,), f"give {opponents} weights, one for each opponent")
    read = np.array([number("a weight", weight, 0, 1e12) for weight in weights])
    require(read.any(), "the weights are all 0")
    return read
