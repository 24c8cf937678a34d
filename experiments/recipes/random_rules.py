"""Count the random sets of options under which `ppo` beats `expert` beyond doubt.

    python experiments/recipes/random_rules.py GAME [--sets 20] [--deals 1000] [--seed 7]

Each option keeps its default, or with even odds takes any value in its range.
"""

import contextlib
import random
import warnings

import typer

from card_envs import CardEnvsError
from card_envs.ruleset import Ruleset
from card_experiments import evaluate

LONGEST = {"max_turns": 400}  # games that stall for thousands of turns only take time


def random_rules(game: str, generator: random.Random) -> Ruleset:
    while True:
        drawn = {
            option.name: generator.randint(option.low, LONGEST.get(option.name, option.high))
            for option in Ruleset(game).game.options
            if generator.random() < 0.5
        }
        with contextlib.suppress(CardEnvsError):
            return Ruleset(game, drawn)


def count(game: str, agent: str = "ppo", sets: int = 20, deals: int = 1000, seed: int = 7) -> None:
    warnings.simplefilter("ignore")
    generator, ahead = random.Random(seed), 0
    for _ in range(sets):
        rules = random_rules(game, generator)
        result = evaluate(game, agent, "expert", games=deals * rules.players, seed=seed, **rules)
        ahead += result.low > result.par
        span = f"{result.low:.3f} to {result.high:.3f}"
        print(f"{result.score:.3f} ({span}), par {result.par:.3f}: {rules}", flush=True)
    print(f"Ahead beyond doubt under {ahead} of {sets}.")


if __name__ == "__main__":
    typer.run(count)
