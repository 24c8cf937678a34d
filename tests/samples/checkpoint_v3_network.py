"""The user's module whose weights checkpoint-v3-tricks-listener.safetensors holds."""

import torch
from torch import nn


class Listener(nn.Module):
    history = 3

    def __init__(self, summary_size, move_size, move_names, players):
        super().__init__()
        self.names = nn.Embedding(len(move_names), 2)
        self.position = nn.Linear(summary_size + 3 * self.history, 4)
        self.move, self.score, self.value = (
            nn.Linear(move_size, 4),
            nn.Linear(4, 1),
            nn.Linear(4, 1),
        )

    def forward(self, summaries, moves, owners, history):
        past = [self.names(history[..., 1]).flatten(1), history[..., 0].float()]
        position = self.position(torch.cat([summaries, *past], 1)).tanh()
        scores = self.score((self.move(moves) + position[owners]).tanh())
        return scores[:, 0], self.value(position)[:, 0]
