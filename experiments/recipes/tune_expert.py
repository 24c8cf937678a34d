"""Search for the weights of `expert`, and write them beside the game's styles.

    python experiments/recipes/tune_expert.py GAME [--preset NAME] [--generations N]

Without a preset it writes version 1, and with the game's preset the styles that version 2 adds.
The search is the cross-entropy method. Each generation meets fresh deals, from seeds that no
published figure uses, against `greedy` and against the generation's own mean.
"""

import importlib
import json
from pathlib import Path

import numpy as np
import typer

import card_agents
from card_agents.scripted.bot import Bot
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.arena.match import quick_match

TUNING_SEED = 7_000_001
POPULATION, ELITE, DEALS = 32, 8, 200

# For each weight that is searched: where it starts, and how far the first steps go.
STARTS = {
    "survive": {
        "points": (1, 0.3), "rival_points": (-1, 0.3), "second_card": (-12, 6), "discard": (0, 2),
        "keepable": (0.1, 0.2), "potential": (0.2, 0.25), "strength": (0.1, 0.15),
        "showing": (0, 1.5), "risk": (-0.3, 0.3), "double_risk": (0, 0.2),
        "rival_risk": (0.1, 0.2), "threat": (-1, 1.5),
    },
    "supply": {
        "money": (1, 0.3), "attack": (1.5, 0.3), "defence": (1.2, 0.3), "ace": (5, 5),
        "jack": (5, 5), "queen": (5, 4), "king": (3, 4), "clutter": (6, 1.5),
        "glut": (0.005, 0.005), "change": (0.5, 0.3), "scrap_below": (5, 2), "scrap_row": (0, 2),
        "scrap_row_money": (0.1, 0.2), "play_money": (0.3, 0.2), "play_attack": (0.5, 0.3),
        "play_defence": (1, 0.3), "play_ace": (4, 3), "play_jack": (4, 3), "play_king": (4, 2),
        "plan_buying": (1, 0.3), "plan_breaking": (1, 0.3),
    },
}  # fmt: skip


def tune(game: str, preset: str | None = None, generations: int = 40) -> None:
    rules = Ruleset(game, {"preset": preset})
    script = importlib.import_module(f"card_agents.games.{game}.script")
    names = list(STARTS[game])
    start, reach = np.array(list(STARTS[game].values()), float).T
    mean = np.tile(start, (len(script.STAGES), 1))
    greedy, generator = card_agents.load("greedy", game), np.random.default_rng(TUNING_SEED)

    def as_styles(weights: Array) -> list[dict[str, float]]:
        return [dict(zip(names, stage.round(3).tolist(), strict=True)) for stage in weights]

    def as_bot(weights: Array) -> Bot:
        return Bot("candidate", game, [script.Style(**style) for style in as_styles(weights)])

    for generation in range(generations):
        deals = range(generation * DEALS, (generation + 1) * DEALS)
        # Half of a step is shared by all stages, which mostly want the same. Steps come in pairs.
        shared = generator.normal(size=(POPULATION // 2, 1, len(names)))
        steps = (shared + generator.normal(size=(POPULATION // 2, *mean.shape))) / 2**0.5
        shrink = 1 - 0.6 * generation / generations
        candidates = mean + np.concatenate([steps, -steps]) * reach * shrink
        field = greedy, as_bot(mean)
        scores = np.array(
            [
                [quick_match(rules, TUNING_SEED, deals, as_bot(c), rival).score for rival in field]
                for c in candidates
            ]
        )
        mean = candidates[np.argsort(scores.sum(axis=1))[-ELITE:]].mean(axis=0)
        print(f"generation {generation}: {scores[:, 0].mean():.3f} against greedy", flush=True)

    tuned = dict(zip(script.STAGES, as_styles(mean), strict=True))
    path = Path(script.__file__).with_name(f"expert-v{2 if preset else 1}.json")
    path.write_text(json.dumps(tuned, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(tune)
