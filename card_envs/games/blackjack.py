"""In Blackjack you try to come nearer to 21 than the dealer does, without going over.

Court cards count 10, and an Ace 11, or 1 if that would be too much. You get two cards and see one
of the dealer's. Hit to take another, or stick. The dealer then draws up to 17 or more. A win pays
1, a loss costs 1, and equal totals draw, except that 21 in your first two cards beats a 21 that
took the dealer more. Every card is drawn from a full deck.
"""

from typing import Any

from card_envs import register_game
from card_envs import toolkit as t

STICK, HIT = range(2)
BEST, DEALER_STANDS = 21, 17


class Blackjack(t.State):
    # No card leaves the deck, so the hands only remember them.
    hand = t.pile(per_seat=True, memory=True)
    total = t.number(0, BEST + 10, per_seat=True)
    dealer = t.pile(memory=True)
    dealer_total = t.number(0, BEST + 10)


def set_up(game: Blackjack) -> None:
    deal(game, game.hand[0])
    game.total[0], game.dealer_total = deal(game, game.hand[0]), deal(game, game.dealer)


def deal(game: Blackjack, hand: Any) -> int:
    """Add a card to a hand, and give its total."""
    t.put_on_top(hand, t.random_card(game, t.FULL_DECK))
    return hard_total(hand) + 10 * is_soft(hand)


def hard_total(hand: Any) -> int:
    """With every Ace as 1."""
    total = 0
    for depth in range(t.pile_size(hand)):
        total += min(t.rank_of(t.card_at(hand, depth)) + 1, 10)
    return total


def is_soft(hand: Any) -> bool:
    """Whether an Ace counts 11."""
    return bool(t.cards_in(hand) & t.ACES) and hard_total(hand) + 10 <= BEST


def is_natural(hand: Any, total: int) -> bool:
    return total == BEST and t.pile_size(hand) == 2


def play(game: Blackjack, move: int) -> None:
    if move == HIT:
        game.total[0] = deal(game, game.hand[0])
    # The dealer's second card is drawn only now, which changes no chance.
    while move == STICK and game.dealer_total < DEALER_STANDS:
        game.dealer_total = deal(game, game.dealer)
    if move == STICK or game.total[0] > BEST:
        game.to_move = t.GAME_OVER


def returns(game: Blackjack, seat: int) -> int:
    own, dealers = game.total[0], game.dealer_total
    if own > BEST:
        return -1
    if is_natural(game.hand[0], own) and not is_natural(game.dealer, dealers):
        return 1
    return 1 if dealers > BEST or own > dealers else -1 if own < dealers else 0


def reason(game: Blackjack, names: list[str]) -> str:
    if game.total[0] > BEST:
        return f"{names[0]} went over, with {game.total[0]}."
    natural = ", a natural" * is_natural(game.hand[0], game.total[0])
    return f"{names[0]} had {game.total[0]}{natural}, and the dealer {game.dealer_total}."


SEEN = t.Layout()
TOTAL = SEEN.choice("total", "The player's.", BEST + 11)
DEALER = SEEN.choice("dealer", "The dealer's total.", BEST + 11)
SOFT = SEEN.number("soft", "1 if one of the player's Aces counts 11.")
NATURAL = SEEN.number("natural", "1 for 21 in two cards.")


def observe(game: Blackjack, seat: int, row: Any) -> None:
    t.put_one(row, TOTAL, game.total[0])
    t.put_one(row, DEALER, game.dealer_total)
    t.put(row, SOFT, is_soft(game.hand[0]))
    t.put(row, NATURAL, is_natural(game.hand[0], game.total[0]))


register_game(
    "blackjack", rules=__doc__, state=Blackjack, players=1, payoff="shared", moves=["stick", "hit"],
    set_up=set_up, legal=lambda game, move: True, play=play, returns=returns, reason=reason,
    observation=(SEEN, observe),
)  # fmt: skip
