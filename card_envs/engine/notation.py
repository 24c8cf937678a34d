"""The names of cards and moves, and how they are read as people type them."""

import re

from card_envs.errors import CardEnvsError, quoted, whole_number

RANK_NAMES = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUIT_NAMES = "SHDC"
CARD_NAMES = (*(rank + suit for suit in SUIT_NAMES for rank in RANK_NAMES), "joker1", "joker2")

_CARDS = {name.upper(): card for card, name in enumerate(CARD_NAMES)}
# Filled and hollow suit symbols; the marks that make them emoji, and a stray BOM, are dropped.
_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", SUIT_NAMES * 2, "\ufe0e\ufe0f\ufeff")


def _find_card(word: str) -> int | None:
    return _CARDS.get(re.sub("^T", "10", word.translate(_SYMBOLS).strip().upper()))


def read_card(name: object) -> int:
    """The card with this name, in any letter case, with T for 10 and with suit symbols."""
    card = _find_card(name) if isinstance(name, str) else None
    if card is None:
        raise CardEnvsError(
            f"unknown card {quoted(name)}: write the rank (A, 2 to 10, J, Q, K), "
            "then the suit (S, H, D, C), as in '10D'"
        )
    return card


def clean_move(text: str) -> str:
    """A typed move in the spelling of `legal_moves()`."""
    words = text.translate(_SYMBOLS).split()
    cards = map(_find_card, words)
    return " ".join(
        word.lower() if card is None else CARD_NAMES[card]
        for word, card in zip(words, cards, strict=True)
    )


def card_name(card: int) -> str:
    """A standard card's name, such as "10D". It cannot be called in compiled functions."""
    return CARD_NAMES[whole_number("a card", card, 0, len(CARD_NAMES) - 1)]


def card_names(cards: int) -> list[str]:
    """The names of the cards in a set, in the deck's order."""
    return [name for card, name in enumerate(CARD_NAMES) if int(cards) >> card & 1]
