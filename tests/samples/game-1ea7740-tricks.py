"""Pass a card face down to your left, then play tricks. Follow suit if you can."""

from card_envs import CardEnvsError, register_game
from card_envs.toolkit import *  # noqa: F403

# ruff: noqa: F405

DECK = ranks_below(4)
PASS, PLAY = range(2)


class Tricks(State):
    hand = card_set(per_seat=True, seen_by="owner")
    passed = one_card(per_seat=True, seen_by="owner")
    played = one_card(per_seat=True)
    tricks = number(0, 5, per_seat=True)
    stage = choice("passing", "playing")
    leader = number(0, 3)
    stock = pile(seen_by="nobody")
    gone = card_set()


def set_up(game):
    shuffle(game, game.stock, DECK)
    for seat in range(game.players):
        game.hand[seat] = draw_cards(game.stock, game.hand_size)


def legal(game, move):
    hand, led = game.hand[game.to_move], game.played[game.leader]
    if move != game.stage:
        return 0
    if led != NO_CARD and hand & whole_suit(suit_of(led)):
        return hand & whole_suit(suit_of(led))
    return hand


def play(game, move, card):
    game.hand[game.to_move] &= ~only(card)
    if move == PASS:
        game.passed[game.to_move] = card
    else:
        game.played[game.to_move] = card
    game.to_move = (game.to_move + 1) % game.players
    if game.to_move == game.leader:
        if move == PASS:
            hand_over(game)
        else:
            take_trick(game)


def hand_over(game):
    for seat in range(game.players):
        game.hand[(seat + 1) % game.players] |= only(game.passed[seat])
        game.passed[seat] = NO_CARD
    game.stage = PLAY


def take_trick(game):
    best = game.played[game.leader]
    for seat in range(game.players):
        card = game.played[seat]
        if suit_of(card) == suit_of(best) and rank_of(card) >= rank_of(best):
            best, game.leader = card, seat
        game.gone |= only(card)
        game.played[seat] = NO_CARD
    game.tricks[game.leader] += 1
    game.to_move = game.leader if game.hand[game.leader] else GAME_OVER


def returns(game, seat):
    counts = game.tricks[: game.players]
    wanted, winners = min(counts) if game.misere else max(counts), 0
    for other in range(game.players):
        if game.tricks[other] == wanted:
            winners |= only(other)
    return reward_of_winners(game, seat, winners)


def check_options(options):
    if options["players"] * options["hand_size"] > count(DECK):
        raise CardEnvsError("the deck is too small for those hands")


register_game(
    "tricks",
    title="Pass and play",
    rules=__doc__,
    state=Tricks,
    deck=DECK,
    moves=["pass CARD", "play CARD"],
    set_up=set_up,
    legal=legal,
    play=play,
    returns=returns,
    options=[
        Option("players", 2, "Seats.", 2, 4),
        Option("hand_size", 3, "Cards each.", 1, 5),
        Option("misere", False, "The fewest tricks win."),
    ],
    presets={"long": {"hand_size": 5}},
    check_options=check_options,
    secret_moves=["pass CARD"],
    most_legal_moves=5,
)
