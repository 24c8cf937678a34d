"""Self-play PPO in plain torch, over a `Batch`. One network plays both seats.

python examples/self_play.py supply 180
"""

import sys
import time

import numpy as np
import torch
from torch import Tensor, nn

from card_envs import Batch
from card_experiments import evaluate

GAMES, STEPS = 1024, 16  # of one rollout
LEARNING_RATE, CLIP, LAMBDA, ENTROPY = 3e-3, 0.2, 0.9, 0.02
SUMMARY_SIZE = {"survive": 42, "supply": 71}  # see "moves" on each game's page


class Network(nn.Module):
    """The "moves" observation is a summary, then a row for each move. Each row gets a score."""

    def __init__(self, summary_size: int, row_size: int) -> None:
        super().__init__()
        self.summary_size = summary_size
        self.read = nn.Sequential(
            nn.Linear(summary_size, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
        )
        self.value, self.context = nn.Linear(64, 1), nn.Linear(64, 32)
        self.row = nn.Linear(row_size, 32)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log-probability, and the mover's expected return."""
        position = self.read(observations[:, : self.summary_size])
        rows = observations[:, self.summary_size :].unflatten(1, (masks.shape[1], -1))
        games, moves = masks.nonzero(as_tuple=True)  # most rows are padding
        scores = self.score(self.context(position)[games] + self.row(rows[games, moves]))
        logits = torch.full(masks.shape, -1e8).index_put((games, moves), scores[:, 0])
        return logits.log_softmax(1), self.value(position)[:, 0]


@torch.no_grad()
def collect(network: Network, batch: Batch, step):
    """Play STEPS moves in every game. Give a minibatch for each, and where the games now stand."""
    steps, outcomes = [], []
    for _ in range(STEPS):
        seen = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        log_chances, values = network(*seen)
        actions = log_chances.exp().multinomial(1)
        movers, step = step.to_move, batch.step(actions[:, 0].numpy())
        steps.append((*seen, actions, log_chances.gather(1, actions)[:, 0], values))
        # What is good for the next mover is good for this one only if they are the same seat.
        carried = np.where(step.to_move == movers, 1, -1) * ~(step.terminated | step.truncated)
        outcomes.append((step.rewards[np.arange(GAMES), movers], carried.astype(np.float32)))

    following = network(torch.from_numpy(step.observation), torch.from_numpy(step.action_mask))[1]
    minibatches, advantages = [], torch.zeros(GAMES)
    for (*played, values), outcome in zip(reversed(steps), reversed(outcomes), strict=True):
        rewards, carried = map(torch.from_numpy, outcome)
        advantages = rewards + carried * (following + LAMBDA * advantages) - values
        minibatches.append((*played, advantages, advantages + values))
        following = values
    return minibatches, step


def loss(network: Network, minibatch) -> Tensor:
    observations, masks, actions, old_log_chances, advantages, returns = minibatch
    log_chances, values = network(observations, masks)
    ratios = (log_chances.gather(1, actions)[:, 0] - old_log_chances).exp()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(log_chances.softmax(1) * log_chances).sum(1)
    return (0.5 * (values - returns) ** 2 - gain - ENTROPY * entropy).mean()


def main(game: str = "supply", seconds: int = 180, games: int = 10_000) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    batch = Batch(game, GAMES, seed=0, encoding="moves")
    step = batch.reset()
    row_size = (step.observation.shape[1] - SUMMARY_SIZE[game]) // step.action_mask.shape[1]
    network = Network(SUMMARY_SIZE[game], row_size)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    start = time.monotonic()
    while (progress := (time.monotonic() - start) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        minibatches, step = collect(network, batch, step)
        for index in torch.randperm(STEPS):
            optimizer.zero_grad()
            loss(network, minibatches[index]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()

    @torch.no_grad()
    def policy(observations, masks):
        return network(torch.from_numpy(observations), torch.from_numpy(masks))[0].argmax(1)

    policy.encoding = "moves"
    result = evaluate(game, policy, "greedy", games=games, seed=7)
    print(f"{result.score:.3f} ({result.low:.3f} to {result.high:.3f}) against greedy")


if __name__ == "__main__":
    main(*sys.argv[1:2], *map(int, sys.argv[2:]))
