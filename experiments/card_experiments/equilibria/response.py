"""The exact best response to an agent, and what it gains."""

from dataclasses import dataclass

import numpy as np

from card_agents import Agent
from card_agents.tabular import TabularAgent
from card_envs.engine.state import Array
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.equilibria.asking import plans_of
from card_experiments.equilibria.solving import assess, plan_of, values_of
from card_experiments.equilibria.tree import Tree


@dataclass(frozen=True)
class BestResponse:
    agent: TabularAgent
    values: Array  # by seat, when the target holds them all
    gains: Array
    exploitability: Interval  # of no width, unless the target's moves had to be sampled
    passes: int  # of which its plan is the mean, or 0 if that is known
    doubt: str | None  # what its plan rests on, if not on its own word


def best_response(tree: Tree, target: Agent, seed: int, *, progress: bool = False) -> BestResponse:
    plans = plans_of(tree, target, seed, progress=progress)
    found = assess(tree, plans.rows.mean(axis=0))
    agent, figure = tree.agent("best response", found.response), found.exploitability
    if len(plans.rows) == 1:
        doubt = (
            f"{target.name} states no probabilities. It made the same moves in {plans.passes} "
            "passes, so it is taken to leave nothing to chance"
        )
        exact = Interval(figure, figure, figure)
        return BestResponse(
            agent, found.values, found.gains, exact, 0, None if plans.is_stated else doubt
        )
    # A response to a sample also exploits the sample's noise. So it flatters itself there, and is
    # less than the best on any other sample: the truth lies between.
    halves = np.split(plans.rows, 2)
    fresh = [
        gain for seen, unseen in (halves, halves[::-1]) for gain in _gains_on(tree, seen, unseen)
    ]
    mean, low, high = mean_interval(Moments.of(fresh))
    interval = Interval(figure, min(max(low, 0), figure), figure + high - mean)
    doubt = (
        f"the probabilities of {target.name} had to be estimated, from {plans.passes:,} samples. "
        "That flatters the response: go by the interval"
    )
    return BestResponse(agent, found.values, found.gains, interval, plans.passes, doubt)


def _gains_on(tree: Tree, seen: Array, unseen: Array) -> list[float]:
    """What the response to some plans' mean gains from each of some others, over all seats."""
    response = plan_of(tree, assess(tree, seen.mean(axis=0)).response)
    owners, seats = np.append(-1, tree.seats[tree.owners]), range(tree.rules.players)
    return [
        np.mean([values_of(tree, np.where(owners == s, response, plan))[s] for s in seats])
        - values_of(tree, plan).mean()
        for plan in unseen
    ]
