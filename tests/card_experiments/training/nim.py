"""Take one to three counters. Whoever takes the last wins, or under `misere` loses."""

import card_agents
from card_envs import register_game
from card_envs.toolkit import GAME_OVER, Option, State, flag, number

COUNTERS = 22


class Nim(State):
    left = number(0, COUNTERS)
    remainder = flag(size=4)
    last = number(0, 1)


def show(game):
    for remainder in range(4):
        game.remainder[remainder] = game.left % 4 == remainder


def set_up(game):
    game.left = COUNTERS
    show(game)


def legal(game, move):
    return move < game.left


def play(game, move):
    game.left -= move + 1
    game.last = game.to_move
    game.to_move = 1 - game.to_move if game.left else GAME_OVER
    show(game)


def returns(game, seat):
    return 1 if (seat == game.last) != bool(game.misere) else -1


def register():
    register_game(
        "nim", state=Nim, moves=["take one", "take two", "take three"], set_up=set_up, legal=legal,
        play=play, returns=returns, options=[Option("misere", False, "The last counter loses.")],
    )  # fmt: skip
    return "nim"


class Perfect(card_agents.Player):
    """Random play beats it from the first seat once in 729 games, and never from the other."""

    def choose(self, table):
        wanted = (table.position()["left"] - table.rules["misere"]) % 4
        return table.legal_moves()[max(wanted - 1, 0)]
