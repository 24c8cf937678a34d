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
from card_envs.rendering.modes import picture
from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.unnamed import without_guesses
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, games_of, viewpoint_of
from card_envs.storage.files import PathLike
from card_experiments.coach.judge import SOLVER, Judge
from card_experiments.coach.playouts import InfoState
from card_experiments.coach.ranking import best_line, proven_moves, raced_moves
from card_experiments.coach.wording import TOO_LONG, Units
from card_experiments.common.budgets import ADVICE_SECONDS
from card_experiments.common.saved_game import SavedGame, seat_names
from card_experiments.common.typed_game import read_game_or_position
from card_experiments.reporting import Block, Bold, Reportable, TextTable

_READINGS = 64  # of a view that leaves public cards unnamed

Source = Table | Mapping[str, Any] | SavedGame | PathLike


@dataclass(frozen=True, eq=False)
class Advice(Reportable):
    """What `advise` found."""

    table: Table
    moves: pd.DataFrame  # move, chance, low, high, proven, measured; best first
    line: list[str]  # the best move, and the judge's from there to the end of the turn
    certain: int | None  # after so many of them, the mover sees something new
    judge: str
    is_guessed: bool  # whether `table` holds a guess at cards that the view did not name
    reason: str  # why the best move is better than the next, if it is beyond doubt
    notes: list[str]  # how to read the figures
    viewpoint: Viewpoint  # what is drawn of `table`: no guessed card shows its face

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
            yield f"What to do after {turning} depends on what that turns up: ask again then."
        if not measured.all():
            others = with_symbols(", ".join(self.moves["move"][~measured]))
            yield f"Not measured, as they looked worse at a glance: {others}."
        yield from self.notes

    def __repr__(self) -> str:
        return f"<Advice by {self.judge}: {', '.join(self.line)}>"

    def _repr_html_(self) -> str:
        svg = str(picture(self.viewpoint, "svg"))
        svg = svg.replace("<svg", '<svg style="width:100%;height:auto"', 1)
        return f'<div style="max-width:640px">{svg}</div>{super()._repr_html_()}'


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

    `source` is a table, a position, a view, a replay or a typed game (after `at` moves), or the
    path of one. `budget` is in seconds.
    """
    seed = checked_seed(seed)
    table, *others = readings = _read(source, at, seed)
    state = InfoState(GameArray.joined([*map(games_of, readings)]), table.to_move or 0)
    judge, is_guessed = Judge(state.games.rules, agent, seed, budget, solver), bool(others)
    moves, reason = proven_moves(judge, state) or raced_moves(judge, state, judge.seconds_left)
    line, units = best_line(judge, state, moves[0].move), Units(judge.rules.outcome)
    credit = SOLVER if moves[0].proven else judge.name
    notes = [
        *["The figures are averaged over many guesses at the cards that you did not name."]
        * is_guessed,
        *[TOO_LONG] * judge.has_cut,
        units.meaning(credit, judge.name),
    ]
    ranked = units.with_returns(pd.DataFrame(moves))
    seen = without_guesses([viewpoint_of(reading, None) for reading in readings])
    return Advice(table, ranked, *line, credit, is_guessed, reason, notes, seen)


def _read(source: Source, at: int | None, seed: int) -> list[Table]:
    """The table, or several readings of a view: it may give only the number of old discards."""
    if isinstance(source, str | os.PathLike):
        document = read_game_or_position(source)
        try:
            is_known = isinstance(document, dict | SavedGame)
            require(is_known, "expected a position, a view, a replay or a typed game")
            return _read(document, at, seed)
        except CardEnvsError as error:
            raise CardEnvsError(f"{source}: {error}") from None
    if isinstance(source, SavedGame):
        return [_table_in(source, at)]
    require(at is None, "--at is for a replay, and this is a single position")
    if not isinstance(source, Table | Mapping):
        raise CardEnvsError(f"expected a Table, a view, a replay or a path, not {quoted(source)}")
    table = source.copy() if isinstance(source, Table) else Table.from_view(source, seed)
    require(table.to_move is not None, "the game is over, so there are no moves to compare")
    if isinstance(source, Table):
        return [table]
    seeds = (derived_seed(seed, "reading", n) for n in range(1, _READINGS))
    readings = [table, *(Table.from_view(source, own) for own in seeds)]
    require(
        all(other.legal_moves() == table.legal_moves() for other in readings),
        f"seat {table.to_move} is to move, and the view hides cards that decide which moves it has",
    )
    seen = [reading.view(table.to_move or 0) for reading in readings]
    return readings if any(view != seen[0] for view in seen) else [table]


def _table_in(game: SavedGame, at: int | None) -> Table:
    require(at is not None or not game.lacking, f"advice needs your draw: {game.lacking}")
    table, last = game.table(at), len(game.moves)
    if table.to_move is None:
        raise CardEnvsError(f"that game is over after move {last}: choose an earlier one with --at")
    if game.viewer not in (None, table.to_move):
        own = [n for n, earlier in enumerate(game.tables()) if earlier.to_move == game.viewer]
        nearest = min(own, key=lambda n: abs(n - (last if at is None else at)), default=None)
        raise CardEnvsError(
            f"{seat_names(game.agents)[table.to_move]} is to move, and their cards are not known"
            + ("" if nearest is None else f": your nearest move is at --at {nearest}")
        )
    return table
