"""The names of Supply's moves."""

from card_envs.engine.game import Record
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES

_CARD_VERBS = ("discard", "play", "scrap", "pick", "buy")
_MOVE_NAMES = (
    *(f"{verb} {card}" for verb in _CARD_VERBS for card in CARD_NAMES),
    *(f"break {rank}H" for rank in RANK_NAMES),
    "skip",
    "scrap row",
    "end",
)


def move_name(game: Record, action: int) -> str:
    return _MOVE_NAMES[action]
