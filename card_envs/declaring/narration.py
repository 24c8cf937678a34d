"""A declared game for people: its story, what its picture shows, and what can be clicked."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from card_envs.declaring.fields import Kind, StateField
from card_envs.declaring.moves import Moves
from card_envs.declaring.positions import PositionFormat
from card_envs.engine.cards import NO_CARD
from card_envs.engine.options import Options
from card_envs.engine.plain import PlainRecord
from card_envs.engine.reading import Position, require
from card_envs.engine.user_code_errors import call_reporting
from card_envs.errors import printable, quoted
from card_envs.rendering.outline import CardRow
from card_envs.rendering.phrases import capitalised, listed

# The functions that run in plain Python, and their arguments.
NARRATOR_ARGUMENTS = {
    "events": ("before", "move", "after", "names"),
    "reason": ("game", "names"),
    "shown_at_end": ("game", "seat"),
}


class DeclaredLooks:
    """A `Narration`, and the other parts of `Looks` that depend on the fields."""

    def __init__(
        self,
        rules: str,
        form: PositionFormat,
        moves: Moves,
        state_at: Callable[[Position], PlainRecord],
        narrators: Mapping[str, Callable[..., Any]],
    ) -> None:
        self._rules, self._form, self._state_at, self._narrators = rules, form, state_at, narrators
        self._schema, cards = form.schema, zip(moves.names, moves.cards.tolist(), strict=True)
        self._cards = {m: form.schema.deck.names[card] for m, card in cards if card != NO_CARD}

    def view(self, position: Position, seat: int) -> Position:
        shown: list[int] = []
        if position["to_move"] is None and "shown_at_end" in self._narrators:
            game = self._state_at(position)
            shown = [n for n in range(game.players) if self._ask("shown_at_end", game, n)]
        return self._form.view(position, seat, shown)

    def outline(self, view: Position) -> Position:
        def items(holder: Position, per_seat: bool) -> Position:
            found: Position = {}
            for name, field in self._schema.fields.items():
                if field.per_seat == per_seat and field.pictured:
                    found |= self._items(name, field, holder[name])
            return found

        players = [items(player, True) for player in view["players"]]
        if 1 < len(self._schema.sides) < self._schema.seats:
            for number, team in enumerate(self._schema.sides, 1):
                for seat in (seat for seat in team if seat < len(players)):
                    players[seat].setdefault("team", number)
        return {"to_move": view["to_move"], "players": players, **items(view, False)}

    def clicks(self, rules: Options, move: str) -> tuple[str, ...]:
        return (self._cards[move],) if move in self._cards else ()

    def rules_text(self, rules: Options) -> dict[str, str]:
        return {"Rules": printable(" ".join(self._rules.split())) or "The highest return wins."}

    def prompt(self, view: Position, moves: Sequence[str]) -> str:
        verbs = list(dict.fromkeys(move.split()[0] for move in moves))
        if len(verbs) == 1 and all(move == f"{verbs[0]} {self._cards.get(move)}" for move in moves):
            return f"Choose a card to {verbs[0]}."
        return "Choose a move."

    def ending(self, position: Position, names: Sequence[str]) -> str:
        if "reason" not in self._narrators or position["truncated"]:
            return ""
        return self._told("reason", self._state_at(position), list(names))

    def toll(self, before: Position, after: Position, seat: int) -> str:
        return ""

    def piles(self, view: Position, names: Sequence[str]) -> dict[str, list[str]]:
        return {}

    def label(self, view: Position, move: str) -> str:
        return capitalised(move)

    def narrate(
        self,
        before: Position,
        move: str,
        after: Position,
        names: Sequence[str],
        listener: int | None = None,
    ) -> str:
        """`move` is as the listener heard it."""
        events = ""
        if function := self._narrators.get("events"):
            given = self._state_at(before), move, self._state_at(after), list(names), listener
            events = self._told("events", *given[: function.__code__.co_argcount])
        held, remembered = (self._public(after, m) - self._public(before, m) for m in (False, True))
        if not self._schema.deck.has_copies:  # public fields may then repeat a card
            held = Counter(card for card in held if card not in self._public(before, False))
        told = Counter(re.findall(r"[\w+'-]+", f"{move} {events}"))
        new = (held | remembered - self._public(before, False)) - told
        turned_up = f"This turned up {listed(new.elements())}." if new else ""
        return " ".join(filter(None, [f"{names[before['to_move']]}: {move}.", turned_up, events]))

    def _public(self, position: Position, memory: bool) -> Counter[str]:
        fields = ((place.field, card) for place, card in self._form.cards(position))
        shown = ((f, card) for f, card in fields if f.is_public and (f.pictured or not f.memory))
        return Counter(card for field, card in shown if field.memory == memory)

    def _items(self, name: str, field: StateField, value: Any) -> Position:
        entries = value if field.size else [value]
        if field.memory and all(entry is None for entry in entries):
            return {}
        if not field.names_cards:
            return {name: ["?" if entry is None else entry for entry in entries]}
        if field.kind == Kind.CARD:  # an empty entry keeps the later ones in their places
            last = max((n for n, entry in enumerate(entries) if entry != ""), default=-1)
            return {name: self._row(field, entries[: last + 1])}
        rows = [self._row(field, cards) for cards in entries]
        return {f"{name} {n}" if field.size else name: row for n, row in enumerate(rows, 1)}

    def _row(self, field: StateField, cards: list[Any]) -> CardRow:
        is_sorted = field.kind in (Kind.CARD_SET, Kind.CARD_COUNTS) and all(cards)
        row = CardRow(self._schema.deck.in_shown_order(cards) if is_sorted else cards)
        row.is_private = field.holds_cards and not field.is_public
        return row

    def _ask(self, name: str, *arguments: Any) -> Any:
        return call_reporting(name, self._narrators[name], *arguments)

    def _told(self, name: str, *arguments: Any) -> str:
        text = self._ask(name, *arguments) or ""
        require(isinstance(text, str), f"{name} must return text or None, not {quoted(text)}")
        return printable(" ".join(text.split()))
