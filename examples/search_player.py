"""A player that searches: it tries each move on the same redeals, and lets a bot play them out.

python examples/search_player.py survive 200
card-envs play supply --opponent examples.search_player:Searcher
"""

import random
import sys

import numpy as np

import card_agents
from card_envs import Table
from card_experiments import evaluate


class Searcher(card_agents.Player):
    seconds_per_move = 0.03

    def __init__(self, redeals: int = 24) -> None:
        self.redeals = redeals

    def start(self, seat: int, seed: int) -> None:
        self.seat, self.random = seat, random.Random(seed)

    def choose(self, table: Table) -> str:
        bot = card_agents.load("greedy", table.game, seed=self.random.getrandbits(32))
        habit, moves = bot.choose(table), table.legal_moves()
        if len(moves) == 1:
            return habit
        # The table's hidden cards are only one guess, so make many.
        guesses = [
            table.redeal(self.seat, self.random.getrandbits(32)) for _ in range(self.redeals)
        ]
        trials = [guess.copy() for _ in moves for guess in guesses]
        for number, trial in enumerate(trials):
            trial.play(moves[number // self.redeals])
        returns = bot.play_out(trials)[:, self.seat].reshape(len(moves), self.redeals)

        # A few play-outs are noisy, so a move must beat the bot's own by more than its error.
        gains = returns - returns[moves.index(habit)]
        sure_gains = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(self.redeals)
        return moves[sure_gains.argmax()] if sure_gains.max() > 0 else habit


def main(game: str = "survive", games: int = 200, redeals: int = 24) -> None:
    result = evaluate(game, Searcher(redeals), "greedy", games=games, seed=7, progress=True)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
