"""Games as data: a row for each game, and a row for each move."""

import functools
import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from card_agents.loading import default_agent
from card_envs import CardEnvsError, Table
from card_envs.declaring.definitions import has_other_code, other_code
from card_envs.engine.reading import read_list, require
from card_envs.engine.state import States
from card_envs.engine.streams import checked_seed
from card_envs.errors import quoted, whole_number
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.seam import table_at
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike, user_path, writing
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.counts import deals_for
from card_experiments.arena.deals import Deals
from card_experiments.arena.entries import Entry
from card_experiments.arena.fault_notes import FaultNotes
from card_experiments.arena.journal import Journal, claim_journal, has_progress
from card_experiments.arena.match import Match
from card_experiments.arena.referee import ERROR, FAULT_COUNTS, Referee
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution, Schedule
from card_experiments.arena.transcripts import GameLogs, Transcript, transcripts
from card_experiments.common.extras import require_extra
from card_experiments.common.replay_format import Fault
from card_experiments.recordings import columns, readable
from card_experiments.recordings.arrays import MoveArrays, in_batches

MAX_GAMES = 10**9
MAX_MOVES_IN_MEMORY = 20_000_000
_GAMES_TO_JUDGE_BY = 64
_OF_THE_FILE = {"version", "columns"}  # in a description

MAX_ARRAY_BYTES = 2**33
_GAMES_AT_ONCE, _MOVES_IN_CACHE = 2048, 8192

# (the table's name, the games or None for all, the columns or None for all) -> rows
LARGEST_RETURN = "largest_return"  # a key of a table's `attrs`

_Reader = Callable[[str, range | None, list[str] | None], pd.DataFrame]


