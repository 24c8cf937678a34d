"""A few of the games that were counted, saved as replays."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from card_envs import CardEnvsError
from card_envs.files import PathLike, write_file
from card_envs.seam import table_at
from card_experiments.arena.deals import Deals
from card_experiments.arena.entries import Member
from card_experiments.arena.jobs import Job
from card_experiments.arena.transcripts import Played, transcripts
from card_experiments.common.saved_game import SavedGame

GAMES = 40  # in all, unless one deal of every job is more


def make_folder(folder: PathLike) -> None:
    """Before any game is played, so that none is played in vain."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CardEnvsError(f"cannot write in {folder}: {error.strerror}") from error


def save_replays(jobs: Sequence[Job[Any]], folder: PathLike) -> None:
    """Play each job's first deals again. The agents' streams belong to a deal, so it repeats."""
    deals = max(GAMES // sum(len(job.lineups()) for job in jobs), 1)
    for job in jobs:
        numbers = range(min(deals, job.deals))
        for lineup in job.lineups():
            for deal, replay in enumerate(_replays(job.numbered(numbers), numbers, lineup)):
                text = replay.to_json()
                write_file(Path(folder) / _file_name(deal, replay.agents, text), text)


def _replays(deals: Deals, numbers: range, lineup: Sequence[Member]) -> Iterator[SavedGame]:
    for game in transcripts([Played.of(deals, numbers, lineup)], most_moves=1):
        names = game.before.name_indices(game.before.rows, game.actions)
        moves = [deals.rules.game.move_names[name] for name in names]
        yield SavedGame(table_at(game.before, 0), moves, [agent.name for agent in lineup])


def _file_name(deal: int, agents: Sequence[str], text: str) -> str:
    """The digest keeps one game from ever replacing another."""
    seats = (re.sub(r"[^A-Za-z0-9]+", "_", name)[-24:] for name in agents)
    return f"deal{deal}-{'-'.join(seats)}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
