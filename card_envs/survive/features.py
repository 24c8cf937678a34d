"""Survive!'s "moves" encoding. "Rival" is the other player with the most points."""

from card_envs.engine import verbs
from card_envs.engine.cards import (
    DECK,
    RANKS,
    before,
    count,
    first,
    only,
    rank_of,
    suit_of,
    top_number,
    whole_suit,
)
from card_envs.engine.jit import implements, kernel
from card_envs.engine.layout import Encoding, Layout, put, put_choice
from card_envs.engine.options import Options
from card_envs.engine.records import Floats
from card_envs.engine.verbs import split_action
from card_envs.survive.measures import (
    best_of,
    exposure,
    leading_rival,
    potential,
    spare_cards,
    strength,
    turns_to_spare,
)
from card_envs.survive.rules import after_move, ends_turn, points, supported_by, unseen_cards
from card_envs.survive.state import COMMON, END, STATE, SurviveState

MOST = 312  # the points of a whole deck without its Kings

SUMMARY = Layout()
PILE = SUMMARY.number("pile_size", "Cards in the draw pile.", 42, high=DECK)
PILE_END = SUMMARY.number("pile_end", "The same, up to 8.", 8)
PILE_EMPTY = SUMMARY.number("pile_empty", "1 if the draw pile is empty.")
PLAYERS = SUMMARY.number("players", "Seats beyond two.", 4)
MID_TURN = SUMMARY.number("mid_turn", "1 if a card was played in this turn.")
HELD = SUMMARY.number("held", "Cards in hand.", 5, high=8)
RIVAL_HELD = SUMMARY.number("rival_held", "Cards in the rival's hand.", 5, high=8)
SPARE = SUMMARY.number("turns_to_spare", "Turns left after all others'.", 3, low=-4, high=4)
LAST = SUMMARY.number("last_move", "1 if that is above 0.")
POINTS = SUMMARY.number("points", "Supported points in the own pool.", 25, high=MOST)
RIVAL_POINTS = SUMMARY.number("rival_points", "The same for the rival.", 25, high=MOST)
LEAD = SUMMARY.number("lead", "Their difference.", 8, low=-16, high=16)
RISK = SUMMARY.number("risk", "The most points lost to one cover, and two.", 25, high=MOST, size=2)
RIVAL_RISK = SUMMARY.number("rival_risk", "The same for the rival.", 25, high=MOST, size=2)
KEEPABLE = SUMMARY.number("keepable", "Supported points in hand.", 25, high=MOST)
BEST_KEEP = SUMMARY.number("best_keep", "The best supported card in hand.", RANKS)
POTENTIAL = SUMMARY.number("potential", "Points the hand could keep in a turn.", 25, high=MOST)
COVERS = SUMMARY.number("covers", "The cards that it would have left.", 4)
STRENGTH = SUMMARY.number("strength", "The hand's top numbers, summed over suits.", 40, high=52)
CEILINGS = SUMMARY.number("ceilings", "The same for the common pool.", 40, high=52)
SHOWING = SUMMARY.number("showing", "Cards in the common pool.", 4)
THREAT = SUMMARY.number(
    "threat", "Unseen supported points, scaled to the rival's hand size.", 25, high=MOST
)
UNSEEN_STRENGTH = SUMMARY.number("unseen_strength", "Top unseen numbers, summed.", 40, high=52)
UNSEEN_POTENTIAL = SUMMARY.number(
    "unseen_potential", "The unseen cards' potential, scaled likewise.", 25, high=MOST
)

MOVE = Layout()
VERB = MOVE.choice("verb", "keep, discard, common, end.", 4)
ENDS_TURN = MOVE.number("ends_turn", "1 if the move ends the turn.")
NUMBER = MOVE.number("number", "The card's number.", RANKS)
COVERED = MOVE.number("covered", "The covered card's number.", RANKS)
POINTS_AFTER = MOVE.number("points", "Supported own points after the move.", 25, high=MOST)
RIVAL_AFTER = MOVE.number("rival_points", "The same for the rival.", 25, high=MOST)
LEAD_AFTER = MOVE.number("lead", "Their difference.", 8, low=-16, high=16)
AHEAD = MOVE.number("ahead", "Its sign.", low=-1)
RISK_AFTER = MOVE.number("risk", "Most points lost to one cover, and two.", 25, high=MOST, size=2)
RIVAL_RISK_AFTER = MOVE.number("rival_risk", "The same for the rival.", 25, high=MOST, size=2)
SAFE_LEAD = MOVE.number("safe_lead", "The lead after the worst one cover.", 8, low=-16, high=16)
RESTORABLE = MOVE.number("restorable", "Own unsupported points the hand can save.", 25, high=MOST)
KEEPABLE_AFTER = MOVE.number("keepable", "Supported points left in hand.", 25, high=MOST)
BEST_KEEP_AFTER = MOVE.number("best_keep", "The best supported card left in hand.", RANKS)
POTENTIAL_AFTER = MOVE.number("potential", "The hand's potential afterwards.", 25, high=MOST)
COVERS_AFTER = MOVE.number("covers", "The cards that it would have left.", 4)
STRENGTH_AFTER = MOVE.number("strength", "The hand's strength afterwards.", 40, high=52)
THREAT_AFTER = MOVE.number("threat", "The threat afterwards.", 25, high=MOST)
UNSEEN_AFTER = MOVE.number("unseen_potential", "The unseen potential afterwards.", 25, high=MOST)
SHOWING_AFTER = MOVE.number("showing", "Cards in the common pool afterwards.", 4)
CEILING = MOVE.number("ceiling", "The highest showing number in the card's suit.", RANKS)
SUIT_SHOWING = MOVE.number("suit_showing", "Showing cards of that suit.", 2, high=4)
SUIT_HELD = MOVE.number("suit_held", "Cards of that suit left in hand.", 3, high=7)
SUIT_TOP = MOVE.number("suit_top", "The highest of them.", RANKS)
SUIT_UNSEEN = MOVE.number("suit_unseen", "The suit's share of the unseen cards.")
HIGHER_UNSEEN = MOVE.number("higher_unseen", "The share that are of the suit and higher.")
COVER_CHANCE = MOVE.number(
    "risk_unseen", "The share that could cut own points by covering their own suit."
)


