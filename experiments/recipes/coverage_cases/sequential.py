"""Matches that stop as soon as they can. Their intervals must hold wherever they stop."""

import functools
from typing import Any

from card_experiments import compare, evaluate

from . import Case, Checks

SMALL = {"ranks": 6, "hand_size": 3}
PLAIN_GAMES, PLAIN_SEED = 120_000, 10**9
SYMMETRY, PLAIN = "symmetry", f"{PLAIN_GAMES:,} other games"


@functools.cache
def plain(game: str, agent: str, opponent: str, **rules: int) -> tuple[float, float]:
    """The score and the mean return."""
    found = evaluate(game, agent, opponent, games=PLAIN_GAMES, seed=PLAIN_SEED, workers=1, **rules)
    return found.score, found.mean_return


def equals(game: str, games: int, seed: int, score: float | None = 0.5, **more: Any) -> Checks:
    found = evaluate(
        game, "random", "random", games=games, seed=seed, sequential=True, workers=1, **more
    )
    return {
        "sequential verdict": found.verdict == "inconclusive",
        "sequential mean return": found.mean_return_low <= 0 <= found.mean_return_high,
        **({} if score is None else {"sequential score": found.low <= score <= found.high}),
    }


def unequals(
    game: str, agent: str, opponent: str, seed: int, width: float | None = None, **rules: int
) -> Checks:
    score, paid = plain(game, agent, opponent, **rules)
    found = evaluate(
        game, agent, opponent, games=600, seed=seed, sequential=True, interval_width=width,
        workers=1, **rules,
    )  # fmt: skip
    return {
        "sequential score": found.low <= score <= found.high,
        "sequential mean return": found.mean_return_low <= paid <= found.mean_return_high,
    }


def compared(seed: int) -> Checks:
    gap = plain("survive", "greedy", "random", **SMALL)[0] - 0.5
    found = compare(
        "survive", "greedy", "random", against="random", games=600, seed=seed, sequential=True,
        workers=1, **SMALL,
    )  # fmt: skip
    return {"sequential difference": found.low <= gap <= found.high}


CASES = [
    Case(
        "Survive!, equals, up to 200 games",
        SYMMETRY,
        lambda seed: equals("survive", 200, seed, **SMALL),
        is_quick=True,
    ),
    Case(
        "Survive!, four equals, up to 200 games",
        SYMMETRY,
        lambda seed: equals("survive", 200, seed, None, players=4),
    ),
    Case("Leduc, equals, up to 200 games", SYMMETRY, lambda seed: equals("leduc", 200, seed)),
    Case(
        "Spades, equals with a partner, up to 100 games",
        SYMMETRY,
        lambda seed: equals("spades", 100, seed, partner="random"),
    ),
    Case(
        "Survive!, expert against greedy, to a verdict",
        PLAIN,
        lambda seed: unequals("survive", "expert", "greedy", seed, **SMALL),
    ),
    Case(
        "Survive!, three players, to a width of 0.3",
        PLAIN,
        lambda seed: unequals("survive", "greedy", "random", seed, 0.3, players=3, **SMALL),
    ),
    Case(
        "Blackjack, sticking against hitting, to a verdict",
        PLAIN,
        lambda seed: unequals("blackjack", "first", "last", seed),
    ),
    Case("Survive!, a comparison, to a verdict", PLAIN, compared),
]
