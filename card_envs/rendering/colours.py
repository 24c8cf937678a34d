"""The table's palette."""

FELT, RAIL, PANEL, HOLLOW = "#17603f", "#4a2f1b", "#00000030", "#ffffff40"
CHALK, FADED = "#f6f3e7", "#b5d2c0"
PAPER, CARD_EDGE, BLACK, RED = "#fffdf7", "#8d8a80", "#1b1b22", "#c8202f"
GOLD, BLUE, SKIN, GREEN, ALARM = "#f2c14e", "#27498f", "#f7dcb9", "#8be3a4", "#ff8f7d"
VEIL = "#12302466"
