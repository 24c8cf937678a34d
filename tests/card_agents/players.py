"""Users' players and policies with memory, importable by workers."""

import random

import numpy as np

from card_agents import Player

MODULE = __name__


class First(Player):
    def choose(self, table):
        return table.legal_moves()[0]


class Careful(Player):
    """Its moves depend on its seed, its memory, the history and the redeal, which it checks."""

    def start(self, seat, seed):
        self.seat, self.random, self.made = seat, random.Random(seed), []

    def choose(self, table):
        assert table.to_move == self.seat
        assert [move for seat, move in table.history() if seat == self.seat] == self.made
        moves = table.legal_moves()
        self.made.append(
            moves[(self.random.randrange(99) + len(str(table.position()))) % len(moves)]
        )
        table.play(moves[-1])
        return self.made[-1]


class Counting:
    """Takes its n-th legal move at its seat's n-th decision, going round."""

    encoding = "moves"
    initial_state = np.zeros(1, int)

    def __call__(self, observations, masks, states):
        states += 1
        return (states[:, 0] - 1) % masks.sum(axis=1), states


class CountingByName(Player):
    def choose(self, table):
        made = sum(seat == table.to_move for seat, _ in table.history())
        return table.legal_moves()[made % len(table.legal_moves())]


class Cheat(Player):
    def choose(self, table):
        return "keep joker1"


class Broken(Player):
    def choose(self, table):
        return {}["plan"]
