"""A game played with real cards, as one player typed it: see docs/real-games.md."""

from card_experiments.common.typed_game.files import TypedGame, read_game, read_game_or_position
from card_experiments.common.typed_game.writing import as_text

__all__ = ["TypedGame", "as_text", "read_game", "read_game_or_position"]
