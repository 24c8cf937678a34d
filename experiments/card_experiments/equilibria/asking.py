"""An agent's plan, found by asking it about every information state that its own moves can reach.

A pass does that once. One pass settles an agent that states its probabilities. Any other is asked
for moves, and its plan is the mean of many passes.
"""

import copy
from typing import Any, NamedTuple

import numpy as np

from card_agents import Agent
from card_agents.tabular import TabularAgent
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed, row_seeds
from card_envs.seam import GameArray
from card_experiments.common.progress import Advance, progress_bar
from card_experiments.equilibria.solving import plan_of
from card_experiments.equilibria.tree import Examples, Tree

BLOCKS = 16  # of passes; the spread between them gives an interval
PLANNED_SECONDS, LEAST_PASSES, MOST_PASSES = 20, 4 * BLOCKS, 1024 * BLOCKS
PASSES_TO_TRUST = 100  # that give one plan, before an agent's moves are taken to be fixed
ASKED_AT_ONCE = 8192


class Plans(NamedTuple):
    """One row if the plan is known, and otherwise the mean of each block of passes."""

    rows: Array
    passes: int
    is_stated: bool = True


def plans_of(tree: Tree, agent: Agent, seed: int, *, progress: bool = False) -> Plans:
    """The tree must have examples, unless the agent is tabular."""
    if isinstance(agent, TabularAgent):
        return Plans(plan_of(tree, _policy_in(tree, agent))[None], 1)
    asker = _Asker(tree, agent, seed)
    affordable = PLANNED_SECONDS / (tree.size * agent.seconds_per_move)
    each = int(np.clip(affordable, LEAST_PASSES, MOST_PASSES)) // BLOCKS
    label = f"Asking {agent.name}" if progress else None
    with progress_bar(label, each * BLOCKS) as advance:
        first = asker.mean_plan(1, lambda *_: None)
        if asker.is_stated and not agent.is_custom:
            return Plans(first[None], 1)
        # Stated probabilities may still turn on a draw, such as a mood picked at the start.
        trial = min(PASSES_TO_TRUST, each * BLOCKS)
        if all(np.allclose(asker.mean_plan(1, advance), first, 0, 1e-9) for _ in range(trial)):
            return Plans(first[None], 1 + trial, asker.is_stated)
        blocks = [asker.mean_plan(each, advance) for _ in range(BLOCKS)]
    return Plans(np.array(blocks), each * BLOCKS, asker.is_stated)


def _policy_in(tree: Tree, agent: TabularAgent) -> Array:
    counts = np.diff(tree.firsts)
    chances = agent.chances_at(tree.keys, counts)
    return np.append(1, chances[np.arange(chances.shape[1]) < counts[:, None]])


class _Asker:
    def __init__(self, tree: Tree, agent: Agent, seed: int) -> None:
        assert tree.examples is not None
        self._tree, self._agent, self._seed, self._calls = tree, agent, seed, 0
        self._examples: Examples = tree.examples
        self._by_parent = tree.parents.argsort(kind="stable")
        self._counts = np.bincount(tree.parents, minlength=tree.firsts[-1])
        self._starts = self._counts.cumsum() - self._counts
        self.is_stated = True

    def mean_plan(self, passes: int, advance: Advance) -> Array:
        total, at_once = np.zeros(self._tree.firsts[-1]), max(ASKED_AT_ONCE // self._tree.size, 1)
        for done in range(0, passes, at_once):
            count = min(at_once, passes - done)
            self._follow(np.zeros(count, np.int64), np.ones(count), [{}] * count, total)
            advance(count)
        return total / passes

    def _follow(self, sequences: Array, weights: Array, notes: list[Any], total: Array) -> None:
        """Add these sequences to `total`, and all that the agent makes after them."""
        pending = [(sequences, weights, notes)]
        while pending:
            sequences, weights, notes = pending.pop()
            np.add.at(total, sequences, weights)
            counts = self._counts[sequences]
            origins = np.repeat(np.arange(len(sequences)), counts)
            places = np.arange(len(origins)) - (counts.cumsum() - counts)[origins]
            following = self._by_parent[self._starts[sequences][origins] + places]
            for start in range(0, len(origins), ASKED_AT_ONCE):
                states, origin = (a[start : start + ASKED_AT_ONCE] for a in (following, origins))
                games = self._examples.games(states, with_pasts=self._agent.remembers)
                if self._agent.remembers:
                    games.memories = dict(enumerate(copy.deepcopy(notes[o]) for o in origin))
                chances = self._chances(games)
                rows, moves = chances.nonzero()
                kept = (
                    [games.memories[row] for row in rows.tolist()] if self._agent.remembers else []
                )
                weighed = weights[origin[rows]] * chances[rows, moves]
                pending.append((self._tree.firsts[states[rows]] + moves, weighed, kept))

    def _chances(self, games: GameArray) -> Array:
        self._calls += 1
        seeds = row_seeds(derived_seed(self._seed, "asking", self._calls), games.rows)
        if (stated := self._agent.strategy(games, games.rows, seeds)) is not None:
            return np.asarray(stated / stated.sum(axis=1, keepdims=True, dtype=float))
        self.is_stated, encoding = False, games.rules.encoding("moves")
        actions = self._agent.decide(games, games.rows, seeds)
        moves = games.in_encoding(encoding, games.rows, actions)
        return np.equal(np.arange(moves.max() + 1), moves[:, None]).astype(float)
