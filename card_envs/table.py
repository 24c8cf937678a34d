"""One game, played by move names."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, overload

import numpy as np

from card_envs.engine import loops
from card_envs.engine.move_log import History
from card_envs.engine.reading import Position, read_cards, require
from card_envs.engine.state import GAME_OVER, Array, Record, record
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import CardEnvsError, IllegalMoveError, one_of, quoted, whole_number
from card_envs.game_array import ONLY_ROW, GameArray
from card_envs.registry import Game, find_game
from card_envs.rendering.modes import MODES, picture
from card_envs.rendering.phrases import listed
from card_envs.rendering.plain_text import in_words
from card_envs.rendering.viewpoint import Observer, Viewpoint
from card_envs.ruleset import Rules, Ruleset, check_keywords

POSITION_VERSION = 1


class Table:
    """One game of `game` (such as "survive", or your own), under any of its options or a `preset`.

    The same seed gives the same cards; without one the deal is fresh.
    """

    def __init__(self, game: str, *, seed: int | None = None, **options: Any) -> None:
        check_keywords(Table, game, options)
        self._games = GameArray.dealt(Ruleset(game, options), np.array([checked_seed(seed)]))
        self._games.pasts[0] = History()

    @classmethod
    def from_position(cls, position: Mapping[str, Any], seed: int | None = 0) -> Self:
        """The game that `position()` describes. `seed` decides the shuffles still to come."""
        return cls._read(position, seed, None)

    @classmethod
    def _read(cls, position: Mapping[str, Any], seed: int | None, game: Game | None) -> Self:
        """A position that names `game` is read as that, even if it has since been replaced."""
        require(
            isinstance(position, Mapping), f"a position must be an object, not {quoted(position)}"
        )
        fields = {_cleaned(key): value for key, value in position.items()}
        require(len(fields) == len(position), "the position has a key twice")
        version = fields.pop("version", POSITION_VERSION)
        require(
            version == POSITION_VERSION,
            f"the position has version {quoted(version)}, and this release of card-envs reads "
            f"version {POSITION_VERSION}",
        )
        require("game" in fields, "the position lacks 'game'")
        named = find_game(fields.pop("game"))
        game = game if game and game.name == named.name else named
        rules = Ruleset(game, fields.pop("rules", None))
        states = rules.blank_states(1)
        states["stream"] = derived_seed(checked_seed(seed), "position")
        rules.game.read_position(record(states, 0), fields)
        loops.find_legal_moves(states)
        games = GameArray(rules, states)
        games.pasts[0] = History()
        return cls._at(games, 0)

    @classmethod
    def from_view(cls, view: Mapping[str, Any], seed: int | None = 0) -> Self:
        """A game of which `view(seat)` gives this view. `seed` deals the hidden cards.

        A list may be typed as "7h 10s", a number stands for that many hidden cards, and what
        follows from the rest may be left out.
        """
        game, seed = game_of("view", view), checked_seed(seed)
        return cls.from_position(game.deal_view(dict(view), seed), seed)

    @classmethod
    def _at(cls, games: GameArray, row: int) -> Self:
        table = cls.__new__(cls)
        table._games = games.one(row)
        return table

    @property
    def _rules(self) -> Ruleset:
        return self._games.rules

    @property
    def _state(self) -> Record:
        return record(self._games.states, 0)

    @property
    def game(self) -> str:
        return self._rules.game.name

    @property
    def rules(self) -> Rules:
        """A read-only mapping of every option to its value."""
        return self._rules.public

    @property
    def players(self) -> int:
        return self._rules.players

    @property
    def to_move(self) -> int | None:
        """The seat that must decide, or None when the game is over."""
        seat = int(self._games.states["to_move"][0])
        return None if seat == GAME_OVER else seat

    @property
    def truncated(self) -> bool:
        """Whether the game was stopped by its turn limit."""
        return bool(self._games.states["truncated"][0])

    def legal_moves(self) -> list[str]:
        """The legal moves' names, in order of action id and of the "moves" encoding's rows."""
        return list(self._games.legal_moves(0))

    def history(self, seat: int | None = None) -> list[tuple[int, str]]:
        """Each move's seat and name, since the deal or the position that the game started from.

        Secret moves are masked, except those of `seat`. After `redeal(n)`, `seat` defaults to n.
        """
        if (past := self._games.history(0)) is None:
            raise CardEnvsError("this game's moves were not kept: a Batch needs keep_history=True")
        hearer = past.hearer if seat is None else self._checked_seat(seat)
        return past.heard_by(hearer, self._rules.game.secret_moves).moves()

    def action_id(self, move: str) -> int:
        """The id of a legal move in the "cards" encoding."""
        legal = self._games.legal_moves(0)
        is_text = isinstance(move, str)
        spell = self._rules.game.spelling
        action = legal.get(move if move in legal else spell(move)) if is_text else None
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
        if isinstance(move, numbers.Integral) and not isinstance(move, bool):
            action = int(move)
            if action not in self._games.legal_moves(0).values():
                raise self._games.illegal_action(self._rules.encoding("cards"), 0, action)
        else:
            action = self.action_id(move)  # type: ignore[arg-type]
        if shuffle is None:
            # A user's function may fail half way, so it works on a copy.
            games = self._games.one(0) if self._rules.game.files else self._games
            if (past := games.history(0)) is not None:
                games.pasts[0] = past.then([(self.to_move or 0, games.move_name(0, action))])
            games.play(ONLY_ROW, np.array([action]))
            self._games = games
            return
        trial = self.copy()
        trial.play(action)
        trial._impose_shuffle(shuffle)
        self._games = trial._games

    def last_shuffle(self) -> list[str] | None:
        """The deck that the last move shuffled, top card first, or None if it shuffled none."""
        return self._rules.game.last_shuffle(self._state)

    def _impose_shuffle(self, shuffle: Sequence[str]) -> None:
        shuffled = self.last_shuffle()
        if shuffled is None:
            raise CardEnvsError("a shuffle was given for a move that shuffles nothing")
        cards = read_cards("the shuffle", shuffle)
        require(
            sorted(cards) == sorted(read_cards("the deck", shuffled)),
            f"the shuffle must hold exactly these cards: {', '.join(sorted(shuffled))}",
        )
        self._rules.game.impose_shuffle(self._state, cards)
        loops.find_legal_moves(self._games.states)

    def observe(self, seat: int, encoding: str = "cards") -> Array:
        """What a seat knows, as a fresh float32 vector."""
        return self._observe(seat, encoding)[0]

    def action_mask(self, seat: int, encoding: str = "cards") -> Array:
        """Which actions a seat may take, as bools: none unless it is to move."""
        return self._observe(seat, encoding)[1]

    def _observe(self, seat: int, encoding: str) -> tuple[Array, Array]:
        seats = np.array([self._checked_seat(seat)])
        chosen = self._rules.encoding(encoding)
        observations, masks = self._games.observe(chosen, ONLY_ROW, seats)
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
        """Each seat's return: all 0 until the end."""
        return [float(r) for r in self._games.returns(ONLY_ROW)[0]]

    def position(self) -> Position:
        """The whole game, hidden cards included, as an object that `json` can write."""
        fields = self._rules.game.write_position(self._state)
        return {"game": self.game, "rules": dict(self._rules), **fields}

    def view(self, seat: int) -> Position:
        """The position as a seat knows it, with None in the place of each hidden card."""
        return self._rules.game.looks.view(self.position(), self._checked_seat(seat))

    @overload
    def render(self, mode: Literal["ansi", "svg", "text"] = ..., seat: Observer = ...) -> str: ...
    @overload
    def render(self, mode: Literal["rgb_array"], seat: Observer = ...) -> Array: ...
    @overload
    def render(self, mode: str, seat: Observer = ...) -> str | Array: ...
    def render(self, mode: str = "ansi", seat: Observer = None) -> str | Array:
        """A picture: coloured text ("ansi"), "svg", or (height, width, 3) uint8 ("rgb_array").

        Or "text": the same and the legal moves, in plain words. It shows what `seat` sees, by
        default the mover; `seat="all"` turns the hands face up.
        """
        mode, viewpoint = one_of("render mode", mode, MODES), self._viewpoint(seat, None)
        if mode != "text":
            return picture(viewpoint, mode)
        sees_all = isinstance(seat, str)
        observer = "All cards are shown" if sees_all else f"You are seat {viewpoint.seat}"
        moves = self.legal_moves() if sees_all or viewpoint.seat == self.to_move else []
        return in_words(viewpoint, f"{self._rules}. {observer}.".replace("!.", "!"), moves)

    def _viewpoint(self, seat: Observer, names: Sequence[str] | None) -> Viewpoint:
        game, names = self._rules.game, names or [f"Seat {n}" for n in range(self.players)]
        if isinstance(seat, str):
            one_of("seat", seat, ["all"])
            view, near = self.position(), 0
        else:
            near = (self.to_move or 0) if seat is None else self._checked_seat(seat)
            view = self.view(near)
        return Viewpoint(game.title, game.looks, view, near, names, self._status(names))

    def _status(self, names: Sequence[str]) -> str:
        if self.to_move is not None:
            return f"{names[self.to_move]} to move"
        returns, outcome = self.returns(), self._rules.outcome
        if outcome.is_shared and not self.truncated:
            return f"Game over, with a return of {returns[0]:g}"
        if (best := max(returns)) > min(returns):
            winners = listed(name for name, won in zip(names, returns, strict=True) if won == best)
            return f"{winners} won" + f" ({best:+g})" * outcome.counts_points
        return "Drawn at the turn limit" if self.truncated else "Drawn"

    def _repr_svg_(self) -> str:
        return self.render("svg")

    def redeal(self, seat: int, seed: int | None = None) -> Self:
        """A copy in which all that a seat cannot see is dealt again, future shuffles included."""
        table = self.copy()
        seats, seeds = np.array([self._checked_seat(seat)]), np.array([checked_seed(seed)])
        table._games.redeal(ONLY_ROW, seats, seeds)
        return table

    def copy(self) -> Self:
        """A game that goes on identically, and apart from this one."""
        return self._at(self._games, 0)

    __copy__ = copy

    def __repr__(self) -> str:
        standing = "over" if self.to_move is None else f"seat {self.to_move} to move"
        return f"<Table of {self._rules}: {standing}>"

    def _checked_seat(self, seat: object) -> int:
        return whole_number("seat", seat, 0, self.players - 1)


def game_of(what: str, given: Mapping[str, Any]) -> Game:
    """The game that a position or a view names."""
    require(isinstance(given, Mapping), f"a {what} must be an object, not {quoted(given)}")
    names = [name for key, name in given.items() if _cleaned(key) == "game"]
    require(names, f"the {what} lacks 'game'")
    return find_game(names[0])


def _cleaned(key: object) -> str:
    return key.strip().lower() if isinstance(key, str) else quoted(key)
