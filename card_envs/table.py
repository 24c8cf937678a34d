"""One game, played by move names."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, overload

import numpy as np

from card_envs import game_array
from card_envs.engine import loops
from card_envs.engine.notation import clean_move
from card_envs.engine.reading import Position, read_cards, require
from card_envs.engine.state import GAME_OVER, Array, States, copy_states
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import CardEnvsError, IllegalMoveError, quoted, whole_number
from card_envs.rendering import render as showing
from card_envs.rendering.render import Observer
from card_envs.ruleset import Ruleset

POSITION_VERSION = 1
_ONLY_ROW = np.zeros(1, np.int64)


class Table:
    """One game of `game` ("survive" or "supply"), under any of its options or a `preset`.

    The same seed gives the same cards; without one the deal is fresh.
    """

    def __init__(self, game: str, *, seed: int | None = None, **options: Any) -> None:
        self._rules = Ruleset(game, options)
        self._states = game_array.new_games(self._rules, np.array([checked_seed(seed)]))

    @classmethod
    def from_position(cls, position: Mapping[str, Any], seed: int | None = 0) -> Self:
        """The game that `position()` describes. `seed` decides the shuffles still to come."""
        require(
            isinstance(position, Mapping), f"a position must be an object, not {quoted(position)}"
        )
        fields = {str(key).strip().lower(): value for key, value in position.items()}
        require(len(fields) == len(position), "the position has a key twice")
        version = fields.pop("version", POSITION_VERSION)
        require(
            version == POSITION_VERSION,
            f"the position has version {quoted(version)}, and this release of card-envs reads "
            f"version {POSITION_VERSION}",
        )
        require("game" in fields, "the position lacks 'game'")
        rules = Ruleset(fields.pop("game"), fields.pop("rules", None))
        states = rules.blank_states(1)
        rules.game.read_position(game_array.record(states, 0), fields)
        states["stream"] = derived_seed(checked_seed(seed), "position")
        loops.find_legal_moves(states)
        return cls._of(rules, states)

    @classmethod
    def _of(cls, rules: Ruleset, states: States) -> Self:
        """A table over an array of one record, which it does not copy."""
        table = cls.__new__(cls)
        table._rules, table._states = rules, states
        return table

    @property
    def game(self) -> str:
        return self._rules.game.name

    @property
    def rules(self) -> Ruleset:
        """A read-only mapping of every option to its value."""
        return self._rules

    @property
    def players(self) -> int:
        return self._rules.players

    @property
    def to_move(self) -> int | None:
        """The seat that must decide, or None when the game is over."""
        seat = int(self._states["to_move"][0])
        return None if seat == GAME_OVER else seat

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by its turn limit."""
        return bool(self._states["truncated"][0])

    def legal_moves(self) -> list[str]:
        """In order of action id, which is also the order of the "moves" encoding's rows."""
        return list(game_array.legal_moves(self._rules, self._states, 0))

    def action_id(self, move: str) -> int:
        """The id of a legal move in the "cards" encoding."""
        legal = game_array.legal_moves(self._rules, self._states, 0)
        action = legal.get(clean_move(move[:100])) if isinstance(move, str) else None
        if action is None:
            choices = f"Legal moves: {', '.join(legal)}" if legal else "The game is over"
            raise IllegalMoveError(
                f"{quoted(move)} is not a legal move in this {self._rules.game.title} position. "
                + choices
            )
        return action

    def play(self, move: str | int, *, shuffle: Sequence[str] | None = None) -> None:
        """Make a move, given by name or by "cards" id. An illegal one changes nothing.

        `shuffle` imposes the outcome of the reshuffle that the move causes: see `last_shuffle`.
        """
        if isinstance(move, np.ndarray) and move.ndim == 0:
            move = move.item()
        is_id = isinstance(move, numbers.Integral) and not isinstance(move, bool)
        action = int(move) if is_id else self.action_id(move)  # type: ignore[arg-type]
        cards = self._rules.encoding("cards")
        if not 0 <= action < cards.actions:
            raise game_array.illegal_action(self._rules, cards, self._states, 0, action)
        ids = game_array.legal_ids(self._rules, cards, self._states, _ONLY_ROW, [action])
        if shuffle is None:
            loops.play(self._states, _ONLY_ROW, ids)
            return
        trial = self.copy()
        trial.play(action)
        trial._impose_shuffle(shuffle)
        self._states[:] = trial._states

    def last_shuffle(self) -> list[str] | None:
        """The deck that the last move shuffled, top card first, or None if it shuffled none."""
        return self._rules.game.last_shuffle(game_array.record(self._states, 0))

    def _impose_shuffle(self, shuffle: Sequence[str]) -> None:
        shuffled = self.last_shuffle()
        if shuffled is None:
            raise CardEnvsError("a shuffle was given for a move that shuffles nothing")
        cards = read_cards("the shuffle", shuffle)
        require(
            sorted(cards) == sorted(read_cards("the deck", shuffled)),
            f"the shuffle must hold exactly these cards: {', '.join(sorted(shuffled))}",
        )
        self._rules.game.impose_shuffle(game_array.record(self._states, 0), cards)
        loops.find_legal_moves(self._states)

    def observe(self, seat: int, encoding: str = "cards") -> Array:
        """What a seat knows, as a fresh float32 vector."""
        return self._observe(seat, encoding)[0]

    def action_mask(self, seat: int, encoding: str = "cards") -> Array:
        """Which actions a seat may take, as bools: none unless it is to move."""
        return self._observe(seat, encoding)[1]

    def _observe(self, seat: int, encoding: str) -> tuple[Array, Array]:
        seats = np.array([self._checked_seat(seat)])
        chosen = self._rules.encoding(encoding)
        observations, masks = game_array.observe(chosen, self._states, _ONLY_ROW, seats)
        return observations[0], masks[0]

    def decode(self, observation: Any, encoding: str = "cards") -> dict[str, Any]:
        """The named fields of an observation of a game with these rules."""
        chosen = self._rules.encoding(encoding)
        require(
            np.shape(observation) == (chosen.size,),
            f"a {chosen.name!r} observation of {self._rules} has shape ({chosen.size},), "
            f"not {np.shape(observation)}",
        )
        return chosen.decode(np.asarray(observation))

    def returns(self) -> list[float]:
        """A reward for each seat: all 0 until the end."""
        return [float(r) for r in game_array.returns(self._rules, self._states, _ONLY_ROW)[0]]

    def position(self) -> Position:
        """The whole game, hidden cards included, as an object that `json` can write."""
        fields = self._rules.game.write_position(game_array.record(self._states, 0))
        return {"game": self.game, "rules": dict(self._rules), **fields}

    def view(self, seat: int) -> Position:
        """The position as a seat knows it, with None in the place of each hidden card."""
        return showing.view_of(self, seat)

    @overload
    def render(self, mode: Literal["ansi", "svg"] = ..., seat: Observer = ...) -> str: ...
    @overload
    def render(self, mode: Literal["rgb_array"], seat: Observer = ...) -> Array: ...
    @overload
    def render(self, mode: str, seat: Observer = ...) -> str | Array: ...
    def render(self, mode: str = "ansi", seat: Observer = None) -> str | Array:
        """A picture: coloured text ("ansi"), "svg", or (height, width, 3) uint8 ("rgb_array").

        It shows what `seat` sees, by default the mover; `seat="all"` turns the hands face up.
        """
        return showing.render(self, mode, seat)

    def _repr_svg_(self) -> str:
        return self.render("svg")

    def redeal(self, seat: int, seed: int | None = None) -> Self:
        """A copy in which all that a seat cannot see is dealt again, future shuffles included."""
        table = self.copy()
        seats, seeds = np.array([self._checked_seat(seat)]), np.array([checked_seed(seed)])
        loops.redeal(table._states, _ONLY_ROW, seats, seeds)
        return table

    def copy(self) -> Self:
        """A game that goes on identically, and apart from this one."""
        return self._of(self._rules, copy_states(self._states))

    __copy__ = copy

    def __repr__(self) -> str:
        standing = "over" if self.to_move is None else f"seat {self.to_move} to move"
        return f"<Table of {self._rules}: {standing}>"

    def _checked_seat(self, seat: object) -> int:
        return whole_number("seat", seat, 0, self.players - 1)
