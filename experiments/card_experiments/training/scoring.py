"""A finished run's score, and whether its agent should mix its moves."""

import dataclasses
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from card_agents import Agent
from card_agents.games import knowledge_of
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import read_checkpoint
from card_envs.engine.state import Array
from card_envs.engine.streams import derived_seed
from card_envs.storage.files import write_file
from card_experiments.arena.match import quick_match
from card_experiments.common.statistics import Moments, mean_interval
from card_experiments.evaluation import Evaluation, evaluate
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import AN_OBJECT, Recipe
from card_experiments.training.settings import FOR_RESPONSE, Settings

# A response trains for this share of the run's steps, within these bounds, but never for longer.
RESPONSE_SHARE, RESPONSE_STEPS = 0.02, (200_000, 1_000_000)
TRIAL_DEALS = 200, 10_000


@dataclass(frozen=True)
class Gains:
    """How exploitable a network is at temperature 0 (likeliest) and at 1 (mixed).

    Each is the mean return of a response trained against it, less what it gets against itself.
    """

    against_likeliest: float
    against_mixed: float
    low: float  # the 95% interval of the first less the second, for these two responses
    high: float

    @property
    def favours_mixing(self) -> bool:
        return self.low > 0


@dataclass(frozen=True)
class FinalScore:
    evaluation: Evaluation
    checkpoint: str
    gains: Gains | None

    @property
    def needs_mixed_play(self) -> bool:
        return self.gains is not None and self.gains.favours_mixing

    def to_json(self) -> dict[str, Any]:
        own = {"checkpoint": self.checkpoint, "temperature": int(self.needs_mixed_play)}
        return {**self.evaluation.to_json(), **own, "gains": self.gains and vars(self.gains)}


def final_score(
    recipe: Recipe, folder: RunFolder, games: int | None, device: str, shown_as: Path | None = None
) -> FinalScore:
    """Score the saved agent on fresh games, and write score.json.

    `shown_as` is the path under which the agent is reported, if its folder is a temporary one.
    """
    game, path = recipe.rules.game.name, str(shown_as or folder.agent)
    checkpoints = (read_checkpoint(folder.agent, recipe.network),)
    likeliest, mixed = (NetworkAgent(path, game, checkpoints, temperature=t) for t in (0, 1))
    # Against a fixed opponent or none, and in Survive! and Supply, the likeliest move is best.
    may_mix = not (recipe.opponent or knowledge_of(game).experts or recipe.rules.outcome.is_shared)
    gains = _gains(recipe, likeliest, mixed, device) if may_mix else None
    agent = mixed if gains and gains.favours_mixing else likeliest
    settings = ["temperature=1"] * (agent is mixed)
    if recipe.network_name and not recipe.network_name.endswith(AN_OBJECT):
        settings.append(f"network={recipe.network_name}")
    agent.name = ":".join(filter(None, [path, ",".join(settings)]))
    evaluation = evaluate(
        game, agent, recipe.yardstick(), partner=recipe.partner, positions=recipe.positions(),
        games=games, seed=recipe.seed, workers=1, **recipe.rules,
    )  # fmt: skip
    score = FinalScore(evaluation, path, gains)
    write_file(folder.score, json.dumps(score.to_json(), indent=2) + "\n")
    return score


def _gains(recipe: Recipe, likeliest: NetworkAgent, mixed: NetworkAgent, device: str) -> Gains:
    """An agent needs mixed play if always making its likeliest move is the easier to exploit."""
    trained, seed = likeliest.checkpoints[0].training["steps"], derived_seed(recipe.seed, "mixing")
    steps = max(min(int(np.clip(RESPONSE_SHARE * trained, *RESPONSE_STEPS)), trained), 1)
    numbers = range(int(np.clip(steps // 20, *TRIAL_DEALS)))

    def gains_by_deal(target: NetworkAgent) -> Array:
        response = _trained_response(recipe, target, steps, seed, device)
        returns = [
            quick_match(recipe.rules, seed, numbers, agent, target, starts=recipe.starts).returns
            for agent in (response, target)
        ]
        return np.asarray((returns[0] - returns[1]).mean(axis=0))

    first, second = gains_by_deal(likeliest), gains_by_deal(mixed)
    most = 4 * recipe.rules.largest_return
    _, low, high = mean_interval(Moments.of(first - second), (-most, most))
    return Gains(float(first.mean()), float(second.mean()), low, high)


def _trained_response(
    recipe: Recipe, target: NetworkAgent, steps: int, seed: int, device: str
) -> Agent:
    """An approximate best response, trained from the target's own network."""
    from card_experiments.training.run import Run  # torch takes seconds to import

    kept = ("width", "move_width", "encoding_version", "threads", "muon")
    own = {name: getattr(recipe.settings, name) for name in kept} | FOR_RESPONSE
    settings = Settings(**own, steps=steps, games=min(recipe.settings.games, Settings.games))
    changes: dict[str, Any] = {"opponent": target, "init": target.checkpoints[0], "reward": None}
    run = Run(
        dataclasses.replace(recipe, **changes, seed=seed, settings=settings, recorded=()),
        None,
        device,
    )
    with warnings.catch_warnings(action="ignore"):  # a response may well have nothing to learn
        run.train(resume=False, progress=False)
    return run.agent("response")
