"""Games as data: a row for each game, and a row for each move."""

import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType

import numpy as np
import pandas as pd

from card_envs import CardEnvsError, Table
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import read_list, require
from card_envs.engine.state import States
from card_envs.errors import quoted, whole_number
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import table_at
from card_envs.starts import read_starts
from card_envs.storage.files import PathLike, user_path
from card_experiments.arena.deal_counts import MAX_GAMES
from card_experiments.arena.deals import Deals
from card_experiments.arena.referee import ERROR, FAULT_COUNTS
from card_experiments.arena.transcripts import GameLogs, Transcript, transcripts
from card_experiments.common.extras import require_extra
from card_experiments.recordings import columns, derived_columns
from card_experiments.recordings.arrays import MoveArrays, in_batches

MAX_ARRAY_BYTES = 2**33
_GAMES_AT_ONCE, _MOVES_IN_CACHE = 2048, 8192

# In a table's `attrs`: the least and the most that some columns can hold.
COLUMN_BOUNDS = "card_envs_bounds"

# (the table's name, the games or None for all, the columns or None for all) -> rows
_Reader = Callable[[str, range | None, list[str] | None], pd.DataFrame]


class Recording:
    """Recorded games as two DataFrames, `games` and `moves`. See docs/recordings.md.

    Each is read from disk when it is first used.
    """

    def __init__(
        self,
        rules: Ruleset,
        starts: States | None,
        agents: Sequence[str],
        size: int,
        read: _Reader,
        on_illegal: str = ERROR,
    ) -> None:
        self.rules, self.agents = rules.public, tuple(agents)
        self._rules, self._starts, self._size, self._read = rules, starts, size, read
        self._has_faults = on_illegal != ERROR  # or rather, their columns
        self._doubt = ""  # why its games may not be those of the present rules

    @classmethod
    def load(cls, folder: PathLike) -> "Recording":
        """Open a folder that `record(out=...)` or `card-envs record` wrote."""
        storage, path = storage_module(), user_path(folder)
        about = storage.read_description(path)
        try:
            game = find_game(about.get("game"))
            is_edited = has_other_code(about.get("definition"), game)
        except CardEnvsError as error:
            raise CardEnvsError(f"cannot load the recording {folder}: {error}") from None
        try:
            positions = about.get("positions")
            listed = None if positions is None else read_list("positions", positions)
            rules, starts = read_starts(game, about["rules"], listed)
            agents = [agent["name"] for agent in about["agents"]]
            size = whole_number("games", about["games"], 1, MAX_GAMES)
        except (KeyError, TypeError, CardEnvsError) as error:
            raise CardEnvsError(f"the description in {folder} is damaged: {error}") from None
        read = functools.partial(storage.read, path.resolve())
        recording = cls(rules, starts, agents, size, read, about.get("on_illegal", ERROR))
        if is_edited:
            recording._doubt = other_code(game)
            warnings.warn(f"{folder}: {recording._doubt}", stacklevel=2)
        elif game.definition and "definition" not in about:
            recording._doubt = f"{game.title} must have changed since it was stored"
        return recording

    @functools.cached_property
    def games(self) -> pd.DataFrame:
        """A row for each game: its seed, length and winner, and each seat's agent and reward."""
        return self._with_bounds(self._read("games", None, None))

    @functools.cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each move: who made it, the position before it, and the mover's result."""
        moves = self._read("moves", None, None)
        seated = self._read("games", None, [f"agent_{n}" for n in range(self._rules.players)])
        added = {  # derived here and not stored, so that old recordings have them too
            "agent": derived_columns.movers(moves, seated),
            **derived_columns.ranks(moves["rank"]),
        }
        try:
            self._check_rules()
            added |= derived_columns.cards(self._rules, moves.columns, self._replayed())
        except CardEnvsError as error:
            warnings.warn(f"moves lacks the hands: {error}", stacklevel=3)
        new = {
            name: column for name, column in added.items() if name == "rank" or name not in moves
        }
        return self._with_bounds(moves.assign(**new))

    def _with_bounds(self, table: pd.DataFrame) -> pd.DataFrame:
        """So that `estimate` can allow for rewards that a sample lacks."""
        # The same for any table and number of players, or pandas would drop it on joining them.
        rewards = ["reward", *(f"reward_{seat}" for seat in range(self._rules.game.most_players))]
        most = self._rules.largest_return
        table.attrs[COLUMN_BOUNDS] = dict.fromkeys(rewards, (-most, most))
        return table

    def fault_counts(self) -> dict[str, int]:
        """For the suite's own use: how many of each kind."""
        if not self._has_faults:
            return dict.fromkeys(FAULT_COUNTS, 0)
        counts = self._read("games", None, list(FAULT_COUNTS))
        return {name: int(counts[name].sum()) for name in FAULT_COUNTS}

    def table(self, game: int, step: int | None = None) -> Table:
        """The table of a game just before the move `step`, or at its end."""
        game = whole_number("game", game, 0, self._size - 1)
        self._check_rules()
        only = range(game, game + 1)
        moves = self._read("moves", only, ["move"])["move"]
        step = len(moves) if step is None else whole_number("step", step, 0, len(moves))
        table = table_at(self._deals(only).begun(logged=True), 0)
        for move in moves.iloc[:step]:
            table.play(move)
        return table

    def arrays(self, encoding: str = "cards") -> MoveArrays:
        """Every move's observation, mask, action and return."""
        chosen = self._rules.encoding(encoding)
        require(self._moves, "the recording has no moves: every game was forfeited at once")
        if (size := self._moves * (4 * chosen.size + chosen.actions)) > MAX_ARRAY_BYTES:
            raise CardEnvsError(
                f"these arrays would take {size / 2**30:,.0f} GiB, and the limit is "
                f"{MAX_ARRAY_BYTES / 2**30:.0f}: use array_batches()"
            )
        return next(self.array_batches(self._moves, encoding))

    def array_batches(self, size: int = 65_536, encoding: str = "cards") -> Iterator[MoveArrays]:
        """The same rows, `size` at a time, in memory that does not grow with the recording."""
        size, chosen = whole_number("size", size, 1, 2**31), self._rules.encoding(encoding)
        self._check_rules()
        return in_batches(self._replayed(), chosen, self._moves, size)

    def _replayed(self) -> Iterator[Transcript]:
        return transcripts(map(self._played, self._parts()), _MOVES_IN_CACHE)

    def first_games(self, moves: int) -> list[GameLogs]:
        """For the suite's own use: the fewest games that hold this many moves, or all."""
        self._check_rules()
        totals = np.cumsum(self._read("games", None, ["moves"])["moves"])
        return list(map(self._played, self._parts(int(np.searchsorted(totals, moves)) + 1)))

    def _parts(self, most_games: int | None = None) -> Iterator[range]:
        games = range(self._size)[:most_games]
        return (games[start:][:_GAMES_AT_ONCE] for start in games[::_GAMES_AT_ONCE])

    def _check_rules(self) -> None:
        """If in doubt, play every game again, and refuse rules under which one goes otherwise."""
        try:
            for games in self._parts() if self._doubt else ():
                self._check_part(games)
        except CardEnvsError as error:
            raise CardEnvsError(
                f"cannot play the recording's games again: {self._doubt}, and {error}"
            ) from None
        self._doubt = ""

    def _check_part(self, games: range) -> None:
        replayed = memory_reader(
            (columns.game_rows(transcript, [self.agents]), columns.move_rows(transcript))
            for transcript in transcripts([self._played(games)])
        )
        for table in ("games", "moves"):
            then, now = self._read(table, games, None), replayed(table, None, None)
            now = now.drop(columns=now.filter(regex=r"^agent_\d+$").columns)  # seats may rotate
            for name in (name for name in then if name in now and not then[name].equals(now[name])):
                old, new = (rows[name].to_numpy(object, na_value="") for rows in (then, now))
                for row in np.flatnonzero(old != new)[:1]:
                    raise CardEnvsError(
                        f"{name} in game {then['game'].iloc[row]} is now {quoted(new[row])}, not "
                        f"{quoted(old[row])}"
                    )

    @functools.cached_property
    def _moves(self) -> int:
        return int(self._read("games", None, ["moves"])["moves"].sum())

    def _deals(self, games: range) -> Deals:
        seeds = self._read("games", games, ["seed"])["seed"]
        return Deals(self._rules, np.array(seeds, np.int64), self._starts)

    def _played(self, games: range) -> GameLogs:
        lengths = np.array(self._read("games", games, ["moves"])["moves"], np.int64)
        actions = self._read("moves", games, ["action"])["action"].to_numpy()
        if len(lengths) != len(games) or len(actions) != lengths.sum():
            raise CardEnvsError("the recording is damaged: its two tables hold different games")
        played = GameLogs(self._deals(games), np.array(games), lengths, actions)
        if not self._has_faults:
            return played
        forfeits = self._read("games", games, ["forfeited_by"])["forfeited_by"]
        return played._replace(forfeits=forfeits.to_numpy())

    def offers(self, moves: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row for each move that was legal at these rows of `moves`, and if it was `chosen`."""
        moves = self.moves if moves is None else moves
        words = columns.offer_columns(self._rules)
        if not isinstance(moves, pd.DataFrame) or not {"action", *words} <= set(moves.columns):
            raise CardEnvsError("offers takes rows of the moves table, with all their columns")
        rows, actions = columns.legal_actions(self._rules, moves[words].to_numpy(np.int64))
        offers = moves.drop(columns=words).take(rows).reset_index(drop=True)
        names = columns.move_names(columns.games_as_recorded(self._rules, offers), actions)
        names |= {n: c for n, c in derived_columns.ranks(names["rank"]).items() if n in offers}
        return offers.assign(
            **names, action=actions.astype(np.int16), chosen=offers["action"] == actions
        )

    def __repr__(self) -> str:
        return f"<Recording of {self.rules}: {self._size:,} games by {list(self.agents)}>"


def memory_reader(batches: Iterator[tuple[pd.DataFrame, pd.DataFrame]]) -> _Reader:
    games, moves = (pd.concat(parts, ignore_index=True) for parts in zip(*batches, strict=True))
    return functools.partial(_select, {"games": games, "moves": moves})


def _select(
    tables: dict[str, pd.DataFrame], name: str, games: range | None, columns: list[str] | None
) -> pd.DataFrame:
    rows = tables[name]
    if games is not None:
        rows = rows.iloc[slice(*rows["game"].searchsorted([games.start, games.stop]))]
    # A copy of its own, so that the user's edits to a table cannot change what `table` replays.
    return rows.copy(deep=False) if columns is None else rows[columns]


def storage_module() -> ModuleType:
    """It needs pyarrow, which the plain install lacks."""
    require_extra("analysis", "A recording on disk")
    from card_experiments.recordings import storage

    return storage
