"""Supply's "cards" encoding: all that a seat knows, its own side first."""

from card_envs.engine import hooks
from card_envs.engine.cards import (
    DECK_WITH_JOKERS,
    RANKS,
    count,
    first,
    without_first,
)
from card_envs.engine.intrinsics import bit_spreader
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, put, put_choice
from card_envs.engine.options import Options
from card_envs.engine.state import Floats
from card_envs.games.supply.cards import barrier_strength
from card_envs.games.supply.options import MAX_HAND_SIZE, MAX_PLAYS, MAX_TURNS
from card_envs.games.supply.rules import unseen_cards
from card_envs.games.supply.state import ACTIONS, END, OTHER, PHASES, STATE, SupplyState

CARDS = DECK_WITH_JOKERS

TABLE = Layout()
HAND = TABLE.cards("hand", "The observer's hand.", CARDS)
PLAYED = TABLE.cards("played", "Played in this turn.", CARDS)
ROW = TABLE.cards("row", "The row.", CARDS)
SCRAP = TABLE.cards("scrap", "Out of the game. The cards in no field are the supply.", CARDS)
PHASE = TABLE.choice("phase", f"{', '.join(PHASES)}.", len(PHASES))
SEAT = TABLE.number("seat", "The observer's seat.")
TURN = TABLE.number("turn", "Finished turns.", 200, high=MAX_TURNS)
PLAYS_LEFT = TABLE.number("plays_left", "Cards still to play.", 3, high=MAX_PLAYS)
MONEY = TABLE.number("money", "The money pool.", 20, high=200)
ATTACK = TABLE.number("attack", "The attack pool.", 20, high=200)
ROW_SCRAPPED = TABLE.number("row_scrapped", "1 if the row was scrapped in this turn.")
SUPPLY_SIZE = TABLE.number("supply_size", "Cards in the supply.", CARDS)

PLAYER = Layout()
KNOWN = PLAYER.cards("known", "The cards in hand that the other player can name.", CARDS)
UNSEEN = PLAYER.cards("unseen", "The rest of the hand, and the deck.", CARDS)
DISCARD = PLAYER.cards("discard", "The discard pile.", CARDS)
BARRIER_OF = PLAYER.number(
    "barrier_of", "For each heart, the number of its barrier's top card, or 0.", RANKS, size=RANKS
)
STRENGTHS = PLAYER.number(
    "strengths", "For each heart, the strength of the barrier it names.", 20, high=134, size=RANKS
)
HEALTH = PLAYER.number("health", "Health.", 30, low=-200, high=3000)
HELD = PLAYER.number("hand_size", "Cards in hand.", 5, high=MAX_HAND_SIZE)
DECK_SIZE = PLAYER.number("deck_size", "Cards in the deck.", 20, high=CARDS)
JACKS = PLAYER.number("jacks", "Discards owed.", 4)
MOVING = PLAYER.number("to_move", "1 if the player is to move.")

_HEAD_SIZE, _PLAYER_SIZE, _PHASE_COUNT = TABLE.size, PLAYER.size, len(PHASES)
put_cards, put_other_moves = bit_spreader(CARDS), bit_spreader(END + 1)
put_barrier_fields = bit_spreader(2 * RANKS)


def cards_encoding(options: Options) -> Encoding:
    table = TABLE.capped("plays_left", options["plays"])
    player = PLAYER.capped("hand_size", options["hand_size"])
    return Encoding("cards", 1, table, player, "players", 2, ACTIONS)


@implements(hooks.observe, STATE)
def observe(game: SupplyState, seat: int, row: Floats) -> None:
    put_cards(row, HAND.start, game.hands[seat])
    put_cards(row, PLAYED.start, game.played)
    put_cards(row, ROW.start, game.row)
    put_cards(row, SCRAP.start, game.scrap)
    put_choice(row, PHASE, _PHASE_COUNT, game.phase)
    put(row, SEAT, seat)
    put(row, TURN, game.turn)
    put(row, PLAYS_LEFT, game.plays_left)
    put(row, MONEY, game.money)
    put(row, ATTACK, game.attack)
    put(row, ROW_SCRAPPED, game.row_scrapped)
    put(row, SUPPLY_SIZE, game.supply_size)
    for block in range(2):
        observe_player(game, seat ^ block, row, _HEAD_SIZE + block * _PLAYER_SIZE)


@kernel
def observe_player(game: SupplyState, player: int, row: Floats, start: int) -> None:
    put_cards(row, start + KNOWN.start, game.known[player])
    put_cards(row, start + UNSEEN.start, unseen_cards(game, player))
    put_cards(row, start + DISCARD.start, game.discards[player])
    put_barrier_fields(row, start + BARRIER_OF.start, 0)
    names = int(game.barrier_names[player])
    while names:
        name, names = first(names), without_first(names)
        put(row, STRENGTHS, barrier_strength(game, player, name), start + name)
        ranks = int(game.barriers[player, name])
        while ranks:
            put(row, BARRIER_OF, name + 1, start + first(ranks))
            ranks = without_first(ranks)
    put(row, HEALTH, game.life[player], start)
    put(row, HELD, count(game.hands[player]), start)
    put(row, DECK_SIZE, count(game.deck_cards[player]), start)
    put(row, JACKS, game.jacks[player], start)
    put(row, MOVING, player == game.to_move, start)


@implements(hooks.write_mask, STATE)
def write_mask(game: SupplyState, row: Floats) -> None:
    for verb in range(OTHER):
        put_cards(row, verb * CARDS, game.legal[verb])
    put_other_moves(row, OTHER * CARDS, game.legal[OTHER])
