"""The table's palette."""

from card_envs.rendering.phrases import name_in_words

FELT, RAIL, PANEL, HOLLOW = "#17603f", "#4a2f1b", "#00000030", "#ffffff40"
CHALK, FADED = "#f6f3e7", "#b5d2c0"
PAPER, CARD_EDGE, BLACK, RED = "#fffdf7", "#8d8a80", "#1b1b22", "#c8202f"
GOLD, BLUE, SKIN, GREEN, ALARM = "#f2c14e", "#27498f", "#f7dcb9", "#8be3a4", "#ff8f7d"
VEIL = "#12302466"

_INKS = {
    "red": "#c1272d", "yellow": "#a87b00", "green": "#2e8540", "blue": "#2457b8",
    "white": "#7b828c", "black": "#22252a", "purple": "#7a3fa0", "orange": "#cc5f0a",
}  # fmt: skip


def ink_of(card: str) -> str:
    """For a card of a game's own deck: the colour that its name starts with, if any."""
    return _INKS.get(name_in_words(card)[0].lower(), "#4a3f6b")
