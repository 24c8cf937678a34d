"""`equilibrium`: solve a game until it is close enough, and keep the best strategy met."""

import math
import threading
import time
from contextlib import nullcontext
from typing import Any

from card_envs.engine.streams import checked_seed
from card_envs.errors import number, whole_number
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.storage.files import PathLike
from card_experiments.common.interrupts import deferring_interrupt
from card_experiments.common.progress import progress_bar
from card_experiments.equilibria.result import CurvePoint, Equilibrium, claim, why_no_guarantee
from card_experiments.equilibria.solving import Solver, assess, plan_of
from card_experiments.equilibria.tree import Tree, build_tree

DEFAULT_TARGET, MOST_ITERATIONS = 0.001, 10**9
CHECK_GROWTH = 1.1  # of the iterations, from one check to the next
PAYOFFS_A_SLICE = 50_000_000  # between two looks for Ctrl-C
# A run has stalled if its last three quarters gained under a tenth. With a guarantee, only the
# precision of floats can stall it.
STALLED_SHARE, STALLED_GAIN, PATIENCE, PATIENCE_WITH_GUARANTEE = 1 / 4, 0.1, 2000, 200_000


def equilibrium(
    game: str,
    *,
    target: float = DEFAULT_TARGET,
    iterations: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    overwrite: bool = False,
    progress: bool = True,
    **options: Any,
) -> Equilibrium:
    """Run discounted CFR until the exploitability is at most `target`, or for `iterations`.

    Ctrl-C ends it early, with the best strategy so far. The folder `out` is an agent.
    The `seed` matters only where there is no guarantee: another may find another equilibrium.
    """
    check_keywords(equilibrium, game, options)
    return solve(Ruleset(game, options), target, iterations, seed, out, overwrite, progress)


def solve(
    rules: Ruleset, target: float, iterations: int | None, seed: int, out: PathLike | None,
    overwrite: bool, progress: bool,
) -> Equilibrium:  # fmt: skip
    """The same for rules, among which an option may be called "target" too."""
    seed, began = checked_seed(seed), time.perf_counter()
    target = number("target", target, 0, 10**9)
    most = whole_number(
        "iterations", MOST_ITERATIONS if iterations is None else iterations, 1, MOST_ITERATIONS
    )
    with nullcontext() if out is None else claim(out, overwrite=overwrite) as folder:
        result = _iterate(build_tree(rules, progress=progress), target, most, seed, began, progress)
        if folder:
            result.write_to(folder)
    return result


def _iterate(
    tree: Tree, target: float, most: int, seed: int, began: float, progress: bool
) -> Equilibrium:
    solver = Solver(tree, seed if why_no_guarantee(tree) else None)
    interrupt, curve = threading.Event(), list[CurvePoint]()
    at_once = max(PAYOFFS_A_SLICE // tree.payoffs.size, 1)
    patience = PATIENCE if why_no_guarantee(tree) else PATIENCE_WITH_GUARANTEE
    best, shown, stopped = math.inf, 0, ""
    with (
        progress_bar("Solving" if progress else None, 1000) as advance,
        deferring_interrupt(interrupt),
    ):
        while not stopped:
            due = min(int(solver.iterations * CHECK_GROWTH) + 1, most)
            solver.iterate(1)
            while solver.iterations < due and not interrupt.is_set():
                solver.iterate(min(at_once, due - solver.iterations))
            policy = solver.average_policy()
            found = assess(tree, plan_of(tree, policy))
            seconds = time.perf_counter() - began
            curve.append(CurvePoint(solver.iterations, seconds, found.exploitability))
            if found.exploitability < best:
                best, kept = found.exploitability, (policy, found.values, found.gains)
            reasons = {
                "target": best <= target,
                "interrupted": interrupt.is_set(),
                "iterations": solver.iterations == most,
                "stalled": solver.iterations >= patience and _has_stalled(curve, best),
            }
            stopped = next((reason for reason, holds in reasons.items() if holds), "")
            # Exploitability falls about as one over the iterations.
            done = 1000 if stopped else int(1000 * max(target / best, due / most))
            advance(done - shown, f"{solver.iterations:,} iterations, exploitability {best:.3g}")
            shown = done
    return Equilibrium(tree, *kept, curve, target, seed, stopped)


def _has_stalled(curve: list[CurvePoint], best: float) -> bool:
    early = (p for p in curve if p.iterations <= STALLED_SHARE * curve[-1].iterations)
    return best > (1 - STALLED_GAIN) * min(point.exploitability for point in early)
