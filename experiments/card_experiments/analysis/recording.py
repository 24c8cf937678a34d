"""Games as data: a row for each game, and a row for each move."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from card_envs import CardEnvsError, Table
from card_envs.engine.streams import checked_seed
from card_envs.errors import whole_number
from card_envs.files import PathLike
from card_envs.ruleset import Ruleset
from card_experiments.analysis import columns
from card_experiments.analysis.playouts import DEFAULT_AGENT
from card_experiments.arena.entries import Entry
from card_experiments.arena.schedule import Venue
from card_experiments.arena.transcripts import Logging
from card_experiments.common.extras import require_extra

MAX_GAMES = 10**9
MAX_MOVES_IN_MEMORY = 20_000_000
_GAMES_TO_JUDGE_BY = 64

# (the table's name, one game's number or None for all) -> rows
_Reader = Callable[[str, int | None], pd.DataFrame]


class Recording:
    """What `record` returns. A table on disk is read when it is first used."""

    def __init__(self, rules: Ruleset, agents: Sequence[str], size: int, read: _Reader) -> None:
        self._rules, self.rules, self.agents = rules, rules.public, tuple(agents)
        self._size, self._read = size, read

    @classmethod
    def load(cls, folder: PathLike) -> "Recording":
        storage = _storage()
        about = storage.read_description(Path(folder))
        try:
            rules = Ruleset(about["game"], about["rules"])
            agents = [agent["name"] for agent in about["agents"]]
            size = whole_number("games", about["games"], 1, MAX_GAMES)
        except (KeyError, TypeError, CardEnvsError) as error:
            raise CardEnvsError(f"the description in {folder} is damaged: {error}") from None
        return cls(rules, agents, size, functools.partial(storage.read, Path(folder).resolve()))

    @functools.cached_property
    def games(self) -> pd.DataFrame:
        return self._read("games", None)

    @functools.cached_property
    def moves(self) -> pd.DataFrame:
        return self._read("moves", None)

    def table(self, game: int, step: int | None = None) -> Table:
        """The table of a game just before the move `step`, or at its end."""
        game = whole_number("game", game, 0, self._size - 1)
        seed, moves = self._read("games", game)["seed"].item(), self._read("moves", game)["move"]
        step = len(moves) if step is None else whole_number("step", step, 0, len(moves))
        table = Table(self._rules.game.name, seed=seed, **self.rules)
        for move in moves.iloc[:step]:
            table.play(move)
        return table

    def offers(self, moves: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each move that was legal at these rows of `moves`, and if it was `chosen`."""
        moves = self.moves if moves is None else moves
        words = columns.offer_columns(self._rules)
        if not isinstance(moves, pd.DataFrame) or not {"action", *words} <= set(moves.columns):
            raise CardEnvsError("offers takes rows of the moves table, with all their columns")
        rows, actions = columns.legal_actions(self._rules, moves[words].to_numpy(np.int64))
        offers = moves.drop(columns=words).take(rows).reset_index(drop=True)
        names = columns.move_names(columns.games_as_recorded(self._rules, offers), actions)
        return offers.assign(
            **names, action=actions.astype(np.int16), chosen=offers["action"] == actions
        )

    def __repr__(self) -> str:
        return f"<Recording of {self.rules}: {self._size:,} games by {list(self.agents)}>"


def record(
    game: str,
    agents: Any = DEFAULT_AGENT,
    *,
    games: int = 1000,
    seed: int | None = 0,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Recording:
    """Play and record games, with one agent in every seat, or a list of one for each.

    With `out`, the tables stream to that folder.
    """
    rules = Ruleset(game, options)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    job = Logging(rules, seed, games, _lineup(rules, agents))
    names = [entry.name for entry in job.entries]
    # Making the columns is the slow part, unless the agents are, so workers wait to be asked for.
    venue = Venue(workers or (None if ray else 1), ray, progress)

    def batches() -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        moves = 0
        for transcript in job.transcripts(venue):
            moves += len(transcript)
            if out is None and (played := transcript.numbers[-1] + 1) >= _GAMES_TO_JUDGE_BY:
                _check_room(games * moves / played)
            yield columns.game_rows(transcript, names), columns.move_rows(transcript)

    if out is None:
        return Recording(rules, names, games, _in_memory(batches()))
    storage, folder = _storage(), Path(out)
    if not overwrite and any(storage.path_of(folder, name).exists() for name in storage.TABLES):
        raise CardEnvsError(f"{out} already holds a recording: name another folder, or overwrite")
    description = {
        "game": rules.game.name,
        "rules": dict(rules),
        "agents": [entry.identities()[0] for entry in job.entries],
        "games": games,
        "seed": seed,
    }
    storage.write(folder, description, batches())
    return Recording.load(folder)


def _lineup(rules: Ruleset, agents: Any) -> tuple[Entry, ...]:
    given = list(agents) if isinstance(agents, list | tuple) else [agents]
    if len(given) not in (1, rules.players):
        raise CardEnvsError(
            f"{rules} has {rules.players} seats: give one agent, or one for each, not {len(given)}"
        )
    return tuple(Entry.of_agent(agent, rules) for agent in given) * (rules.players // len(given))


def _check_room(moves: float) -> None:
    if moves > MAX_MOVES_IN_MEMORY:
        raise CardEnvsError(
            f"that is about {moves:,.0f} moves, and the limit in memory is "
            f"{MAX_MOVES_IN_MEMORY:,}: give out= a folder to stream them to"
        )


def _in_memory(batches: Iterator[tuple[pd.DataFrame, pd.DataFrame]]) -> _Reader:
    games, moves = (pd.concat(parts, ignore_index=True) for parts in zip(*batches, strict=True))
    return functools.partial(_select, {"games": games, "moves": moves})


def _select(tables: dict[str, pd.DataFrame], name: str, game: int | None) -> pd.DataFrame:
    rows = tables[name]
    # A copy of its own, so that the user's edits to a table cannot change what `table` replays.
    return rows.copy(deep=False) if game is None else rows[rows["game"] == game]


def _storage() -> ModuleType:
    require_extra("analysis", "A recording on disk")
    from card_experiments.analysis import storage

    return storage
