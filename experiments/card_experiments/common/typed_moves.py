"""Moves as people type them."""

from collections.abc import Sequence

from card_envs.engine.notation import CARD_NAMES, clean_move
from card_envs.errors import IllegalMoveError, quoted
from card_envs.rendering.phrases import listed


def find_move(typed: str, legal: Sequence[str]) -> str:
    """The legal move meant by its number in the list, its name, or enough of its name."""
    text = clean_move(typed.strip().rstrip("."))
    spelt = {clean_move(move): move for move in legal}
    exact = spelt | {str(number): move for number, move in enumerate(legal, 1)}
    if text in exact:
        return exact[text]
    if text.isdecimal():
        raise IllegalMoveError(f"The moves are numbered from 1 to {len(legal)}.")
    fitting = [move for cleaned, move in spelt.items() if text and abbreviates(text, cleaned)]
    if not fitting:
        raise IllegalMoveError(
            f"{quoted(typed.strip())} is not a legal move here. Type a move's number, or help."
        )
    if len(fitting) > 1:
        choices = listed(f"{move} ({legal.index(move) + 1})" for move in fitting)
        raise IllegalMoveError(f"That fits {choices}. Which one?")
    return fitting[0]


def abbreviates(text: str, move: str) -> bool:
    """Words may be left out or cut short; cards must be whole, and the order kept.

    Both are as `clean_move` spells them.
    """
    remaining = iter(move.split())
    return all(
        any(word == part if word in CARD_NAMES else word.startswith(part) for word in remaining)
        for part in text.split()
    )
