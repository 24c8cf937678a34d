"""Ways to size up a Supply position, shared by the "moves" encoding and the bots."""

from card_envs.engine.cards import (
    DECK_WITH_JOKERS,
    QUEENS,
    count,
    first,
    only,
    without_first,
)
from card_envs.engine.hooks import split_action
from card_envs.engine.jit import kernel
from card_envs.games.supply.cards import (
    ATTACK,
    MONEY,
    barrier_cards,
    barrier_strength,
    cost,
    value,
)
from card_envs.games.supply.rules import affordable
from card_envs.games.supply.state import BUY, DISCARD, OTHER, PLAY, SCRAP, SKIP, SupplyState


@kernel
def circulating(game: SupplyState, seat: int) -> int:
    """The cards that a player owns, apart from those that stand in barriers."""
    played = game.played if seat == game.to_move else 0
    return game.hands[seat] | game.deck_cards[seat] | game.discards[seat] | played


@kernel
def walls(game: SupplyState, seat: int) -> tuple[int, int, int]:
    """The total strength of a player's barriers, the weakest's and the strongest's."""
    total = weakest = strongest = 0
    names = int(game.barrier_names[seat])
    while names:
        strength = barrier_strength(game, seat, first(names))
        weakest = min(weakest, strength) if total else strength
        total, strongest = total + strength, max(strongest, strength)
        names = without_first(names)
    return total, weakest, strongest


@kernel
def best_card(game: SupplyState, cards: int) -> int:
    """The card of highest value, as a set; empty if there are no cards."""
    best, best_value = 0, -1
    while cards:
        card, cards = only(first(cards)), without_first(cards)
        if value(game, card) > best_value:
            best, best_value = card, value(game, card)
    return best


@kernel
def best_value(game: SupplyState, cards: int) -> int:
    return value(game, best_card(game, cards))


@kernel
def best_total(game: SupplyState, cards: int, plays: int) -> int:
    """The most value that some plays get out of these cards. Queens cost no play."""
    if plays <= 0:
        return 0
    others = cards & ~QUEENS
    if count(others) <= plays:
        return value(game, cards)
    chosen = cards & QUEENS
    for _ in range(plays):
        chosen |= best_card(game, others & ~chosen)
    return value(game, chosen)


@kernel
def best_spending(game: SupplyState, cards: int, money: int) -> int:
    """The most of some money that one or two of these cards of the row can use."""
    most, cards = 0, cards & affordable(game, money)
    while cards:
        price, cards = cost(game, first(cards)), without_first(cards)
        most, seconds = max(most, price), cards & affordable(game, money - price)
        while seconds:
            most, seconds = max(most, price + cost(game, first(seconds))), without_first(seconds)
    return most


@kernel
def strongest_of(game: SupplyState, names: int) -> int:
    """The greatest strength among some of the waiting player's barriers."""
    strongest = 0
    while names:
        strongest = max(strongest, barrier_strength(game, 1 - game.to_move, first(names)))
        names = without_first(names)
    return strongest


@kernel
def moved_cards(game: SupplyState, action: int) -> int:
    """The card that a move names, or the cards of the barrier that it breaks."""
    verb, card = split_action(action, DECK_WITH_JOKERS)
    if verb != OTHER:
        return only(card)
    return barrier_cards(game, 1 - game.to_move, card) if card < SKIP else 0


@kernel
def turn_after(game: SupplyState, action: int) -> tuple[int, int, int, int]:
    """The mover's hand, plays, money and attack after a move, before any draw or damage."""
    verb, card = split_action(action, DECK_WITH_JOKERS)
    cards = moved_cards(game, action)
    hand, plays = game.hands[game.to_move], game.plays_left
    money, attack = game.money, game.attack
    if verb in (DISCARD, PLAY, SCRAP):
        hand &= ~cards
    if verb == PLAY:
        plays -= 0 if cards & QUEENS else 1
        money += value(game, cards & MONEY)
        attack += value(game, cards & ATTACK)
    elif verb == BUY:
        money -= cost(game, card)
    elif verb == OTHER:
        attack -= value(game, cards)
    return hand, plays, money, attack
