"""Policies without any idea of the game. A field that they do well in is a weak one."""

import numpy as np

from card_agents.agent import Agent
from card_envs.engine import hooks
from card_envs.engine.jit import entry_point
from card_envs.engine.state import Array, States
from card_envs.seam import GameArray

FIRST, LAST, ANY = range(3)
PICKS = {"first": FIRST, "last": LAST, "random": ANY}


@entry_point
def _pick(states: States, rows: Array, seeds: Array, pick: int, actions: Array) -> None:
    for index in range(len(rows)):
        game = states[rows[index]]
        if pick == ANY:
            choice = hooks.random_index(game, seeds[index])
        else:
            choice = 0 if pick == FIRST else hooks.count_legal(game) - 1
        actions[index] = hooks.nth_legal(game, choice)


class TrivialAgent(Agent):
    """The first legal move, the last, or any."""

    def __init__(self, name: str, game: str, pick: int) -> None:
        super().__init__(name, game)
        self._pick = pick

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        _pick(games.states, rows, seeds, self._pick, actions)
        return actions

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        counts = games.count_moves(rows)[:, None]
        moves = np.arange(games.rules.encoding("moves").actions)
        if self._pick == ANY:
            return np.asarray((moves < counts) / counts)
        return np.asarray(moves == (counts - 1) * (self._pick == LAST), float)
