"""Kuhn poker is the smallest poker, with one card more than there are players.

Each player antes 1 chip and gets one card. In turn they pass, or bet 1 chip. Once someone has bet,
each of the others may bet too, or fold by passing. Of those who are still in, the highest card wins
the pot.
"""

from card_envs import register_game
from card_envs.toolkit import (
    GAME_OVER,
    Option,
    State,
    card_set,
    cards_named,
    draw,
    flag,
    number,
    one_card,
    pile,
    rank_of,
    shuffle,
    without_first,
)

DECK, MOST_PLAYERS = cards_named("8S 9S 10S JS QS KS"), 5

MOVES = ["pass", "bet"]
PASS, BET = range(len(MOVES))


class Kuhn(State):
    hand = one_card(per_seat=True, seen_by="owner")
    has_bet = flag(per_seat=True)
    deck = pile(seen_by="nobody")
    left_out = card_set()
    moves_made = number(0, 2 * MOST_PLAYERS)


def set_up(game):
    cards = DECK
    for _ in range(MOST_PLAYERS - game.players):
        cards = without_first(cards)
    game.left_out = DECK & ~cards
    shuffle(game, game.deck, cards)
    for seat in range(game.players):
        game.hand[seat] = draw(game.deck)


def legal(game, move):
    return True


def play(game, move):
    game.has_bet[game.to_move] = move == BET
    game.moves_made += 1
    game.to_move = (game.to_move + 1) % game.players
    all_passed = game.moves_made == game.players and not sum(game.has_bet)
    if all_passed or (game.has_bet[game.to_move] and game.moves_made >= game.players):
        game.to_move = GAME_OVER


def returns(game, seat):
    """The chips won or lost."""
    bets, best = sum(game.has_bet), -1
    for other in range(game.players):
        if game.has_bet[other] or not bets:
            best = max(best, rank_of(game.hand[other]))
    pot = game.players + bets
    return pot * (rank_of(game.hand[seat]) == best) - 1 - game.has_bet[seat]


register_game(
    "kuhn",
    title="Kuhn poker",
    rules=__doc__,
    state=Kuhn,
    deck=DECK,
    moves=MOVES,
    options=[Option("players", 2, "The number of players.", 2, MOST_PLAYERS)],
    set_up=set_up,
    legal=legal,
    play=play,
    returns=returns,
    payoff="points",
    largest_return=2 * (MOST_PLAYERS - 1),
)
