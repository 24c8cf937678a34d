"""How a Supply bot rates a move: by what its card is worth to own, or to play."""

from typing import NamedTuple

from card_agents.scripted import bot
from card_envs.engine.cards import (
    ACES,
    DECK_WITH_JOKERS,
    JACKS,
    KINGS,
    QUEENS,
    count,
    first,
    only,
    without_first,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import implements, kernel
from card_envs.games.supply.cards import ATTACK, DEFENCE, MONEY, barrier_strength, cost, value
from card_envs.games.supply.heuristics import circulating, walls
from card_envs.games.supply.rules import affordable, breakable
from card_envs.games.supply.state import (
    BUY,
    DISCARD,
    PICK,
    PLAY,
    SCRAP,
    SCRAP_ROW,
    SKIP,
    STATE,
    SupplyState,
)

STAGES = ("turns 1 to 6", "turns 7 to 14", "turns 15 to 24", "later")
URGENT = 1000


class Style(NamedTuple):
    # What a card is worth to own: for each point of its value, and for its ability.
    money: float = 0
    attack: float = 0
    defence: float = 0
    ace: float = 0
    jack: float = 0
    queen: float = 0
    king: float = 0
    clutter: float = 0  # what any card costs a deck; one worth less is never bought
    glut: float = 0  # how much each point of money owned lowers the worth of more
    change: float = 0  # the share counted of what the change would buy
    scrap_below: float = 0  # an Ace scraps a card that is worth less than this to own
    scrap_row: float = 0  # as good as a purchase of this worth
    scrap_row_money: float = 0  # plus this for each point of money to spend
    # What a card is worth to play.
    play_money: float = 1
    play_attack: float = 1
    play_defence: float = 1
    play_ace: float = 0
    play_jack: float = 0
    play_king: float = 0
    # Above 0, plays are chosen together, by what they would buy and break.
    plan_buying: float = 0
    plan_breaking: float = 0


@implements(bot.stage, STATE)
def stage(game: SupplyState) -> int:
    return (game.turn >= 6) + (game.turn >= 14) + (game.turn >= 24) + len(STAGES) * game.jack_picks


@implements(bot.appeal, STATE)
def appeal(game: SupplyState, action: int, style: Style) -> float:
    verb, card = split_action(action, DECK_WITH_JOKERS)
    if verb == PLAY:
        if only(card) & QUEENS:
            return URGENT  # it costs no play, and shows another card first
        return (
            best_plan(game, card, style) if style.plan_buying else to_play(game, only(card), style)
        )
    if verb == BUY:
        return purchase(game, card, game.money, style)
    if verb in (DISCARD, PICK):
        worth = to_play(game, only(card), style) + URGENT * count(only(card) & QUEENS)
        return worth if verb == PICK else -worth
    if verb == SCRAP:
        return style.scrap_below - to_own(game, only(card), style)
    if card < SKIP:
        return URGENT + barrier_strength(game, 1 - game.to_move, card)
    return style.scrap_row + style.scrap_row_money * game.money if card == SCRAP_ROW else 0.0


@kernel
def to_own(game: SupplyState, card: int, style: Style) -> float:
    """The worth of owning a card, given as a set."""
    rate = style.attack if card & ATTACK else style.defence if card & DEFENCE else style.money
    if style.glut and card & MONEY:
        rate -= style.glut * value(game, circulating(game, game.to_move) & MONEY)
    worth = rate * value(game, card)
    worth += style.ace * count(card & ACES) + style.jack * count(card & JACKS)
    return worth + style.queen * count(card & QUEENS) + style.king * count(card & KINGS)


@kernel
def purchase(game: SupplyState, card: int, money: int, style: Style) -> float:
    worth = to_own(game, only(card), style) - style.clutter
    if worth <= 0 or not style.change:
        return worth
    second, others = 0.0, affordable(game, money - cost(game, card)) & ~only(card)
    while others:
        second = max(second, to_own(game, only(first(others)), style) - style.clutter)
        others = without_first(others)
    return worth + style.change * second


@kernel
def to_play(game: SupplyState, cards: int, style: Style) -> float:
    worth = style.play_money * value(game, cards & MONEY)
    worth += style.play_attack * value(game, cards & ATTACK)
    worth += style.play_defence * value(game, cards & DEFENCE)
    worth += style.play_ace * count(cards & ACES) + style.play_jack * count(cards & JACKS)
    return worth + style.play_king * count(cards & KINGS)


@kernel
def best_plan(game: SupplyState, card: int, style: Style) -> float:
    """The worth of the best set of plays that includes this card."""
    others = game.hands[game.to_move] & ~only(card)
    size = min(game.plays_left - 1, count(others))
    best, subset = -float(URGENT), others
    while True:
        if count(subset) == size:
            best = max(best, plan_worth(game, subset | only(card), style))
        if not subset:
            return best
        subset = (subset - 1) & others


@kernel
def plan_worth(game: SupplyState, cards: int, style: Style) -> float:
    opponent = 1 - game.to_move
    money = game.money + value(game, cards & MONEY)
    attack = game.attack + value(game, cards & ATTACK)
    standing = walls(game, opponent)[0]
    if attack - standing >= game.life[opponent]:
        return URGENT / 2
    buying, for_sale = 0.0, affordable(game, money)
    while for_sale:
        buying = max(buying, purchase(game, first(for_sale), money, style))
        for_sale = without_first(for_sale)
    landing, within_reach = attack if attack >= standing else 0, breakable(game, attack)
    while within_reach:
        landing = max(landing, barrier_strength(game, opponent, first(within_reach)))
        within_reach = without_first(within_reach)
    return to_play(game, cards, style) + style.plan_buying * buying + style.plan_breaking * landing
