"""One game with an agent in every seat: what PettingZoo's two kinds of environment share."""

from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from card_envs.adapters.arguments import read_dense_reward, read_limit, read_start
from card_envs.adapters.forfeits import ForfeitRule
from card_envs.adapters.pettingzoo.kernels import DirectCalls
from card_envs.adapters.render_modes import RENDER_METADATA, Frame, Renderer
from card_envs.engine import batch_loop, loops
from card_envs.engine.state import GAME_OVER, Array, copy_states
from card_envs.engine.streams import checked_seed
from card_envs.errors import CardEnvsError, IllegalMoveError, unknown
from card_envs.rendering.viewpoint import Observer
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.seam import ONLY_ROW, GameArray, table_at
from card_envs.table import Table

_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)


class PettingZooBase:
    """`game` under any of its options or a `preset`. Seat n is the agent "player_n"."""

    # CPython reads attributes far more slowly once an object's dict holds 30 of them.
    __slots__ = (
        "__dict__", "_actions", "_by_index", "_calls", "_first", "_logged", "_moves", "_moves_left",
        "_seat_of", "_size", "_states", "_to_move",
    )  # fmt: skip

    _extra_actions = 0
    _logged: GameArray | None

    def __init__(
        self,
        game: str,
        *,
        encoding: str = "cards",
        dense_reward: float = 0.0,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: Observer = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        check_keywords(type(self), game, options)
        self._rules = rules = Ruleset(game, options)
        self._encoding = rules.encoding(encoding)
        self._dense_reward = read_dense_reward(dense_reward)
        self._cycle_limit = read_limit("max_cycles", max_cycles)
        self._on_illegal = ForfeitRule(
            on_illegal, "Choose among the 1s of observation['action_mask']"
        )
        self._renderer = Renderer(rules, render_mode, render_seat)
        self.render_mode = self._renderer.mode
        name = f"{rules.game.name}_v0"
        self.metadata = {**RENDER_METADATA, "name": name, "is_parallelizable": False}

        # Plain attributes, because every move reads them.
        self._size, self._by_index = self._encoding.size, self._encoding.by_index
        self._actions = self._encoding.actions + self._extra_actions

        self.possible_agents = agents = [f"player_{seat}" for seat in range(rules.players)]
        self._seat_of = {agent: seat for seat, agent in enumerate(agents)}
        self.observation_spaces = {agent: self._new_observation_space() for agent in agents}
        self.action_spaces = {agent: Discrete(self._actions) for agent in agents}
        low, high = np.tile(rules.encoding("cards").bounds(), rules.players)
        self.state_space = Box(low, high, dtype=np.float32)

        self._states = rules.blank_states(1)
        self._calls = DirectCalls(self._states)
        self._games = GameArray(rules, self._states)
        self._next_seed, self._is_seeded = np.zeros(1, np.int64), False
        self._start(None, None)

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[self._checked_agent(agent)]

    def action_space(self, agent: str) -> Discrete[Any]:
        return self.action_spaces[self._checked_agent(agent)]

    def state(self) -> Array:
        """Every seat's "cards" observation, side by side: for a critic, never for a policy."""
        seats = np.arange(self._rules.players)
        cards = self._rules.encoding("cards")
        return self._games.observe(cards, np.zeros_like(seats), seats)[0].ravel()

    def table(self) -> Table:
        """A copy of the game, hidden cards included."""
        game = self._logged = self._logged or GameArray(self._rules, self._first, logged=True)
        for action in self._moves:
            game.play(ONLY_ROW, game.legal_ids(self._encoding, ONLY_ROW, [action]))
        self._moves.clear()
        return table_at(game, 0)

    def render(self) -> Frame:
        return self._renderer.render(self.table(), max(self._to_move, 0))

    def close(self) -> None:
        """Nothing is held open."""

    def _new_observation_space(self) -> Dict:
        low, high = self._encoding.bounds()
        mask = Box(0, 1, (self._actions,), np.int8)
        return Dict(observation=Box(low, high, dtype=np.float32), action_mask=mask)

    def _checked_agent(self, agent: str) -> str:
        if agent not in self.possible_agents:
            raise unknown("agent", agent, self.possible_agents)
        return agent

    def _start(self, seed: int | None, options: Any) -> None:
        start = read_start(self._rules, options)
        # Until it has a seed, each deal is fresh, so that copies sent to workers differ.
        if seed is not None or not self._is_seeded:
            self._next_seed[0], self._is_seeded = checked_seed(seed), seed is not None
        self._games.begin(ONLY_ROW, self._next_seed, start)
        # Moves are only noted as they come, and named if somebody asks for the table.
        self._first, self._moves = copy_states(self._states), list[int]()
        self._logged = None
        batch_loop.advance_seeds(self._next_seed, ONLY_ROW)
        self.agents = self.possible_agents.copy()
        self._to_move = int(self._states["to_move"][0])
        self._offenders: Collection[int] = ()
        self._moves_left = self._cycle_limit * self._moves_a_cycle()
        self._paid = [0.0] * len(self.agents)

    def _moves_a_cycle(self) -> int:
        return 1

    def _observe(self, seat: int) -> dict[str, Array]:
        mask = np.empty(self._actions, _INT8)
        if self._by_index:
            seats = np.array([seat])
            (observation,), (moves,) = self._games.observe(self._encoding, ONLY_ROW, seats)
            mask[: len(moves)] = moves
        else:
            observation = np.empty(self._size, _FLOAT32)
            self._calls.observe_cards(self._states, seat, observation, mask)
        if seat != self._to_move:
            mask.fill(0)
        return {"observation": observation, "action_mask": mask}

    def _report_illegal(self, action: int) -> None:
        if self._states["to_move"][0] == GAME_OVER:  # a user's function failed, and ended the game
            raise CardEnvsError("call reset() first: the last step failed")
        offence = self._games.illegal_action(self._encoding, 0, action)
        if action == self._encoding.actions < self._actions:
            offence = IllegalMoveError(f"seat {self._to_move} is to move, and so may not wait")
        self._on_illegal.raise_or_warn(offence, in_space=0 <= action < self._actions)

    def _forfeit(self, offenders: Collection[int]) -> None:
        self._offenders, self._to_move = offenders, GAME_OVER

    def _collect_rewards(self) -> dict[str, float]:
        """What each agent has earned since the last call. Over a game, that sums to its return."""
        earned = self._earnings()
        due = [now - before for now, before in zip(earned, self._paid, strict=True)]
        self._paid = earned
        return dict(zip(self.possible_agents, due, strict=True))

    def _earnings(self) -> list[float]:
        players = self._rules.players
        if self._offenders:
            return self._rules.outcome.forfeit_returns(self._offenders)
        if self._to_move == GAME_OVER:
            return list(self._games.returns(ONLY_ROW)[0].tolist())
        if not self._dense_reward:
            return [0.0] * players
        leads = np.empty(players)
        loops.write_leads(self._states, np.zeros(players, np.int64), np.arange(players), leads)
        return list((self._dense_reward * leads).tolist())

    def _is_cut_short(self) -> bool:
        """Whether the game's own limit has ended it, or `max_cycles` has."""
        return bool(self._states["truncated"][0] or self._states["to_move"][0] != GAME_OVER)

    def _statuses(self) -> tuple[dict[str, bool], dict[str, bool], dict[str, dict[str, Any]]]:
        """Each agent's termination, truncation and info."""
        over = self._to_move == GAME_OVER
        truncated = over and not self._offenders and self._is_cut_short()
        infos = {
            agent: {"forfeit": seat in self._offenders} if self._offenders else {}
            for agent, seat in self._seat_of.items()
        }
        return dict.fromkeys(infos, over and not truncated), dict.fromkeys(infos, truncated), infos
