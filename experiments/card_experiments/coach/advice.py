"""What should I play here?"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs import CardEnvsError, Table
from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import quoted
from card_envs.rendering.phrases import with_symbols
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, games_of
from card_envs.storage.files import PathLike, read_json
from card_experiments.coach.judge import SOLVER, Judge
from card_experiments.coach.playouts import InfoState
from card_experiments.coach.ranking import best_line, proven_moves, raced_moves
from card_experiments.coach.wording import TOO_LONG, Units
from card_experiments.common.budgets import ADVICE_SECONDS
from card_experiments.common.saved_game import SavedGame
from card_experiments.reporting import Block, Bold, Reportable, TextTable

_READINGS = 64  # of a view that leaves public cards unnamed

Source = Table | Mapping[str, Any] | SavedGame | PathLike


@dataclass(frozen=True, eq=False)
class Advice(Reportable):
    """What `advise` found."""

    table: Table
    moves: pd.DataFrame  # move, chance, low, high, proven, measured; best first
    line: list[str]  # the best move, and the judge's from there to the end of the turn
    certain: int | None  # after so many of them, a card is turned up that may open other moves
    judge: str
    is_guessed: bool  # whether `table` holds a guess at cards that the view did not name
    reason: str  # why the best move is better than the next, if it is beyond doubt
    notes: list[str]  # how to read the figures

    def to_dict(self) -> dict[str, Any]:
        return {
            "game": self.table.game,
            "seat": self.table.to_move,
            "judge": self.judge,
            "moves": self.moves.to_dict("records"),
            "line": self.line,
            "reason": self.reason,
        }

    def report(self) -> Iterator[Block]:
        units, measured = Units(Ruleset.of(self.table.rules).outcome), self.moves["measured"]
        rows = [
            [with_symbols(move), units.level(chance), "proven" if proven else units.span(low, high)]
            for move, chance, low, high, proven, *_ in self.moves[measured].to_numpy()
        ]
        yield TextTable(["Move", units.figure.capitalize(), "95% interval"], rows)
        line = with_symbols(", ".join(self.line))
        yield Bold(f"Best {'line' if len(self.line) > 1 else 'move'}: {line}.")
        if self.reason:
            yield f"Compared with {rows[1][0]}, {self.reason}."
        if self.certain is not None:
            turning = with_symbols(self.line[self.certain - 1])
            yield f"A card is turned up by {turning}: ask again then."
        if not measured.all():
            others = with_symbols(", ".join(self.moves["move"][~measured]))
            yield f"Not measured, as they looked worse at a glance: {others}."
        yield from self.notes

    def __repr__(self) -> str:
        return f"<Advice by {self.judge}: {', '.join(self.line)}>"

    def _repr_html_(self) -> str:
        picture = self.table.render("svg").replace("<svg", '<svg style="width:100%;height:auto"', 1)
        return f'<div style="max-width:640px">{picture}</div>{super()._repr_html_()}'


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
    table, state = _read(source, at, seed)
    judge, is_guessed = Judge(state.games.rules, agent, seed, budget, solver), len(state.games) > 1
    moves, reason = proven_moves(judge, state) or raced_moves(judge, state, judge.seconds_left)
    line, units = best_line(judge, state, moves[0].move), Units(judge.rules.outcome)
    credit = SOLVER if moves[0].proven else judge.name
    notes = [
        *["Cards that you did not name are guessed many times over."] * is_guessed,
        *[TOO_LONG] * judge.has_cut,
        units.meaning(credit, judge.name),
    ]
    ranked = units.with_returns(pd.DataFrame(moves))
    return Advice(table, ranked, *line, credit, is_guessed, reason, notes)


def _read(source: Source, at: int | None, seed: int) -> tuple[Table, InfoState]:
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
        return table, InfoState.at(table)
    require(at is None, "--at is for a replay, and this is a single position")
    if not isinstance(source, Table | Mapping):
        raise CardEnvsError(f"expected a Table, a view, a replay or a path, not {quoted(source)}")
    table = source.copy() if isinstance(source, Table) else Table.from_view(source, seed)
    require(table.to_move is not None, "the game is over, so there are no moves to compare")
    return table, InfoState.at(table) if isinstance(source, Table) else _readings(
        source, table, seed
    )


def _readings(view: Mapping[str, Any], table: Table, seed: int) -> InfoState:
    """A view may give only the number of some public cards, such as old discards."""
    seat = InfoState.at(table).seat
    tables = [Table.from_view(view, derived_seed(seed, "reading", n)) for n in range(_READINGS)]
    require(
        all(other.legal_moves() == table.legal_moves() for other in tables),
        f"seat {seat} is to move, and the view hides cards that decide which moves it has",
    )
    if all((other.observe(seat) == table.observe(seat)).all() for other in tables):
        return InfoState.at(table)
    return InfoState(GameArray.joined([games_of(other) for other in tables]), seat)
