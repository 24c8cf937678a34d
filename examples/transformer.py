"""A small transformer over the game's last moves, as a network for the trainer.

python examples/transformer.py supply 1000000

Or, with this file in the working directory:

card-envs train supply --network transformer:Transformer
"""

import sys

import torch
from torch import Tensor, nn

from card_experiments import evaluate, train

WIDTH = 32


class Transformer(nn.Module):
    """The position and each of the last moves is a token. The position's output rates the moves."""

    history = 8

    def __init__(self, summary_size: int, move_size: int, move_names: tuple, players: int) -> None:
        super().__init__()
        self.position = nn.Sequential(nn.Linear(summary_size, 64), nn.ReLU(), nn.Linear(64, WIDTH))
        self.seats = nn.Embedding(players + 1, WIDTH)
        self.names = nn.Embedding(len(move_names), WIDTH)
        self.places = nn.Parameter(torch.zeros(self.history, WIDTH))
        self.encoder = nn.TransformerEncoderLayer(
            WIDTH, nhead=2, dim_feedforward=WIDTH, dropout=0, batch_first=True, norm_first=True
        )
        self.move = nn.Linear(move_size, WIDTH)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 32), nn.ReLU(), nn.Linear(32, 1))
        self.value = nn.Sequential(nn.ReLU(), nn.Linear(WIDTH, 1))

    def forward(
        self, summaries: Tensor, moves: Tensor, owners: Tensor, history: Tensor
    ) -> tuple[Tensor, Tensor]:
        seats, names = history.unbind(2)
        past = self.seats(seats) + self.names(names) + self.places
        tokens = torch.cat([self.position(summaries)[:, None], past], dim=1)
        is_padding = nn.functional.pad(seats == 0, (1, 0))
        state = self.encoder(tokens, src_key_padding_mask=is_padding)[:, 0]
        return self.score(self.move(moves) + state[owners])[:, 0], self.value(state)[:, 0]


def main(game: str = "supply", steps: int = 1_000_000, games: int = 10_000) -> None:
    model = train(game, network=Transformer, steps=steps)
    result = evaluate(game, model, "greedy", games=games, seed=7)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
