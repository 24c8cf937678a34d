"""A user's game in which chance does more than deal: a die, reshuffles, and draws of any size."""

from card_envs import register_game
from card_envs import toolkit as t

DECK = t.ranks_below(4)
PLAY, DRAW, ROLL = range(3)


class Eights(t.State):
    hand = t.card_set(per_seat=True, seen_by="owner")
    stock = t.pile(seen_by="nobody")
    top = t.one_card()
    heap = t.card_set()
    die = t.number(0, 3)
    moves_made = t.number(0, 40)


def set_up(game):
    t.shuffle(game, game.stock, DECK)
    game.top = t.draw(game.stock)
    for seat in range(2):
        game.hand[seat] = t.draw_cards(game.stock, 4)


def matching(game):
    return t.whole_suit(t.suit_of(game.top)) | t.whole_rank(t.rank_of(game.top))


def legal(game, move):
    return game.hand[game.to_move] & matching(game) if move == PLAY else 1


def play(game, move, card):
    seat = game.to_move
    if move == PLAY:
        game.hand[seat] &= ~t.only(card)
        game.heap, game.top = game.heap | t.only(game.top), card
    else:
        if move == ROLL:
            game.die = 1 + t.random_below(game, 3)
        if not t.pile_size(game.stock):
            t.shuffle(game, game.stock, game.heap)
            game.heap = 0
        game.hand[seat] |= t.draw_cards(game.stock, game.die if move == ROLL else 1)
    game.moves_made += 1
    game.to_move = 1 - seat if game.hand[seat] and game.moves_made < 40 else t.GAME_OVER


def returns(game, seat):
    return t.count(game.hand[1 - seat]) - t.count(game.hand[seat])


def eights():
    register_game(
        "eights", state=Eights, deck=DECK, moves=["play CARD", "draw", "roll"], set_up=set_up,
        legal=legal, play=play, returns=returns, largest_return=16,
    )  # fmt: skip
    return "eights"
