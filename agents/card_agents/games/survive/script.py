"""How a Survive! bot rates a move: by the table that the move would leave."""

from typing import NamedTuple

from card_agents.scripted import bot
from card_envs.engine.cards import DECK, count
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements
from card_envs.games.survive.heuristics import (
    exposure,
    leading_rival,
    potential,
    strength,
    turns_to_spare,
)
from card_envs.games.survive.rules import after_move, points, supported_by, unseen_cards
from card_envs.games.survive.state import DISCARD, END, STATE, SurviveState

STAGES = tuple(
    f"{part}, {order}"
    for part in ("opening", "closing", "draw pile empty", "last cards")
    for order in ("outlasted", "moving last")
)
CLOSING_PILE = 6


class Style(NamedTuple):
    points: float = 0  # each supported point in the own pool
    rival_points: float = 0  # and in the leading rival's
    second_card: float = 0  # playing on, when the turn could end
    discard: float = 0
    keepable: float = 0  # each supported point left in hand
    potential: float = 0  # each point that the hand could keep in one turn
    strength: float = 0  # each number of the hand's best card in each suit
    showing: float = 0  # each card in the common pool
    risk: float = 0  # each own point that one cover could take
    double_risk: float = 0  # or two covers
    rival_risk: float = 0  # each of the rival's points that one cover could take
    threat: float = 0  # the supported points of an average unseen card


@implements(bot.stage, STATE)
def stage(game: SurviveState) -> int:
    seat, longest = game.to_move, 0
    for rival in range(game.players):
        longest = max(longest, count(game.hands[rival]) if rival != seat else 0)
    part = (game.pile_size <= CLOSING_PILE) + (game.pile_size == 0) * (1 + (longest <= 1))
    held = count(game.hands[seat]) - (game.cards_played == 0)
    return 2 * part + (turns_to_spare(game, seat, held) > 0) + len(STAGES) * game.cover_same_suit


@implements(bot.appeal, STATE)
def appeal(game: SurviveState, action: int, style: Style) -> float:
    verb, _ = split_action(action, DECK)
    hand, pool, common = after_move(game, action)
    supported = supported_by(common)
    rivals = game.pools[leading_rival(game, game.to_move, supported)]
    rating = style.points * points(pool & supported)
    rating += style.rival_points * points(rivals & supported)
    rating += style.second_card * (game.cards_played > 0 and verb != END)
    rating += style.discard * (verb == DISCARD) + style.showing * count(common)
    rating += style.keepable * points(hand & supported)
    # The rest is skipped where it weighs nothing, which keeps simple bots quick.
    if style.potential or style.strength:
        rating += style.potential * potential(hand, common) + style.strength * strength(hand)
    if style.risk or style.double_risk:
        one_cover, two_covers = exposure(pool, common)
        rating += style.risk * one_cover + style.double_risk * two_covers
    if style.rival_risk:
        rating += style.rival_risk * exposure(rivals, common)[0]
    if style.threat:
        unseen = unseen_cards(game, game.to_move)
        rating += style.threat * points(unseen & supported) / max(count(unseen), 1)
    return rating
