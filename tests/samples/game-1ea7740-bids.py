"""Both seats make a sealed bid for a prize. The higher bid takes it, and pays what it bid."""

import numpy as np

from card_envs import register_game
from card_envs import toolkit as t

DECK = t.cards_named("AS 2S 3H 4H 5D JD QC KC")
ROUNDS, MOST = 3, 39
BIDS = np.array([0, 2, 5])


class Bids(t.State):
    bid = t.number(0, 2, per_seat=True, seen_by="owner")
    won = t.card_set(per_seat=True)
    paid = t.number(0, 5, per_seat=True, size=ROUNDS)
    prizes = t.pile(seen_by="nobody")
    spent = t.pile()
    prize = t.one_card()
    round = t.number(0, ROUNDS)
    tied = t.flag()


def set_up(game):
    t.put_on_top(game.spent, t.random_card(game, DECK))
    t.shuffle(game, game.prizes, DECK & ~t.cards_in(game.spent))
    game.prize = t.draw(game.prizes)


def legal(game, move):
    return move < 2 or not game.tied


def play(game, move):
    game.bid[game.to_move] = move
    game.to_move = 1 - game.to_move
    if game.to_move == 1:
        return
    game.tied = game.bid[0] == game.bid[1]
    if game.tied:
        t.put_on_top(game.spent, game.prize)
    else:
        winner = int(game.bid[1] > game.bid[0])
        game.won[winner] |= t.only(game.prize)
        game.paid[winner, game.round] = BIDS[game.bid[winner]]
    game.bid[:] = 0
    game.round += 1
    game.prize = t.draw(game.prizes)
    if game.round == ROUNDS:
        game.to_move = t.GAME_OVER


def points(game, seat):
    return t.sum_of_numbers(game.won[seat]) - sum(game.paid[seat])


def returns(game, seat):
    return points(game, seat) - points(game, 1 - seat)


def lead(game, seat):
    return returns(game, seat) / (2 * MOST)


def redeal(game, seat):
    t.shuffle(game, game.prizes, t.take_all(game.prizes))
    if seat == 0 or game.to_move != 1:
        return
    game.bid[0] = t.random_below(game, 2 if game.tied else 3)


SEEN, BID = t.Layout(), t.Layout()
PRIZE = SEEN.choice("prize", "The prize's rank.", 13)
WON = SEEN.cards("won", "The seat's prizes.")
POINTS = SEEN.number("points", "Its own, then its rival's.", 10, low=-15, high=MOST, size=2)
LEFT = SEEN.number("left", "Prizes to come.", 8)
TOP = SEEN.choice("top", "The suit of the last spent card.", 4)
PRICE = BID.number("price", "What it bids.", 5)


def observe(game, seat, row):
    t.put_one(row, PRIZE, t.rank_of(game.prize))
    t.put_cards(row, WON, game.won[seat])
    t.put(row, POINTS, points(game, seat))
    t.put(row, POINTS, points(game, 1 - seat), index=1)
    t.put(row, LEFT, t.pile_size(game.prizes))
    t.put_one(row, TOP, t.suit_of(t.top_card(game.spent)))


def describe(game, move, row):
    t.put(row, PRICE, BIDS[move])


MOVES = ["bid nothing", "bid low", "bid high"]
register_game(
    "bids",
    state=Bids,
    players=2,
    deck=DECK,
    moves=MOVES,
    secret_moves=MOVES,
    set_up=set_up,
    legal=legal,
    play=play,
    returns=returns,
    largest_return=2 * MOST,
    redeal=redeal,
    lead=lead,
    observation=(SEEN, observe),
    move_features=(BID, describe),
)
