"""The kernels of `kernels`, called without numba's search for the version that fits.

That search is half the cost of a call. Nothing checks the arguments' types in its place.
"""

from typing import Any

import numba

from card_envs.adapters.pettingzoo import kernels
from card_envs.engine.jit import exact_version
from card_envs.ruleset import Ruleset


class DirectCalls:
    def __init__(self, rules: Ruleset) -> None:
        self._rules = rules
        states = numba.typeof(rules.blank_states(1))
        self.try_move = exact_version(kernels.try_move, states, numba.int64, numba.boolean)
        self.observe_cards = exact_version(
            kernels.observe_cards, states, numba.int64, numba.float32[::1], numba.int8[::1]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return DirectCalls, (self._rules,)
