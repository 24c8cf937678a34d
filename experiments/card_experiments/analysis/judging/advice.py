"""What should I play here?"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs import CardEnvsError, Table
from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, games_of
from card_envs.storage.files import PathLike, read_json
from card_experiments.analysis.judging.judge import SOLVER, Judge, Spot, Trial
from card_experiments.analysis.judging.ranking import best_line, estimated_moves, proven_moves
from card_experiments.analysis.judging.remarks import html_of, percent, percent_span, verdict
from card_experiments.common.budgets import ADVICE_SECONDS
from card_experiments.common.saved_game import SavedGame, short_name

_READINGS = 64  # of a view that leaves public cards unnamed
_FOR_GAPS, _FOR_LEVEL, _FOR_LINE = 0.6, 0.25, 0.25  # shares of the budget

Source = Table | Mapping[str, Any] | SavedGame | PathLike


@dataclass(frozen=True, eq=False)
class Advice:
    table: Table
    moves: pd.DataFrame  # move, chance, low, high, proven; best first
    line: list[str]  # the best moves to the end of the turn
    certain: int | None  # after so many of them, a card is turned up that may open other moves
    judge: str
    is_guessed: bool  # whether `table` shows a guess at cards that the view did not name

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.table.game,
            "seat": self.table.to_move,
            "judge": self.judge,
            "moves": self.moves.to_dict("records"),
            "line": self.line,
        }

    def rows(self) -> list[list[str]]:
        """The moves as text, under their headings."""
        return [
            ["Move", "Chance", "95% interval"],
            *(
                [move, percent(chance), "proven" if proven else percent_span(low, high)]
                for move, chance, low, high, proven in self.moves.itertuples(index=False)
            ),
        ]

    def summary(self) -> list[str]:
        lines = [f"Best {'line' if len(self.line) > 1 else 'move'}: {', '.join(self.line)}."]
        if self.certain is not None:
            lines.append(f"A card is turned up by {self.line[self.certain - 1]}: ask again then.")
        if self.is_guessed:
            lines.append("Cards that you did not name are guessed many times over.")
        return [*lines, *verdict(self.judge, Ruleset.of(self.table.rules))]

    def __repr__(self) -> str:
        return f"<Advice by {self.judge}: {', '.join(self.line)}>"

    def _repr_html_(self) -> str:
        picture = self.table.render("svg").replace("<svg", '<svg style="width:100%;height:auto"', 1)
        return f'<div style="max-width:640px">{picture}</div>{html_of(self.summary(), self.rows())}'


def advise(
    source: Source,
    at: int | None = None,
    *,
    agent: Any = None,
    budget: float = ADVICE_SECONDS,
    seed: int | None = 0,
    solver: bool = True,
) -> Advice:
    """Rank the moves of the seat to move, from what that seat can see.

    `source` is a table, a position, a view, a replay (after `at` moves), or a file of one.
    """
    seed = checked_seed(seed)
    table, spot = _read(source, at, seed)
    judge = Judge(spot.games.rules, agent, seed, budget, solver)
    if (ranked := proven_moves(judge, spot)) is None:
        trial, budget = Trial(spot, list(spot.moves)), judge.budget
        each = judge.affordable([trial], _FOR_GAPS * budget, looks_ahead=True)
        whole = judge.affordable([Trial(spot)], _FOR_LEVEL * budget)
        ranked = estimated_moves(judge, spot, each, whole)
    line = best_line(judge, spot, ranked[0].move, _FOR_LINE * judge.budget)
    credit = SOLVER if ranked[0].proven else short_name(judge.agent.name)
    return Advice(table, pd.DataFrame(ranked), *line, credit, len(spot.games) > 1)


def _read(source: Source, at: int | None, seed: int) -> tuple[Table, Spot]:
    if isinstance(source, str | os.PathLike):
        document = read_json(source)
        if isinstance(document, dict) and "format" in (key.strip().lower() for key in document):
            return _read(SavedGame.from_document(document, source), at, seed)
        try:
            require(isinstance(document, dict), "expected a position, a view or a replay")
            return _read(document, at, seed)
        except CardEnvsError as error:
            raise CardEnvsError(f"{source}: {error}") from None
    if isinstance(source, SavedGame):
        table, last = source.table(at), len(source.moves)
        over = f"that game is over after move {last}: choose an earlier one with --at"
        require(table.to_move is not None, over)
        return table, Spot.at(table)
    require(at is None, "--at is for a replay, and this is a single position")
    if not isinstance(source, Table | Mapping):
        raise CardEnvsError(f"expected a Table, a view, a replay or a path, not {quoted(source)}")
    table = source.copy() if isinstance(source, Table) else Table.from_view(source, seed)
    require(table.to_move is not None, "the game is over, so there are no moves to compare")
    return table, Spot.at(table) if isinstance(source, Table) else _readings(source, table, seed)


def _readings(view: Mapping[str, Any], table: Table, seed: int) -> Spot:
    """A view may give only the number of some public cards, such as old discards."""
    seat = Spot.at(table).seat
    tables = [Table.from_view(view, derived_seed(seed, "reading", n)) for n in range(_READINGS)]
    require(
        all(other.legal_moves() == table.legal_moves() for other in tables),
        f"seat {seat} is to move, and the view hides cards that decide which moves it has",
    )
    if all((other.observe(seat) == table.observe(seat)).all() for other in tables):
        return Spot.at(table)
    return Spot(GameArray.joined([games_of(other) for other in tables]), seat)
