"""Watching a run: its learning curve, its logs, and warnings that it is learning nothing."""

import contextlib
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from card_agents import Agent
from card_agents.ladder import best_bot
from card_envs.engine.streams import derived_seed
from card_envs.storage.files import writing
from card_experiments.arena.match import quick_match
from card_experiments.equilibria.asking import plans_of
from card_experiments.equilibria.solving import assess
from card_experiments.equilibria.tree import Tree
from card_experiments.training.env import Episodes
from card_experiments.training.recipes import Recipe
from card_experiments.training.settings import Settings

CURVE_POINTS = 50
RECENT_GAMES = 4000  # the training games that the current score is taken over
# Games against itself or a league say nothing of strength, so such a curve has games of its own.
YARDSTICK_GAMES, STEPS_PER_YARDSTICK_GAME = (60, 1000), 2000
# The games, share of the run and steps that it takes to warn that there is no learning signal.
TELLING_GAMES, TELLING_PROGRESS, TELLING_STEPS = 500, 0.25, 100_000
GAMES_TO_SPAR = 6  # times `games`: by then sparring should have brought some variety
NEVER_WINS = 0.002  # a score below this gets a warning


@dataclass
class Logbook:
    """How far a run has come. It is saved for resuming, under these names."""

    steps: int = 0
    seconds: float = 0.0
    rollouts: int = 0
    games: int = 0
    reward_range: list[float] = field(default_factory=list)  # the lowest and highest so far
    has_other_aim: bool = False  # whether a discount or a callback has changed the objective
    curve: list[dict[str, float]] = field(default_factory=list)


def progress_at(settings: Settings, steps: float, seconds: float) -> float:
    """From 0 to 1, by steps or by time, whichever is further."""
    by_time = seconds / (60 * settings.minutes) if settings.minutes else 0
    return min(max(steps / settings.steps, by_time), 1.0)


