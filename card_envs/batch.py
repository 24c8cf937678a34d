"""Many games, stepped together."""

from typing import Any, NamedTuple

import numpy as np

from card_envs import records
from card_envs.engine import batch_loop, loops
from card_envs.engine.records import Array, take_records
from card_envs.engine.streams import checked_seed, derived_seed, row_seeds
from card_envs.engine.threads import MAX_THREADS, split_rows
from card_envs.errors import CardEnvsError, whole_number
from card_envs.rules import Rules
from card_envs.table import Table


class Step(NamedTuple):
    """Where each game stands. The last three tell of the move that was just made.

    A game that this move finished has already restarted, so the first three show its successor.
    """

    observation: Array  # float32 (games, features): the view of the seat to move
    action_mask: Array  # bool (games, actions)
    to_move: Array  # int64 (games,)
    rewards: Array  # float32 (games, players)
    terminated: Array  # bool (games,)
    truncated: Array  # bool (games,)


class Batch:
    """`size` games of `game`, under any of its options or a `preset`, which restart by themselves.

    A row's games depend on `seed` and the row's number alone: not on `size`, nor on `threads`.
    """

    def __init__(
        self,
        game: str,
        size: int,
        *,
        seed: int | None = None,
        encoding: str = "cards",
        threads: int = 1,
        **options: Any,
    ) -> None:
        self._rules = Rules(game, options)
        self._encoding = self._rules.encoding(encoding)
        self._size = whole_number("the batch size", size, 1, records.MAX_BATCH)
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), self._size)
        self._rows = np.arange(self._size)
        self._shapes = (
            ((self._size, self._encoding.size), np.dtype(np.float32)),
            ((self._size, self._encoding.actions), np.dtype(np.bool_)),
            ((self._size,), np.dtype(np.int64)),
            ((self._size, self._rules.players), np.dtype(np.float32)),
            ((self._size,), np.dtype(np.bool_)),
            ((self._size,), np.dtype(np.bool_)),
        )
        self._start(checked_seed(seed))

    def _start(self, seed: int) -> None:
        self._seeds = row_seeds(seed, self._rows)
        self._action_streams = row_seeds(derived_seed(seed, "random actions"), self._rows)
        self._states = records.new_games(self._rules, self._seeds)
        self._played = False

    @property
    def game(self) -> str:
        return self._rules.game.name

    @property
    def rules(self) -> Rules:
        """A read-only mapping of every option to its value."""
        return self._rules

    @property
    def encoding(self) -> str:
        return self._encoding.name

    @property
    def seeds(self) -> Array:
        """The seed of each game under way: `Table(game, seed=...)` deals it again."""
        return self._seeds.copy()

    def __len__(self) -> int:
        return self._size

    def reset(self, seed: int | None = None) -> Step:
        """Start afresh from `seed`; without one, replace any games that have begun by the next."""
        if seed is not None:
            self._start(checked_seed(seed))
        elif self._played:
            batch_loop.advance_seeds(self._seeds, self._rows)
            loops.deal(self._states, self._rows, self._seeds)
            self._played = False
        step = Step(*[np.zeros(*shape) for shape in self._shapes])
        step.to_move[:] = self._states["to_move"]
        self._observe(step, 0, self._size)
        return step

    def step(self, actions: Any, *, out: Step | None = None) -> Step:
        """Make one move in each game. If any is illegal, none is made.

        The result is fresh and safe to keep. To spare its allocation, pass an earlier step that
        you no longer need as `out`, and it is overwritten.
        """
        actions = records.as_actions(actions, self._size)
        step = self._new_step() if out is None else self._checked_step(out)
        states, by_index = self._states, self._encoding.by_index
        ids = np.empty(self._size, np.int64)

        def check(start: int, stop: int) -> bool:
            rows, given, found = self._rows[start:stop], actions[start:stop], ids[start:stop]
            return loops.check_actions(states, rows, given, by_index, found) == loops.ALL_LEGAL

        def advance(start: int, stop: int) -> None:
            batch_loop.step(states, start, stop, self._seeds, ids, not by_index, *step)
            if by_index:
                self._observe(step, start, stop)

        if not all(split_rows(check, self._size, self._threads)):
            row = int(ids.argmin())
            action = int(actions[row])
            raise records.illegal_action(self._rules, self._encoding, states, row, action)
        split_rows(advance, self._size, self._threads)
        self._played = True
        return step

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game, from streams apart from the games'."""
        actions = np.empty(self._size, np.int64)
        streams, by_index = self._action_streams, self._encoding.by_index

        def choose(start: int, stop: int) -> None:
            rows = self._rows[start:stop]
            loops.random_actions(self._states, rows, streams, by_index, actions[start:stop])

        split_rows(choose, self._size, self._threads)
        return actions

    def table(self, row: int) -> Table:
        """A copy of one of the games."""
        rows = np.array([whole_number("the row", row, 0, self._size - 1)])
        return Table._of(self._rules, take_records(self._states, rows))

    def __repr__(self) -> str:
        return f"<Batch of {self._size:,} games of {self._rules}>"

    def _observe(self, step: Step, start: int, stop: int) -> None:
        part = slice(start, stop)
        outputs = step.observation[part], step.action_mask[part]
        records.observe_into(
            self._encoding, self._states, self._rows[part], step.to_move[part], *outputs
        )

    def _new_step(self) -> Step:
        return Step(*[np.empty(shape, dtype) for shape, dtype in self._shapes])

    def _checked_step(self, out: Step) -> Step:
        if not isinstance(out, Step):
            raise CardEnvsError(f"out must be an earlier Step, not a {type(out).__name__}")
        for name, array, (shape, dtype) in zip(Step._fields, out, self._shapes, strict=True):
            fits = isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype
            if not (fits and array.flags.carray):
                raise CardEnvsError(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}"
                )
        return out
