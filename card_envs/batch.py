"""Many games, stepped together."""

import contextlib
import operator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from card_envs.engine import batch_loop
from card_envs.engine.hooks import NO_ACTION
from card_envs.engine.layout import Encoding
from card_envs.engine.move_log import History
from card_envs.engine.reading import require
from card_envs.engine.state import GAME_OVER, Array
from card_envs.engine.streams import checked_seed, derived_seed, row_seeds
from card_envs.engine.threads import MAX_THREADS, split_rows
from card_envs.errors import CardEnvsError, IllegalMoveError, one_of, whole_number
from card_envs.game_array import GameArray, as_actions
from card_envs.ruleset import Rules, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.table import Table

MAX_BATCH = 2**24
_UNFINISHED = "call reset() first: the last step failed or was interrupted"


@dataclass(slots=True, eq=False)
class Step:
    """The arrays that `Batch.reset` and `Batch.step` return, with a row for each game.

    - `observation`, float32 or uint8 (games, features): what the seat to move sees;
    - `action_mask`, bool (games, actions): its legal actions;
    - `to_move`, int64 (games,): that seat;
    - `rewards`, float32 (games, players): each seat's return if this move ended the game, else 0;
    - `terminated`, bool (games,): whether this move ended the game by its rules;
    - `truncated`, bool (games,): whether this move ended the game at its turn limit.

    A finished game restarts in the same step, so `observation`, `action_mask` and `to_move` then
    belong to the new game.
    """

    observation: Array
    action_mask: Array
    to_move: Array
    rewards: Array
    terminated: Array
    truncated: Array


_FIELDS = tuple(field.name for field in fields(Step))
_arrays_of = operator.attrgetter(*_FIELDS)


def _observation_type(dtype: DTypeLike, encoding: Encoding) -> np.dtype[Any]:
    with contextlib.suppress(TypeError, ValueError, SyntaxError):
        dtype = np.dtype(dtype).name
    name = one_of("dtype", dtype, ("float32", "uint8"))
    if name == "uint8" and encoding.by_index:
        raise CardEnvsError('dtype "uint8" needs the "cards" encoding: "moves" holds fractions')
    return np.dtype(name)


