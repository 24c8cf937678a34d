"""The outcome of a reshuffle, for replays. Drawing leaves `deck_order` as it was shuffled."""

from card_envs.engine.cards import count
from card_envs.engine.reading import as_set, pile_names
from card_envs.engine.state import Record


def last_shuffle(game: Record) -> list[str] | None:
    return pile_names(game.deck_order[game.shuffled_seat], game.shuffled_size) or None


def impose_shuffle(game: Record, cards: list[int]) -> None:
    """Put the cards just shuffled in this order, top first, and redo the draws from them."""
    seat = game.shuffled_seat
    drawn = len(cards) - count(game.deck_cards[seat])
    game.deck_order[seat][: len(cards)] = cards[::-1]
    game.deck_cards[seat] = as_set(cards[drawn:])
    game.hands[seat] = int(game.hands[seat]) & ~as_set(cards) | as_set(cards[:drawn])
