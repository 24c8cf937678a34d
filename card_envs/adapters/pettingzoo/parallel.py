"""PettingZoo's simultaneous environment, in which the seats that are not to move wait."""

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from card_envs.adapters.arguments import read_action
from card_envs.adapters.pettingzoo.base import PettingZooBase
from card_envs.adapters.pettingzoo.kernels import ILLEGAL
from card_envs.engine.state import GAME_OVER, Array, copy_states
from card_envs.errors import CardEnvsError, IllegalMoveError, quoted

Observations = dict[str, dict[str, Array]]
Infos = dict[str, dict[str, Any]]
StepResult = tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]


class CardParallelEnv(PettingZooBase, ParallelEnv):  # type: ignore[misc]
    """The last action is `wait`: the only one of a seat that is not to move, so no mask is empty.

    A waiting seat may also be left out of the actions.
    """

    _extra_actions = 1

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self._start(seed, options)
        return self._show(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> StepResult:
        by_seat = self._read_actions(actions)
        if self._to_move == GAME_OVER:  # the deal has decided the game, so this step only pays
            return self._end_step()
        if self._to_move not in by_seat:
            raise CardEnvsError(f"{self.agents[self._to_move]} is to move, and has no action")
        move = by_seat.pop(self._to_move)
        offenders = [seat for seat, action in by_seat.items() if action != self._wait]
        for seat in offenders:
            self._report_out_of_turn(seat, by_seat[seat])
        # If the game ends by forfeit, the move is only judged.
        states = copy_states(self._states) if offenders else self._states
        to_move = ILLEGAL
        if 0 <= move < self._wait:
            to_move = self._calls.try_move(states, move, self._by_index)
        if to_move == ILLEGAL:
            self._report_illegal(move)
            offenders.append(self._to_move)
        if offenders:
            self._forfeit(offenders)
        else:
            self._moves_left -= 1
            self._to_move = to_move if self._moves_left else GAME_OVER
            self._moves.append(move)
        return self._end_step()

    def _end_step(self) -> StepResult:
        if self._to_move == GAME_OVER:
            self.agents = []
        return self._show(), self._collect_rewards(), *self._statuses()

    @property
    def _wait(self) -> int:
        return self._actions - 1

    def _read_actions(self, actions: Any) -> dict[int, int]:
        if not self.agents:
            raise CardEnvsError("the game is over: call reset()")
        if not isinstance(actions, Mapping):
            raise CardEnvsError(f"actions must be a dict by agent, not {quoted(actions)}")
        return {
            self._seat_of[self._checked_agent(agent)]: read_action(action)
            for agent, action in actions.items()
        }

    def _report_out_of_turn(self, seat: int, action: int) -> None:
        offence = IllegalMoveError(
            f"action {action} is not legal for {self.agents[seat]}, who is not to move in "
            f"{self._rules.game.title}. The action mask allows: {self._wait} (wait)"
        )
        self._on_illegal.raise_or_warn(offence, in_space=0 <= action < self._actions)

    def _show(self) -> Observations:
        if self.render_mode == "human":
            self.render()
        observations = {}
        for agent, seat in self._seat_of.items():
            observations[agent] = self._observe(seat)
            observations[agent]["action_mask"][-1] = seat != self._to_move
        return observations
