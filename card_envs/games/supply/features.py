"""Supply's "moves" encoding. A field of two holds the observer's side, then the opponent's."""

from card_envs.engine import features
from card_envs.engine.cards import (
    ACES,
    CLUB,
    DECK_WITH_JOKERS,
    DIAMOND,
    HEART,
    JACKS,
    KINGS,
    QUEENS,
    RANKS,
    SPADE,
    count,
    only,
    ranks_in,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.intrinsics import bit_spreader
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, Slot, put, put_choice
from card_envs.engine.options import Options
from card_envs.engine.state import Floats
from card_envs.games.supply.cards import (
    ATTACK,
    DEFENCE,
    MONEY,
    SPECIAL,
    barrier_cards,
    cards_in_play,
    cost,
    value,
)
from card_envs.games.supply.heuristics import (
    best_spending,
    best_total,
    best_value,
    circulating,
    moved_cards,
    strongest_of,
    turn_after,
    walls,
)
from card_envs.games.supply.rules import affordable, breakable, may_scrap_row, unseen_cards
from card_envs.games.supply.state import BUY, OTHER, OVER, PLAY, SKIP, STATE, SupplyState

KINDS, ABILITIES = (MONEY, ATTACK, DEFENCE), (ACES, JACKS, QUEENS, KINGS)
BY_KIND = "money, attack and defence"
spread_ranks = bit_spreader(RANKS)

SUMMARY = Layout()
PHASE = SUMMARY.choice("phase", "discard, play, scrap, pick, spend.", OVER)
TURN = SUMMARY.number("turn", "Finished turns.", 30, high=60)
TURNS_LEFT = SUMMARY.number("turns_left", "Turns until truncation.", 100)
PLAYS_LEFT = SUMMARY.number("plays_left", "Cards still to play.", 3)
POOLS = SUMMARY.number("pools", f"This turn's {BY_KIND}.", 10, high=40, size=3)
REACH = SUMMARY.number("reach", "The most that each can reach in this turn.", 10, high=40, size=3)
IN_HAND = SUMMARY.number("in_hand", f"The hand's {BY_KIND}.", 10, high=40, size=3)
IN_ROW = SUMMARY.number("in_row", f"The row's best {BY_KIND} below the specials.", 10, size=3)
ROW_ABILITIES = SUMMARY.number(
    "row_specials", "The row's Aces, Jacks, Queens and Kings.", 2, high=4, size=4
)
ROW_SPECIAL_ATTACK = SUMMARY.number(
    "row_special_attack", "The attack of those specials.", 10, high=40
)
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
    "coming",
    f"The {BY_KIND} expected in the observer's next draws, then in the opponent's hand.",
    15,
    high=60,
    size=6,
)

MOVE = Layout()
VERB = MOVE.choice("verb", "discard, play, scrap, pick, buy, break, skip, scrap row, end.", 9)
WORTH = MOVE.number("worth", f"The {BY_KIND} of the card, or barrier.", 10, high=40, size=3)
BOUGHT = MOVE.number("bought", "The same, if the move buys it.", 10, high=20, size=3)
ABILITY = MOVE.number("ability", "1 for an Ace, a Jack, a Queen, a King.", size=4)
POOLS_AFTER = MOVE.number("pools", f"This turn's {BY_KIND} afterwards.", 10, high=40, size=3)
REACH_AFTER = MOVE.number("reach", "The most that each could then reach.", 10, high=40, size=3)
CAN_BUY = MOVE.number(
    "can_buy", f"The best {BY_KIND} that this money could buy.", 10, high=20, size=3
)
CAN_BUY_SPECIAL = MOVE.number("can_buy_special", "1 if it could buy a Queen; 1 for a King.", size=2)
CAN_BREAK = MOVE.number("can_break", "Barriers that this attack could break.", 2, high=4)
DAMAGE = MOVE.number(
    "damage", "That attack, minus all the opponent's barriers.", 10, low=-20, high=40
)
LETHAL = MOVE.number("lethal", "1 if that would win.")

