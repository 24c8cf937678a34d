"""Random play under every invariant that the suite relies on."""

import contextlib
import json
import random
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

import numpy as np

from card_envs.declaring.redeal_checks import (
    KeptValues,
    MoveEvidence,
    PrivateMemories,
    check_first_redeals,
)
from card_envs.engine import loops
from card_envs.engine.jit import timed_compilation
from card_envs.engine.move_log import NO_LOG
from card_envs.engine.plain import in_python
from card_envs.engine.reading import require
from card_envs.engine.state import Array, States, copy_states
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.engine.user_code_errors import failure
from card_envs.errors import CardEnvsError, whole_number
from card_envs.game_array import ONLY_ROW
from card_envs.registry import Game, find_game
from card_envs.rendering.phrases import counted
from card_envs.ruleset import Ruleset
from card_envs.seam import games_of, looks_of
from card_envs.table import Table

DEFAULT_GAMES, MAX_GAMES = 100, 1_000_000
DEFAULT_SECONDS = 20  # beside the time that compiling takes
LONGEST_GAME = 20_000  # moves
LONGEST_CALL = 1_000_000  # lines of a user's code, in one move
# Moves of a game for two. Of the later ones, an ever smaller share gets the slow checks.
CHECKED_IN_FULL = 200
_MOVES_SHOWN = 100


class GameFaultError(CardEnvsError):
    """`Table(game, seed=seed, **options)` shows the fault once `moves` are played on it."""

    def __init__(self, problem: str, rules: Ruleset, seed: int, moves: list[str]) -> None:
        self.problem, self.options, self.seed, self.moves = problem, rules.changed(), seed, moves
        options = "".join(f", {name}={value}" for name, value in self.options.items())
        more = f" and {len(moves) - _MOVES_SHOWN:,} more" * (len(moves) > _MOVES_SHOWN)
        played = f", and play {moves[:_MOVES_SHOWN]}{more}" * bool(moves)
        table = f"Table({rules.game.name!r}, seed={seed}{options})"
        super().__init__(f"{problem.rstrip('.')}. To see it, take {table}{played}")


@dataclass(frozen=True)
class Checked:
    """How much play showed no fault."""

    game: str
    games: int
    moves: int
    rule_sets: int

    def __str__(self) -> str:
        return (
            f"{find_game(self.game).title}: no fault in {counted(self.games, 'game')} and "
            f"{counted(self.moves, 'move')}, under {counted(self.rule_sets, 'set')} of options."
        )


def check_game(name: str, games: int | None = None, *, seed: int | None = 0) -> Checked:
    """Look for bugs in a game, by playing random games under random options.

    The first bug raises a `CardEnvsError`, whose `problem`, `seed`, `options` and `moves` describe
    and reproduce it. Without `games`, it plays 100, or as many as it can start in 20 seconds.
    """
    return deque(check_each_game(name, games, seed), maxlen=1)[0]


def check_each_game(name: str, games: int | None, seed: int | None) -> Iterator[Checked]:
    """`check_game`, with the tally after each game."""
    game, seed = find_game(name), checked_seed(seed)
    most = whole_number("games", DEFAULT_GAMES if games is None else games, 1, MAX_GAMES)
    moves, rule_sets, began = 0, set[Ruleset](), time.monotonic()
    compiling: list[float] = []
    kept = game.declared and KeptValues(game.declared.schema)
    for number in range(most):
        trial_seed = derived_seed(seed, "check", number) % 10**6
        rules = _random_rules(game, random.Random(trial_seed)) if number else Ruleset(game)
        trial = _CheckedGame(rules, trial_seed, moves, kept)
        try:
            with timed_compilation(compiling.append):
                trial.play(checks_deals=len(rule_sets | {rules}) > len(rule_sets))
        except Exception as error:
            problem = failure(error, game.files)
            raise GameFaultError(problem, rules, trial_seed, trial.moves) from error
        moves += len(trial.moves)
        rule_sets.add(rules)
        yield Checked(game.name, number + 1, moves, len(rule_sets))
        if games is None and time.monotonic() - began - sum(compiling) >= DEFAULT_SECONDS:
            return


def _random_rules(game: Game, rng: random.Random) -> Ruleset:
    """Each option is at its default, at either end of its range, or anywhere in it."""
    for _ in range(100):
        values = {
            o.name: rng.choice([o.default, o.default, o.low, o.high, rng.randint(o.low, o.high)])
            for o in game.options
        }
        with contextlib.suppress(CardEnvsError):
            return Ruleset(game, values)
    return Ruleset(game)


