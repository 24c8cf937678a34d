"""What a cross-table shows that one rating apiece cannot."""

import numpy as np

from card_envs.engine.records import Array


def nash_mixture(scores: Array) -> Array:
    """The weights of a mixture that scores at least 0.5 against every entry.

    Where several do, it is the most even one (of least norm), so copies share their weight.
    That is a least-distance problem, which Lawson and Hanson reduce to non-negative least squares.
    """
    from scipy.optimize import nnls

    size = len(scores)
    leads = (scores - scores.T) / 2
    leads /= np.maximum(np.linalg.norm(leads, axis=0), 1e-300)
    # One column for each constraint, its bound last: beat each entry, no weight below 0, sum to 1.
    constraints = np.block([[leads, np.eye(size), np.ones((size, 1))], [np.zeros(2 * size), 1]])
    multipliers, _ = nnls(constraints, np.eye(size + 1)[-1], maxiter=100 * size)
    weights = constraints[:-1] @ multipliers
    weights = np.where(weights > 1e-7 * weights.sum(), weights, 0)
    return np.asarray(weights / weights.sum())


def cycles(beats: Array) -> list[tuple[int, ...]]:
    """Rings in which each entry beats the next: all of three, and the shortest through each win."""
    from scipy.sparse.csgraph import shortest_path

    rings: set[tuple[int, ...]] = set()
    distances, previous = shortest_path(beats.astype(float), return_predecessors=True)
    for winner, loser in np.argwhere(beats & np.isfinite(distances.T)).tolist():
        thirds = np.flatnonzero(beats[loser] & beats[:, winner]).tolist()
        rings.update((winner, loser, third) for third in thirds)
        way_back = [winner]
        while way_back[-1] != loser:
            way_back.append(int(previous[loser, way_back[-1]]))
        rings.add(tuple(reversed(way_back)))
    return sorted({_from_lowest(ring) for ring in rings}, key=lambda ring: (len(ring), ring))


def _from_lowest(ring: tuple[int, ...]) -> tuple[int, ...]:
    start = ring.index(min(ring))
    return ring[start:] + ring[:start]
