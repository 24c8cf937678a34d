"""Discounted CFR and best responses, over a tree in sequence form.

A policy gives each sequence the probability of its last move.
"""

from typing import NamedTuple

import numpy as np

from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array
from card_experiments.equilibria.tree import Tree

# Brown and Sandholm's (2019) discounts: of positive regrets, and of earlier plans in the average.
# Negative regrets are halved.
ALPHA, GAMMA = 1.5, 2.0

Arrays = tuple[Array, Array, Array, Array, Array]  # seats, parents, firsts, sequences, payoffs


class Assessment(NamedTuple):
    """Of all seats' playing by one plan."""

    values: Array  # by seat
    gains: Array  # by seat, from changing to a best response alone
    response: Array  # the policy that holds every seat's best response

    @property
    def exploitability(self) -> float:
        return float(self.gains.mean())


def _arrays(tree: Tree) -> Arrays:
    return tree.seats, tree.parents, tree.firsts, tree.sequences, tree.payoffs


def assess(tree: Tree, plan: Array) -> Assessment:
    values, best = np.zeros((2, tree.rules.players))
    response = np.zeros(len(plan))
    _respond(_arrays(tree), plan, np.empty(len(plan)), values, best, response)
    return Assessment(values, np.maximum(best - values, 0), response)


def values_of(tree: Tree, plan: Array) -> Array:
    """Each seat's expected return."""
    return np.asarray(plan[tree.sequences].prod(axis=1) @ tree.payoffs)


def plan_of(tree: Tree, policy: Array) -> Array:
    plan = np.ones(len(policy))
    _write_plan(_arrays(tree), policy, plan)
    return plan


def uniform_policy(tree: Tree) -> Array:
    counts = np.diff(tree.firsts)
    return np.append(1, np.repeat(1 / counts, counts))


def policy_of(tree: Tree, plan: Array, elsewhere: Array) -> Array:
    """Where the plan never goes, it is the policy `elsewhere`."""
    totals = np.append(1, np.add.reduceat(plan, tree.firsts[:-1])[tree.owners])
    return np.asarray(np.divide(plan, totals, out=elsewhere.copy(), where=totals > 1e-200))


def reach_of(tree: Tree, plan: Array) -> Array:
    """The chance that a game by this plan passes through each information state."""
    passing = np.zeros(len(plan))
    endings = tree.chances * plan[tree.sequences].prod(axis=1)
    for sequences in tree.sequences.T:
        passing += np.bincount(sequences, endings, len(plan))
    _add_to_parents(_arrays(tree), passing)
    return np.asarray(np.add.reduceat(passing, tree.firsts[:-1]))


class Solver:
    """The seats take turns to update. Their average plan is what converges."""

    def __init__(self, tree: Tree, seed: int | None = None) -> None:
        """With a seed it starts at random: from an even start, partners never agree on a signal."""
        self.tree, self.iterations = tree, 0
        self._policy = uniform_policy(tree)
        if seed is not None:
            weights = np.random.default_rng(seed).exponential(size=len(self._policy))
            self._policy = policy_of(tree, np.append(1, weights[1:]), self._policy)
        self._plan = plan_of(tree, self._policy)
        self._regrets, self._total, self._worth = np.zeros((3, len(self._plan)))

    def iterate(self, iterations: int) -> None:
        start, self.iterations = self.iterations, self.iterations + iterations
        tables = self._regrets, self._policy, self._plan, self._total, self._worth
        _iterate(_arrays(self.tree), start, self.iterations, *tables)

    def average_policy(self) -> Array:
        self._total[0] = 1
        return policy_of(self.tree, self._total, self._policy)


@kernel
def _write_worth(tree: Arrays, plan: Array, seat: int, worth: Array) -> None:
    """What each of a seat's sequences earns from the endings that it leads to at once."""
    _, _, _, sequences, payoffs = tree
    worth[:] = 0
    # Unsigned indices spare the check for negative ones.
    if sequences.shape[1] == 2:
        for ending in range(len(sequences)):
            others = plan[np.uint32(sequences[ending, 1 - seat])]
            worth[np.uint32(sequences[ending, seat])] += others * payoffs[ending, seat]
        return
    for ending in range(len(sequences)):
        paid = payoffs[ending, seat]
        for other in range(sequences.shape[1]):
            paid *= 1.0 if other == seat else plan[np.uint32(sequences[ending, other])]
        worth[np.uint32(sequences[ending, seat])] += paid


@entry_point
def _iterate(
    tree: Arrays, start: int, stop: int, regrets: Array, policy: Array, plan: Array, total: Array,
    worth: Array,
) -> None:  # fmt: skip
    seats, parents, firsts, sequences, _ = tree
    for iteration in range(start + 1, stop + 1):
        kept, faded = 1 - 1 / (iteration**ALPHA + 1), (1 - 1 / iteration) ** GAMMA
        for seat in range(sequences.shape[1]):
            _write_worth(tree, plan, seat, worth)
            for state in range(len(seats) - 1, -1, -1):
                if seats[state] != seat:
                    continue
                first, end = np.uint32(firsts[state]), np.uint32(firsts[state + 1])
                value = positive = 0.0
                for move in range(first, end):
                    value += policy[move] * worth[move]
                worth[parents[state]] += value
                for move in range(first, end):
                    regret = regrets[move] + worth[move] - value
                    regrets[move] = regret * (kept if regret > 0 else 0.5 * (regret < -1e-200))
                    positive += max(regrets[move], 0.0)
                for move in range(first, end):
                    policy[move] = (
                        max(regrets[move], 0) / positive if positive else 1 / (end - first)
                    )
            for state in range(len(seats)):
                if seats[state] == seat:
                    for move in range(np.uint32(firsts[state]), np.uint32(firsts[state + 1])):
                        plan[move] = plan[parents[state]] * policy[move]
                        total[move] = total[move] * faded + plan[move]


@entry_point
def _respond(
    tree: Arrays, plan: Array, worth: Array, values: Array, best: Array, response: Array
) -> None:
    seats, parents, firsts, _, _ = tree
    for seat in range(len(values)):
        _write_worth(tree, plan, seat, worth)
        for sequence in range(len(plan)):
            values[seat] += plan[sequence] * worth[sequence]
        for state in range(len(seats) - 1, -1, -1):
            if seats[state] == seat:
                chosen = firsts[state]
                for move in range(firsts[state], firsts[state + 1]):
                    chosen = move if worth[move] > worth[chosen] else chosen
                response[chosen] = 1
                worth[parents[state]] += worth[chosen]
        best[seat] = worth[0]


@entry_point
def _write_plan(tree: Arrays, policy: Array, plan: Array) -> None:
    _, parents, firsts, _, _ = tree
    for state in range(len(parents)):
        for move in range(firsts[state], firsts[state + 1]):
            plan[move] = plan[parents[state]] * policy[move]


@entry_point
def _add_to_parents(tree: Arrays, amounts: Array) -> None:
    _, parents, firsts, _, _ = tree
    for state in range(len(parents) - 1, -1, -1):
        for move in range(firsts[state], firsts[state + 1]):
            amounts[parents[state]] += amounts[move]
