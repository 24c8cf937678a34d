"""Every entry against every other, on the same deals."""

import importlib.util
import itertools
import json
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from card_envs import CardEnvsError
from card_envs.engine.streams import checked_seed
from card_envs.errors import quoted
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.storage.files import PathLike, user_path, write_file
from card_experiments.arena.deal_counts import deals_for
from card_experiments.arena.entries import MAX_ENTRIES, Entry
from card_experiments.arena.journal import claim_journal
from card_experiments.arena.match_totals import add_up
from card_experiments.arena.referee import ERROR, Referee
from card_experiments.arena.sample_replays import save_replays, with_samples
from card_experiments.arena.schedule import Execution, Schedule
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.tournaments.pairing import Pairing, games_a_deal
from card_experiments.evaluation.tournaments.result import Tournament
from card_experiments.reporting.table_files import csv_text

DEFAULT_GAMES = 2_000
FILES = JSON, RATINGS, PAIRS, CROSS_TABLE, HEAT_MAP = (
    "tournament.json",
    "ratings.csv",
    "pairs.csv",
    "cross_table.csv",
    "heat_map.png",
)

Agents = Sequence[Any] | Mapping[str, Any]


class AgentFailedWarning(UserWarning):
    """An entry failed, and is left out of a tournament's tables."""


def tournament(
    game: str,
    agents: Agents,
    *,
    games: int | None = None,
    seed: int = 0,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    concurrency: int | None = None,
    on_illegal: str = ERROR,
    time_limit: float | None = None,
    **options: Any,
) -> Tournament:
    """A round robin of exactly `games` (by default about 2,000) for each pair of agents.

    `agents` is a list, or a dict by name. A list or a pattern in an agent's place is one entry: the
    training seeds of a method. The folder `out` gets the finished games and then the results. If
    it already holds a tournament, `resume` continues that and `overwrite` replaces it. The other
    arguments are those of `evaluate`.
    """
    check_keywords(tournament, game, options)
    rules, seed = Ruleset(game, options), checked_seed(seed)
    deals = deals_for(games, games_a_deal(rules), DEFAULT_GAMES)
    entries = _read_entries(agents, rules)
    execution = Execution(workers, ray, progress, concurrency)
    referee = Referee.read(on_illegal, time_limit)
    pairs = itertools.combinations(entries, 2)
    pairings = with_samples([Pairing.of(rules, seed, deals, p, referee) for p in pairs], replays)
    settings = {"games": deals * games_a_deal(rules)}
    with claim_journal(
        out, "tournament", FILES, pairings[0], settings, resume=resume, overwrite=overwrite
    ) as journal:
        schedule = Schedule(pairings, execution, journal, outlast_failures=True)
        tallies = add_up(schedule, Pairing.count)
        counted = zip(pairings, (tally.counts for tally in tallies), strict=True)
        played = [pair for pair in counted if not schedule.is_dropped(pair[0])]
        if not played:
            raise CardEnvsError("; ".join(schedule.failures.values()))
        for name, problem in schedule.failures.items():
            warnings.warn(f"{name} is left out: {problem}", AgentFailedWarning, stacklevel=2)
        result = Tournament._of(entries, played, schedule.failures)
        if out is not None:
            write_outputs(result, out)
    if replays is not None:
        finished = [tally for tally in tallies if not schedule.is_dropped(tally.match)]
        save_replays(finished, replays, concurrency)
    return result


def _read_entries(agents: Agents, rules: Ruleset) -> list[Entry]:
    if isinstance(agents, str | bytes) or not isinstance(agents, Sequence | Mapping):
        raise CardEnvsError(f"agents must be a list, or a dict by name, not {quoted(agents)}")
    if not 2 <= len(agents) <= MAX_ENTRIES:
        raise CardEnvsError(f"a tournament takes 2 to {MAX_ENTRIES} entries, not {len(agents)}")
    if isinstance(agents, Mapping):
        return [Entry.of_seeds(seeds, rules, _checked_name(name)) for name, seeds in agents.items()]
    entries: dict[str, Entry] = {}
    for seeds in agents:
        entry = Entry.of_seeds(seeds, rules)
        name = unused_name(entry.name, entries)
        entries[name] = entry.renamed(name)
    return list(entries.values())


def unused_name(name: str, taken: Mapping[str, object]) -> str:
    """The name, with a number if it is taken: "greedy #2"."""
    candidates = (name, *(f"{name} #{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise CardEnvsError(f"an entry's name must be some text, not {quoted(name)}")
    return name


def write_outputs(result: Tournament, out: PathLike) -> None:
    """Everything but the heat map needs only the plain install."""
    folder = user_path(out)
    write_file(folder / JSON, json.dumps(result.to_json(), indent=2, allow_nan=False))
    origin = {**provenance(result.rules, result.seed), "rules": json.dumps(dict(result.rules))}
    members = [json.dumps(result.agents[name]) for name in result.ratings.index]
    write_file(folder / RATINGS, csv_text(result.ratings.assign(members=members, **origin)))
    write_file(folder / PAIRS, csv_text(result.pairs.assign(**origin)))
    write_file(folder / CROSS_TABLE, csv_text(result.cross_table))
    if importlib.util.find_spec("matplotlib"):
        from card_experiments.reporting.figures import picture_of

        write_file(folder / HEAT_MAP, picture_of(result.heat_map(), dpi=130))
