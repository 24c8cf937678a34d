"""From a view as people type it to a position: its lists are read, and its hidden cards dealt."""

import re
from collections.abc import Iterable, Mapping

from card_envs.engine.deck import STANDARD_DECK, Deck
from card_envs.engine.notation import CARD_NAMES, card_names
from card_envs.engine.reading import read_cards, require
from card_envs.engine.streams import derived_seed
from card_envs.errors import CardEnvsError, quoted, typed_whole_number

Cards = list[str | None]  # None is a hidden card
_LETTERS_A_CARD = 22


def typed_cards(what: str, typed: object, deck: Deck = STANDARD_DECK) -> list[object]:
    """The words of "7h 10s", or the items of a list, with None for each hidden card.

    A number stands for that many hidden cards, unless it is a card's name, and "?" for one.
    """
    items = typed if isinstance(typed, list | tuple) else [] if typed is None else [typed]
    most = max(deck.size, STANDARD_DECK.size)
    require(len(items) <= most, f"{what} has more cards than a deck")
    cards: list[object] = []
    for item in items:
        is_long = isinstance(item, str) and len(item) > _LETTERS_A_CARD * most
        require(not is_long, f"{what} has more cards than a deck")
        for word in re.findall(r"[^\s,;]+", item) if isinstance(item, str) else [item]:
            is_digits = isinstance(word, str) and word.isdecimal() and word not in deck.names
            if word is None or word == "?":
                cards.append(None)
            elif isinstance(word, int | float) or is_digits:
                cards += [None] * typed_whole_number(
                    f"the number of cards in {what}", word, 0, most
                )
            elif isinstance(word, str):
                cards.append(word)
            else:
                raise CardEnvsError(f'{what} must be like "7h 10s" or 2, not {quoted(typed)}')
    return cards


def shuffled(cards: Iterable[str], seed: int, purpose: str = "") -> list[str]:
    return sorted(cards, key=lambda card: derived_seed(seed, "view", purpose, card))


class Dealer:
    """Reads the places of one view, and then deals to them the cards that none of them names."""

    def __init__(self, deck: int, seed: int) -> None:
        self._seed, self._places = seed, dict[str, str]()
        self._unnamed = set(card_names(deck))

    def read(self, what: str, typed: object) -> Cards:
        words = typed_cards(what, typed)
        return [None if word is None else self._claim(what, word) for word in words]

    def take(self, cards: int, most: int | None) -> list[str]:
        """Some of a set of cards that are still to be dealt, for the caller to place."""
        taken = self.shuffled(self._unnamed.intersection(card_names(cards)))[:most]
        self._unnamed -= set(taken)
        return taken

    def shuffled(self, cards: Iterable[str], purpose: str = "") -> list[str]:
        return shuffled(cards, self._seed, purpose)

    def deal(self, places: Mapping[str, Cards], rest: Cards | None) -> None:
        """Fill every hidden card of the places. What is left goes to `rest`, if there is one."""
        fill(places, self.shuffled(self._unnamed), rest, "are named nowhere")

    def _claim(self, what: str, word: object) -> str:
        name = CARD_NAMES[read_cards(what, [word])[0]]
        require(
            name not in self._places,
            f"{name} appears twice: in {self._places.get(name)} and in {what}",
        )
        require(name in self._unnamed, f"{name} in {what} is not in play under these rules")
        self._unnamed.remove(name)
        self._places[name] = what
        return name


def fill(places: Mapping[str, Cards], cards: list[str], rest: Cards | None, source: str) -> None:
    """Put `cards`, which `source` describes, in the place of the hidden ones."""
    gaps = {what: place.count(None) for what, place in places.items() if None in place}
    room = sum(gaps.values())
    if room > len(cards) or (room < len(cards) and rest is None):
        where = ", ".join(f"{size} in {what}" for what, size in gaps.items())
        names = f" ({' '.join(sorted(cards, key=_place_in_deck))})" * (0 < len(cards) <= 16)
        raise CardEnvsError(
            f"the counts do not add up: {len(cards)} cards {source}{names}, and the view hides "
            f"{room}" + f" ({where})" * bool(where)
        )
    dealt = iter(cards)
    for place in places.values():
        place[:] = [card or next(dealt) for card in place]
    if rest is not None:
        rest += dealt


def _place_in_deck(card: str) -> tuple[int, str]:
    return CARD_NAMES.index(card) if card in CARD_NAMES else 0, card
