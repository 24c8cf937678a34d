"""The kernels of `kernels`, called without numba's search for the version that fits.

That search is half the cost of a call. Nothing checks the arguments' types in its place.
"""

from typing import Any, cast

import numba

from card_envs.adapters.pettingzoo import kernels
from card_envs.engine.jit import F
from card_envs.ruleset import Ruleset


class DirectCalls:
    def __init__(self, rules: Ruleset) -> None:
        self._rules = rules
        states = numba.typeof(rules.blank_states(1))
        self.try_move = _version(kernels.try_move, states, numba.int64, numba.boolean)
        self.observe_cards = _version(
            kernels.observe_cards, states, numba.int64, numba.float32[::1], numba.int8[::1]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectCalls, (self._rules,)


def _version(kernel: F, *types: Any) -> F:
    return cast(F, cast(Any, kernel).compile(types))
