"""The checks that reading any game's position needs."""

from collections.abc import Iterable, Mapping
from typing import Any

from card_envs.engine.notation import CARD_NAMES, read_card
from card_envs.engine.state import Array
from card_envs.errors import CardEnvsError, one_of, quoted

Position = dict[str, Any]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise CardEnvsError(problem)


def read_object(
    what: str, value: object, keys: Iterable[str], optional: Iterable[str] = ()
) -> dict[str, Any]:
    """A JSON object with these keys and no others, in any letter case."""
    if not isinstance(value, Mapping):
        raise CardEnvsError(f"{what} must be an object, not {quoted(value)}")
    needed = list(keys)
    valid = [*needed, *optional]
    found = {one_of(f"key of {what}", key, valid): item for key, item in value.items()}
    require(len(found) == len(value), f"{what} has a key twice")
    missing = [key for key in needed if key not in found]
    require(not missing, f"{what} lacks {', '.join(map(repr, missing))}")
    return found


def read_list(what: str, value: object, length: int | None = None) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise CardEnvsError(f"{what} must be a list, not {quoted(value)}")
    require(length in (None, len(value)), f"{what} must have {length} entries, not {len(value)}")
    return list(value)


def read_cards(what: str, names: object) -> list[int]:
    listed = read_list(what, names)
    require(len(listed) <= len(CARD_NAMES), f"{what} has more cards than a deck")
    try:
        return [read_card(name) for name in listed]
    except CardEnvsError as error:
        raise CardEnvsError(f"{what} has an {error}") from None


def as_set(cards: Iterable[int]) -> int:
    return sum({1 << int(card) for card in cards})


def cards_named(names: str) -> int:
    """The set of the cards in a text such as "JS QH"."""
    cards = [read_card(name) for name in names.split()]
    for card in cards:
        require(cards.count(card) == 1, f"{CARD_NAMES[card]} is named twice: a set has a card once")
    return as_set(cards)


def pile_names(pile: Array, size: int) -> list[str]:
    """A pile, top card first. Records keep the top card last."""
    return [CARD_NAMES[card] for card in pile[:size][::-1]]
