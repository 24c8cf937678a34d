"""Every entry against every other, on the same deals."""

import itertools
import warnings
from typing import Any

from card_envs import CardEnvsError
from card_envs.engine.streams import checked_seed
from card_envs.ruleset import Ruleset, check_keywords
from card_envs.storage.files import PathLike
from card_experiments.arena.counts import deals_for
from card_experiments.arena.journal import claim_journal
from card_experiments.arena.referee import ERROR, Referee
from card_experiments.arena.sample_replays import save_replays, with_samples
from card_experiments.arena.schedule import Execution, Schedule
from card_experiments.arena.tallies import add_up
from card_experiments.evaluation.tournaments.field import Agents, read_field
from card_experiments.evaluation.tournaments.outputs import FILES, write_outputs
from card_experiments.evaluation.tournaments.pairing import Pairing, games_a_deal
from card_experiments.evaluation.tournaments.result import Tournament

DEFAULT_GAMES = 2_000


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
    training seeds of a method. The folder `out` gets the finished games and then the results, and
    `resume` goes on from what it holds, or `overwrite` replaces that. The other arguments are those
    of `evaluate`.
    """
    check_keywords(tournament, game, options)
    rules, seed = Ruleset(game, options), checked_seed(seed)
    deals = deals_for(games, games_a_deal(rules), DEFAULT_GAMES)
    entries = read_field(agents, rules)
    execution, referee = (
        Execution(workers, ray, progress, concurrency),
        Referee.read(on_illegal, time_limit),
    )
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
