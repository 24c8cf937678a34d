"""PettingZoo's turn-based environment."""

import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from card_envs.adapters.arguments import read_action
from card_envs.adapters.pettingzoo.base import PettingZooBase
from card_envs.adapters.pettingzoo.kernels import ILLEGAL
from card_envs.engine.state import GAME_OVER, Array
from card_envs.errors import CardEnvsError, IllegalMoveError, quoted

_PLAIN_INTEGERS = (np.int64, int)
_ALL_HAVE_LEFT = "the game is over and every agent has left it: call reset()"


class CardAECEnv(PettingZooBase, AECEnv):  # type: ignore[misc]
    """An agent that is not to move has a mask of zeros.

    A move takes a few microseconds, so its usual path calls no Python function that it can spare.
    """

    agent_selection: str

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed, options)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        return self._observe(self._seat_of[self._checked_agent(agent)])

    def agent_iter(self, max_iter: int = sys.maxsize) -> Iterator[str]:
        for _ in range(min(max_iter, sys.maxsize)):
            if not self.agents:
                return
            yield self.agent_selection

    def last(
        self, observe: bool = True
    ) -> tuple[dict[str, Array] | None, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise CardEnvsError(_ALL_HAVE_LEFT)
        agent = self.agent_selection
        return (
            self._observe(self._seat_of[agent]) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        if self._to_move == GAME_OVER:
            self._leave(action)
            return
        action = operator.index(action) if type(action) in _PLAIN_INTEGERS else read_action(action)
        to_move = ILLEGAL
        if 0 <= action < self._actions:
            to_move = self._calls.try_move(self._states, action, self._by_index)
        if to_move == ILLEGAL:
            self._report_illegal(action)
            self._forfeit([self._to_move])
        else:
            self._moves_left -= 1
            self._to_move = to_move = to_move if self._moves_left else GAME_OVER
            self._moves.append(action)
        if to_move < 0 or self._dense_reward:
            self._pay()
        if to_move < 0:
            self.terminations, self.truncations, self.infos = self._statuses()
        else:
            self.agent_selection = self.possible_agents[to_move]
        if self.render_mode == "human":
            self.render()

    def _start(self, seed: int | None, options: Any) -> None:
        super()._start(seed, options)
        self.agent_selection = self.possible_agents[max(self._to_move, 0)]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations, self.truncations, self.infos = self._statuses()
        self._skip_agent_selection = None
        if self._to_move == GAME_OVER:  # the deal has decided the game
            self._pay()

    def _moves_a_cycle(self) -> int:
        return self._rules.players

    def _pay(self) -> None:
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards = self._collect_rewards()
        self._accumulate_rewards()

    def _leave(self, action: Any) -> None:
        if not self.agents:
            raise CardEnvsError(_ALL_HAVE_LEFT)
        if action is not None:
            raise IllegalMoveError(
                f"the game is over, so the only action is None, not {quoted(action)}"
            )
        self._was_dead_step(None)
