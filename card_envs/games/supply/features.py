"""Supply's "moves" encoding. A field of two holds the observer's side, then the opponent's."""

from card_envs.engine import features
from card_envs.engine.cards import (
    ACES,
    DECK_WITH_JOKERS,
    JACKS,
    KINGS,
    QUEENS,
    count,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, put, put_choice
from card_envs.engine.options import Options
from card_envs.engine.state import Floats
from card_envs.games.supply.cards import ATTACK, DEFENCE, MONEY, SPECIAL, cards_in_play, value
from card_envs.games.supply.heuristics import (
    best_total,
    best_value,
    circulating,
    moved_cards,
    turn_after,
    walls,
)
from card_envs.games.supply.rules import affordable, breakable, unseen_cards
from card_envs.games.supply.state import BUY, OTHER, OVER, PLAY, SKIP, STATE, SupplyState

KINDS, ABILITIES = (MONEY, ATTACK, DEFENCE), (ACES, JACKS, QUEENS, KINGS)
BY_KIND = "money, attack and defence"

SUMMARY = Layout()
PHASE = SUMMARY.choice("phase", "discard, play, scrap, pick, spend.", OVER)
TURN = SUMMARY.number("turn", "Finished turns.", 30, high=60)
TURNS_LEFT = SUMMARY.number("turns_left", "Turns until truncation.", 100)
PLAYS_LEFT = SUMMARY.number("plays_left", "Cards still to play.", 3)
POOLS = SUMMARY.number("pools", f"This turn's {BY_KIND}.", 10, high=40, size=3)
REACH = SUMMARY.number("reach", "The most that each can still come to.", 10, high=40, size=3)
IN_HAND = SUMMARY.number("in_hand", f"The hand's {BY_KIND}.", 10, high=40, size=3)
IN_ROW = SUMMARY.number("in_row", f"The row's best {BY_KIND} below the specials.", 10, size=3)
ROW_ABILITIES = SUMMARY.number(
    "row_specials", "Its Aces, Jacks, Queens and Kings.", 2, high=4, size=4
)
ROW_SPECIAL_ATTACK = SUMMARY.number("row_special_attack", "Their attack.", 10, high=40)
IN_SUPPLY = SUMMARY.number("in_supply", f"The supply's {BY_KIND}.", 60, high=200, size=3)
SUPPLY_SIZE = SUMMARY.number("supply_size", "Cards in the supply.", 40, high=54)
HEALTH = SUMMARY.number("health", "Health.", 30, high=90, size=2)
LOW_HEALTH = SUMMARY.number("low_health", "The same, up to 12.", 12, size=2)
WALLS = SUMMARY.number("walls", "Barriers' total strength.", 15, high=60, size=2)
STRONGEST = SUMMARY.number("strongest_wall", "The strongest barrier.", 10, high=40, size=2)
WEAKEST = SUMMARY.number("weakest_wall", "The weakest barrier.", 10, high=40, size=2)
OWED = SUMMARY.number("jacks", "Discards owed.", 2, high=4, size=2)
OWNED = SUMMARY.number("owned", "Cards owned, outside barriers.", 12, high=54, size=2)
DECK_SIZE = SUMMARY.number("deck_size", "Cards in the deck.", 8, high=54, size=2)
TOTALS = SUMMARY.number("totals", f"Each side's {BY_KIND} owned.", 30, high=200, size=6)
PER_HAND = SUMMARY.number("per_hand", "The same for an average hand.", 15, high=60, size=6)
SPECIALS = SUMMARY.number("specials", "Each side's Aces, Jacks, Queens, Kings.", 2, high=4, size=8)
COMING = SUMMARY.number(
    "coming", f"The {BY_KIND} expected in the own next draws, and their hand.", 15, high=60, size=6
)

MOVE = Layout()
VERB = MOVE.choice("verb", "discard, play, scrap, pick, buy, break, skip, scrap row, end.", 9)
WORTH = MOVE.number("worth", f"The {BY_KIND} of the card, or barrier.", 10, high=40, size=3)
BOUGHT = MOVE.number("bought", "The same, if the move buys it.", 10, high=20, size=3)
ABILITY = MOVE.number("ability", "1 for an Ace, a Jack, a Queen, a King.", size=4)
POOLS_AFTER = MOVE.number("pools", f"This turn's {BY_KIND} afterwards.", 10, high=40, size=3)
REACH_AFTER = MOVE.number("reach", "The most that each could come to.", 10, high=40, size=3)
CAN_BUY = MOVE.number("can_buy", f"The best {BY_KIND} that money buys.", 10, high=20, size=3)
CAN_BUY_SPECIAL = MOVE.number("can_buy_special", "1 if it buys a Queen, or a King.", size=2)
CAN_BREAK = MOVE.number("can_break", "Barriers that attack could break.", 2, high=4)
DAMAGE = MOVE.number("damage", "What it could deal past all barriers.", 10, low=-20, high=40)
LETHAL = MOVE.number("lethal", "1 if that would win.")


def moves_encodings(options: Options) -> tuple[Encoding, ...]:
    most = options["row_size"] + 15  # the buys, thirteen breaks, `scrap row` and `end`
    return (Encoding("moves", 1, SUMMARY, MOVE, "moves", most, most),)


@implements(features.summarise, STATE)
def summarise(game: SupplyState, seat: int, row: Floats) -> None:
    hand = game.hands[seat]
    supply = cards_in_play(game) & ~(game.row | game.scrap | game.played)
    for side in range(2):
        summarise_player(game, seat ^ side, side, row)
        supply &= ~circulating(game, side)
    put_choice(row, PHASE, OVER, game.phase)
    put(row, TURN, game.turn)
    put(row, TURNS_LEFT, game.max_turns - game.turn)
    put(row, PLAYS_LEFT, game.plays_left)
    put(row, ROW_SPECIAL_ATTACK, value(game, game.row & SPECIAL & ATTACK))
    put(row, SUPPLY_SIZE, game.supply_size)
    pools = game.money, game.attack, value(game, game.played & DEFENCE)
    standing = 0, 0, walls(game, 0)[0] + walls(game, 1)[0]
    for index in range(3):
        kind = KINDS[index]
        put(row, POOLS, pools[index], index)
        put(row, REACH, pools[index] + best_total(game, hand & kind, game.plays_left), index)
        put(row, IN_HAND, value(game, hand & kind), index)
        put(row, IN_ROW, best_value(game, game.row & kind & ~SPECIAL), index)
        put(row, IN_SUPPLY, value(game, supply & kind) - standing[index], index)
    for index in range(4):
        put(row, ROW_ABILITIES, count(game.row & ABILITIES[index]), index)


@kernel
def summarise_player(game: SupplyState, player: int, side: int, row: Floats) -> None:
    owned = circulating(game, player)
    total, weakest, strongest = walls(game, player)
    put(row, HEALTH, game.life[player], side)
    put(row, LOW_HEALTH, game.life[player], side)
    put(row, WALLS, total, side)
    put(row, STRONGEST, strongest, side)
    put(row, WEAKEST, weakest, side)
    put(row, OWED, game.jacks[player], side)
    put(row, OWNED, count(owned), side)
    put(row, DECK_SIZE, count(game.deck_cards[player]), side)
    for index in range(4):
        put(row, SPECIALS, count(owned & ABILITIES[index]), 4 * side + index)

    if side == 0:
        certain, possible = 0, game.deck_cards[player] or game.discards[player]
        drawn = min(3, count(possible))
    else:
        certain, possible = game.known[player], unseen_cards(game, player)
        drawn = count(game.hands[player]) - count(certain)
    for index in range(3):
        kind, at = KINDS[index], 3 * side + index
        worth = value(game, owned & kind)
        put(row, TOTALS, worth, at)
        put(row, PER_HAND, worth * game.hand_size / max(count(owned), game.hand_size), at)
        expected = value(game, possible & kind) * drawn / max(count(possible), 1)
        put(row, COMING, value(game, certain & kind) + expected, at)


@implements(features.describe_move, STATE)
def describe_move(game: SupplyState, action: int, row: Floats) -> None:
    verb, card = split_action(action, DECK_WITH_JOKERS)
    opponent, cards = 1 - game.to_move, moved_cards(game, action)
    hand, plays, money, attack = turn_after(game, action)
    defence = value(game, (game.played | (cards if verb == PLAY else 0)) & DEFENCE)
    most_money = money + best_total(game, hand & MONEY, plays)
    most_attack = attack + best_total(game, hand & ATTACK, plays)
    pools = money, attack, defence
    reach = most_money, most_attack, defence + best_total(game, hand & DEFENCE, plays)
    for_sale = affordable(game, most_money) & ~cards
    broken = value(game, cards) if verb == OTHER else 0
    damage = most_attack + broken - walls(game, opponent)[0]

    put_choice(row, VERB, 9, verb + (max(card - SKIP + 1, 0) if verb == OTHER else 0))
    for index in range(3):
        worth = value(game, cards & KINDS[index])
        put(row, WORTH, worth, index)
        put(row, BOUGHT, worth if verb == BUY else 0, index)
        put(row, POOLS_AFTER, pools[index], index)
        put(row, REACH_AFTER, reach[index], index)
        put(row, CAN_BUY, best_value(game, for_sale & KINDS[index]), index)
    for index in range(4):
        put(row, ABILITY, count(cards & ABILITIES[index]), index)
    put(row, CAN_BUY_SPECIAL, count(for_sale & QUEENS), 0)
    put(row, CAN_BUY_SPECIAL, count(for_sale & KINGS), 1)
    put(row, CAN_BREAK, count(breakable(game, most_attack)))
    put(row, DAMAGE, damage)
    put(row, LETHAL, damage >= game.life[opponent])
