"""What an evaluation, a comparison and a report card share: play, conclude, and save."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from card_envs.storage.files import PathLike, user_path, write_file
from card_experiments.arena.journal import claim_journal
from card_experiments.arena.match import Match
from card_experiments.arena.match_totals import CountFunction, Stop, Tally, add_up
from card_experiments.arena.sample_replays import save_replays, with_samples
from card_experiments.arena.schedule import Execution, Schedule

RESULT_FILE = "result.json"


class _Result(Protocol):
    def to_json(self) -> dict[str, Any]: ...


Result = TypeVar("Result", bound=_Result)


class Outputs(NamedTuple):
    out: PathLike | None
    resume: bool
    overwrite: bool
    replays: PathLike | None


def run_matches(
    kind: str,
    matches: Sequence[Match],
    count: CountFunction,
    conclude: Callable[[list[Tally]], Result],
    execution: Execution,
    outputs: Outputs,
    stop: Stop | None = None,
) -> Result:
    out, resume, overwrite, replays = outputs
    matches = with_samples(matches, replays)
    # Another agent's result must not take this one's place.
    settings = {"kind": kind, "agents": [entry.name for entry in matches[0].entries]}
    with claim_journal(
        out, kind, [RESULT_FILE], matches[0], settings, resume=resume, overwrite=overwrite
    ) as journal:
        if journal:
            journal.warn_if_unrelated(matches)
        tallies = add_up(Schedule(matches, execution, journal, may_stop=bool(stop)), count, stop)
        result = conclude(tallies)
        if out is not None:
            text = json.dumps(result.to_json(), indent=2, allow_nan=False)
            write_file(user_path(out) / RESULT_FILE, text + "\n")
    if replays is not None:
        save_replays(tallies, replays, execution.concurrency)
    return result
