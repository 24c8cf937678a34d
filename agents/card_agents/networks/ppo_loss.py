"""PPO's loss and its derivatives with respect to a network's outputs, in compiled code.

Torch would take as long over these few sums as over the whole network. For one decision:

loss = -min(ratio * advantage, clip(ratio) * advantage) + value_weight * error ** 2
       - entropy_weight * entropy + exploration * KL(uniform, policy) + magnet * KL(policy, magnet)
"""

from typing import Any, NamedTuple

import numpy as np

from card_agents.networks.network import likeliest
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, Floats

MOST_LOG_RATIO = 3.0  # a rare move that has since become likely must not swamp its minibatch
METRICS = (
    "policy_gradient_loss", "value_loss", "entropy_loss", "clip_fraction", "loss", "approx_kl",
)  # fmt: skip

# One decision of a minibatch.
SAMPLE = np.dtype([
    ("first", np.int64),  # its moves are `first:stop` among those of the minibatch
    ("stop", np.int64),
    ("choice", np.int64),  # the move that was made, counted from `first`
    ("weight", np.float64),  # in the minibatch's loss
    ("advantage", np.float64),
    ("target", np.float64),  # for the value
    ("log_prob", np.float64),  # of the choice, during the rollout
    ("value", np.float64),  # during the rollout
    ("metrics", np.float64, len(METRICS)),  # filled in by `differentiate_one`
])  # fmt: skip


class PpoLoss(NamedTuple):
    """The coefficients and clipping ranges of the formula above."""

    clip_range: float
    value_clip_range: float
    value_weight: float
    value_unit: float  # the return that a network's value of 1 stands for
    entropy_weight: float
    exploration: float
    magnet: float
    magnet_scores: Floats  # the magnet's logit of each move, if `magnet` is above 0


@entry_point
def differentiate(loss: PpoLoss, samples: Array, scores: Floats, values: Floats) -> None:
    """Overwrite each logit and value with the weighted loss's derivative with respect to it."""
    for index in range(len(samples)):
        sample = samples[index]
        own = scores[sample.first : sample.stop]
        values[index] = differentiate_one(loss, sample, own, values[index])


@kernel
def differentiate_one(loss: PpoLoss, sample: Any, scores: Floats, value: float) -> float:
    """Overwrite one decision's logits with their derivatives, and return that of its value."""
    magnet = loss.magnet_scores[sample.first : sample.stop] if loss.magnet else scores
    total, magnet_total = _log_sum_exp(scores), _log_sum_exp(magnet) if loss.magnet else 0.0
    entropy = mean_log_prob = magnet_kl = 0.0
    for move in range(len(scores)):
        log_prob = scores[move] - total
        entropy -= np.exp(log_prob) * log_prob
        mean_log_prob += log_prob / len(scores)
        magnet_kl += np.exp(log_prob) * (log_prob - magnet[move] + magnet_total)

    log_ratio = scores[sample.choice] - total - sample.log_prob
    ratio = np.exp(min(log_ratio, MOST_LOG_RATIO))
    clipped = min(max(ratio, 1 - loss.clip_range), 1 + loss.clip_range)
    surrogate = min(sample.advantage * ratio, sample.advantage * clipped)
    has_gradient = surrogate == sample.advantage * ratio and log_ratio <= MOST_LOG_RATIO

    for move in range(len(scores)):
        log_prob = scores[move] - total
        prob = np.exp(log_prob)
        grad = -surrogate * has_gradient * ((move == sample.choice) - prob)
        grad += loss.entropy_weight * prob * (log_prob + entropy)
        grad += loss.exploration * (prob - 1 / len(scores))
        grad += loss.magnet * prob * (log_prob - magnet[move] + magnet_total - magnet_kl)
        scores[move] = sample.weight * grad

    change = value * loss.value_unit - sample.value
    clipped_change = min(max(change, -loss.value_clip_range), loss.value_clip_range)
    error = (sample.value + clipped_change - sample.target) / loss.value_unit
    whole = loss.value_weight * error * error - surrogate - loss.entropy_weight * entropy
    whole += loss.magnet * magnet_kl - loss.exploration * mean_log_prob
    is_clipped, approx_kl = 1.0 * (ratio != clipped), ratio - 1 - log_ratio
    metrics = -surrogate, error * error, -entropy, is_clipped, whole, approx_kl
    for index in range(len(metrics)):
        sample.metrics[index] = metrics[index]
    return float(sample.weight * loss.value_weight * 2 * error * (clipped_change == change))


@kernel
def _log_sum_exp(scores: Floats) -> float:
    highest, total = scores[likeliest(scores)], 0.0
    for move in range(len(scores)):
        total += np.exp(scores[move] - highest)
    return float(highest + np.log(total))
