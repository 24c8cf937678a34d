"""All that a user gave for a game, and the hooks and the `Game` that are made of it."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numba
import numpy as np

from card_envs.declared import observations
from card_envs.declared.cells import cells_of, redeal_hidden
from card_envs.declared.columns import FieldColumns
from card_envs.declared.fields import Schema
from card_envs.declared.mistakes import guarded, refusal, start_of
from card_envs.declared.moves import Moves
from card_envs.declared.narration import PlainNarration
from card_envs.declared.positions import Positions
from card_envs.engine import features, hooks
from card_envs.engine.cards import before, count, first, only, without_first
from card_envs.engine.jit import compile_alone, explain_refusals, implements, kernel, users_kernel
from card_envs.engine.layout import Encoding, Layout
from card_envs.engine.options import Option, Options
from card_envs.engine.reading import require
from card_envs.engine.state import GAME_OVER, Floats, State
from card_envs.errors import CardEnvsError
from card_envs.rendering import any_table
from card_envs.rendering.viewpoint import Looks

IDS_PER_WORD = 32
ARGUMENTS = {
    "set_up": ("game",),
    "legal": ("game", "move"),
    "play": ("game", "move", "card"),
    "returns": ("game", "seat"),
    "observe": ("game", "seat", "row"),
    "describe_move": ("game", "move", "card", "row"),
    "redeal": ("game", "seat"),
    "lead": ("game", "seat"),
}


@kernel
def _ignored(result: Any) -> None:
    """What is done with the result of a function that should have none."""


_RESULTS = {"legal": int, "returns": float, "lead": float}


@dataclass(frozen=True)
class Definition:
    """It holds snapshots of the user's functions, so a pickle of it is the whole game."""

    name: str
    fingerprint: str
    schema: Schema
    moves: Moves
    options: Sequence[Option]
    functions: Mapping[str, FunctionType]  # by their names in ARGUMENTS
    reached: Sequence[FunctionType]  # those, and all that they call
    observation: Layout | None
    move_features: Layout | None
    most_legal_moves: int
    secret_moves: Sequence[str]
    rules: str

    @property
    def state(self) -> np.dtype[np.void]:
        words = -(-len(self.moves.names) // IDS_PER_WORD)
        return self.schema.dtype(self.options, words, self.fingerprint)

    @property
    def files(self) -> frozenset[str]:
        return frozenset(function.__code__.co_filename for function in self.reached)

    def parts(self) -> dict[str, Any]:
        """Implement the hooks, and return the fields of `Game` that follow."""
        for function in self.reached:
            # Cached code is linked by name, and an edited function must not pass for its old self.
            function.__qualname__ = f"{function.__name__}_{self.fingerprint}"
            users_kernel(function)
        calls = {name: self._call(name, function) for name, function in self.functions.items()}
        explain_refusals(self.state, self._compile_each)
        self._implement_rules(calls)
        self._implement_redeal(calls.get("redeal"))
        positions = Positions(self.schema, is_dealt_whole=self._redeals_by_default)
        heard = self.moves.heard(self.secret_moves)
        narration = PlainNarration(self.rules, positions, heard)
        return {
            "state": self.state,
            "files": self.files,
            "move_names": self.moves.names,
            "secret_moves": heard,
            "encodings": self._implement_encodings(calls),
            "write_position": positions.write,
            "read_position": positions.read,
            "looks": Looks(positions.view, narration, any_table.scene, any_table.text),
            "deal_view": positions.deal_view,
            "columns": FieldColumns(self.schema, self.state["legal"].shape[0], IDS_PER_WORD),
        }

    @property
    def _redeals_by_default(self) -> bool:
        hides = any(f.holds_cards and f.seen_by != "all" for f in self.schema.fields.values())
        return hides and "redeal" not in self.functions

    def _arguments(self, name: str) -> tuple[str, ...]:
        """What the user's function takes. It may leave out the card, if no move has one."""
        function, wanted = self.functions[name], ARGUMENTS[name]
        taken = len(inspect.signature(function).parameters)
        if taken != len(wanted) and not self.moves.takes_card.any():
            wanted = tuple(argument for argument in wanted if argument != "card")
        require(
            taken == len(wanted),
            f"{start_of(function)}: {name} must take ({', '.join(wanted)})",
        )
        return wanted

    def _call(self, name: str, function: FunctionType) -> Any:
        hint = f"`card-envs check` or check_game({self.name!r}) finds the line, and the moves."
        call = guarded(function, _RESULTS.get(name, _ignored), self.files, hint)
        if self._arguments(name) == ARGUMENTS[name]:
            return call
        return kernel(lambda game, move, card, *rest: call(game, move, *rest))

    def _compile_each(self) -> None:
        """Raise for the first function that numba refuses."""
        kinds = {"game": numba.from_dtype(self.state), "row": numba.float32[::1]}
        for name, function in self.functions.items():
            try:
                result = compile_alone(
                    function, tuple(kinds.get(a, numba.int64) for a in self._arguments(name))
                )
            except Exception as error:
                raise CardEnvsError(refusal(error, function, self.reached)) from None
            require(
                name not in _RESULTS
                or isinstance(result, numba.types.Number | numba.types.Boolean),
                f"{start_of(function)}: {name} must return a number on every path, not {result}",
            )

    def _implement_rules(self, calls: Mapping[str, Any]) -> None:
        state, deck, most = self.state, self.schema.deck, self.most_legal_moves
        blank, takes_card = self.schema.blank_cells(), self.moves.takes_card
        first_ids, indices, cards = self.moves.first_ids, self.moves.indices, self.moves.cards
        own_set_up, own_legal, own_play, returns = (calls[n] for n in list(ARGUMENTS)[:4])
        no_seat = f"{self.name} set to_move to something that is neither a seat nor GAME_OVER"
        no_move = f"{self.name} has no legal move, and to_move is not GAME_OVER"
        too_many = f"{self.name} has more legal moves than most_legal_moves={most}"
        not_over = f"{self.name} set truncated, and to_move is not GAME_OVER"

        @implements(hooks.ids_per_verb, state)
        def ids_per_verb(game: State) -> int:
            return IDS_PER_WORD

        @implements(hooks.find_legal_moves, state)
        def find_legal_moves(game: State) -> None:
            for word in range(len(game.legal)):
                game.legal[word] = 0
            if game.to_move == GAME_OVER:
                return
            if not 0 <= game.to_move < game.players:
                raise CardEnvsError(no_seat)
            if game.truncated:
                raise CardEnvsError(not_over)
            found = 0
            for move in range(len(first_ids)):
                given = own_legal(game, move)
                left = given & deck if takes_card[move] else int(given != 0)
                while left:
                    action = int(first_ids[move]) + count(deck & before(first(left)))
                    game.legal[action // IDS_PER_WORD] |= only(action % IDS_PER_WORD)
                    left, found = without_first(left), found + 1
            if not found:
                raise CardEnvsError(no_move)
            if found > most:
                raise CardEnvsError(too_many)

        @implements(hooks.set_up, state)
        def set_up(game: State) -> None:
            cells = cells_of(game)
            for cell in range(len(blank)):
                cells[cell] = blank[cell]
            game.to_move, game.truncated = 0, False
            own_set_up(game)
            find_legal_moves(game)

        @implements(hooks.play, state)
        def play(game: State, action: int) -> None:
            own_play(game, int(indices[action]), int(cards[action]))
            find_legal_moves(game)

        @implements(hooks.reward, state)
        def reward(game: State, seat: int) -> float:
            return returns(game, seat) if hooks.is_over(game) and not game.truncated else 0.0

        if "lead" in calls:
            own_lead = calls["lead"]
            implements(hooks.lead, state)(lambda game, seat: own_lead(game, seat))

    def _implement_redeal(self, own_redeal: Any) -> None:
        places, deck = list(self.schema.places()), self.schema.deck
        holding = [(p.field.kind, p.cell, p.viewer) for p in places if p.field.holds_cards]
        table = np.array(holding, np.int64).reshape(-1, 3)
        secrets = {
            p.name: 0 for p in places if p.field.seen_by != "all" and not p.field.holds_cards
        }
        lacking = (
            f"this needs to deal again what a seat cannot see, and {self.name} hides more than "
            f"cards ({', '.join(secrets)}): give register_game a function redeal(game, seat)"
        )
        is_lacking = bool(secrets)

        @kernel
        def redeal_cards(game: State, seat: int) -> None:
            if is_lacking:
                raise CardEnvsError(lacking)
            redeal_hidden(game, seat, table, deck)

        redeal = own_redeal or redeal_cards

        @implements(hooks.shuffle_unseen, self.state)
        def shuffle_unseen(game: State, seat: int) -> None:
            redeal(game, seat)
            hooks.find_legal_moves(game)

    def _implement_encodings(self, calls: Mapping[str, Any]) -> Callable[..., Any]:
        head, block, write = observations.seen_fields(self.schema)
        if self.observation is not None:
            head, block, write = self.observation, Layout(), calls["observe"]
        move, describe = observations.move_fields(self.moves, self.schema.deck)
        if self.move_features is not None:
            move, describe = self.move_features, calls["describe_move"]
        summary = observations.flattened(head, block, self.schema.seats)
        indices, cards = self.moves.indices, self.moves.cards
        summary_size, move_size, most = summary.size, move.size, self.most_legal_moves

        @implements(hooks.observe, self.state)
        def observe(game: State, seat: int, row: Floats) -> None:
            row[:] = 0
            write(game, seat, row)

        @implements(features.summarise, self.state)
        def summarise(game: State, seat: int, row: Floats) -> None:
            observe(game, seat, row[:summary_size])

        @implements(features.describe_move, self.state)
        def describe_move(game: State, action: int, row: Floats) -> None:
            row[:move_size] = 0
            describe(game, int(indices[action]), int(cards[action]), row[:move_size])

        return functools.partial(
            _encodings,
            Encoding("cards", 1, head, block, "players", self.schema.seats, len(indices)),
            Encoding("moves", 1, summary, move, "moves", most, most),
        )


def _encodings(cards: Encoding, moves: Encoding, rules: Options) -> tuple[Encoding, ...]:
    return replace(cards, blocks=rules.get("players", cards.blocks)), moves