class Batch:
    """`size` games that step together, with your code playing every seat. Finished games restart.

    - `seed` and a row's index determine that row's games, whatever `size` and `threads` are.
    - `encoding` is "cards", where an action is a fixed id, or "moves", where it is the index of a
      legal move.
    - `dtype="uint8"` stores the "cards" observation as integers from 0 to 255.
    - `keep_endings=True` keeps each row's last finished game, for `ending(row)`.
    - `keep_history=True` logs the moves, for `table(row).history()`.
    - `positions` are positions or tables that games start from, instead of fresh deals.
    """

    _is_mid_step = False  # whether moves were made that `_follow_up` has not dealt with

    def __init__(
        self,
        game: str,
        size: int,
        *,
        seed: int | None = None,
        encoding: str = "cards",
        dtype: DTypeLike = "float32",
        threads: int = 1,
        keep_endings: bool = False,
        keep_history: bool = False,
        positions: Positions = None,
        **options: Any,
    ) -> None:
        check_keywords(Batch, game, options)
        self._rules, self._starts = read_starts(game, options, positions)
        self._keep_history = keep_history
        self._encoding = self._rules.encoding(encoding)
        self._size = whole_number("the batch size", size, 1, MAX_BATCH)
        self._threads = min(whole_number("threads", threads, 1, MAX_THREADS), self._size)
        self._rows = np.arange(self._size)
        self._shapes = (
            ((self._size, self._encoding.size), _observation_type(dtype, self._encoding)),
            ((self._size, self._encoding.actions), np.dtype(np.bool_)),
            ((self._size,), np.dtype(np.int64)),
            ((self._size, self._rules.players), np.dtype(np.float32)),
            ((self._size,), np.dtype(np.bool_)),
            ((self._size,), np.dtype(np.bool_)),
        )
        endings = self._rules.blank_states(self._size if keep_endings else 0)
        self._endings = GameArray(self._rules, endings)
        self._start(checked_seed(seed))
        self._is_seeded, self._is_unseeded_copy = seed is not None, False

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy of a batch that was never seeded draws a fresh seed at its next reset."""
        vars(self).update(state, _is_unseeded_copy=not state["_is_seeded"])

    def _start(self, seed: int) -> None:
        self._action_streams = row_seeds(derived_seed(seed, "random actions"), self._rows)
        self._seeds = row_seeds(seed, self._rows)
        self._games = GameArray.dealt(
            self._rules, self._seeds, logged=self._keep_history, starts=self._starts
        )
        self._games.seeds = self._seeds  # which the kernel moves on
        self._played = False

    @property
    def game(self) -> str:
        return self._rules.game.name

    @property
    def rules(self) -> Rules:
        """A read-only mapping of every option to its value."""
        return self._rules.public

    @property
    def encoding(self) -> str:
        return self._encoding.key

    @property
    def seeds(self) -> Array:
        """The seed of each game under way: `Table(game, seed=...)` deals it again.

        With `positions`, it picks the position instead.
        """
        return self._seeds.copy()

    def __len__(self) -> int:
        return self._size

    def reset(self, seed: int | None = None) -> Step:
        """Start again from `seed`. Without one, deal the next games, if any move has been made."""
        if seed is not None or self._is_unseeded_copy:
            self._start(checked_seed(seed))
            self._is_seeded, self._is_unseeded_copy = seed is not None, False
        elif self._played:
            batch_loop.advance_seeds(self._seeds, self._rows)
            self._games.begin(self._rows, self._seeds)
            self._played = False
        self._is_mid_step = False
        step = Step(*[np.zeros(*shape) for shape in self._shapes])
        step.to_move[:] = self._games.states["to_move"]
        self._observe(step, 0, self._size)
        return step

    def step(self, actions: Any, *, out: Step | None = None) -> Step:
        """Make one move in each game. If any is illegal, none is made.

        The result is new, and safe to keep. To avoid allocating it, pass an earlier `Step` as
        `out`, and that is overwritten.
        """
        require(not self._is_mid_step, _UNFINISHED)
        actions = as_actions(actions, self._size)
        step = self._new_step() if out is None else self._checked_step(out)
        states, by_index = self._games.states, self._encoding.by_index
        ids = np.empty(self._size, np.int64)
        games = states, self._seeds, self._endings.states

        def check(start: int, stop: int) -> int:
            return batch_loop.check(states, start, stop, actions, by_index, ids)

        def advance(start: int, stop: int) -> None:
            batch_loop.step(*games, start, stop, ids, not by_index, *_arrays_of(step))
            if by_index:
                self._observe(step, start, stop)

        if min(split_rows(check, self._size, self._threads)) == NO_ACTION:
            raise self._refusal(int(ids.argmin()), actions)
        self._played = True  # first, so that `reset` deals again if a user's function raises
        self._is_mid_step = bool(
            self._keep_history or self._starts is not None or self._games.memories
        )
        split_rows(advance, self._size, self._threads)
        if self._is_mid_step:
            self._follow_up(ids, step)
            self._is_mid_step = False
        return step

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game. It does not affect the deals."""
        actions = np.empty(self._size, np.int64)
        streams, by_index = self._action_streams, self._encoding.by_index

        def choose(start: int, stop: int) -> None:
            batch_loop.random_actions(self._games.states, start, stop, streams, by_index, actions)

        split_rows(choose, self._size, self._threads)
        return actions

    def table(self, row: int) -> Table:
        """A copy of one of the games."""
        require(not self._is_mid_step, _UNFINISHED)
        return self._copy_of(self._games, row)

    def ending(self, row: int) -> Table:
        """The last game that finished in a row, as it ended. It needs `keep_endings=True`."""
        if not len(self._endings):
            raise CardEnvsError(
                "this batch keeps no finished games: make it with keep_endings=True"
            )
        table = self._copy_of(self._endings, row)
        if table.to_move is not None:
            raise CardEnvsError(f"no game has finished in row {row} yet")
        return table

    def _copy_of(self, games: GameArray, row: int) -> Table:
        return Table._at(games, whole_number("the row", row, 0, self._size - 1))

    def __repr__(self) -> str:
        return f"<Batch of {self._size:,} games of {self._rules}>"

    def _refusal(self, row: int, actions: Array) -> CardEnvsError:
        state = self._games.states[row]
        if state["truncated"]:  # only a game that failed stays so
            return IllegalMoveError(_UNFINISHED)
        if state["to_move"] == GAME_OVER:
            return IllegalMoveError(
                f"{self._rules.game.title} game {row} was over as soon as it was dealt, and a "
                "Batch needs a move in every game: let set_up leave a forced move that ends it"
            )
        return self._games.illegal_action(self._encoding, row, int(actions[row]))

    def _follow_up(self, ids: Array, step: Step) -> None:
        """Log the moves, and restart from `positions`. The kernel does neither, for speed."""
        games, ended = self._games, np.flatnonzero(step.terminated | step.truncated)
        if self._keep_history:
            games.log.add(self._rows, ids)
            for row in ended.tolist() if len(self._endings) else ():
                self._endings.pasts[row] = games.history(row) or History()
        games.begin(ended, self._seeds[ended])
        if self._starts is not None:
            step.to_move[ended] = seats = games.to_move(ended)
            outputs = step.observation[ended], step.action_mask[ended]
            games.observe_into(self._encoding, ended, seats, *outputs)
            step.observation[ended], step.action_mask[ended] = outputs

    def _observe(self, step: Step, start: int, stop: int) -> None:
        part = slice(start, stop)
        outputs = step.observation[part], step.action_mask[part]
        self._games.observe_into(self._encoding, self._rows[part], step.to_move[part], *outputs)

    def _new_step(self) -> Step:
        return Step(*[np.empty(shape, dtype) for shape, dtype in self._shapes])

    def _checked_step(self, out: Step) -> Step:
        if not isinstance(out, Step):
            raise CardEnvsError(f"out must be an earlier Step, not a {type(out).__name__}")
        for name, array, (shape, dtype) in zip(_FIELDS, _arrays_of(out), self._shapes, strict=True):
            fits = isinstance(array, np.ndarray) and array.shape == shape and array.dtype == dtype
            if not (fits and array.flags.carray):
                raise CardEnvsError(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}"
                )
        return out
