"""A game's cards: their names, their copies, and the order in which they are shown."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from card_envs.engine.cards import DECK, DECK_WITH_JOKERS, RANKS
from card_envs.engine.intrinsics import as_word
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES, clean_move, read_card
from card_envs.engine.reading import as_set, require
from card_envs.errors import one_of, quoted, whole_number

MAX_KINDS, MAX_CARDS = 64, 1000
_NAME = re.compile(r"[^\W_][\w+'-]{0,19}")


@dataclass(frozen=True)
class Deck:
    """A card is an index into `names`. Of the standard cards, those out of play have no copies."""

    names: tuple[str, ...]
    copies: tuple[int, ...]
    rank_order: tuple[int, ...] = tuple(range(RANKS))

    @classmethod
    def declared(cls, deck: object, decks: object = 1, rank_order: object = None) -> Self:
        """From a set of standard cards, or a mapping of names to their copies."""
        if isinstance(deck, Mapping):
            names, copies = _read_named(deck)
        else:
            cards = whole_number("deck, a set of cards,", deck, 1, 2**DECK_WITH_JOKERS - 1)
            names, copies = CARD_NAMES, [cards >> card & 1 for card in range(DECK_WITH_JOKERS)]
        times = whole_number("decks", decks, 1, MAX_CARDS)
        size = times * sum(copies)
        require(size <= MAX_CARDS, f"a deck has at most {MAX_CARDS:,} cards, not {size:,}")
        require(rank_order is None or names == CARD_NAMES, "rank_order needs standard cards")
        return cls(names, tuple(times * n for n in copies), _read_rank_order(rank_order))

    @property
    def is_standard(self) -> bool:
        return self.names == CARD_NAMES

    @property
    def kinds(self) -> list[int]:
        """The different cards that are in play."""
        return [card for card, copies in enumerate(self.copies) if copies]

    @property
    def cards(self) -> int:
        """The same, as a set."""
        return as_word(as_set(self.kinds))

    @property
    def size(self) -> int:
        return sum(self.copies)

    @property
    def has_copies(self) -> bool:
        return max(self.copies) > 1

    def counted(self) -> Counter[int]:
        return Counter({card: self.copies[card] for card in self.kinds})

    def named(self, cards: Iterable[int]) -> list[str]:
        return [self.names[card] for card in cards]

    def read(self, name: object) -> int:
        """The card with this name, in any letter case. It may be one that is out of play."""
        if self.is_standard:
            return read_card(name)
        spelt = [own.lower() for own in self.names]
        return spelt.index(one_of("card", str(name) if type(name) is int else name, spelt))

    def in_shown_order(self, names: Iterable[str]) -> list[str]:
        def place(name: str) -> tuple[int, int]:
            card = self.names.index(name)
            if not self.is_standard or card >= DECK:
                return card, 0
            return card // RANKS, self.rank_order.index(card % RANKS)

        return sorted(names, key=place)


STANDARD_DECK = Deck(CARD_NAMES, (1,) * DECK_WITH_JOKERS)


def _read_named(deck: Mapping[object, object]) -> tuple[tuple[str, ...], list[int]]:
    """If every name is a standard card's, they keep their numbers, and so their suits and ranks."""
    require(1 <= len(deck) <= MAX_KINDS, f"a deck has 1 to {MAX_KINDS} different cards")
    counts: dict[str, int] = {}
    for given, copies in deck.items():
        require(
            isinstance(given, str) and _NAME.fullmatch(given),
            f"a card's name is one word of up to 20 letters and digits, such as 'DrawTwo' or "
            f"'Red5', not {quoted(given)}",
        )
        name = cleaned if (cleaned := clean_move(str(given))) in CARD_NAMES else str(given)
        is_new = name.lower() not in map(str.lower, counts)
        require(is_new, f"the deck has two cards called {quoted(given)}")
        counts[name] = whole_number(f"the copies of {name}", copies, 1, MAX_CARDS)
    if counts.keys() <= set(CARD_NAMES):
        return CARD_NAMES, [counts.get(name, 0) for name in CARD_NAMES]
    return tuple(counts), list(counts.values())


def _read_rank_order(given: object) -> tuple[int, ...]:
    """Ranks that are left out come first."""
    require(given is None or isinstance(given, str), f"rank_order is text, not {quoted(given)}")
    spelt = [name.lower() for name in RANK_NAMES]
    words = str(given or "").lower().replace(",", " ").replace("t", "10").split()
    ranks = [spelt.index(one_of("rank", word, spelt)) for word in words]
    require(len(set(ranks)) == len(ranks), "rank_order has a rank twice")
    return (*(rank for rank in range(RANKS) if rank not in ranks), *ranks)