SUMMARY_2 = SUMMARY.copy()
CARDS = "1 for each card, as 13 ranks of money, of attack and of defence"
HAND = SUMMARY_2.number("hand", f"The hand: {CARDS}.", size=3 * RANKS)
ROW = SUMMARY_2.number("row", "The same for the row.", size=3 * RANKS)
HIGH_HEALTH = SUMMARY_2.number("high_health", "Health, up to 400.", 150, high=400, size=2)
HEALTH_LEAD = SUMMARY_2.number(
    "health_lead", "Own health minus the opponent's.", 20, low=-40, high=40
)
HELD = SUMMARY_2.number("held", "Cards in hand.", 5, high=10, size=2)
DISCARDED = SUMMARY_2.number("discarded", f"Discarded {BY_KIND}.", 30, high=200, size=6)
BEST_HAND = SUMMARY_2.number(
    "best_hand", "Each side's best possible turn, in each of the three.", 20, high=60, size=6
)
RACE = SUMMARY_2.number(
    "race", "For each side, about how many average hands it needs to win.", 8, high=24, size=2
)
HAND_SPECIALS = SUMMARY_2.number(
    "their_specials", "The specials expected in the opponent's hand.", high=2, size=4
)
SUPPLY_SPECIALS = SUMMARY_2.number(
    "supply_specials", "The specials in the supply.", 2, high=4, size=4
)
SUPPLY_BEST = SUMMARY_2.number(
    "supply_best", f"The supply's best {BY_KIND} below the specials.", 10, size=3
)
ROW_STATE = SUMMARY_2.number("row_state", "1 if the row was scrapped; 1 if it may be now.", size=2)
SWITCHES = SUMMARY_2.number("switches", "The four switches among the options, in order.", size=4)
VALUES = SUMMARY_2.number("values", "The specials' values, heal and cost.", 15, high=40, size=6)
SIZES = SUMMARY_2.number("sizes", "hand_size, row_size, plays.", 4, high=7, size=3)
BONUS = SUMMARY_2.number("bonus", "The bonus money that seat 1 has yet to get.", 10, high=20)

MOVE_2 = MOVE.copy()
COST = MOVE_2.number("cost", "The card's cost.", 10, high=40)
BUYS_NOW = MOVE_2.number("buys_now", f"The best {BY_KIND} that the pool buys.", 10, high=20, size=3)
SPENT = MOVE_2.number(
    "spent",
    "The most that the money pool can spend on two cards, now and with the hand's money.",
    10,
    high=40,
    size=2,
)
LEFT = MOVE_2.number("left", f"The best {BY_KIND} left in the row.", 10, high=20, size=3)
KEPT = MOVE_2.number("kept", f"The {BY_KIND} left in hand.", 10, high=40, size=3)
BREAKS = MOVE_2.number(
    "breaks",
    "The strongest barrier that the attack pool can break, now and with the hand's attack.",
    10,
    high=40,
    size=2,
)
ABOVE = MOVE_2.number(
    "above_average",
    "The card's value, minus the mean value of the cards owned.",
    5,
    low=-10,
    high=10,
)


def moves_encodings(options: Options) -> tuple[Encoding, ...]:
    most = options["row_size"] + 15  # the buys, thirteen breaks, `scrap row` and `end`
    return (
        Encoding("moves", 1, SUMMARY, MOVE, "moves", most, most),
        Encoding("moves", 2, SUMMARY_2, MOVE_2, "moves", most, most),
    )


@kernel
def unowned(game: SupplyState) -> int:
    """The cards of the supply, and of the barriers."""
    placed = game.row | game.scrap | game.played | circulating(game, 0) | circulating(game, 1)
    return cards_in_play(game) & ~placed


@implements(features.summarise, STATE)
def summarise(game: SupplyState, seat: int, row: Floats) -> None:
    hand = game.hands[seat]
    supply = unowned(game)
    for side in range(2):
        summarise_player(game, seat ^ side, side, row)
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


