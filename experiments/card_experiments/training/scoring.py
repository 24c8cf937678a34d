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
from card_envs.engine.streams import derived_seed
from card_envs.storage.files import write_file
from card_experiments.arena.deals import Deals
from card_experiments.evaluation import Evaluation, evaluate
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import AN_OBJECT, Recipe
from card_experiments.training.settings import FOR_RESPONSE, Settings

# A response trains for this share of the run's steps, within these bounds, but never for longer.
RESPONSE_SHARE, RESPONSE_STEPS = 0.03, (300_000, 1_500_000)
TRIAL_DEALS = 200, 10_000


@dataclass(frozen=True)
class Gains:
    """The mean return of the best reply that was found to each way of playing by a network."""

    against_likeliest: float
    against_mixed: float

    @property
    def needs_mixed_play(self) -> bool:
        return self.against_likeliest >= self.against_mixed


@dataclass(frozen=True)
class FinalScore:
    evaluation: Evaluation
    checkpoint: str
    gains: Gains | None

    @property
    def needs_mixed_play(self) -> bool:
        return self.gains is not None and self.gains.needs_mixed_play

    def to_json(self) -> dict[str, Any]:
        own = {"checkpoint": self.checkpoint, "temperature": int(self.needs_mixed_play)}
        return {**self.evaluation.to_json(), **own, "gains": self.gains and vars(self.gains)}


def final_score(
    recipe: Recipe, folder: RunFolder, games: int | None, device: str, shown_as: Path | None = None
) -> FinalScore:
    """Score the saved agent on fresh games, and save that. Its file is to be called `shown_as`."""
    game, path = recipe.rules.game.name, str(shown_as or folder.agent)
    checkpoints = (read_checkpoint(folder.agent, recipe.network),)
    likeliest, mixed = (NetworkAgent(path, game, checkpoints, heat) for heat in (0, 1))
    # Against a fixed opponent, and in the shipped games, the likeliest move is the strongest.
    may_mix = recipe.opponent is None and not knowledge_of(game).experts
    gains = _gains(recipe, likeliest, mixed, device) if may_mix else None
    agent = mixed if gains and gains.needs_mixed_play else likeliest
    settings = ["temperature=1"] * (agent is mixed)
    if recipe.network_name and not recipe.network_name.endswith(AN_OBJECT):
        settings.append(f"network={recipe.network_name}")
    agent.name = ":".join(filter(None, [path, ",".join(settings)]))
    evaluation = evaluate(
        game, agent, recipe.yardstick(), positions=recipe.positions(), games=games,
        seed=recipe.seed, workers=1, **recipe.rules,
    )  # fmt: skip
    score = FinalScore(evaluation, path, gains)
    write_file(folder.score, json.dumps(score.to_json(), indent=2) + "\n")
    return score


def _gains(recipe: Recipe, likeliest: NetworkAgent, mixed: NetworkAgent, device: str) -> Gains:
    """A game needs mixed play if always making the likeliest move is the easier to exploit.

    Self-play has already trained a reply to the mixed strategy: its own likeliest moves. A reply to
    those is trained here.
    """
    from card_experiments.training.run import Run  # torch takes seconds to import

    [checkpoint], seed = likeliest.checkpoints, derived_seed(recipe.seed, "mixing")
    trained = checkpoint.training["steps"]
    steps = int(np.clip(min(np.clip(RESPONSE_SHARE * trained, *RESPONSE_STEPS), trained), 1, None))
    kept = ("width", "move_width", "encoding_version", "threads", "muon")
    own = {name: getattr(recipe.settings, name) for name in kept}
    settings = Settings(**own, **FOR_RESPONSE, steps=steps)
    settings = settings.updated({"games": min(recipe.settings.games, settings.games)})
    response = dataclasses.replace(
        recipe, opponent_name=likeliest.name, opponent=likeliest, seed=seed, init=checkpoint,
        settings=settings, reward=None, recorded=(),
    )  # fmt: skip
    run = Run(response, None, device)
    with warnings.catch_warnings(action="ignore"):  # that a reply finds nothing is an answer
        run.carry_out(resume=False, progress=False)
    numbers = range(int(np.clip(steps // 50, *TRIAL_DEALS)))
    deals = Deals.numbered(recipe.rules, seed, numbers, recipe.starts)

    def gain(reply: Agent, target: Agent) -> float:
        return float(deals.from_every_seat(reply, target).own().mean())

    # A copy of an agent gains nothing from it, so no best reply does worse.
    replies = (run.agent("response"), likeliest), (likeliest, mixed)
    return Gains(*(max(gain(*pair), 0.0) for pair in replies))
