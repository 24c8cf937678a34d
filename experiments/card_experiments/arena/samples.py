"""A few of the games that were counted, saved as replays."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from card_envs.engine.state import Array
from card_envs.seam import table_at
from card_envs.storage.files import PathLike, write_file
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.entries import Member
from card_experiments.arena.jobs import Job
from card_experiments.arena.transcripts import Played, transcripts
from card_experiments.common.saved_game import SavedGame

GAMES = 40  # in all, unless one deal of every job is more
_RESULTS = "lost", "drew", "won"  # by half points


def check_replays_folder(folder: PathLike) -> None:
    """Before any game is played, so that none is played in vain."""
    with _claim(folder):
        pass


def save_replays(jobs: Sequence[Job[Any]], folder: PathLike) -> None:
    """Play each job's first deals again. The agents' streams belong to a deal, so it repeats."""
    deals = max(GAMES // sum(len(job.lineups()) for job in jobs), 1)
    files = dict(
        file
        for job in jobs
        for lineup in job.lineups()
        for file in _files(job, range(min(deals, job.deals)), lineup)
    )
    with _claim(folder) as path:
        for name, text in files.items():
            write_file(path / name, text)


def _claim(folder: PathLike) -> AbstractContextManager[Path]:
    """A name holds its game's digest, so none replaces another, and commands may share a folder."""
    return claim_folder(folder, "replays", ["deal*.json"], overwrite=True, wait=True)


def _files(job: Job[Any], numbers: range, lineup: Sequence[Member]) -> Iterator[tuple[str, str]]:
    agents = [agent.name for agent in lineup]
    for game in transcripts([Played.of(job.numbered(numbers), numbers, lineup)], most_moves=1):
        names = game.before.name_indices(game.before.rows, game.actions)
        moves = [job.rules.game.move_names[name] for name in names]
        text = SavedGame(table_at(game.before, 0), moves, agents).to_json()
        results = job.rules.outcome.half_points(game.returns[0])
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        yield f"deal{game.numbers[0]}-{_seats(agents, results)}-{digest}.json", text


def _seats(agents: Sequence[str], half_points: Array) -> str:
    """Such as greedy_won-expert_lost."""
    room = min(24, 120 // len(agents))
    return "-".join(
        f"{re.sub(r'[^A-Za-z0-9]+', '_', agent)[-room:]}_{_RESULTS[result]}"
        for agent, result in zip(agents, half_points, strict=True)
    )