@kernel
def put_by_kind(row: Floats, slot: Slot, cards: int) -> None:
    """Spades and clubs are alike, so they share their entries."""
    spread_ranks(row, slot.start, ranks_in(cards, SPADE) | ranks_in(cards, CLUB))
    spread_ranks(row, slot.start + RANKS, ranks_in(cards, DIAMOND))
    spread_ranks(row, slot.start + 2 * RANKS, ranks_in(cards, HEART))


@implements(features.extend_summary, STATE)
def extend_summary(game: SupplyState, seat: int, row: Floats) -> None:
    opponent, supply = 1 - seat, unowned(game)
    put_by_kind(row, HAND, game.hands[seat])
    put_by_kind(row, ROW, game.row)
    put(row, HEALTH_LEAD, game.life[seat] - game.life[opponent])
    for side in range(2):
        player = seat ^ side
        owned = circulating(game, player)
        attack = value(game, owned & ATTACK) * game.hand_size / max(count(owned), game.hand_size)
        put(row, HIGH_HEALTH, game.life[player], side)
        put(row, HELD, count(game.hands[player]), side)
        put(row, RACE, (game.life[1 - player] + walls(game, 1 - player)[0]) / (attack + 1), side)
        for index in range(3):
            kind, at = KINDS[index], 3 * side + index
            put(row, DISCARDED, value(game, game.discards[player] & kind), at)
            put(row, BEST_HAND, best_total(game, owned & kind, game.plays), at)
        for name in range(RANKS):
            supply &= ~barrier_cards(game, player, name)
    known, possible = game.known[opponent], unseen_cards(game, opponent)
    chance = (count(game.hands[opponent]) - count(known)) / max(count(possible), 1)
    for index in range(4):
        cards = ABILITIES[index]
        put(row, HAND_SPECIALS, count(known & cards) + chance * count(possible & cards), index)
        put(row, SUPPLY_SPECIALS, count(supply & cards), index)
    for index in range(3):
        put(row, SUPPLY_BEST, best_value(game, supply & KINDS[index] & ~SPECIAL), index)
    put(row, ROW_STATE, game.row_scrapped, 0)
    put(row, ROW_STATE, may_scrap_row(game), 1)
    put_rules(game, row)


@kernel
def put_rules(game: SupplyState, row: Floats) -> None:
    switches = game.jack_picks, game.jokers, game.merge_barriers, game.scrap_barriers
    for index in range(4):
        put(row, SWITCHES, switches[index], index)
    values = (
        game.ace_value, game.jack_value, game.queen_value, game.king_value, game.king_heal,
        game.special_cost,
    )  # fmt: skip
    for index in range(6):
        put(row, VALUES, values[index], index)
    for index, size in enumerate((game.hand_size, game.row_size, game.plays)):
        put(row, SIZES, size, index)
    put(row, BONUS, game.bonus_money * (game.turn == 0))


@implements(features.extend_move, STATE)
def extend_move(game: SupplyState, action: int, row: Floats) -> None:
    verb, card = split_action(action, DECK_WITH_JOKERS)
    cards, owned = moved_cards(game, action), circulating(game, game.to_move)
    hand, plays, money, attack = turn_after(game, action)
    put(row, COST, cost(game, card) if verb != OTHER else 0)
    average = value(game, owned) / max(count(owned), 1)
    put(row, ABOVE, value(game, cards) - average if cards else 0.0)
    for index in range(3):
        kind = KINDS[index]
        put(row, BUYS_NOW, best_value(game, affordable(game, money) & ~cards & kind), index)
        put(row, LEFT, best_value(game, game.row & ~cards & kind), index)
        put(row, KEPT, value(game, hand & kind), index)
    broken = only(card) if verb == OTHER else 0
    for index in range(2):
        put(row, SPENT, best_spending(game, game.row & ~cards, money), index)
        put(row, BREAKS, strongest_of(game, breakable(game, attack) & ~broken), index)
        money += best_total(game, hand & MONEY, plays)
        attack += best_total(game, hand & ATTACK, plays)
