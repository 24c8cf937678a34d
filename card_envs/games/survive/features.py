"""Survive!'s "moves" encoding. "Rival" is the other player with the most points."""

from typing import NamedTuple, Self

from card_envs.engine import features
from card_envs.engine.cards import (
    DECK,
    NO_SUIT,
    RANKS,
    SUITS,
    above_in_suit,
    count,
    first,
    rank_of,
    ranks_in,
    suit_of,
    suit_total,
    top_number,
    whole_suit,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.intrinsics import bit_spreader
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, Slot, put, put_choice
from card_envs.engine.options import Options
from card_envs.engine.state import Floats
from card_envs.games.survive.heuristics import (
    best_of,
    exposure,
    leading_rival,
    potential,
    strength,
    supporters,
    turns_to_spare,
)
from card_envs.games.survive.options import MAX_PLAYERS
from card_envs.games.survive.rules import (
    after_move,
    ends_turn,
    next_seat,
    points,
    supported_by,
    unseen_cards,
)
from card_envs.games.survive.state import COMMON, END, STATE, SurviveState

MOST = 312  # the points of a whole deck without its Kings
CardSets = tuple[int, int, int, int, int]  # hand, pool, common pool, the rival's pool, unseen
spread_ranks = bit_spreader(RANKS)

# The standing of the two sides: first in the summary as it is, and in each move's row afterwards.
STANDING = Layout()
POINTS = STANDING.number("points", "Supported points: own, the rival's.", 25, high=MOST, size=2)
LEAD = STANDING.number("lead", "Their difference.", 8, low=-16, high=16)
AHEAD = STANDING.number("ahead", "The sign of the lead.", low=-1)
RISK = STANDING.number(
    "risk",
    "The most own points that one cover could take away, then two covers.",
    25,
    high=MOST,
    size=2,
)
RIVAL_RISK = STANDING.number("rival_risk", "The same for the rival.", 25, high=MOST, size=2)
SAFE_LEAD = STANDING.number("safe_lead", "The lead after the worst cover.", 4, low=-8, high=8)
SUPPORTERS = STANDING.number(
    "supporters",
    "Showing cards that support: the own pool, the rival's, the hand, and the hand or pool.",
    2, high=4, size=4,
)  # fmt: skip
KEEPABLE = STANDING.number("keepable", "Cards in hand with 1 and 2 supporters.", 2, high=8, size=2)
BEST_KEEP = STANDING.number(
    "best_keep", "The best card in hand with 1 supporter, and with 2.", RANKS, size=2
)
POTENTIAL = STANDING.number("potential", "Points the hand could keep in a turn.", 25, high=MOST)
PAIRS = STANDING.number("pairs", "Cards in hand that another there could support.", 2, high=7)
BACKERS = STANDING.number("backers", "Cards in hand that could support the own pool.", 2, high=8)
STRENGTH = STANDING.number("strength", "The hand's top numbers, summed over suits.", 30, high=52)
ROOM = STANDING.number("room", "The share of unseen cards that would support the hand or pool.")
THREAT = STANDING.number(
    "threat", "Cards with 1 and 2 supporters that the rival can expect to hold.", 2, high=8, size=2
)
THREAT_POINTS = STANDING.number(
    "threat_points", "The expected points of those with a supporter.", 25, high=MOST
)
OPENINGS = STANDING.number("openings", "Showing cards that support an unseen card.", 2, high=4)
HARMLESS = STANDING.number(
    "harmless", "Cards in hand that would support no unseen card, nor the rival's.", 2, high=8
)
SHOWING = STANDING.number("showing", "Cards in the common pool.", 4)

SUMMARY = STANDING.copy()
PILE = SUMMARY.number("pile_size", "Cards in the draw pile.", 42, high=DECK)
PILE_END = SUMMARY.number("pile_end", "Cards in the draw pile, up to 8.", 8)
PILE_EMPTY = SUMMARY.number("pile_empty", "1 if the draw pile is empty.")
PLAYERS = SUMMARY.number("players", "Seats beyond two.", 4)
MID_TURN = SUMMARY.number("mid_turn", "1 if a card was played in this turn.")
HELD = SUMMARY.number("held", "Cards in hand: own, the rival's.", 3, high=8, size=2)
RIVAL_SHORT = SUMMARY.choice("rival_short", "The rival's last 0, 1 or 2 cards.", 3)
SPARE = SUMMARY.number(
    "turns_to_spare", "How many more turns the observer has left than any rival.", 2, low=-4, high=4
)
LAST = SUMMARY.number("last_move", "1 if that is above 0.")
UNSEEN_STRENGTH = SUMMARY.number("unseen_strength", "Top unseen numbers, summed.", 30, high=52)
UNSEEN_PAIRS = SUMMARY.number("unseen_pairs", "`pairs` for the unseen cards.", 2, high=6)

MOVE = STANDING.copy()
VERB = MOVE.choice("verb", "keep, discard, common, end.", 4)
ENDS_TURN = MOVE.number("ends_turn", "1 if the move ends the turn.")
NUMBER = MOVE.number("number", "The card's number.", RANKS)
COVERED = MOVE.number("covered", "The covered card's number.", RANKS)
SUIT_SHOWING = MOVE.number("suit_showing", "Showing cards of the card's suit.", 2, high=4)
SUIT_HELD = MOVE.number("suit_held", "Cards of that suit left in hand.", 2, high=7)
LOWER_UNSEEN = MOVE.number("lower_unseen", "Unseen cards that the card would support.", 3, high=6)


class Outlook(NamedTuple):
    """Version 2 adds these to the standing."""

    leads: Slot
    replies: Slot
    their_potential: Slot
    their_supporters: Slot
    spoilers: Slot
    other_points: Slot

    @classmethod
    def declare(cls, layout: Layout) -> Self:
        leads = (
            "The lead after: the best keep, the best cover, their best keep, their best reply, "
            "two covers by each side."
        )
        return cls(
            layout.number("leads", leads, 2, low=-3, high=3, size=6),
            layout.number("replies", "The best unseen cards with 1, 2 supporters.", RANKS, size=2),
            layout.number("their_potential", "`potential` of the unseen cards.", 25, high=50),
            layout.number(
                "their_supporters", "Showing cards that support the rival or an unseen card.", 2,
                high=4,
            ),
            layout.number("spoilers", "Unseen cards that support no own card.", 2, high=6),
            layout.number("other_points", "The points of all further rivals.", 25, high=MOST),
        )  # fmt: skip


class SuitFields(NamedTuple):
    """Version 2 describes each suit in the same way, whichever it is."""

    tops: Slot
    points: Slot
    cards: Slot
    unseen: Slot

    @classmethod
    def declare(cls, layout: Layout, whose: str, suits: int) -> Self:
        tops = f"For {whose}, the top number: showing, in hand, unseen."
        cards = (
            "Its cards: showing; those that support the own pool, and the rival's; in hand; those "
            "that are supported, that pair, and that would support the own pool."
        )
        unseen = (
            "Its unseen cards: all; those that are supported, that the hand would support, that "
            "would support the own hand or pool, and the rival's pool."
        )
        return cls(
            layout.number("suit_tops", tops, RANKS, size=3 * suits),
            layout.number("suit_points", "Its points: own, rival's.", 15, high=78, size=2 * suits),
            layout.number("suit_cards", cards, 2, high=4, size=7 * suits),
            layout.number("suit_unseen", unseen, 3, high=6, size=5 * suits),
        )


SUMMARY_2 = SUMMARY.copy()
OUTLOOK = Outlook.declare(SUMMARY_2)
EACH_SUIT = SuitFields.declare(SUMMARY_2, "each suit, the busiest first", SUITS)
HAND = SUMMARY_2.number("hand", "1 for each card in hand, with the suits in that order.", size=DECK)
UNSEEN = SUMMARY_2.number("unseen", "The same for the unseen cards.", size=DECK)
RIVALS = MAX_PLAYERS - 1
SEAT_POINTS = SUMMARY_2.number(
    "seat_points", "Each later seat's points.", 25, high=MOST, size=RIVALS
)
SEAT_CARDS = SUMMARY_2.number(
    "seat_cards", "Each later seat's cards in hand.", 3, high=8, size=RIVALS
)
LAST_DRAW = SUMMARY_2.choice("last_draw", "The seat, from this one, that would draw last.", 6)
SWITCHES = SUMMARY_2.number("switches", "The four special rules, in order.", size=4)
SIZES = SUMMARY_2.number("sizes", "hand_size, common_places, ranks.", 5, high=RANKS, size=3)

MOVE_2 = MOVE.copy()
OUTLOOK_AFTER = Outlook.declare(MOVE_2)
MOVED_SUITS = SuitFields.declare(MOVE_2, "the card's suit, then the covered card's", 2)
SPARE_AFTER = MOVE_2.number("turns_to_spare", "`turns_to_spare` after the move.", 2, low=-2, high=2)


def moves_encodings(options: Options) -> tuple[Encoding, ...]:
    # Each card of a full hand can be kept, discarded, or played to any place.
    rows = (options["hand_size"] + 1) * (2 + options["common_places"])
    return (
        Encoding("moves", 1, SUMMARY, MOVE, "moves", rows, rows),
        Encoding("moves", 2, SUMMARY_2, MOVE_2, "moves", rows, rows),
    )


@kernel
def put_standing(
    game: SurviveState, seat: int, hand: int, pool: int, common: int, row: Floats
) -> int:
    """Write the fields of STANDING, and return the rival's seat."""
    supported, unseen = supported_by(common), unseen_cards(game, seat)
    doubly = supported_by(common & supported)
    rival = leading_rival(game, seat, supported)
    rivals = game.pools[rival]
    own, theirs = points(pool & supported), points(rivals & supported)
    risk, rival_risk = exposure(pool, common), exposure(rivals, common)
    per_unseen = 1 / max(count(unseen), 1)
    held_share = (count(game.hands[rival]) + (game.pile_size > 0)) * per_unseen

    put(row, LEAD, own - theirs)
    put(row, AHEAD, own - theirs)
    put(row, SAFE_LEAD, own - risk[0] - theirs)
    for index in range(2):
        backed = doubly if index else supported
        put(row, POINTS, theirs if index else own, index)
        put(row, RISK, risk[index], index)
        put(row, RIVAL_RISK, rival_risk[index], index)
        put(row, KEEPABLE, count(hand & backed), index)
        put(row, BEST_KEEP, best_of(hand & backed), index)
        put(row, THREAT, held_share * count(unseen & backed), index)
    put(row, SUPPORTERS, supporters(pool, common), 0)
    put(row, SUPPORTERS, supporters(rivals, common), 1)
    put(row, SUPPORTERS, supporters(hand, common), 2)
    put(row, SUPPORTERS, supporters(hand | pool, common), 3)
    put(row, POTENTIAL, potential(hand, common))
    put(row, PAIRS, count(hand & supported_by(hand)))
    put(row, BACKERS, supporters(pool, hand))
    put(row, STRENGTH, strength(hand))
    put(row, ROOM, supporters(hand | pool, unseen) * per_unseen)
    put(row, THREAT_POINTS, held_share * points(unseen & supported))
    put(row, OPENINGS, supporters(unseen, common))
    put(row, HARMLESS, count(hand) - supporters(unseen | rivals, hand))
    put(row, SHOWING, count(common))
    return rival


@implements(features.summarise, STATE)
def summarise(game: SurviveState, seat: int, row: Floats) -> None:
    hand, unseen = game.hands[seat], unseen_cards(game, seat)
    rival = put_standing(game, seat, hand, game.pools[seat], game.common, row)
    must_play = seat == game.to_move and game.cards_played == 0
    spare = turns_to_spare(game, seat, count(hand) - must_play)
    put(row, PILE, game.pile_size)
    put(row, PILE_END, game.pile_size)
    put(row, PILE_EMPTY, game.pile_size == 0)
    put(row, PLAYERS, game.players - 2)
    put(row, MID_TURN, game.cards_played > 0)
    put(row, HELD, count(hand), 0)
    put(row, HELD, count(game.hands[rival]), 1)
    put_choice(row, RIVAL_SHORT, 3, count(game.hands[rival]) + game.pile_size)
    put(row, SPARE, spare)
    put(row, LAST, spare > 0)
    put(row, UNSEEN_STRENGTH, strength(unseen))
    put(row, UNSEEN_PAIRS, count(unseen & supported_by(unseen)))


@implements(features.describe_move, STATE)
def describe_move(game: SurviveState, action: int, row: Floats) -> None:
    verb, card = split_action(action, DECK)
    hand, pool, common = after_move(game, action)
    moved, covered = game.hands[game.to_move] & ~hand, game.common & ~common
    suit = whole_suit(suit_of(card)) if moved else 0
    put_standing(game, game.to_move, hand, pool, common, row)
    put_choice(row, VERB, 4, 3 if verb == END else min(verb, COMMON))
    put(row, ENDS_TURN, ends_turn(game, verb, hand))
    put(row, NUMBER, rank_of(card) + 1 if moved else 0)
    put(row, COVERED, rank_of(first(covered)) + 1 if covered else 0)
    put(row, SUIT_SHOWING, count(common & suit))
    put(row, SUIT_HELD, count(hand & suit))
    put(row, LOWER_UNSEEN, count(unseen_cards(game, game.to_move) & supported_by(moved)))


@kernel
def put_outlook(
    game: SurviveState, seat: int, sets: CardSets, fields: Outlook, row: Floats
) -> None:
    hand, pool, common, rivals, unseen = sets
    supported = supported_by(common)
    doubly = supported_by(common & supported)
    lead, others = points(pool & supported) - points(rivals & supported), 0
    risk, rival_risk = exposure(pool, common), exposure(rivals, common)
    reply = best_of(unseen & supported)
    for rival in range(game.players):
        others |= game.pools[rival] if rival != seat else 0
    put(row, fields.leads, lead + best_of(hand & supported), 0)
    put(row, fields.leads, lead + rival_risk[0], 1)
    put(row, fields.leads, lead - reply, 2)
    put(row, fields.leads, lead - max(reply, risk[0]), 3)
    put(row, fields.leads, lead + rival_risk[1], 4)
    put(row, fields.leads, lead - risk[1], 5)
    put(row, fields.replies, reply, 0)
    put(row, fields.replies, best_of(unseen & doubly), 1)
    put(row, fields.their_potential, potential(unseen, common))
    put(row, fields.their_supporters, supporters(unseen | rivals, common))
    put(row, fields.spoilers, count(unseen) - supporters(hand | pool, unseen))
    put(row, fields.other_points, points(others & ~rivals & supported))


@kernel
def put_suit(sets: CardSets, suit: int, place: int, fields: SuitFields, row: Floats) -> None:
    """NO_SUIT gives zeros."""
    hand, pool, common, rivals, unseen = sets
    supported, own = supported_by(common), whole_suit(suit)
    for index, cards in enumerate((common, hand, unseen)):
        put(row, fields.tops, top_number(cards, suit), 3 * place + index)
    put(row, fields.points, suit_total(pool & supported, suit), 2 * place)
    put(row, fields.points, suit_total(rivals & supported, suit), 2 * place + 1)
    seen = (
        common, common & above_in_suit(pool), common & above_in_suit(rivals),
        hand, hand & supported, hand & supported_by(hand), hand & above_in_suit(pool),
    )  # fmt: skip
    for index in range(7):
        put(row, fields.cards, count(seen[index] & own), 7 * place + index)
    hidden = (
        unseen, unseen & supported, unseen & supported_by(hand),
        unseen & above_in_suit(hand | pool), unseen & above_in_suit(rivals),
    )  # fmt: skip
    for index in range(5):
        put(row, fields.unseen, count(hidden[index] & own), 5 * place + index)


@kernel
def card_sets(game: SurviveState, seat: int, hand: int, pool: int, common: int) -> CardSets:
    rivals = game.pools[leading_rival(game, seat, supported_by(common))]
    return hand, pool, common, rivals, unseen_cards(game, seat)


@kernel
def bustle(sets: CardSets, suit: int) -> tuple[int, int]:
    """A key that orders the suits, and is equal only for those that are described alike."""
    hand, pool, common, rivals, unseen = sets
    key = 16 * count(ranks_in(common, suit)) + count(ranks_in(hand, suit))
    for cards in (common, hand, unseen):
        key = key << RANKS | ranks_in(cards, suit)
    return key, ranks_in(pool, suit) << RANKS | ranks_in(rivals, suit)


@implements(features.extend_summary, STATE)
def extend_summary(game: SurviveState, seat: int, row: Floats) -> None:
    sets = card_sets(game, seat, game.hands[seat], game.pools[seat], game.common)
    put_outlook(game, seat, sets, OUTLOOK, row)
    for suit in range(SUITS):
        place = 0
        for other in range(SUITS):
            own_key, key = bustle(sets, suit), bustle(sets, other)
            place += key > own_key or (key == own_key and other < suit)
        put_suit(sets, suit, place, EACH_SUIT, row)
        spread_ranks(row, HAND.start + RANKS * place, ranks_in(sets[0], suit))
        spread_ranks(row, UNSEEN.start + RANKS * place, ranks_in(sets[4], suit))
    rival = seat
    for index in range(RIVALS):
        rival, is_seated = next_seat(game, rival), index < game.players - 1
        put(row, SEAT_POINTS, is_seated * points(game.pools[rival]), index)
        put(row, SEAT_CARDS, is_seated * count(game.hands[rival]), index)
    put_choice(row, LAST_DRAW, MAX_PLAYERS, game.pile_size % game.players)
    special = game.one_card_per_turn, game.pair_to_change, game.one_per_suit, game.cover_same_suit
    for index in range(4):
        put(row, SWITCHES, special[index], index)
    for index, size in enumerate((game.hand_size, game.common_places, game.ranks)):
        put(row, SIZES, size, index)


@implements(features.extend_move, STATE)
def extend_move(game: SurviveState, action: int, row: Floats) -> None:
    seat = game.to_move
    hand, pool, common = after_move(game, action)
    moved, covered = game.hands[seat] & ~hand, game.common & ~common
    sets = card_sets(game, seat, hand, pool, common)
    put_outlook(game, seat, sets, OUTLOOK_AFTER, row)
    put_suit(sets, suit_of(first(moved)) if moved else NO_SUIT, 0, MOVED_SUITS, row)
    put_suit(sets, suit_of(first(covered)) if covered else NO_SUIT, 1, MOVED_SUITS, row)
    put(row, SPARE_AFTER, turns_to_spare(game, seat, count(hand)))
