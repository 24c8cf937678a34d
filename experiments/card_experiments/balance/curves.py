"""The curves that could have given some noisy means: Gaussian-process regression on one axis."""

import itertools

import numpy as np

from card_envs.engine.state import Array

# The kinds of curve, with their prior odds. A curve is smooth unless the means show otherwise.
# A reach is how far a value tells of others, as a share of the axis.
REACHES = {0.03: 0.003, 0.1: 0.03, 0.3: 0.3, 1: 1, 3: 1}
# Roughness is what no neighbour tells of a value, as a share of the means' spread.
ROUGHNESS = {1e-4: 1, 0.03: 0.3, 0.2: 1e-3}
HEIGHTS = (0.03, 0.3, 1, 3)  # also as shares of that spread


def likely_curves(
    values: Array, known: Array, means: Array, errors: Array, count: int, seed: int
) -> Array:
    """Draws from the posterior, in shape (count, values).

    `values` rise. At the indices `known` there are independent `means`, with standard `errors`.
    """
    random = np.random.default_rng(seed)
    level = np.average(means, weights=errors**-2)
    spread = max(float(np.ptp(means)) / 2, float(errors.min()))
    means, errors = (means - level) / spread, errors / spread
    offsets = values - values[0]
    # Options are mostly counts, whose first steps matter most.
    axes = [axis / max(axis[-1], 1) for axis in (offsets, np.log1p(offsets))]
    kinds = list(itertools.product(axes, REACHES, HEIGHTS, ROUGHNESS))
    fits = np.array([_covariance(axis[known], *rest) for axis, *rest in kinds]) + np.diag(errors**2)
    misfits = np.linalg.slogdet(fits)[1] + np.linalg.solve(fits, means) @ means
    odds = [REACHES[reach] * ROUGHNESS[roughness] for _, reach, _, roughness in kinds]
    weights = odds * np.exp((misfits.min() - misfits) / 2)

    curves, counts = [], random.multinomial(count, weights / weights.sum())
    for index in np.flatnonzero(counts):
        # Matheron's rule: draw from the prior, then bend each draw to the data.
        prior = _covariance(*kinds[index])
        drawn = random.standard_normal((counts[index], len(values))) @ np.linalg.cholesky(prior).T
        seen = drawn[:, known] + errors * random.standard_normal((counts[index], len(known)))
        curves.append(drawn + np.linalg.solve(fits[index], (means - seen).T).T @ prior[known])
    return np.asarray(level + spread * random.permutation(np.concatenate(curves)))


def _covariance(axis: Array, reach: float, height: float, roughness: float) -> Array:
    """Matérn's of order 3/2, about an unknown level."""
    apart = np.sqrt(3) * np.abs(axis[:, None] - axis) / reach
    smooth = height**2 * (1 + apart) * np.exp(-apart)
    return np.asarray(1 + smooth + roughness**2 * np.eye(len(axis)))