def moves_encoding(options: Options) -> Encoding:
    # Each card of a full hand can be kept, discarded, or played to any place.
    rows = (options["hand_size"] + 1) * (2 + options["common_places"])
    return Encoding("moves", 1, SUMMARY, MOVE, "moves", rows, rows)


@kernel
def share_held(game: SurviveState, rival: int, unseen: int) -> float:
    """The part of the unseen cards that a rival will hold at their next turn."""
    return (count(game.hands[rival]) + (game.pile_size > 0)) / max(count(unseen), 1)


@implements(verbs.summarise, STATE)
def summarise(game: SurviveState, seat: int, row: Floats) -> None:
    hand, pool, common = game.hands[seat], game.pools[seat], game.common
    supported, unseen = supported_by(common), unseen_cards(game, seat)
    rival = leading_rival(game, seat, supported)
    own, theirs = points(pool & supported), points(game.pools[rival] & supported)
    must_play = seat == game.to_move and game.cards_played == 0
    spare = turns_to_spare(game, seat, count(hand) - must_play)
    risk, rival_risk = exposure(pool, common), exposure(game.pools[rival], common)
    share = share_held(game, rival, unseen)

    put(row, PILE, game.pile_size)
    put(row, PILE_END, game.pile_size)
    put(row, PILE_EMPTY, game.pile_size == 0)
    put(row, PLAYERS, game.players - 2)
    put(row, MID_TURN, game.cards_played > 0)
    put(row, HELD, count(hand))
    put(row, RIVAL_HELD, count(game.hands[rival]))
    put(row, SPARE, spare)
    put(row, LAST, spare > 0)
    put(row, POINTS, own)
    put(row, RIVAL_POINTS, theirs)
    put(row, LEAD, own - theirs)
    for covers in range(2):
        put(row, RISK, risk[covers], covers)
        put(row, RIVAL_RISK, rival_risk[covers], covers)
    put(row, KEEPABLE, points(hand & supported))
    put(row, BEST_KEEP, best_of(hand & supported))
    put(row, POTENTIAL, potential(hand, common))
    put(row, COVERS, spare_cards(hand, common))
    put(row, STRENGTH, strength(hand))
    put(row, CEILINGS, strength(common))
    put(row, SHOWING, count(common))
    put(row, THREAT, share * points(unseen & supported))
    put(row, UNSEEN_STRENGTH, strength(unseen))
    put(row, UNSEEN_POTENTIAL, share * potential(unseen, common))


@implements(verbs.describe_move, STATE)
def describe_move(game: SurviveState, action: int, row: Floats) -> None:
    verb, card = split_action(action, DECK)
    hand, pool, common = after_move(game, action)
    supported, unseen = supported_by(common), unseen_cards(game, game.to_move)
    rival = leading_rival(game, game.to_move, supported)
    own, theirs = points(pool & supported), points(game.pools[rival] & supported)
    risk, rival_risk = exposure(pool, common), exposure(game.pools[rival], common)
    covered = game.common & ~common
    share = share_held(game, rival, unseen)

    put_choice(row, VERB, 4, 3 if verb == END else min(verb, COMMON))
    put(row, ENDS_TURN, ends_turn(game, verb, hand))
    put(row, NUMBER, 0 if verb == END else rank_of(card) + 1)
    put(row, COVERED, rank_of(first(covered)) + 1 if covered else 0)
    put(row, POINTS_AFTER, own)
    put(row, RIVAL_AFTER, theirs)
    put(row, LEAD_AFTER, own - theirs)
    put(row, AHEAD, own - theirs)
    for covers in range(2):
        put(row, RISK_AFTER, risk[covers], covers)
        put(row, RIVAL_RISK_AFTER, rival_risk[covers], covers)
    put(row, SAFE_LEAD, own - risk[0] - theirs)
    put(row, RESTORABLE, points(pool & ~supported & supported_by(hand)))
    put(row, KEEPABLE_AFTER, points(hand & supported))
    put(row, BEST_KEEP_AFTER, best_of(hand & supported))
    put(row, POTENTIAL_AFTER, potential(hand, common))
    put(row, COVERS_AFTER, spare_cards(hand, common))
    put(row, STRENGTH_AFTER, strength(hand))
    put(row, THREAT_AFTER, share * points(unseen & supported))
    put(row, UNSEEN_AFTER, share * potential(unseen, common))
    put(row, SHOWING_AFTER, count(common))

    suit = 0 if verb == END else whole_suit(suit_of(card))
    per_unseen = 1 / max(count(unseen), 1)
    put(row, CEILING, top_number(common & suit, suit_of(card)))
    put(row, SUIT_SHOWING, count(common & suit))
    put(row, SUIT_HELD, count(hand & suit))
    put(row, SUIT_TOP, top_number(hand & suit, suit_of(card)))
    put(row, SUIT_UNSEEN, count(unseen & suit) * per_unseen)
    put(row, HIGHER_UNSEEN, count(unseen & suit & ~before(card) & ~only(card)) * per_unseen)
    put(row, COVER_CHANCE, count(unseen & supported_by(pool & supported)) * per_unseen)
