"""Many games, each seen from one seat, with opponents in the others.

The Gymnasium and Stable-Baselines3 environments are thin layers over this.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from card_envs import records
from card_envs.choosers import Chooser, play_on, seat_streams
from card_envs.engine import batch_loop, loops
from card_envs.engine.records import GAME_OVER, Array
from card_envs.engine.streams import MAX_SEED, branch_seeds
from card_envs.engine.turn_order import NOBODY
from card_envs.errors import whole_number
from card_envs.rules import Rules


class SeatBatch:
    """Each row's games, seats and opponents follow from that row's seed alone.

    A game can end before the learner has moved. Its mask then offers one action, which changes
    nothing, so that the ending and its reward still arrive through a step.
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        opponents: Sequence[Chooser],
        *,
        encoding: str = "cards",
        seat: int | None = None,
        skip_forced: bool = False,
    ) -> None:
        self.rules, self.encoding = rules, rules.encoding(encoding)
        self.rows = np.arange(whole_number("the number of games", size, 1, records.MAX_BATCH))
        self.opponents = list(opponents)
        self.opponent_weights = np.ones(len(self.opponents))
        self._fixed_seat = (
            seat if seat is None else whole_number("seat", seat, 0, rules.players - 1)
        )
        self._skip_forced = skip_forced
        self._idle_action = 0 if self.encoding.by_index else rules.game.pass_action

        self.states = rules.blank_states(size)
        self.seats, self.opponent_of, self._next_seeds, self._next_seats = np.zeros(
            (4, size), np.int64
        )
        self._seating, self._streams = np.zeros((2, size, rules.players), np.int64)

    def seed(self, rows: Array, seeds: Array) -> None:
        """Make each row's next game the one that `Table` deals from its seed."""
        self._next_seeds[rows] = seeds
        self._next_seats[rows] = seeds % self.rules.players

    def restart(self, rows: Array) -> None:
        """Deal each row's next game in the next seat, and play up to the learner's first move."""
        seeds = self._next_seeds[rows]
        loops.deal(self.states, rows, seeds)
        batch_loop.advance_seeds(self._next_seeds, rows)
        self.seats[rows] = self._next_seats[rows] if self._fixed_seat is None else self._fixed_seat
        self._next_seats[rows] = (self.seats[rows] + 1) % self.rules.players
        self.opponent_of[rows] = self._draw_opponents(seeds)
        self._seating[rows] = self.opponent_of[rows, None]
        self._seating[rows, self.seats[rows]] = NOBODY
        self._streams[rows] = seat_streams(self.rules, seeds)
        self._play_opponents(rows)

    def step(self, rows: Array, actions: Any) -> None:
        """Make the learner's moves and the replies. If any action is illegal, none is made."""
        actions = records.as_actions(actions, len(rows))
        is_move = ~self.is_over(rows) | (actions != self._idle_action)
        rows = rows[is_move]
        ids = records.legal_ids(self.rules, self.encoding, self.states, rows, actions[is_move])
        loops.play(self.states, rows, ids)
        self._play_opponents(rows)

    def observe(self, rows: Array) -> tuple[Array, Array]:
        """The learner's observations and masks. No mask is empty."""
        observations, masks = records.observe(self.encoding, self.states, rows, self.seats[rows])
        masks[self.is_over(rows), self._idle_action] = True
        return observations, masks

    def is_over(self, rows: Array) -> Array:
        return np.equal(self.states["to_move"][rows], GAME_OVER)

    def is_truncated(self, rows: Array) -> Array:
        return self.states["truncated"][rows]

    def returns(self, rows: Array) -> Array:
        """The learner's return in each game: 0 until it is over."""
        everyone = records.returns(self.rules, self.states, rows)
        return everyone[np.arange(len(rows)), self.seats[rows]]

    def _draw_opponents(self, seeds: Array) -> Array:
        limits = np.cumsum(self.opponent_weights)
        draws = branch_seeds(seeds, "opponent", 1)[:, 0] / MAX_SEED * limits[-1]
        return np.searchsorted(limits[:-1], draws, side="right")

    def _play_opponents(self, rows: Array) -> None:
        play_on(
            self.rules,
            self.states,
            rows,
            self.opponents,
            self._seating,
            self._streams,
            skip_forced=self._skip_forced,
        )
