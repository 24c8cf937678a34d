"""Fix the report card's suite: its rungs as they are today, and their ratings.

    python experiments/recipes/anchor_suite.py [GAMES_A_PAIR]

It replaces the suite of this VERSION, and keeps the earlier ones. After a release, raise VERSION.
"""

import json
import sys
from typing import Any

import card_agents
from card_envs.registry import GAMES
from card_envs.ruleset import Ruleset
from card_envs.storage.files import write_file
from card_experiments.evaluation.suite import SUITES
from card_experiments.evaluation.tournaments import tournament

VERSION = 2
CARD_SEED, ANCHOR_SEED = 0, 1
QUICK_GAMES, SLOW_GAMES, ANCHOR_GAMES = 10_000, 200, 4000


def suite(game: str, anchor_games: int) -> dict[str, Any]:
    names = card_agents.names(game)
    quick = [name for name in names if not card_agents.load(name, game).is_slow]
    result = tournament(game, quick, games=anchor_games, seed=ANCHOR_SEED, progress=True)
    ratings = result.ratings["rating"] - result.ratings["rating"]["random"]
    print(game, ratings.round().to_dict())
    rungs: list[tuple[str, int, float | None]] = [
        *((str(name), QUICK_GAMES, round(rating, 1)) for name, rating in ratings[::-1].items()),
        *((name, SLOW_GAMES, None) for name in names if name not in quick),
    ]
    return {
        "version": VERSION,
        "seed": CARD_SEED,
        "rules": dict(Ruleset(game)),
        "rungs": [
            {"agent": card_agents.load(name, game).identity(), "games": games, "rating": rating}
            for name, games, rating in rungs
        ],
    }


if __name__ == "__main__":
    anchor_games = int(sys.argv[1]) if sys.argv[1:] else ANCHOR_GAMES
    earlier = json.loads(SUITES.read_bytes())
    suites = {game: [*earlier[game][: VERSION - 1], suite(game, anchor_games)] for game in GAMES}
    write_file(SUITES, json.dumps(suites, indent=1) + "\n")