class Recording:
    """What `record` returns. A table on disk is read when it is first used."""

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
        storage, path = _storage(), user_path(folder)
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
        return self._with_bounds(self._read("games", None, None))

    @functools.cached_property
    def moves(self) -> pd.DataFrame:
        """The stored columns, and those of `readable`, which old recordings thus have too."""
        moves = self._read("moves", None, None)
        seated = self._read("games", None, [f"agent_{n}" for n in range(self._rules.players)])
        added = {"agent": readable.movers(moves, seated), **readable.ranks(moves["rank"])}
        try:
            self._check_rules()
            added |= readable.cards(self._rules, moves.columns, self._replayed())
        except CardEnvsError as error:
            warnings.warn(f"moves lacks the hands: {error}", stacklevel=3)
        new = {
            name: column for name, column in added.items() if name == "rank" or name not in moves
        }
        return self._with_bounds(moves.assign(**new))

    def _with_bounds(self, table: pd.DataFrame) -> pd.DataFrame:
        """So that `estimate` can allow for rewards that a sample lacks."""
        table.attrs[LARGEST_RETURN] = self._rules.largest_return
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
        replayed = _in_memory(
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
        names |= {n: c for n, c in readable.ranks(names["rank"]).items() if n in offers}
        return offers.assign(
            **names, action=actions.astype(np.int16), chosen=offers["action"] == actions
        )

    def __repr__(self) -> str:
        return f"<Recording of {self.rules}: {self._size:,} games by {list(self.agents)}>"


def record(
    game: str,
    agents: Any = None,
    *,
    positions: Positions = None,
    games: int = 1000,
    seed: int | None = 0,
    out: PathLike | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    rotate_seats: bool = False,
    concurrency: int | None = None,
    on_illegal: str = ERROR,
    time_limit: float | None = None,
    resume: bool = False,
    **options: Any,
) -> Recording:
    """Play and record games, with one agent in every seat, or a list of one for each.

    With `out`, the tables stream to that folder. With `positions`, games start from each in turn.
    With `rotate_seats`, each deal is played again with the agents moved on, until all have sat
    everywhere. `concurrency`, `on_illegal`, `time_limit` and `resume` are as for `evaluate`.
    """
    check_keywords(record, game, options)
    rules, starts = read_starts(game, options, positions)
    games, seed = whole_number("games", games, 1, MAX_GAMES), checked_seed(seed)
    entries = _lineup(rules, agents)
    seated = [entry.members[0] for entry in entries]
    orders = _rotations(rules) if rotate_seats else [range(rules.players)]
    require(not rotate_seats or len(set(seated)) > 1, "to rotate seats, name an agent for each")
    deals, referee = deals_for(games, len(orders), games), Referee.read(on_illegal, time_limit)
    lineups = ([seated[seat] for seat in order] for order in orders)
    match = Match.of_lineups(
        rules, seed, deals, entries, lineups, starts=starts, referee=referee, logged=deals
    )
    # Making the columns is the slow part, unless the agents are, so workers wait to be asked for.
    execution = Execution(workers or (None if ray else 1), ray, progress, concurrency)
    if out is not None:
        return _record_into(out, match, execution, resume=resume, overwrite=overwrite)
    require(not resume, "to resume, name the recording's folder with out=")
    tables = _in_memory(_batches(match, execution, None, in_memory=True))
    names = [entry.name for entry in entries]
    return Recording(rules, starts, names, games, tables, referee.on_illegal)


def _record_into(
    out: PathLike, match: Match, execution: Execution, *, resume: bool, overwrite: bool
) -> Recording:
    storage, description = _storage(), _description(match)
    require(not (resume and overwrite), "give --resume or --overwrite, not both")
    with writing(out) as folder:
        is_whole = all((folder / name).exists() for name in storage.FILES)
        is_finished = resume and is_whole and not has_progress(folder)
    if is_finished:
        about, wanted = storage.read_description(folder), json.loads(json.dumps(description))
        ignored = _OF_THE_FILE | ({"agents"} if "fingerprints" in wanted else set())
        if all(about.get(key) == wanted.get(key) for key in {*about, *wanted} - ignored):
            return Recording.load(folder)
        raise CardEnvsError(f"{folder} holds another recording: replace it with --overwrite")
    with ExitStack() as held:
        journal = None
        if match.is_costly or has_progress(folder):
            settings = {
                "kind": "recording",
                "agents": [[agent.name for agent in lineup] for lineup in match.lineups()],
            }
            claim = claim_journal(
                out, "recording", storage.FILES, match, settings, resume=resume,
                overwrite=overwrite, keep_files=True,
            )  # fmt: skip
            journal = held.enter_context(claim)
        else:  # playing these games again is quicker than keeping them twice
            held.enter_context(claim_folder(out, "recording", storage.FILES, overwrite=overwrite))
        if journal:
            journal.warn_if_unrelated([match])
        storage.write(folder, description, _batches(match, execution, journal, in_memory=False))
        if journal:
            journal.remove()
        return Recording.load(folder)


def _description(match: Match) -> dict[str, Any]:
    rules = match.rules
    is_scripted = any(entry.fingerprints() != entry.identities() for entry in match.entries)
    rarer = {
        "fingerprints": is_scripted and [entry.fingerprints() for entry in match.entries],
        "positions": match.positions(),
        "rotate_seats": match.games_a_deal > 1,
        **(vars(match.referee) if match.referee != Referee() else {}),
    }
    return {
        "game": rules.game.name,
        "rules": dict(rules),
        "definition": rules.game.definition,
        "agents": [entry.identity() for entry in match.entries],
        "games": match.deals * match.games_a_deal,
        "seed": match.seed,
        **{key: value for key, value in rarer.items() if value},
    }


def _batches(
    match: Match, execution: Execution, journal: Journal | None, *, in_memory: bool
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Rows of both tables."""
    lineups = [[agent.name for agent in lineup] for lineup in match.lineups()]
    faults: dict[int, list[Fault]] = {}  # by game
    notes = FaultNotes()

    def parts() -> Iterator[GameLogs]:
        for results in _gathered(results for _, _, results in chunks):
            notes.add(match, results)
            faults.clear()
            for (lineup, deal), own in results.faults.items():
                faults[deal * len(lineups) + lineup] = own
            yield GameLogs.of_results(match, results)

    total = 0
    with closing(Schedule([match], execution, journal).results()) as chunks:
        for transcript in transcripts(parts()):
            total += len(transcript)
            if in_memory and (played := transcript.numbers[-1] + 1) >= _GAMES_TO_JUDGE_BY:
                _check_room(match.deals * len(lineups) * total / played)
            games, moves = columns.game_rows(transcript, lineups), columns.move_rows(transcript)
            if match.referee.on_illegal != ERROR:
                more = columns.fault_columns(transcript, faults)
                moves, games = moves.assign(drawn_for=more.pop("drawn_for")), games.assign(**more)
            yield games, moves
    notes.tell(of_all=execution.progress)


def _gathered(chunks: Iterable[Results]) -> Iterator[Results]:
    """A slow player's deals arrive one by one, which would make as many tiny tables."""
    waiting: list[Results] = []
    for chunk in chunks:
        waiting.append(chunk)
        if chunk.numbers.stop - waiting[0].numbers.start >= _GAMES_TO_JUDGE_BY:
            yield Results.joined(waiting)
            waiting = []
    if waiting:
        yield Results.joined(waiting)


def _rotations(rules: Ruleset) -> list[Sequence[int]]:
    """For each game of a deal, whose agent each seat gets. Teams of one size move as a whole."""
    sides = rules.outcome.sides
    if len(sides) == 1 or len(set(map(len, sides))) > 1:
        sides = tuple((seat,) for seat in range(rules.players))
    seats = np.array(sides)
    shifts = (np.roll(seats, turn, axis=0).ravel() for turn in range(len(sides)))
    return [shifted[seats.ravel().argsort()].tolist() for shifted in shifts]


def _lineup(rules: Ruleset, agents: Any) -> tuple[Entry, ...]:
    agents = default_agent(rules.game.name) if agents is None else agents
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


def _select(
    tables: dict[str, pd.DataFrame], name: str, games: range | None, columns: list[str] | None
) -> pd.DataFrame:
    rows = tables[name]
    if games is not None:
        rows = rows.iloc[slice(*rows["game"].searchsorted([games.start, games.stop]))]
    # A copy of its own, so that the user's edits to a table cannot change what `table` replays.
    return rows.copy(deep=False) if columns is None else rows[columns]


def _storage() -> ModuleType:
    require_extra("analysis", "A recording on disk")
    from card_experiments.recordings import storage

    return storage
