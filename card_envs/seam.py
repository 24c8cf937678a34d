"""Where the packages meet: `card_envs` offers a `GameArray`, and whoever plays is a `Chooser`.

Agents and experiments get at the games behind a `Table` or a `Batch` only through this module.
It is for the suite's own packages; users write a `card_agents.Player`.
"""

import itertools
from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from card_envs.batch import Batch
from card_envs.engine.reading import Position
from card_envs.engine.state import Array
from card_envs.engine.streams import branch_seeds
from card_envs.engine.turn_order import group_by_chooser
from card_envs.game_array import ONLY_ROW, GameArray
from card_envs.registry import Game
from card_envs.rendering.viewpoint import Looks, Observer, Viewpoint
from card_envs.ruleset import Ruleset
from card_envs.table import Table

__all__ = [
    "ONLY_ROW", "Chooser", "GameArray", "games_of", "looks_of", "next_decisions", "play_on",
    "play_out", "seat_streams", "table_at", "table_from", "viewpoint_of",
]  # fmt: skip


class Chooser(Protocol):
    @property
    def remembers(self) -> bool:
        """If so, it is also asked for forced moves, and its games keep their histories."""

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        """A legal action id for each of `rows`, from the mover's view and the row's seed alone."""


C = TypeVar("C", bound=Chooser)


def games_of(holder: Table | Batch) -> GameArray:
    """The games themselves, not a copy."""
    return holder._games


def table_at(games: GameArray, row: int) -> Table:
    """A copy of one of the games."""
    return Table._at(games, row)


def table_from(position: Position, game: Game, seed: int = 0) -> Table:
    """`Table.from_position` for `game`, even if another has since been registered in its place."""
    return Table._read(position, seed, game)


def looks_of(table: Table) -> Looks:
    return table._games.rules.game.looks


def viewpoint_of(table: Table, seat: Observer, names: Sequence[str] | None = None) -> Viewpoint:
    """What a seat sees: by default the mover, or seat 0 once the game is over."""
    return table._viewpoint(seat, names)


def seat_streams(rules: Ruleset, seeds: Array) -> Array:
    """A random stream for each seat of each deal, apart from the stream of the game itself."""
    return branch_seeds(seeds, "seats", rules.players)


def next_decisions(
    games: GameArray,
    rows: Array,
    choosers: Sequence[C],
    seating: Array,
    streams: Array,
    *,
    skip_forced: bool,
) -> list[tuple[C, Array, Array]]:
    """Each chooser that some of `rows` wait for, with those rows and a seed for each.

    `seating` and `streams` are int64 of shape (all games, players): each seat's index into
    `choosers`, and its random stream. With `skip_forced`, forced moves are made without asking.
    """
    remembers = [*(chooser.remembers for chooser in choosers), False]  # the last is for NOBODY
    skips, log = skip_forced & ~np.array(remembers), games.log
    grouped, seeds = np.empty((2, len(rows)), np.int64)
    while True:
        ends = np.zeros(len(choosers), np.int64)
        seats = games.states, rows, seating, streams, skips
        if group_by_chooser(*seats, log.actions, log.lengths, grouped, seeds, ends):
            break
        log.make_room()
    spans = zip(choosers, itertools.pairwise([0, *ends.tolist()]), strict=True)
    return [(chooser, grouped[a:b], seeds[a:b]) for chooser, (a, b) in spans if b > a]


def play_on(
    games: GameArray,
    rows: Array,
    choosers: Sequence[Chooser],
    seating: Array,
    streams: Array,
    *,
    skip_forced: bool,
) -> None:
    """Play the games in `rows` until each is over, or waits for a seat that NOBODY holds."""
    while due := next_decisions(games, rows, choosers, seating, streams, skip_forced=skip_forced):
        for chooser, own, seeds in due:
            games.play(own, chooser.decide(games, own, seeds))
        rows = due[0][1] if len(due) == 1 else np.concatenate([own for _, own, _ in due])


def play_out(games: GameArray, lineup: Sequence[Chooser], seeds: Array) -> Array:
    """Finish the games in place, with an agent for each seat, and give the returns by seat.

    The agents must have been checked against the rules. Their random streams come from each
    game's entry in `seeds`, so a game does not depend on which others are played with it.
    """
    distinct = list(dict.fromkeys(lineup))
    seating = np.tile([distinct.index(agent) for agent in lineup], (len(games), 1))
    streams = seat_streams(games.rules, seeds)
    play_on(games, games.rows, distinct, seating, streams, skip_forced=True)
    return games.returns(games.rows)
