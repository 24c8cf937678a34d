"""What a cross-table shows that one rating apiece cannot."""

import numpy as np

from card_envs.engine.state import Array


def nash_mixture(scores: Array) -> Array:
    """The weights of a mixture that scores at least 0.5 against every entry.

    Entries with the very same results share their weight evenly.
    """
    from scipy.optimize import linprog

    _, distinct, kinds, copies = np.unique(
        scores, return_index=True, return_inverse=True, return_counts=True, axis=0
    )
    kinds = kinds.ravel()  # numpy 2.0.0 returns a column
    leads = (scores - scores.T)[np.ix_(distinct, distinct)]
    # Scaled, so that the narrowest lead is still far above the solver's tolerance.
    leads, zeros = 1e4 * leads, np.zeros(len(leads))
    solution = linprog(zeros, A_ub=leads, b_ub=zeros, A_eq=np.ones((1, len(leads))), b_eq=[1])
    assert solution.x is not None, "every symmetric zero-sum game has an equilibrium"
    return np.asarray((solution.x.clip(0) / copies)[kinds] + 0.0)  # the sum turns -0 into 0


def cycles(beats: Array) -> list[tuple[int, ...]]:
    """Every cycle of three (A beats B, B beats C, C beats A), and the shortest through each win."""
    from scipy.sparse.csgraph import shortest_path

    found: set[tuple[int, ...]] = set()
    edges = beats.astype(float, order="C")  # in any other order, scipy 1.13 finds no paths
    distances, previous = shortest_path(edges, return_predecessors=True)
    for winner, loser in np.argwhere(beats & np.isfinite(distances.T)).tolist():
        thirds = np.flatnonzero(beats[loser] & beats[:, winner]).tolist()
        found.update((winner, loser, third) for third in thirds)
        way_back = [winner]
        while way_back[-1] != loser:
            way_back.append(int(previous[loser, way_back[-1]]))
        found.add(tuple(reversed(way_back)))
    return sorted({_from_lowest(cycle) for cycle in found}, key=lambda cycle: (len(cycle), cycle))


def _from_lowest(cycle: tuple[int, ...]) -> tuple[int, ...]:
    start = cycle.index(min(cycle))
    return cycle[start:] + cycle[:start]
