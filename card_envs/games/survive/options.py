"""Survive!'s options and presets."""

from card_envs.engine.options import Option, Options
from card_envs.errors import CardEnvsError

MAX_PLAYERS, MAX_PLACES, MAX_HAND_SIZE = 6, 4, 7

OPTIONS = (
    Option("players", 2, "Seats at the table.", 2, MAX_PLAYERS),
    Option("one_card_per_turn", False, "The turn ends after one card, or one pair."),
    Option("pair_to_change", False, "A card for the common pool needs a lesser one to keep."),
    Option("one_per_suit", False, "No two showing cards may share a suit."),
    Option("cover_same_suit", False, "A card may only be covered by one of its suit."),
    Option("hand_size", 5, "Cards dealt to each player.", 1, MAX_HAND_SIZE),
    Option("common_places", 4, "Places in the common pool.", 1, MAX_PLACES),
    Option("ranks", 13, "The deck keeps this many of its lowest ranks.", 2, 13),
)

PRESETS: dict[str, dict[str, int]] = {
    "same_suit": {"cover_same_suit": True},
    "fair": {"cover_same_suit": True, "pair_to_change": True, "common_places": 1},
}


def check_options(options: Options) -> None:
    deck, dealt = 4 * options["ranks"], options["players"] * options["hand_size"]
    if deck <= dealt:
        raise CardEnvsError(
            f"ranks={options['ranks']} makes a deck of {deck} cards, which must be more than the "
            f"{dealt} that are dealt: raise ranks, or lower players or hand_size"
        )
