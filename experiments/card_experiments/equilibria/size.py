"""How large a game's tree is, estimated in a moment, and the refusal of one that is too large."""

import math
from collections.abc import Iterator

import numpy as np

from card_envs import CardEnvsError
from card_envs.declaring.information import DEAL, InformationStates
from card_envs.declaring.successors import SuccessorLister
from card_envs.engine.state import Array, States, copy_states, take_states
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

MOST_HISTORIES = 10_000_000
MOST_MOVES = 5000  # in one game
SURELY_TOO_MANY, FAR_TOO_MANY, COUNTED_UP_TO = 1.5 * MOST_HISTORIES, 100 * MOST_HISTORIES, 1e99
STEPS_A_LEVEL, ENOUGH_LISTED, DEALS_SAMPLED = 1000, 200_000, 100_000


class TooLargeError(CardEnvsError):
    def __init__(self, rules: Ruleset, size: str) -> None:
        remedy = "Try fewer cards or rounds" if rules.game.declared else "No options would do"
        super().__init__(
            f"{rules} is too large for an exact answer: it has {size}, and the limit is "
            f"{MOST_HISTORIES:,} histories of up to {MOST_MOVES:,} moves. {remedy}. "
            "`card-envs exploit` without --exact works in a game of any size"
        )


def legal_steps(rules: Ruleset, states: States) -> tuple[Array, Array, Array]:
    """For every legal move of the states: its state's row, its place there, and its action."""
    games = GameArray(rules, states)
    counts = games.count_moves(games.rows)
    rows = np.repeat(games.rows, counts)
    places = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
    return rows, places, games.legal_ids(rules.encoding("moves"), rows, places)


def refuse_at_a_glance(rules: Ruleset) -> None:
    """Refuse a game that is far too large, before anything is compiled to list its chance."""
    least, _ = _sample_levels(rules, None)
    if rules.game.declared is None or least > FAR_TOO_MANY:
        raise TooLargeError(rules, in_words(least, is_least=True))


def estimate_histories(rules: Ruleset, lister: SuccessorLister) -> float:
    """Refuse a game that is surely too large."""
    total, is_least = _sample_levels(rules, lister)
    if total > SURELY_TOO_MANY:
        raise TooLargeError(rules, in_words(total, is_least=is_least))
    return total


def _sample_levels(rules: Ruleset, lister: SuccessorLister | None) -> tuple[float, bool]:
    """Knuth's estimate, from a sample of each level's moves, and whether it stopped short.

    Without a lister, it leaves out all chance but some of the deals.
    """
    total, generator = 0.0, np.random.default_rng(0)
    states, weights = _deals(rules) if lister is None else (rules.blank_states(1), np.ones(1))
    rows, actions = (np.arange(1), np.full(1, DEAL)) if lister else legal_steps(rules, states)[::2]
    for _ in range(MOST_MOVES + 1):
        if not len(rows) or total > COUNTED_UP_TO:
            return total, len(rows) > 0
        share = min(STEPS_A_LEVEL / len(rows), 1)
        chosen = generator.permutation(len(rows))[:STEPS_A_LEVEL]
        rows, actions = rows[chosen], actions[chosen]
        most = MOST_HISTORIES if total < SURELY_TOO_MANY else 0  # then a rough figure will do
        parts, listed = [], 0.0
        for steps, reached, stands_for in _successors(rules, lister, states, rows, actions, most):
            kept = generator.permutation(len(steps))[: 4 * STEPS_A_LEVEL]
            scale = stands_for * len(steps) / len(kept)
            parts.append((take_states(reached, kept), weights[rows[steps[kept]]] * scale))
            if (listed := listed + len(steps) * stands_for) > ENOUGH_LISTED:
                share *= (steps[-1] + 1) / len(rows)
                break
        states = np.concatenate([part.view(np.uint8) for part, _ in parts]).view(states.dtype)
        weights = np.concatenate([part for _, part in parts]) / share
        total += weights.sum()
        rows, _, actions = legal_steps(rules, states)
    raise TooLargeError(rules, f"games of over {MOST_MOVES:,} moves")


def in_words(histories: float, *, is_least: bool = False) -> str:
    exponent = int(math.log10(histories))
    figure = f"{round(histories, 1 - exponent):,.0f}" if exponent < 12 else f"10^{exponent}"
    return f"{'over' if is_least else 'about'} {figure} histories"


def _deals(rules: Ruleset) -> tuple[States, Array]:
    """Different deals, which may be far from all of them."""
    states = GameArray.dealt(rules, np.arange(DEALS_SAMPLED)).states
    if rules.game.declared:  # its deals may differ only in cards that are never drawn
        _, rows = np.unique(InformationStates(rules).views(states), axis=0, return_index=True)
    else:
        dealt = copy_states(states)
        dealt["stream"] = 0
        _, rows = np.unique(dealt.view(f"V{states.itemsize}"), return_index=True)
    return take_states(states, rows), np.ones(len(rows))


def _successors(
    rules: Ruleset,
    lister: SuccessorLister | None,
    states: States,
    rows: Array,
    actions: Array,
    most: int,
) -> Iterator[tuple[Array, States, float]]:
    if lister is None:
        games = GameArray(rules, take_states(states, rows))
        games.play(games.rows, actions)
        yield games.rows, games.states, 1.0
    else:
        for found in lister.of(states, rows, actions, most):
            yield found.steps, found.states, found.stands_for
