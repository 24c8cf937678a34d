"""A policy with memory: a GRU reads each position that its seat meets, and learns from `expert`.

python examples/recurrent.py survive 300
"""

import sys

import numpy as np
import torch
from torch import Tensor, nn

from card_experiments import evaluate
from card_experiments.analysis import record

SUMMARY_SIZE = {"survive": 42, "supply": 71}  # see "moves" on each game's page
WIDTH, GAMES_AN_UPDATE = 48, 16


class Recurrent(nn.Module):
    encoding = "moves"
    initial_state = np.zeros(WIDTH, np.float32)

    def __init__(self, game: str) -> None:
        super().__init__()
        self.summary_size = SUMMARY_SIZE[game]
        self.memory = nn.GRU(self.summary_size, WIDTH)
        self.score = nn.Sequential(nn.LazyLinear(WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def logits(self, observations: Tensor, masks: Tensor, states: Tensor) -> Tensor:
        """Each legal move is scored from its own row, and from the state after this position."""
        rows = observations[:, self.summary_size :].unflatten(1, (masks.shape[1], -1))
        games, moves = masks.nonzero(as_tuple=True)
        scores = self.score(torch.cat([states[games], rows[games, moves]], dim=1))
        return torch.full(masks.shape, -1e8).index_put((games, moves), scores[:, 0])

    @torch.no_grad()
    def forward(self, observations, masks, states) -> tuple[Tensor, Tensor]:
        """One step, as the suite calls it: a row for each seat that must move."""
        observations, masks, states = map(torch.from_numpy, (observations, masks, states))
        states = self.memory(observations[None, :, : self.summary_size], states[None])[1][0]
        return self.logits(observations, masks, states).argmax(1), states

    def loss(self, moves) -> Tensor:
        """Over whole games. Each seat's moves in a game are one sequence."""
        order = np.lexsort((moves.seat, moves.game))
        lengths = np.unique([moves.game, moves.seat], axis=1, return_counts=True)[1].tolist()
        observations, masks, actions = (
            torch.from_numpy(moves[name][order])
            for name in ("observation", "action_mask", "action")
        )
        sequences = nn.utils.rnn.pad_sequence(observations[:, : self.summary_size].split(lengths))
        states = torch.cat(
            nn.utils.rnn.unpad_sequence(self.memory(sequences)[0], torch.tensor(lengths))
        )
        return nn.functional.cross_entropy(self.logits(observations, masks, states), actions)


def main(game: str = "survive", updates: int = 300, games: int = 2000) -> None:
    torch.manual_seed(0)
    network = Recurrent(game)
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    for update in range(updates):
        moves = record(game, "expert", games=GAMES_AN_UPDATE, seed=100 + update).arrays("moves")
        optimizer.zero_grad()
        network.loss(moves).backward()
        optimizer.step()

    result = evaluate(game, network, "greedy", games=games, seed=7)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
