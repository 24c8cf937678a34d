"""PPO's loss and its slopes, compiled. Torch takes as long over these few sums as over a network.

loss = -min(ratio * advantage, clip(ratio) * advantage) + value_weight * error ** 2
       - entropy_weight * entropy + exploration * KL(uniform, policy) + magnet * KL(policy, magnet)
"""

from typing import Any, NamedTuple

import numpy as np

from card_agents.networks.network import likeliest
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats

MOST_LOG_RATIO = 3.0  # or one freak move, since become likely, could swamp a minibatch
MEASURES = (
    "policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction", "loss", "approx_kl",
)  # fmt: skip

# What the rollout knows of a decision. Its moves are `first` up to `stop` among the minibatch's.
SAMPLE = np.dtype(
    [(name, np.int64) for name in ("first", "stop", "choice")]
    + [(name, np.float64) for name in ("weight", "advantage", "target", "log_prob", "value")]
    + [("measures", np.float64, len(MEASURES))]  # which the loss fills in
)


class Loss(NamedTuple):
    """Its terms' weights and limits."""

    clip_range: float
    value_clip_range: float
    value_weight: float
    value_unit: float
    entropy_weight: float
    exploration: float
    magnet: float
    magnet_scores: Floats  # of each move, if `magnet` is above 0


@entry_point
def find_slopes(loss: Loss, samples: Array, scores: Floats, values: Floats) -> None:
    """Replace a network's outputs by the weighted loss's derivatives with respect to them."""
    for index in range(len(samples)):
        sample = samples[index]
        values[index] = slopes_of(loss, sample, scores[sample.first : sample.stop], values[index])


@kernel
def slopes_of(loss: Loss, sample: Any, scores: Floats, value: float) -> float:
    """The same for one decision. It gives the value's slope."""
    pulls = loss.magnet_scores[sample.first : sample.stop] if loss.magnet else scores
    total, pulls_total = _log_sum_exp(scores), _log_sum_exp(pulls) if loss.magnet else 0.0
    entropy = mean_log_prob = divergence = 0.0
    for move in range(len(scores)):
        log_prob = scores[move] - total
        entropy -= np.exp(log_prob) * log_prob
        mean_log_prob += log_prob / len(scores)
        divergence += np.exp(log_prob) * (log_prob - pulls[move] + pulls_total)

    log_ratio = scores[sample.choice] - total - sample.log_prob
    ratio = np.exp(min(log_ratio, MOST_LOG_RATIO))
    clipped = min(max(ratio, 1 - loss.clip_range), 1 + loss.clip_range)
    gain = min(sample.advantage * ratio, sample.advantage * clipped)
    is_free = gain == sample.advantage * ratio and log_ratio <= MOST_LOG_RATIO

    for move in range(len(scores)):
        log_prob = scores[move] - total
        prob = np.exp(log_prob)
        slope = -gain * is_free * ((move == sample.choice) - prob)
        slope += loss.entropy_weight * prob * (log_prob + entropy)
        slope += loss.exploration * (prob - 1 / len(scores))
        slope += loss.magnet * prob * (log_prob - pulls[move] + pulls_total - divergence)
        scores[move] = sample.weight * slope

    change = value * loss.value_unit - sample.value
    allowed = min(max(change, -loss.value_clip_range), loss.value_clip_range)
    error = (sample.value + allowed - sample.target) / loss.value_unit
    whole = loss.value_weight * error * error - gain - loss.entropy_weight * entropy
    whole += loss.magnet * divergence - loss.exploration * mean_log_prob
    is_clipped, drift = 1.0 * (ratio != clipped), ratio - 1 - log_ratio
    measures = -gain, error * error, -entropy, is_clipped, whole, drift
    for index in range(len(measures)):
        sample.measures[index] = measures[index]
    return float(sample.weight * loss.value_weight * 2 * error * (allowed == change))


@kernel
def _log_sum_exp(scores: Floats) -> float:
    highest, total = scores[likeliest(scores)], 0.0
    for move in range(len(scores)):
        total += np.exp(scores[move] - highest)
    return float(highest + np.log(total))
