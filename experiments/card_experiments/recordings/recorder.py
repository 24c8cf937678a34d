"""`record`: playing games into a recording, in memory or in a folder."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np
import pandas as pd

from card_agents.loading import default_agent
from card_envs import CardEnvsError
from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed
from card_envs.errors import whole_number
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike, writing
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.deal_counts import MAX_GAMES, deals_for
from card_experiments.arena.entries import Entry
from card_experiments.arena.fault_notes import FaultNotes
from card_experiments.arena.journal import Journal, claim_journal, has_progress
from card_experiments.arena.match import Match
from card_experiments.arena.referee import ERROR, Referee
from card_experiments.arena.results import Results
from card_experiments.arena.schedule import Execution, Schedule
from card_experiments.arena.transcripts import GameLogs, transcripts
from card_experiments.common.replay_format import Fault
from card_experiments.recordings import columns
from card_experiments.recordings.recording import Recording, memory_reader, storage_module

MAX_MOVES_IN_MEMORY = 20_000_000
_GAMES_TO_JUDGE_BY = 64
_OF_THE_FILE = {"version", "columns"}  # in a description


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
    entries = _entries_by_seat(rules, agents)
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
    tables = memory_reader(_batches(match, execution, None, in_memory=True))
    names = [entry.name for entry in entries]
    return Recording(rules, starts, names, games, tables, referee.on_illegal)


def _record_into(
    out: PathLike, match: Match, execution: Execution, *, resume: bool, overwrite: bool
) -> Recording:
    storage, description = storage_module(), _description(match)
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


def _entries_by_seat(rules: Ruleset, agents: Any) -> tuple[Entry, ...]:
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
