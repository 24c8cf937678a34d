"""Games under way: what a `Table`, a `Batch`, an environment and the arena all hold."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from card_envs.engine import features, loops
from card_envs.engine.layout import Encoding
from card_envs.engine.move_log import NO_LOG, History, MoveLog
from card_envs.engine.state import GAME_OVER, Array, States, copy_states, put_states, take_states
from card_envs.engine.streams import derived_seed
from card_envs.engine.threads import split_rows, threads_worth_using
from card_envs.errors import CardEnvsError, IllegalMoveError, quoted
from card_envs.rendering.phrases import counted
from card_envs.ruleset import Ruleset

ONLY_ROW = np.zeros(1, np.int64)
_NO_SEED = -1


class GameArray:
    """A state for each game, hidden cards included. With `logged`, their moves are kept too.

    `rows` picks games, and the arrays beside it have an entry for each. Actions are "cards" ids,
    and are trusted to be legal.
    """

    def __init__(
        self, rules: Ruleset, states: States, *, logged: bool = False, starts: States | None = None
    ) -> None:
        self.rules, self.states = rules, states
        self.starts = starts  # the positions that games begin from, in the place of deals
        self.seeds: Array | None = None  # of each game's deal, for error messages
        self.memories: dict[int, dict[Any, Any]] = {}  # by row: what agents keep until it ends
        self.pasts: dict[int, History] = {}  # by row: the moves that have been named so far
        self.log = NO_LOG
        if logged:
            self.log = MoveLog(len(states))
            # Where each game stood after its past, and how much of the log that is.
            self._named_states, self._named = copy_states(states), np.zeros(len(states), np.int64)

    @classmethod
    def dealt(
        cls, rules: Ruleset, seeds: Array, *, logged: bool = False, starts: States | None = None
    ) -> Self:
        games = cls(rules, rules.blank_states(len(seeds)), logged=logged, starts=starts)
        games.begin(games.rows, seeds)
        return games

    @classmethod
    def joined(cls, parts: Sequence["GameArray"], *, logged: bool = False) -> Self:
        """Copies of games that have the same rules."""
        rules = parts[0].rules
        states = np.concatenate([part.states.view(np.uint8) for part in parts])
        games = cls(rules, states.view(rules.game.state), logged=logged)
        if any(part.is_logged or part.pasts for part in parts):
            pasts = (part.history(row) for part in parts for row in range(len(part)))
            games.pasts = {row: past for row, past in enumerate(pasts) if past is not None}
        return games

    @property
    def is_logged(self) -> bool:
        return len(self.log.lengths) > 0

    def __len__(self) -> int:
        return len(self.states)

    @property
    def rows(self) -> Array:
        return np.arange(len(self.states))

    def take(self, rows: Array, *, logged: bool = False) -> "GameArray":
        """Copies of some of the games, without memories. Only `logged` ones keep their history."""
        games = GameArray(self.rules, take_states(self.states, rows), logged=logged)
        if logged:
            pasts = map(self.history, rows.tolist())
            games.pasts = {row: past for row, past in enumerate(pasts) if past is not None}
        return games

    def one(self, row: int) -> "GameArray":
        """A copy of one game, with its history if that is known."""
        game = GameArray(self.rules, copy_states(self.states[row : row + 1]))
        if self.seeds is not None and self.starts is None:
            game.seeds = self.seeds[row : row + 1].copy()
        if (past := self.history(row)) is not None:
            game.pasts[0] = past
        return game

    def begin(self, rows: Array, seeds: Array, starts: States | None = None) -> None:
        """Put in each row the game that `Table` deals from its seed.

        With `starts`, the seed modulo their number picks one, and the seed decides later shuffles.
        """
        is_usual, starts = starts is None, self.starts if starts is None else starts
        if starts is None:
            loops.deal(self.states, rows, seeds)
        else:
            put_states(self.states, rows, take_states(starts, seeds % len(starts)))
            self.states["stream"][rows] = [derived_seed(s, "position") for s in seeds.tolist()]
        if self.seeds is None:
            self.seeds = np.zeros(len(self), np.int64)
        self.seeds[rows] = seeds if is_usual else _NO_SEED
        if self.is_logged:
            self.log.lengths[rows] = self._named[rows] = 0
            put_states(self._named_states, rows, take_states(self.states, rows))
        for row in rows.tolist() if self.pasts or self.memories else ():
            self.pasts.pop(row, None)
            self.memories.pop(row, None)

    def history(self, row: int) -> History | None:
        """A game's moves so far, secret ones too, or None if they were not kept."""
        if not self.is_logged:
            return self.pasts.get(row)
        past = self.pasts.get(row) or History()
        actions = self.log.actions[row, self._named[row] : self.log.lengths[row]].astype(np.int64)
        if len(actions):
            told = np.empty((2, len(actions)), np.int64)
            loops.play_and_name(self._named_states, row, actions, told[0], told[1])
            seats, names = told.tolist()
            move_names = map(self.rules.game.move_names.__getitem__, names)
            past = past.then(zip(seats, move_names, strict=True))
            self._named[row] += len(actions)
        self.pasts[row] = past
        return past

    def whereabouts(self, row: int) -> str:
        """A game's deal and move, as far as they are known, for an error message."""
        where, past = str(self.rules), self.history(row)
        if self.seeds is not None and (seed := int(self.seeds[row])) != _NO_SEED:
            start = "" if self.starts is None else f"position {seed % len(self.starts)} with "
            where += f", dealt from {start}seed {seed}"
        return where + ("" if past is None else f", after {counted(past.length, 'move')}")

    def play(self, rows: Array, actions: Array) -> None:
        may_be_full = True  # if a user's function raises, the kernel does not get to say
        try:
            may_be_full = loops.play(self.states, rows, actions, self.log.actions, self.log.lengths)
        finally:
            if may_be_full:
                self.log.make_room()

    def redeal(self, rows: Array, seats: Array, seeds: Array) -> None:
        """In fresh copies, replace all that each game's seat cannot see, and future shuffles."""
        if secret_moves := self.rules.game.secret_moves:
            for row, seat in zip(rows.tolist(), seats.tolist(), strict=True):
                if row in self.pasts:
                    self.pasts[row] = self.pasts[row].heard_by(seat, secret_moves)
        loops.redeal(self.states, rows, seats, seeds)
        self.seeds = None
        if self.is_logged:
            put_states(self._named_states, rows, take_states(self.states, rows))

    def to_move(self, rows: Array) -> Array:
        """The seat to move in each game, or GAME_OVER."""
        return self.states["to_move"][rows].astype(np.int64)

    def returns(self, rows: Array) -> Array:
        """Each seat's return, in shape (rows, players)."""
        rewards = np.empty((len(rows), self.rules.players))
        loops.write_rewards(self.states, rows, rewards)
        return rewards

    def observe(
        self, encoding: Encoding, rows: Array, seats: Array, threads: int = 1
    ) -> tuple[Array, Array]:
        """Fresh observations and masks. The mask of a seat that is not to move is all false."""
        observations = np.empty((len(rows), encoding.size), np.float32)
        masks = np.empty((len(rows), encoding.actions), np.bool_)

        def write(start: int, stop: int) -> None:
            own = slice(start, stop)
            self.observe_into(encoding, rows[own], seats[own], observations[own], masks[own])

        split_rows(write, len(rows), threads_worth_using(len(rows), threads))
        return observations, masks

    def observe_into(
        self, encoding: Encoding, rows: Array, seats: Array, observations: Array, masks: Array
    ) -> None:
        if encoding.by_index:
            features.observe(encoding, self.states, rows, seats, observations, masks)
        else:
            loops.observe_cards(self.states, rows, seats, observations, masks)

    def legal_moves(self, row: int) -> dict[str, int]:
        """The action id of each legal move by its name, in order of id."""
        listed = np.empty((2, self.rules.encoding("moves").actions), np.int64)
        moves = loops.list_legal(self.states, row, listed[0], listed[1])
        actions, names = listed[:, :moves].tolist()
        return dict(zip(map(self.rules.game.move_names.__getitem__, names), actions, strict=True))

    def count_moves(self, rows: Array) -> Array:
        """The number of legal moves in each game."""
        counts = np.empty(len(rows), np.int64)
        loops.count_moves(self.states, rows, counts)
        return counts

    def name_indices(self, rows: Array, actions: Array) -> Array:
        """Each action's place in the game's `move_names`."""
        names = np.empty(len(rows), np.int64)
        loops.name_moves(self.states, rows, actions, names)
        return names

    def move_name(self, row: int, action: int) -> str:
        [index] = self.name_indices(np.array([row]), np.array([action]))
        return self.rules.game.move_names[int(index)]

    def in_encoding(self, encoding: Encoding, rows: Array, actions: Array) -> Array:
        """Legal action ids as the actions of an encoding."""
        converted = np.array(actions, np.int64)
        if encoding.by_index:
            loops.ids_to_indices(self.states, rows, converted)
        return converted

    def legal_ids(self, encoding: Encoding, rows: Array, actions: Any) -> Array:
        """The action ids for a user's actions, all of which must be legal."""
        actions = as_actions(actions, len(rows))
        ids = np.empty(len(rows), np.int64)
        illegal = loops.check_actions(self.states, rows, actions, encoding.by_index, ids)
        if illegal != loops.ALL_LEGAL:
            raise self.illegal_action(encoding, int(rows[illegal]), int(actions[illegal]))
        return ids

    def illegal_action(self, encoding: Encoding, row: int, action: int) -> IllegalMoveError:
        """The error that names the game, the action and the legal ones."""
        where = self.rules.game.title + (f" game {row}" if len(self) > 1 else "")
        if self.states["to_move"][row] == GAME_OVER:
            return IllegalMoveError(f"{where} is over, so action {quoted(action)} is not legal")
        moves = self.legal_moves(row)
        numbers = range(len(moves)) if encoding.by_index else moves.values()
        legal = ", ".join(f"{number} ({name})" for number, name in zip(numbers, moves, strict=True))
        if not 0 <= action < encoding.actions:
            problem = f"action {quoted(action)} is out of range (0 to {encoding.actions - 1})"
        elif encoding.by_index or (name := self.move_name(row, action)) in moves:
            problem = f"action {action} is not legal"
        else:
            problem = f"action {action} ({name}) is not legal"
        return IllegalMoveError(f"{problem} in {where}. The action mask allows: {legal}")


def as_actions(actions: Any, size: int) -> Array:
    """A user's actions as an int64 array with one for each game."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise CardEnvsError(f"actions must be an array of whole numbers: {error}") from None
    if array.dtype.kind not in "iu":
        raise CardEnvsError(f"actions must be whole numbers, not of type {array.dtype}")
    if array.shape != (size,):
        raise CardEnvsError(f"actions must have shape ({size},), one a game, not {array.shape}")
    # Any other kind of array would make numba compile again.
    is_usual = array.dtype == np.int64 and array.flags.carray
    return array if is_usual else np.require(array, np.int64, ["C", "W"])
