"""Users' networks and rewards, which the tests name as module:attribute."""

import torch
from torch import nn


class Mine(nn.Module):
    def __init__(self, summary_size, move_size):
        super().__init__()
        self.position = nn.Sequential(nn.Linear(summary_size, 32), nn.ReLU())
        self.move = nn.Linear(move_size, 32)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))
        self.value = nn.Linear(32, 1)

    def forward(self, summaries, moves, owners):
        position = self.position(summaries)
        return self.score(self.move(moves) + position[owners])[:, 0], self.value(position)[:, 0]


class Flat(nn.Module):
    encoding = "cards"

    def __init__(self, observation_size, actions):
        super().__init__()
        self.body = nn.Sequential(
            nn.LazyLinear(32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.05)
        )
        self.logits, self.value = nn.Linear(32, actions), nn.Linear(32, 1)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden)


class Listener(Mine):
    history = 3

    def __init__(self, summary_size, move_size, move_names, players):
        super().__init__(summary_size + 4 * self.history, move_size)
        self.move_names, self.names = move_names, nn.Embedding(len(move_names), 4)

    def forward(self, summaries, moves, owners, history):
        self.last_history = history
        past = self.names(history[..., 1]).flatten(1)
        return super().forward(torch.cat([summaries, past], 1), moves, owners)


def for_losing(table, seat):
    return 9000 - 250 * table.returns()[seat]
