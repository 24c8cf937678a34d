"""A game whose fields forget what a seat has seen, with a secret move and two kinds of chance."""

from card_envs import register_game
from card_envs import toolkit as t

HIDE, LEFT, RIGHT = range(3)


class Recall(t.State):
    shown = t.one_card(per_seat=True, seen_by="owner")
    hidden = t.one_card(seen_by="nobody")
    rest = t.card_set(seen_by="nobody")
    stake = t.number(0, 3)
    side = t.number(0, 2, per_seat=True, seen_by="owner", memory=True)
    guess = t.one_card(memory=True)


DECK = t.cards_named("AS 2S 3S")


def set_up(game):
    game.shown[0] = t.random_card(game, DECK)
    game.rest = DECK & ~t.only(game.shown[0])


def legal(game, move):
    if game.hidden == t.NO_CARD:
        return int(move == HIDE)
    if game.side[0]:
        return DECK if move > RIGHT else 0
    return int(move in (LEFT, RIGHT))


def play(game, move, card):
    if move == HIDE:
        game.hidden, game.shown[0], game.to_move = game.shown[0], t.NO_CARD, 1
        game.stake = 1 + 2 * t.random_below(game, 2)
    elif move <= RIGHT:
        game.side[game.to_move], game.to_move = move, 0
    else:
        game.guess, game.to_move = card, t.GAME_OVER


def returns(game, seat):
    matched = game.stake * game.side[0] if game.side[0] == game.side[1] else 0
    return (1 - 2 * seat) * (matched + (game.guess == game.hidden))


def recall():
    """Seat 0 hides its card, and at the end wins 1 for naming it. Between, a stake of 1 or 3 is
    drawn, and each seat picks a side in secret. Seat 0 wins the stake if both pick left, and twice
    that if both pick right. So both pick left two times in three, and the value is 1 + 2 * 2/3.
    """
    register_game(
        "recall", state=Recall, deck=DECK, moves=["hide", "left", "right", "name CARD"],
        secret_moves=["left", "right"], set_up=set_up, legal=legal, play=play, returns=returns,
        payoff="points", largest_return=7,
    )  # fmt: skip
    return "recall"
