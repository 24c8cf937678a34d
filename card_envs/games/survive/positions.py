"""Survive! positions, out of a record and into one."""

from card_envs.engine.cards import NO_CARD, count, has, ranks_below, suit_of
from card_envs.engine.notation import CARD_NAMES, card_names, read_card
from card_envs.engine.reading import (
    CardCensus,
    Position,
    pile_names,
    read_cards,
    read_list,
    read_object,
    read_seat_to_move,
    require,
)
from card_envs.engine.state import GAME_OVER, Record
from card_envs.errors import whole_number
from card_envs.games.survive.rules import lesser_cards

KEYS = ("to_move", "hands", "pools", "common", "draw_pile", "discards", "cards_played", "pair_for")


def write_position(game: Record) -> Position:
    return {
        "to_move": None if game.to_move == GAME_OVER else int(game.to_move),
        "hands": [card_names(hand) for hand in game.hands[: game.players]],
        "pools": [card_names(pool) for pool in game.pools[: game.players]],
        "common": card_names(game.common),
        "draw_pile": pile_names(game.draw_pile, game.pile_size),
        "discards": card_names(game.discards),
        "cards_played": int(game.cards_played),
        "pair_for": None if game.pair_for == NO_CARD else CARD_NAMES[game.pair_for],
    }


def read_position(game: Record, position: Position) -> None:
    given = read_object("the position", position, KEYS)
    players = int(game.players)
    census = CardCensus(ranks_below(int(game.ranks)))
    for key in ("hands", "pools"):
        for seat, names in enumerate(read_list(key, given[key], players)):
            game[key][seat] = census.card_set(f"{key}[{seat}]", names)
    game.common = census.card_set("common", given["common"])
    game.discards = census.card_set("discards", given["discards"])
    game.pile_size = census.pile("draw_pile", given["draw_pile"], game.draw_pile)
    census.check_complete()
    game.to_move = read_seat_to_move(given["to_move"], players)
    game.cards_played = whole_number("cards_played", given["cards_played"], 0, int(game.hand_size))
    game.pair_for = NO_CARD if given["pair_for"] is None else read_card(given["pair_for"])

    _check_common(game, read_cards("common", given["common"]))
    _check_hands(game)
    _check_turn(game)


def _check_common(game: Record, showing: list[int]) -> None:
    places = game.common_places
    require(len(showing) <= places, f"common has {len(showing)} cards, for {places} places")
    require(
        not game.one_per_suit or len(set(map(suit_of, showing))) == len(showing),
        "common has two cards of one suit, against one_per_suit",
    )


def _check_hands(game: Record) -> None:
    for seat in range(game.players):
        held = count(game.hands[seat])
        most = game.hand_size + (1 - game.cards_played if seat == game.to_move else 0)
        require(
            held <= most,
            f"hands[{seat}] has {held} cards, but hand_size={game.hand_size} allows {most} here",
        )


def _check_turn(game: Record) -> None:
    if game.to_move == GAME_OVER:
        require(
            not game.pile_size and not game.hands.any(),
            "to_move is null, but the game is not over: draw_pile and hands are not all empty",
        )
        require(
            not game.cards_played and game.pair_for == NO_CARD,
            "in a finished game cards_played is 0 and pair_for is null",
        )
        return
    hand = int(game.hands[game.to_move])
    require(hand, f"to_move is {game.to_move}, but that seat's hand is empty")
    if game.pair_for == NO_CARD:
        require(
            not (game.one_card_per_turn and game.cards_played),
            "cards_played must be 0: under one_card_per_turn the turn would have ended",
        )
        return
    greater, common = int(game.pair_for), int(game.common)
    require(game.pair_to_change, "pair_for needs the option pair_to_change")
    require(has(common, greater), f"pair_for is {CARD_NAMES[greater]}, which is not in common")
    require(game.cards_played, "pair_for is set, so cards_played must be at least 1")
    require(
        lesser_cards(hand, greater, common),
        f"pair_for is {CARD_NAMES[greater]}, but the hand has no supported card of lower rank",
    )
