"""A person's game against an agent: its moves so far, and the way back through them."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from card_agents import Agent
from card_envs import Table
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError
from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.ruleset import Ruleset
from card_envs.seam import looks_of, viewpoint_of
from card_experiments.common.replay_format import SavedMove
from card_experiments.common.saved_game import HUMAN, seat_names
from card_experiments.replays import Replay
from card_experiments.replays.story import ending, sentence


class Sitting:
    """The person holds `seat`, and the opponent all others.

    `tables` has the table at the start, and after each of `moves`.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        moves: Sequence[str],
        seat: int,
        opponent_name: str,
        opponent: Agent,
        adviser: Agent,
    ) -> None:
        seats = range(tables[0].players)
        self.seat = seat
        self.opponent_name = opponent_name
        self.names = seat_names(["You" if n == seat else opponent_name for n in seats])
        self._undos = 0
        self.log = [
            sentence(before, move, after, self.names, seat)
            for before, move, after in zip(tables, moves, tables[1:], strict=False)
        ]
        self.moves = list(moves)
        self.has_been_played = False
        self._tables = list(tables)
        self._opponent, self._adviser = opponent, adviser
        self.is_resumed = False
        self.source: Path | None = None  # the file that it goes on from, if from its end
        # A replay keeps its shuffles and not the stream that made them, so undo needs them too.
        self._recorded = {(n, frozenset(deck)): deck for n, deck in enumerate(_shuffles(tables))}

    @property
    def table(self) -> Table:
        return self._tables[-1]

    @property
    def revision(self) -> int:
        """Differs after every change, so that a stale request can be told, also after a restart."""
        return self._undos << 32 | zlib.crc32("\n".join(self.log).encode())

    @property
    def is_over(self) -> bool:
        return self.table.to_move is None

    @property
    def is_my_turn(self) -> bool:
        return self.table.to_move == self.seat

    @property
    def is_opponents_turn(self) -> bool:
        return not self.is_over and not self.is_my_turn

    def movers(self) -> list[int | None]:
        """The seat that made each move."""
        return [table.to_move for table in self._tables[:-1]]

    def news(self) -> list[str]:
        """What has happened since the person last moved."""
        last = self._my_last_move()
        return self.log[0 if last is None else last + 1 :]

    def toll(self) -> str:
        """What the news has cost the person."""
        before = self._tables[len(self.moves) - len(self.news())].view(self.seat)
        narration = looks_of(self.table).narration
        return with_symbols(narration.toll(before, self.table.view(self.seat), self.seat))

    def ending(self) -> str:
        return ending(self.table, self.names) if self.is_over else ""

    def viewpoint(self) -> Viewpoint:
        return viewpoint_of(self.table, self.seat, self.names)

    def prompt(self) -> str:
        viewpoint = self.viewpoint()
        if not self.is_my_turn:
            return f"{viewpoint.status}."
        return with_symbols(
            looks_of(self.table).narration.prompt(viewpoint.view, self.table.legal_moves())
        )

    def piles(self) -> dict[str, list[str]]:
        return looks_of(self.table).narration.piles(self.table.view(self.seat), self.names)

    def play(self, move: str) -> None:
        self._require_my_turn()
        self._make(move)
        self.has_been_played = True

    def reply(self) -> None:
        """Let the opponent make one move."""
        require(self.is_opponents_turn, "It is not the opponent's turn.")
        self._make(self._opponent.choose(self.table.copy()))

    def hint(self) -> str:
        self._require_my_turn()
        return self._adviser.choose(self.table.copy())

    def can_undo(self) -> bool:
        return self._my_last_move() is not None

    def undo(self) -> None:
        """Go back to just before the person's last move."""
        kept = self._my_last_move()
        if kept is None:
            raise CardEnvsError("You have no move to undo.")
        del self._tables[kept + 1 :], self.moves[kept:], self.log[kept:]
        self._undos += 1

    def replay(self) -> Replay:
        shuffles = (table.last_shuffle() for table in self._tables[1:])
        agents = [HUMAN if n == self.seat else self.opponent_name for n in range(len(self.names))]
        return Replay(self._tables[0], map(SavedMove, self.moves, shuffles), agents)

    def _my_last_move(self) -> int | None:
        latest_first = reversed(range(len(self.moves)))
        return next((n for n in latest_first if self._tables[n].to_move == self.seat), None)

    def _require_my_turn(self) -> None:
        require(self.is_my_turn, "The game is over." if self.is_over else "It is not your turn.")

    def _make(self, move: str) -> None:
        table = self.table.copy()
        table.play(move)
        if (deck := table.last_shuffle()) is not None:
            recorded = self._recorded.get((len(_shuffles(self._tables)), frozenset(deck)))
            table = self.table.copy()
            table.play(move, shuffle=recorded)
        move = Ruleset.of(table.rules).game.spelling(move)
        self.log.append(sentence(self.table, move, table, self.names, self.seat))
        # In this order, a game that is interrupted between the two lines can still be saved.
        self._tables.append(table)
        self.moves.append(move)


def _shuffles(tables: Sequence[Table]) -> list[list[str]]:
    return [deck for table in tables[1:] if (deck := table.last_shuffle()) is not None]
