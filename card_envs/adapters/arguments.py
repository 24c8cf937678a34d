"""Reading the arguments that every environment takes."""

import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from typing import Any

from card_envs.engine.reading import require
from card_envs.engine.state import States
from card_envs.errors import CardEnvsError, quoted, unknown, whole_number
from card_envs.ruleset import Ruleset
from card_envs.starts import read_starts

# Reset options meant for others: a probe by PettingZoo's API tests, and Minari's own switch.
_PASSED_OVER = "options", "minari_autoseed"


def read_action(action: Any) -> int:
    """One action, from a Python, numpy or torch integer."""
    try:
        if not isinstance(action, bool):
            return operator.index(action)
    except TypeError:
        pass
    raise CardEnvsError(f"an action must be one whole number, not {quoted(action)}")


def read_dense_reward(weight: Any) -> float:
    is_weight = isinstance(weight, numbers.Real) and 0 <= float(weight) < math.inf
    require(is_weight, f"dense_reward must be a number from 0 up, not {quoted(weight)}")
    return float(weight)


def read_limit(what: str, limit: Any) -> float:
    """A limit on a game's length. Both libraries write None or -1 for none."""
    return math.inf if limit in (None, -1) else whole_number(what, limit, 1, 2**63 - 1)


def read_opponents(opponent: Any) -> list[Any]:
    listed = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
    require(len(listed) > 0, "the list of opponents is empty")
    return listed


def read_start(rules: Ruleset, options: Any, also_valid: Sequence[str] = ()) -> States | None:
    """The position that the `options` of a reset ask for, if any."""
    if options is None:
        return None
    require(isinstance(options, Mapping), f"options must be a dict, not {quoted(options)}")
    valid = ["position", *also_valid]
    for name in options:
        if name not in (*valid, *_PASSED_OVER):
            raise unknown("reset option", name, valid)
    if options.get("position") is None:
        return None
    return read_starts(rules.game, rules, [options["position"]])[1]
