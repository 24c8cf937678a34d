"""The names of Survive!'s moves."""

from card_envs.engine.cards import DECK
from card_envs.engine.game import Record
from card_envs.engine.notation import CARD_NAMES, card_names
from card_envs.games.survive.rules import card_at
from card_envs.games.survive.state import COMMON, END


def move_name(game: Record, action: int) -> str:
    verb, card = divmod(action, DECK)
    if verb == END:
        return "end"
    if verb < COMMON:
        return f"{('keep', 'discard')[verb]} {CARD_NAMES[card]}"
    common, place = int(game.common), verb - COMMON
    if place > common.bit_count():
        return f"common {CARD_NAMES[card]} in place {place}"  # never legal: it skips an empty one
    return " over ".join([f"common {CARD_NAMES[card]}", *card_names(card_at(common, place))])
