"""Any game's view as labelled items, which the default text and pictures show."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.reading import Position
from card_envs.errors import printable
from card_envs.rendering.phrases import capitalised

_UNSHOWN = ("game", "rules", "to_move", "players", "truncated", "chance")


class CardRow(list[str | None]):
    """Cards, whatever they are called. In a plain list, only standard names are taken for cards."""

    is_private = False  # whether they are held where not every seat sees them


class Item(NamedTuple):
    label: str
    cards: Sequence[str | None] | None = None  # None lies face down
    words: str = ""  # if it is not cards


def table_items(view: Position) -> list[Item]:
    return _items({key: value for key, value in view.items() if key not in _UNSHOWN})


def seat_items(view: Position, seat: int) -> list[Item]:
    return _items(view["players"][seat])


def _items(fields: Position) -> list[Item]:
    items = []
    for key, value in fields.items():
        label = capitalised(key.replace("_", " "))
        entries = value if isinstance(value, list) else [value]
        if isinstance(value, CardRow):
            items.append(Item(label, value))
        elif entries and all(isinstance(entry, list) for entry in entries):
            items += [Item(f"{label} {number}", cards) for number, cards in enumerate(entries, 1)]
        elif all(entry is None or entry == "" or entry in CARD_NAMES for entry in entries):
            items.append(Item(label, [entry for entry in entries if entry != ""]))
        else:
            items.append(Item(label, words=", ".join(map(_in_words, entries))))
    return items


def _in_words(value: Any) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else printable(str(value))
