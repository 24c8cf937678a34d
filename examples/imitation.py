"""A network that learns to play as `expert` does, from a recording of its games.

python examples/imitation.py supply 20000
"""

import sys

import torch
from torch import Tensor, nn

from card_experiments import evaluate
from card_experiments.analysis import record

SUMMARY_SIZE = {"survive": 42, "supply": 71}  # see "moves" on each game's page


class Imitator(nn.Module):
    """It scores each legal move from the position's summary, and the move's own row."""

    encoding = "moves"

    def __init__(self, game: str) -> None:
        super().__init__()
        self.summary_size = SUMMARY_SIZE[game]
        self.score = nn.Sequential(
            nn.LazyLinear(64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
        )

    def logits(self, observations, masks) -> Tensor:
        observations, masks = torch.from_numpy(observations), torch.from_numpy(masks)
        summaries, rows = observations.tensor_split([self.summary_size], dim=1)
        games, moves = masks.nonzero(as_tuple=True)
        rows = rows.unflatten(1, (masks.shape[1], -1))
        scores = self.score(torch.cat([summaries[games], rows[games, moves]], dim=1))
        return torch.full(masks.shape, -1e8).index_put((games, moves), scores[:, 0])

    @torch.no_grad()
    def forward(self, observations, masks) -> Tensor:
        """This makes the network a policy."""
        return self.logits(observations, masks).argmax(1)


def main(game: str = "supply", recorded: int = 20_000, games: int = 10_000) -> None:
    torch.manual_seed(0)
    recording, network = record(game, "expert", games=recorded), Imitator(game)
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for batch in recording.array_batches(1024, encoding="moves"):
        logits = network.logits(batch.observation, batch.action_mask)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, torch.from_numpy(batch.action)).backward()
        optimizer.step()

    fresh = record(game, "expert", games=100, seed=1).arrays(encoding="moves")
    agrees = network(fresh.observation, fresh.action_mask).numpy() == fresh.action
    print(f"It makes {agrees[fresh.action_mask.sum(1) > 1].mean():.0%} of expert's real choices.")
    result = evaluate(game, network, "greedy", games=games, seed=7)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
