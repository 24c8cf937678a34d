"""Survive!'s "moves" encoding. "Rival" is the other player with the most points."""

from card_envs.engine import features
from card_envs.engine.cards import (
    DECK,
    RANKS,
    count,
    first,
    rank_of,
    suit_of,
    whole_suit,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, put, put_choice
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
from card_envs.games.survive.rules import after_move, ends_turn, points, supported_by, unseen_cards
from card_envs.games.survive.state import COMMON, END, STATE, SurviveState

MOST = 312  # the points of a whole deck without its Kings

# The standing of the two sides: first in the summary as it is, and in each move's row afterwards.
STANDING = Layout()
POINTS = STANDING.number("points", "Supported points: own, the rival's.", 25, high=MOST, size=2)
LEAD = STANDING.number("lead", "Their difference.", 8, low=-16, high=16)
AHEAD = STANDING.number("ahead", "Its sign.", low=-1)
RISK = STANDING.number("risk", "Most own points lost to one cover, two.", 25, high=MOST, size=2)
RIVAL_RISK = STANDING.number("rival_risk", "The same for the rival.", 25, high=MOST, size=2)
SAFE_LEAD = STANDING.number("safe_lead", "The lead after the worst cover.", 4, low=-8, high=8)
SUPPORTERS = STANDING.number(
    "supporters",
    "Showing cards that support: the own pool, the rival's, the hand, and the hand or pool.",
    2, high=4, size=4,
)  # fmt: skip
KEEPABLE = STANDING.number("keepable", "Cards in hand with 1 and 2 supporters.", 2, high=8, size=2)
BEST_KEEP = STANDING.number("best_keep", "The best card of each of those.", RANKS, size=2)
POTENTIAL = STANDING.number("potential", "Points the hand could keep in a turn.", 25, high=MOST)
PAIRS = STANDING.number("pairs", "Cards in hand that another there could support.", 2, high=7)
BACKERS = STANDING.number("backers", "Cards in hand that could support the own pool.", 2, high=8)
STRENGTH = STANDING.number("strength", "The hand's top numbers, summed over suits.", 30, high=52)
ROOM = STANDING.number("room", "Unseen cards' share that would support the hand or pool.")
THREAT = STANDING.number(
    "threat", "Cards with 1 and 2 supporters that the rival can expect to hold.", 2, high=8, size=2
)
THREAT_POINTS = STANDING.number("threat_points", "The points of the former.", 25, high=MOST)
OPENINGS = STANDING.number("openings", "Showing cards that support an unseen card.", 2, high=4)
HARMLESS = STANDING.number(
    "harmless", "Cards in hand that would support no unseen card, nor the rival's.", 2, high=8
)
SHOWING = STANDING.number("showing", "Cards in the common pool.", 4)

SUMMARY = STANDING.copy()
PILE = SUMMARY.number("pile_size", "Cards in the draw pile.", 42, high=DECK)
PILE_END = SUMMARY.number("pile_end", "The same, up to 8.", 8)
PILE_EMPTY = SUMMARY.number("pile_empty", "1 if the draw pile is empty.")
PLAYERS = SUMMARY.number("players", "Seats beyond two.", 4)
MID_TURN = SUMMARY.number("mid_turn", "1 if a card was played in this turn.")
HELD = SUMMARY.number("held", "Cards in hand: own, the rival's.", 3, high=8, size=2)
RIVAL_SHORT = SUMMARY.choice("rival_short", "The rival's last 0, 1 or 2 cards.", 3)
SPARE = SUMMARY.number("turns_to_spare", "Turns left after all others'.", 2, low=-4, high=4)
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


def moves_encodings(options: Options) -> tuple[Encoding, ...]:
    # Each card of a full hand can be kept, discarded, or played to any place.
    rows = (options["hand_size"] + 1) * (2 + options["common_places"])
    return (Encoding("moves", 1, SUMMARY, MOVE, "moves", rows, rows),)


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