class _CheckedGame:
    """One game. Each step is taken in plain Python first, where a fault names its line."""

    def __init__(
        self, rules: Ruleset, seed: int, earlier_moves: int, kept: KeptValues | None
    ) -> None:
        self._kept, self._evidence = kept, rules.game.declared and MoveEvidence(rules)
        self._memories = rules.game.declared and PrivateMemories(rules)
        self.moves: list[str] = []
        self._earlier_moves, self._is_declared = earlier_moves, bool(rules.game.files)
        self._rules, self._seed, self._rng = rules, seed, random.Random(seed)

    def play(self, checks_deals: bool) -> None:
        twin = self._rules.blank_states(1)
        self._in_python(loops.deal, twin, ONLY_ROW, np.array([self._seed]))
        table = Table(self._rules.game.name, seed=self._seed, **self._rules)
        require(
            table.to_move is not None,
            "set_up ended the game, and a batch or an environment needs a move in every game. "
            "End it after a first move, even a forced one",
        )
        # Each seat is checked, over every seat's fields.
        in_full = CHECKED_IN_FULL * (2 / min(max(table.players, 2), 6)) ** 2
        while True:
            self._check_twin(table, twin)
            self._check_options(table)
            if table.to_move is None:
                self._check_returns(table)
                self._check_position(table)
                return self._check_ending(table, checks_deals)
            if self._evidence:
                self._in_python(self._evidence.check_knowledge, games_of(table).states)
            is_due = self._rng.random() * (self._earlier_moves + len(self.moves)) < in_full
            if is_due:
                self._check_position(table)
            elif self._is_declared:
                table.position()  # which holds each field to its range
            require(
                len(self.moves) < LONGEST_GAME or not self._is_declared,
                f"the game has not ended after {LONGEST_GAME:,} moves. If it can go on for ever, "
                "count the turns, and at a limit set truncated and end it",
            )
            legal = table.legal_moves()
            require(legal, "there is no legal move, and the game is not over")
            self.moves.append(self._rng.choice(legal))
            action = np.array([table.action_id(self.moves[-1])])
            if is_due or self._is_declared:
                twin = copy_states(games_of(table).states)
                self._in_python(loops.play, twin, ONLY_ROW, action, NO_LOG.actions, NO_LOG.lengths)
            else:
                twin = games_of(table).states
            before = table.copy()
            table.play(self.moves[-1])
            if self._evidence:
                self._evidence.note(games_of(before).states, self.moves[-1])
            if self._memories:
                viewer = (self._seed + len(self.moves)) % table.players
                both = copy_states(games_of(before).states), copy_states(games_of(table).states)
                self._in_python(self._memories.check, *both, action[0], viewer)
            if self._is_declared and (is_due or table.to_move is None):
                listener = self._rng.choice([None, *range(table.players)])
                move = table.history(listener)[-1][1]
                told = before.position(), move, table.position(), self._names, listener
                looks_of(table).narration.narrate(*told)

    @property
    def _names(self) -> list[str]:
        return [f"Seat {seat}" for seat in range(self._rules.players)]

    def _check_ending(self, table: Table, checks_deals: bool) -> None:
        if self._is_declared:
            looks_of(table).narration.ending(table.position(), self._names)
            table.render("svg")
        if self._is_declared and checks_deals:
            self.moves, moves = [], self.moves  # a fault of the deal shows before any move
            check_first_redeals(self._rules, self._seed)
            self.moves = moves

    def _in_python(self, loop: Any, *arguments: Any) -> None:
        with _lines_limited(self._rules.game.files):
            in_python(loop)(*arguments)

    def _check_twin(self, table: Table, twin: States) -> None:
        differing = ", ".join(_differences(twin, games_of(table).states))
        require(
            not differing,
            f"the same seed and moves gave two results, in {differing}. Take all chance from "
            "shuffle, random_card or random_below",
        )

    def _check_options(self, table: Table) -> None:
        for name, value in self._rules.items():
            require(
                games_of(table).states[name][0] == value,
                f"the option {name} was changed, which would carry over to a batch's next game. "
                "Keep what changes in a field",
            )

    def _check_position(self, table: Table) -> None:
        games, position = games_of(table), table.position()
        legal = np.bitwise_count(games.states["legal"]).sum()
        require(len(table.legal_moves()) == legal, "two legal moves have one name")
        try:
            reopened = Table.from_position(json.loads(json.dumps(position)))
        except CardEnvsError as error:
            raise CardEnvsError(f"the position is not one that could be saved: {error}") from None
        require(
            reopened.position() == position
            and reopened.legal_moves() == table.legal_moves()
            and reopened.returns() == table.returns(),
            "the position does not survive saving: it opens as another game",
        )
        for seat in range(table.players):
            self._check_bounds(table, seat)
            require(
                not self._first_change(table, reopened, seat),
                f"the position does not survive saving: seat {seat} then sees something else",
            )
            if table.to_move is not None:
                self._check_secrets(table, seat)

    def _check_bounds(self, table: Table, seat: int) -> None:
        if self._is_declared:
            observation = np.empty((1, self._rules.encoding("cards").size), np.float32)
            mask = np.empty((1, self._rules.encoding("cards").actions), np.bool_)
            states, seats = games_of(table).states, np.array([seat])
            self._in_python(loops.observe_cards, states, ONLY_ROW, seats, observation, mask)
        for key, encoding in self._rules.encodings.items():
            observation, (low, high) = table.observe(seat, key), encoding.bounds()
            for entry in np.flatnonzero(~((low <= observation) & (observation <= high)))[:1]:
                raise CardEnvsError(
                    f"seat {seat}'s {key!r} observation is outside its bounds: "
                    f"{encoding.field_at(entry).name} is {observation[entry]:g}, "
                    f"not from {low[entry]:g} to {high[entry]:g}"
                )

    def _check_secrets(self, table: Table, seat: int) -> None:
        seeds = self._rng.randrange(10**6), self._rng.randrange(10**6)
        if self._is_declared:
            twin = copy_states(games_of(table).states)
            self._in_python(loops.redeal, twin, ONLY_ROW, np.array([seat]), np.array(seeds[:1]))
        other, call = table.redeal(seat, seeds[0]), f"redeal({seat}, seed={seeds[0]})"
        view, other_view = table.view(seat), other.view(seat)
        changed = [key for key in view if view[key] != other_view[key]]
        require(not changed, f"{call} changes what seat {seat} sees: {', '.join(changed)}")
        leak = self._first_change(table, other, seat)
        require(not leak, f"something hidden from seat {seat} leaks: {call} changes {leak}")
        # What is left of the truth after a redeal, a Player could read.
        left = _differences(*(games_of(t.redeal(seat, seeds[1])).states for t in (table, other)))
        require(
            not left,
            f"something hidden from seat {seat} outlasts a redeal, in {', '.join(left)}: the "
            "result must depend only on what the seat sees",
        )
        if self._evidence and self._kept:
            self._check_reach(table, seat, seeds[1])
            self._evidence.check(games_of(table).states, games_of(other).states, seat, call)
            self._kept.check(games_of(table), seat, seeds[1])

    def _check_reach(self, table: Table, seat: int, seed: int) -> None:
        """Two deals with one view must get the same redeal, or it keeps some hidden cards."""
        view, names = table.view(seat), self._rules.game.deck.names
        try:
            guess = Table.from_view(_hiding_only_cards(view, table.position(), names), seed)
        except CardEnvsError:
            return  # not every deal fits its rules
        if guess.view(seat) != view:
            return
        left = _differences(*(games_of(t.redeal(seat, seed)).states for t in (table, guess)))
        require(not left, f"a redeal for seat {seat} keeps hidden cards, in {', '.join(left)}")

    def _first_change(self, table: Table, other: Table, seat: int) -> str:
        """The first thing that tells two tables apart for a seat, or ""."""
        if seat == table.to_move and table.legal_moves() != other.legal_moves():
            return "its legal moves"
        for key, encoding in self._rules.encodings.items():
            for entry in np.flatnonzero(table.observe(seat, key) != other.observe(seat, key))[:1]:
                return f"{encoding.field_at(entry).name} in its {key!r} observation"
        leads: Array = np.empty((2, 1))
        for shown, lead in zip((table, other), leads, strict=True):
            loops.write_leads(games_of(shown).states, ONLY_ROW, np.array([seat]), lead)
        return "its lead" * bool(leads[0] != leads[1])

    def _check_returns(self, table: Table) -> None:
        paid = np.empty((1, table.players))
        self._in_python(loops.write_rewards, games_of(table).states, ONLY_ROW, paid)
        returns, largest = table.returns(), self._rules.largest_return
        outcome = self._rules.outcome
        for side in outcome.sides:
            is_alike = len({returns[seat] for seat in side}) == 1
            require(is_alike, f"the returns {returns} differ among {side}, who win together")
        total = sum(returns[side[0]] for side in outcome.sides)
        require(
            outcome.is_shared or abs(total) < 1e-6 * largest,
            f"the returns {returns} do not sum to zero"
            + ", each team counted once" * outcome.has_teams,
        )
        require(
            max(map(abs, returns)) <= largest * (1 + 1e-9),
            f"the returns {returns} go beyond largest_return={largest:g}: give register_game the "
            "most that a seat can win or lose",
        )


def _hiding_only_cards(seen: Any, truth: Any, cards: tuple[str, ...]) -> Any:
    """A view, or a part of one, with the truth in the place of each hidden value but a card."""
    if isinstance(seen, dict):
        return {key: _hiding_only_cards(part, truth[key], cards) for key, part in seen.items()}
    if isinstance(seen, list):
        return [_hiding_only_cards(*parts, cards) for parts in zip(seen, truth, strict=True)]
    return truth if seen is None and truth not in cards else seen


def _differences(one: States, other: States) -> list[str]:
    if one.tobytes() == other.tobytes():
        return []
    return [name for name in one.dtype.names or () if not np.array_equal(one[name], other[name])]


@contextlib.contextmanager
def _lines_limited(files: frozenset[str]) -> Iterator[None]:
    """Stop a loop in these files that would never end."""
    lines = 0

    def count_line(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        require(lines < LONGEST_CALL, "this loop does not end")
        return count_line if frame.f_code.co_filename in files else None

    if not files or sys.gettrace():  # a debugger keeps its place
        yield
        return
    sys.settrace(count_line)
    try:
        yield
    finally:
        sys.settrace(None)
