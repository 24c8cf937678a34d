"""How a play-out ends: at the game's end, at an endgame that is solved, or at a network's value."""

import numpy as np

from card_agents import Agent
from card_agents.endgames import Solver
from card_agents.networks.network import Network
from card_envs.engine.state import Array, put_states, take_states
from card_envs.engine.turn_order import NOBODY
from card_envs.seam import GameArray, play_on, seat_streams

HORIZON = 12  # the decisions, of all seats together, that a look-ahead plays
_PLAYOUTS_AN_ENDGAME = 8


class Finish:
    """Plays games on with one agent in all seats, and finds what each is worth to its seat.

    With a `critic`, that network's value ends each game after a few moves.
    """

    def __init__(
        self,
        agent: Agent,
        solver: Solver | None,
        critic: Network | None,
        games: GameArray,
        seats: Array,
    ) -> None:
        self.remembers = agent.remembers
        self.decisions = np.zeros(len(games), np.int64)
        self._agent, self._solver, self._games, self._seats = agent, solver, games, seats
        self._critic = critic
        self._seating = np.zeros((len(games), games.rules.players), np.int64)
        self._valued = np.full(len(games), np.nan)
        self._endgames = games.take(games.rows)  # each game at its first choice in the endgame
        self._has_endgame = np.zeros(len(games), np.bool_)

    def shares(self, luck: Array) -> Array:
        games, rows = self._games, self._games.rows
        streams = seat_streams(games.rules, luck)
        play_on(games, rows, [self], self._seating, streams, skip_forced=True)
        played = games.rules.outcome.merits(games.returns(rows))[rows, self._seats]
        return np.where(np.isnan(self._valued), played, self._valued)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        self.decisions[rows] += 1
        if self._solver is not None:
            new = rows[self._solver.applies(games.states, rows) & ~self._has_endgame[rows]]
            put_states(self._endgames.states, new, take_states(games.states, new))
            self._has_endgame[new] = True
        if self._critic is not None:
            is_own = games.to_move(rows) == self._seats[rows]
            due = rows[is_own & (self.decisions[rows] > HORIZON)]
            self._valued[due] = games.rules.outcome.share_of(self._critic.assess(games, due)[1])
            self._seating[due] = NOBODY
        return self._agent.decide(games, rows, seeds)

    def solve(self, rows: Array, shares: Array, most: int) -> bool:
        """Correct the `shares` of these games, if they funnel into `most` endgames or fewer.

        Among so few, the agent's blunders would not average out, however many the play-outs.
        """
        rows, endgames = rows[self._has_endgame[rows]], self._endgames
        most = min(most, len(rows) // _PLAYOUTS_AN_ENDGAME)
        if self._solver is None or not most:
            return False
        movers = endgames.to_move(rows)
        # Nothing is hidden any more, so the mover's observation tells endgames apart.
        observations = endgames.observe(endgames.rules.encoding("cards"), rows, movers)[0]
        alike: dict[tuple[int, bytes], list[int]] = {}
        for row, mover, seen in zip(rows.tolist(), movers.tolist(), observations, strict=True):
            alike.setdefault((mover, seen.tobytes()), []).append(row)
            if len(alike) > most:
                return False
        for (mover, _), same in alike.items():
            if (result := self._solver.result(endgames.states, same[0])) is None:
                return False
            results = np.where(self._seats[same] == mover, result, -result)
            shares[same] = endgames.rules.outcome.share_of(results)
        return True
