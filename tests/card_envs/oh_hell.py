"""Bid for tricks, and take exactly that many. Spades are trumps, and suits must be followed.

Each player first passes a card to the next, face down. Making a bid scores 5, and each trick 1.
"""

from card_envs import register_game
from card_envs.toolkit import (
    GAME_OVER,
    NO_CARD,
    SPADE,
    Option,
    State,
    card_set,
    choice,
    draw_cards,
    number,
    one_card,
    only,
    pile,
    rank_of,
    ranks_below,
    shuffle,
    suit_of,
    whole_suit,
)

DECK, MOST_TRICKS, MOST_PLAYERS, BONUS = ranks_below(6), 4, 5, 5
MOVES = ["pass CARD", "play CARD", *(f"bid {tricks}" for tricks in range(MOST_TRICKS + 1))]
PASS, PLAY, BID = range(3)
PASSING, BIDDING, PLAYING = range(3)


class OhHell(State):
    hand = card_set(per_seat=True, seen_by="owner")
    passed = one_card(per_seat=True, seen_by="owner")
    played = one_card(per_seat=True)
    bid = number(0, MOST_TRICKS, per_seat=True)
    tricks = number(0, MOST_TRICKS, per_seat=True)
    stock = pile(seen_by="nobody")
    gone = card_set()
    phase = choice("passing", "bidding", "playing")
    leader = number(0, MOST_PLAYERS - 1)


def set_up(game):
    shuffle(game, game.stock, DECK)
    for seat in range(game.players):
        game.hand[seat] = draw_cards(game.stock, game.hand_size)


def legal(game, move):
    hand, led = game.hand[game.to_move], game.played[game.leader]
    if game.phase == PASSING:
        return hand if move == PASS else 0
    if game.phase == BIDDING:
        return BID <= move <= BID + game.hand_size
    if move != PLAY:
        return 0
    following = hand & whole_suit(suit_of(led)) if led != NO_CARD else 0
    return following or hand


def play(game, move, card):
    seat = game.to_move
    game.to_move = (seat + 1) % game.players
    if move >= BID:
        game.bid[seat] = move - BID
    else:
        game.hand[seat] &= ~only(card)
        (game.passed if move == PASS else game.played)[seat] = card
    if game.to_move != game.leader:
        return
    if game.phase == PLAYING:
        take_trick(game)
        return
    if game.phase == PASSING:
        for giver in range(game.players):
            game.hand[(giver + 1) % game.players] |= only(game.passed[giver])
            game.passed[giver] = NO_CARD
    game.phase += 1


def power(card, led):
    return rank_of(card) + (40 if suit_of(card) == SPADE else 20 * (suit_of(card) == suit_of(led)))


def take_trick(game):
    powers = [power(game.played[seat], game.played[game.leader]) for seat in range(game.players)]
    game.leader = powers.index(max(powers))
    game.tricks[game.leader] += 1
    for seat in range(game.players):
        game.gone |= only(game.played[seat])
        game.played[seat] = NO_CARD
    game.to_move = game.leader if game.hand[game.leader] else GAME_OVER


def score(game, seat):
    return game.tricks[seat] + BONUS * (game.tricks[seat] == game.bid[seat])


def returns(game, seat):
    total = 0
    for other in range(game.players):
        total += score(game, other)
    return score(game, seat) - total / game.players


register_game(
    "oh_hell",
    rules=__doc__,
    state=OhHell,
    deck=DECK,
    moves=MOVES,
    set_up=set_up,
    legal=legal,
    play=play,
    returns=returns,
    largest_return=MOST_TRICKS + BONUS,
    options=[
        Option("players", 3, "Seats at the table.", 3, MOST_PLAYERS),
        Option("hand_size", 3, "Cards dealt to each player.", 1, MOST_TRICKS),
    ],
    presets={"long": {"hand_size": MOST_TRICKS}},
    secret_moves=["pass CARD"],
    most_legal_moves=MOST_TRICKS + 1,
)
