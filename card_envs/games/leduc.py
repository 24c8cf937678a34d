"""Leduc hold'em is poker for two, with two Jacks, two Queens and two Kings.

Each player antes 1 chip and gets one card. A round of betting follows, one card is turned up, and
there is a second round. Seat 0 opens both. A raise is 2 chips in the first round and 4 in the
second, and a round has at most two. To call when there is no bet is to check. A pair with the
board wins the pot; otherwise the higher card does, and equal ranks split it.
"""

from card_envs import register_game
from card_envs.toolkit import (
    GAME_OVER,
    State,
    card_name,
    cards_named,
    draw,
    flag,
    number,
    one_card,
    pile,
    rank_of,
    shuffle,
)

DECK = cards_named("JS JH QS QH KS KH")
ANTE, RAISE_SIZES, MAX_RAISES = 1, (2, 4), 2
MAX_STAKE = ANTE + MAX_RAISES * sum(RAISE_SIZES)
PAIR = 100  # stronger than any rank

MOVES = ["fold", "call", "raise"]
FOLD, CALL, RAISE = range(len(MOVES))


class Leduc(State):
    hand = one_card(per_seat=True, seen_by="owner")
    stake = number(0, MAX_STAKE, per_seat=True)
    folded = flag(per_seat=True)
    deck = pile(seen_by="nobody")
    board = one_card()
    rounds_done = number(0, 1)
    # For each round. Together they tell all of the betting, so a player forgets nothing.
    checked = flag(size=2)
    raises = number(0, MAX_RAISES, size=2)


def set_up(game):
    shuffle(game, game.deck, DECK)
    for seat in range(2):
        game.hand[seat] = draw(game.deck)
        game.stake[seat] = ANTE


def legal(game, move):
    raises = game.raises[game.rounds_done]
    if move == FOLD:
        return raises > 0
    if move == RAISE:
        return raises < MAX_RAISES
    return True


def play(game, move):
    seat, rival, now = game.to_move, 1 - game.to_move, game.rounds_done
    game.to_move = rival
    if move == FOLD:
        game.folded[seat] = True
        game.to_move = GAME_OVER
    elif move == RAISE:
        game.stake[seat] = game.stake[rival] + RAISE_SIZES[now]
        game.raises[now] += 1
    elif game.raises[now] or game.checked[now]:
        game.stake[seat] = game.stake[rival]
        end_round(game)
    else:
        game.checked[now] = True


def end_round(game):
    if game.rounds_done:
        game.to_move = GAME_OVER
    else:
        game.board = draw(game.deck)
        game.rounds_done, game.to_move = 1, 0


def strength(game, seat):
    rank = rank_of(game.hand[seat])
    return PAIR if rank == rank_of(game.board) else rank


def returns(game, seat):
    """The chips won or lost."""
    rival = 1 - seat
    if game.folded[seat] or game.folded[rival]:
        return -game.stake[seat] if game.folded[seat] else game.stake[rival]
    own, other = strength(game, seat), strength(game, rival)
    if own == other:
        return 0
    return game.stake[rival] if own > other else -game.stake[seat]


def shown_at_end(game, seat):
    return not any(game.folded)


def reason(game, names):
    if any(game.folded):
        return f"{names[list(game.folded).index(True)]} folded."
    hands = [f"{names[seat]} showed {card_name(game.hand[seat])}" for seat in range(2)]
    pair = " A pair wins." * (PAIR in (strength(game, 0), strength(game, 1)))
    return f"{' and '.join(hands)}.{pair}"


register_game(
    "leduc",
    title="Leduc hold'em",
    rules=__doc__,
    state=Leduc,
    deck=DECK,
    moves=MOVES,
    set_up=set_up,
    legal=legal,
    play=play,
    returns=returns,
    payoff="points",
    largest_return=MAX_STAKE,
    shown_at_end=shown_at_end,
    reason=reason,
)
