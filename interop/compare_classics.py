"""Four classic games against OpenSpiel's: the same random games, move by move, in both.

python interop/compare_classics.py [GAMES]

OpenSpiel's returns at Hearts and Spades do not sum to zero, so their mean is taken off.
"""

import random
import sys

import numpy as np
import pyspiel

from card_envs import Table

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
HEARTS_CARDS = [rank + suit for rank in RANKS for suit in "CDHS"]  # in the order of its actions
SPADES_CARDS = [rank + suit for suit in "CDHS" for rank in RANKS]
COLOURS = ["red", "yellow", "green", "white", "blue"]
HANABI_CARDS = [f"{colour.title()}{number}" for colour in COLOURS for number in range(1, 6)]
LEDUC_CARDS = ["JS", "JH", "QS", "QH", "KS", "KH"]


def in_turn(position):
    """The hands, as they would be dealt a card at a time."""
    hands = (player["hand"] for player in position["players"])
    return [card for cards in zip(*hands, strict=True) for card in cards]


def leduc(position):
    """OpenSpiel's game, its chance outcomes for this deal, and its action for each move."""
    cards = [*(player["hand"] for player in position["players"]), *position["deck"]]
    actions = {"fold": 0, "call": 1, "raise": 2}
    return "leduc_poker", map(LEDUC_CARDS.index, cards), actions


def hearts(position):
    direction = ["none", "left", "across", "right"].index(position["direction"])
    actions = {f"{verb} {c}": n for verb in ("pass", "play") for n, c in enumerate(HEARTS_CARDS)}
    return "hearts", [direction, *map(HEARTS_CARDS.index, in_turn(position))], actions


def spades(position):
    moves = [*(f"play {card}" for card in SPADES_CARDS), *(f"bid {bid}" for bid in range(14))]
    return (
        "spades",
        map(SPADES_CARDS.index, in_turn(position)),
        dict(map(reversed, enumerate(moves))),
    )


def hanabi(position):
    hands = [[card for card in player["hand"] if card] for player in position["players"]]
    steps, slots = range(1, len(hands)), range(1, len(hands[0]) + 1)
    moves = [f"{verb} {slot}" for verb in ("discard", "play") for slot in slots]
    moves += [
        f"hint +{step} {hint}" for hints in (COLOURS, "12345") for step in steps for hint in hints
    ]
    cards = [*(card for hand in hands for card in hand), *position["deck"]]
    name = f"hanabi(players={len(hands)})"
    return name, map(HANABI_CARDS.index, cards), dict(map(reversed, enumerate(moves)))


def twin_of(table):
    """OpenSpiel's state of a fresh table, the chance outcomes to come, and the actions by name."""
    name, chance, actions = globals()[table.game](table.position())
    return pyspiel.load_game(name).new_initial_state(), iter(chance), actions


def settle(state, chance):
    while state.is_chance_node():
        state.apply_action(next(chance))


def random_move(table, rng, is_careful):
    """Careless play ends Hanabi within a few moves, so half of its games look before they play."""
    legal = table.legal_moves()
    if is_careful:
        position = table.position()
        hand, built = position["players"][table.to_move]["hand"], position["built"]
        fits = [
            f"play {slot}"
            for slot, card in enumerate(hand, 1)
            if card and card not in built
            if card[-1] == "1" or f"{card[:-1]}{int(card[-1]) - 1}" in built
        ]
        legal = fits or [move for move in legal if not move.startswith("play")]
    return rng.choice(legal)


def compare(game, seed):
    """The number of moves, and the first seat's return."""
    options = {"players": 2 + seed // 2 % 4} if game == "hanabi" else {}
    table, rng = Table(game, seed=seed, **options), random.Random(seed)
    state, chance, actions = twin_of(table)
    settle(state, chance)
    while not state.is_terminal():
        assert table.to_move == state.current_player(), (game, seed)
        assert sorted(map(actions.get, table.legal_moves())) == state.legal_actions(), (game, seed)
        move = random_move(table, rng, game == "hanabi" and seed % 2)
        table.play(move)
        state.apply_action(actions[move])
        settle(state, chance)
    theirs = np.array(state.returns())
    theirs -= 0 if game == "hanabi" else theirs.mean()
    assert table.to_move is None and table.returns() == theirs.tolist(), (game, seed)
    return len(table.history()), theirs[0]


def main(games=10_000):
    for game in ("leduc", "hearts", "spades", "hanabi"):
        moves, returns = zip(*(compare(game, seed) for seed in range(games)), strict=True)
        print(
            f"{game}: {games:,} games and {sum(moves):,} moves, with the same legal moves and "
            f"returns (from {min(returns):g} to {max(returns):g}).",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
