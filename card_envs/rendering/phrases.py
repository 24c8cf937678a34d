"""Cards and counts in sentences."""

import re
from collections.abc import Iterable

SUIT_SYMBOLS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}
SUIT_WORDS = {"S": "spades", "H": "hearts", "D": "diamonds", "C": "clubs"}
_RANK_WORDS = {"A": "Ace", "J": "Jack", "Q": "Queen", "K": "King"}
_CARD = re.compile(r"\b(10|[2-9AJQK])([SHDC])\b")


def with_symbols(text: str) -> str:
    """'keep 7H' as 'keep 7♥'."""
    return _CARD.sub(lambda card: card[1] + SUIT_SYMBOLS[card[2]], text)


def spoken(text: str) -> str:
    """'keep QH' as 'keep Queen of hearts', for screen readers."""
    return _CARD.sub(
        lambda card: f"{_RANK_WORDS.get(card[1], card[1])} of {SUIT_WORDS[card[2]]}", text
    )


def name_in_words(card: str) -> list[str]:
    """'DrawTwo', 'draw_two' and 'Red5' are two words each."""
    return re.sub(r"_|(?<=[a-z])(?=[A-Z\d])", " ", card).split()


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the cards in the text alone."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def listed(items: Iterable[str]) -> str:
    """'a, b and c'."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
