"""Survive!'s "cards" encoding: all that a seat knows, with seats counted from its own."""

from card_envs.engine import hooks
from card_envs.engine.cards import DECK, RANKS, SUITS, count, first, suit_of
from card_envs.engine.intrinsics import bit_spreader
from card_envs.engine.jit import implements
from card_envs.engine.layout import Encoding, Layout, put
from card_envs.engine.options import Options
from card_envs.engine.state import Floats
from card_envs.games.survive.options import MAX_HAND_SIZE, MAX_PLACES, MAX_PLAYERS
from card_envs.games.survive.rules import card_at, next_seat, points
from card_envs.games.survive.state import ACTIONS, END, END_ACTION, STATE, SurviveState

TABLE = Layout()
HAND = TABLE.cards("hand", "The observer's hand.", DECK)
SHOWING = TABLE.cards("common", "The common pool.", DECK)
DISCARDS = TABLE.cards("discards", "The discards.", DECK)
PLACE_SUITS = TABLE.number(
    "place_suits", "For each place, a 1 at its card's suit.", size=MAX_PLACES * SUITS
)
PLACE_RANKS = TABLE.number(
    "place_ranks", "For each place, its card's number; 0 if empty.", RANKS, size=MAX_PLACES
)
PAIR_PLACE = TABLE.choice("pair_place", "The place of the card in `pair_for`.", MAX_PLACES)
SEAT = TABLE.choice("seat", "The observer's seat.", MAX_PLAYERS)
PILE_SIZE = TABLE.number("pile_size", "Cards in the draw pile.", DECK)
CARDS_PLAYED = TABLE.number("cards_played", "Cards played in this turn.", MAX_HAND_SIZE + 1)

PLAYER = Layout()
POOL = PLAYER.cards("pool", "The player's own pool.", DECK)
POINTS = PLAYER.number("points", "That pool's total.", 50, high=312)
HELD = PLAYER.number("hand_size", "Cards in the player's hand.", MAX_HAND_SIZE + 1)
MOVING = PLAYER.number("to_move", "1 if the player is to move.")

_HEAD_SIZE, _PLAYER_SIZE = TABLE.size, PLAYER.size
put_cards, put_suits = bit_spreader(DECK), bit_spreader(MAX_PLACES * SUITS)
put_places, put_seats = bit_spreader(MAX_PLACES), bit_spreader(MAX_PLAYERS)


def cards_encoding(options: Options) -> Encoding:
    return Encoding("cards", 1, TABLE, PLAYER, "players", options["players"], ACTIONS)


@implements(hooks.observe, STATE)
def observe(game: SurviveState, seat: int, row: Floats) -> None:
    put_cards(row, HAND.start, game.hands[seat])
    put_cards(row, SHOWING.start, game.common)
    put_cards(row, DISCARDS.start, game.discards)
    suits = pair_place = 0
    for place in range(MAX_PLACES):
        shown = card_at(game.common, place)
        suits |= count(shown) << SUITS * place + suit_of(first(shown))
        pair_place |= (first(shown) == game.pair_for) << place
        put(row, PLACE_RANKS, points(shown), place)
    put_suits(row, PLACE_SUITS.start, suits)
    put_places(row, PAIR_PLACE.start, pair_place)
    put_seats(row, SEAT.start, 1 << seat)
    put(row, PILE_SIZE, game.pile_size)
    put(row, CARDS_PLAYED, game.cards_played)

    player = seat
    for block in range(game.players):
        start = _HEAD_SIZE + block * _PLAYER_SIZE
        put_cards(row, start + POOL.start, game.pools[player])
        put(row, POINTS, points(game.pools[player]), start)
        put(row, HELD, count(game.hands[player]), start)
        put(row, MOVING, player == game.to_move, start)
        player = next_seat(game, player)


@implements(hooks.write_mask, STATE)
def write_mask(game: SurviveState, row: Floats) -> None:
    for verb in range(END):
        put_cards(row, verb * DECK, game.legal[verb])
    row[END_ACTION] = game.legal[END]