class Monitor:
    """Adds to a logbook's curve, and warns once if the run has no learning signal."""

    def __init__(self, recipe: Recipe, logbook: Logbook, tree: Tree | None = None) -> None:
        self._tree = tree  # for a curve of exploitability
        self._recipe, self._logbook, self._yardstick = recipe, logbook, recipe.yardstick()
        self._scores: deque[float] = deque(maxlen=RECENT_GAMES)  # against the yardstick
        self._returns: deque[float] = deque(maxlen=RECENT_GAMES)
        # Each (seat, reward) that has occurred, or None once a seat has had two different rewards.
        self._rewards: set[tuple[int, float]] | None = set()
        self._games, self._has_warned = 0, False
        self._is_shared = recipe.rules.outcome.is_shared

    @property
    def progress(self) -> float:
        return progress_at(self._recipe.settings, self._logbook.steps, self._logbook.seconds)

    def report(self, episodes: Episodes, meets_yardstick: bool) -> None:
        """Take in a rollout's games. `meets_yardstick` says that they can serve for the curve."""
        if meets_yardstick and not self._is_shared:
            self._scores.extend(episodes.scores[~episodes.is_sparring].tolist())
            self._returns.extend(episodes.returns[~episodes.is_sparring].tolist())
        else:
            self._scores.clear()
            self._returns.clear()
        self._games += len(episodes.rows)
        if self._rewards is not None:
            self._rewards |= {*zip(episodes.seats.tolist(), episodes.rewards.tolist(), strict=True)}
            if len(self._rewards) > len({seat for seat, _ in self._rewards}):
                self._rewards = None
        if not self._has_warned and (problem := self._problem()):
            self._has_warned = True
            warnings.warn(problem, stacklevel=1)

    def _problem(self) -> str | None:
        settings, steps = self._recipe.settings, self._logbook.steps
        is_late = self.progress >= TELLING_PROGRESS
        shaping = "another --reward" if self._recipe.reward else "a --reward of your own"
        if not self._logbook.games and is_late and steps >= TELLING_STEPS:
            return (
                f"no learning signal: no game has ended in {steps:,} steps. Try shorter games, "
                "fewer at once (--set games=64), or more --steps"
            )
        is_due = self._games >= TELLING_GAMES and (
            is_late or (self._games >= GAMES_TO_SPAR * settings.games and not settings.dense_reward)
        )
        if is_due and self._rewards is not None:
            paid = " or ".join(sorted({f"{reward:g}" for _, reward in self._rewards}))
            bot = best_bot(self._recipe.rules.game.name)
            remedies = [
                *[f"recording {bot} and giving that to --imitate"] * (bot != "random"),
                *["another --opponent"] * (not self._is_shared),
                "easier --positions",
            ]
            return (
                f"no learning signal: whatever the learner did, each of its {self._games:,} games "
                f"paid {paid}. Try {', '.join(remedies)}, or {shaping}"
            )
        if is_late and len(self._scores) >= TELLING_GAMES and np.mean(self._scores) < NEVER_WINS:
            return (
                f"little learning signal: the learner still loses nearly every game against "
                f"{self._yardstick.name}. Try more --steps, a recording to --imitate, --init from "
                f"a run against a weaker opponent, or {shaping}"
            )
        return None

    def extend_curve(self, learner: Callable[[float], Agent]) -> dict[str, float] | None:
        """Add a point if one is due, and give it. `learner` takes a temperature."""
        recipe, logbook = self._recipe, self._logbook
        last = logbook.curve[-1] if logbook.curve else {"steps": 0, "seconds": 0}
        then = progress_at(recipe.settings, last["steps"], last["seconds"])
        if int(self.progress * CURVE_POINTS) <= int(then * CURVE_POINTS) and self.progress < 1:
            return None
        if self._scores:
            score, paid = float(np.mean(self._scores)), float(np.mean(self._returns))
            games = len(self._scores)
        elif recipe.opponent and not self._games and self.progress < 1:
            return None
        else:
            wanted = (logbook.steps - last["steps"]) // STEPS_PER_YARDSTICK_GAME
            games = int(np.clip(wanted, *YARDSTICK_GAMES))
            numbers = range(max(games // len(recipe.rules.outcome.sides), 1))
            seed = derived_seed(recipe.seed, "yardstick", logbook.steps)
            agents = learner(0), self._yardstick, recipe.partner
            played = quick_match(recipe.rules, seed, numbers, *agents, starts=recipe.starts)
            score, paid, games = played.score, float(played.returns.mean()), played.returns.size
        point = {"steps": logbook.steps, "seconds": round(logbook.seconds, 1)}
        logbook.curve.append({**point, "score": score, "games": games, "mean_return": paid})
        if self._tree:
            [plan] = plans_of(self._tree, learner(1), recipe.seed).rows
            logbook.curve[-1]["exploitability"] = assess(self._tree, plan).exploitability
        return logbook.curve[-1]

    def status(self) -> str:
        logbook = self._logbook
        speed = logbook.steps / logbook.seconds
        status = f"{self.progress:.0%}, {logbook.steps:,} steps, {speed:,.0f}/s"
        if logbook.curve and "exploitability" in logbook.curve[-1]:
            status += f", exploitability {logbook.curve[-1]['exploitability']:.3f}"
        elif logbook.curve:
            point, counts_points = logbook.curve[-1], self._recipe.rules.outcome.counts_points
            figure = (
                f"{point['mean_return']:+.3f} a game" if counts_points else f"{point['score']:.3f}"
            )
            status += f", {figure}" + f" against {self._yardstick.name}" * (not self._is_shared)
        return status


class _TensorBoard(TensorBoardOutputFormat):
    """A log that cannot be written is given up, since the run is worth more."""

    is_broken = False

    def write(self, *arguments: Any, **named: Any) -> None:
        try:
            if not self.is_broken:
                super().write(*arguments, **named)
        except OSError as error:
            self.is_broken, cause = True, error.strerror or error
            folder = self.writer.log_dir
            warnings.warn(f"cannot write {folder}: {cause}. The run goes on", stacklevel=1)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            super().close()


@contextlib.contextmanager
def logging_to(folder: Path | None, model: MaskablePPO) -> Iterator[None]:
    """Within this block, the model's logger writes TensorBoard's files in the folder."""
    users_hook, logger = threading.excepthook, Logger(None, [])

    def hook(failure: Any) -> None:
        """TensorBoard's thread would print an error that it also hands to the writer."""
        if not type(failure.thread).__module__.startswith("tensorboard."):
            users_hook(failure)

    threading.excepthook = hook
    try:
        if folder:
            with writing(folder):
                logger = Logger(str(folder), [_TensorBoard(str(folder))])
        model.set_logger(logger)
        yield
    finally:
        logger.close()
        threading.excepthook = users_hook
        if model.logger is logger:
            model.set_logger(Logger(None, []))
