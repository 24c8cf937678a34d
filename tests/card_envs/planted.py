"""Three turns of a pointless game, with one fault planted. An option picks it: one compile."""

import random

from card_envs import register_game
from card_envs.engine.reading import require
from card_envs.toolkit import (
    GAME_OVER,
    SPADES,
    Layout,
    Option,
    State,
    draw,
    number,
    one_card,
    only,
    pile,
    put,
    put_one,
    random_below,
    shuffle,
    take_all,
)

FAULTS = (
    *("none", "endless game", "endless loop", "no move", "bad seat", "index", "zero division"),
    *("sum", "too large", "field", "bounds", "leak", "telling moves", "view", "kept secret"),
    *("idle redeal", "dice", "too many moves", "kept number", "no first move", "option"),
)
(
    _, ENDLESS_GAME, ENDLESS_LOOP, NO_MOVE, BAD_SEAT, INDEX, ZERO_DIVISION,
    SUM, TOO_LARGE, FIELD, BOUNDS, LEAK, TELLING_MOVES, VIEW, KEPT_SECRET,
    IDLE_REDEAL, DICE, TOO_MANY_MOVES, KEPT_NUMBER, NO_FIRST_MOVE, OPTION,
) = range(len(FAULTS))  # fmt: skip

SEEN = Layout()
HAND, TURN, SPARE = (
    SEEN.choice("hand", "", 13),
    SEEN.number("turn", "", 3),
    SEEN.number("spare", ""),
)


class Planted(State):
    hand = one_card(per_seat=True, seen_by="owner")
    stock = pile(seen_by="nobody")
    turn = number(0, 3)
    die = number(0, 10**9, seen_by="nobody")


def set_up(game):
    shuffle(game, game.stock, SPADES)
    game.hand[0], game.hand[1] = draw(game.stock), draw(game.stock)
    game.die = random.randrange(10**9) if game.fault == DICE else random_below(game, 10**9)
    if game.fault == NO_FIRST_MOVE:
        game.to_move = GAME_OVER


def legal(game, move):
    if game.fault == TELLING_MOVES:
        return move == game.hand[1 - game.to_move] % 3
    if game.fault == TOO_MANY_MOVES:
        return True
    return move < 2 and not (game.fault == NO_MOVE and game.turn == 2)


def play(game, move):
    game.turn += game.fault != ENDLESS_GAME
    game.to_move = GAME_OVER if game.turn == 3 else 1 - game.to_move
    if game.turn == 2:
        while game.fault == ENDLESS_LOOP:
            game.die += 0
        game.to_move += 2 * (game.fault == BAD_SEAT)
        game.die += 0 * game.hand[2 * (game.fault == INDEX)]  # the index
        game.die //= game.fault != ZERO_DIVISION  # the division
        game.turn += 5 * (game.fault == FIELD)
        game.fault *= game.fault != OPTION


def returns(game, seat):
    won = 1 if (game.hand[seat] > game.hand[1 - seat]) or game.fault == SUM else -1
    return won * (2 if game.fault == TOO_LARGE else 1)


def observe(game, seat, row):
    put_one(row, HAND, game.hand[1 - seat if game.fault == LEAK else seat])
    put(row, TURN, game.turn)
    row[SPARE.start] = 2 * (game.fault == BOUNDS)


def redeal(game, seat):
    if game.fault == IDLE_REDEAL:
        return
    shuffle(game, game.stock, take_all(game.stock) | only(game.hand[1 - seat]))
    game.hand[1 - seat] = draw(game.stock)
    if game.fault == KEPT_SECRET:
        game.die = (game.die + 1) % 10**9
    elif game.fault != KEPT_NUMBER:
        game.die = random_below(game, 10**9)
    game.turn += game.fault == VIEW


def register(fault, **changes):
    planted = FAULTS.index(fault)
    given = {
        "state": Planted,
        "deck": SPADES,
        "moves": ["left", "right", "middle"],
        "most_legal_moves": 2,
        "set_up": set_up,
        "legal": legal,
        "play": play,
        "returns": returns,
        "redeal": redeal,
        "observation": (SEEN, observe),
        "options": [Option("fault", planted, "", 0, len(FAULTS) - 1)],
        "check_options": lambda options: require(options["fault"] == planted, "another fault"),
    }
    register_game("planted", **given | changes)
    return "planted"
