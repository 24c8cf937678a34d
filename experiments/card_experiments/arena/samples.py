"""A few of the games that were counted, saved as replays."""

import hashlib
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from card_agents import Agent
from card_envs import CardEnvsError, Table, game_array
from card_envs.engine.state import Array, States
from card_envs.files import PathLike, write_file
from card_envs.ruleset import Ruleset
from card_experiments.arena.jobs import Job
from card_experiments.arena.playing import play_deals
from card_experiments.replays import Replay

GAMES = 40  # in all, unless one deal of every job is more


def make_folder(folder: PathLike) -> None:
    """Before any game is played, so that none is played in vain."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CardEnvsError(f"cannot write in {folder}: {error.strerror}") from error


def save_replays(jobs: Sequence[Job], folder: PathLike) -> None:
    """Play each job's first deals again. The agents' streams belong to a deal, so it repeats."""
    deals = max(GAMES // sum(len(job.lineups()) for job in jobs), 1)
    for job in jobs:
        seeds = job.seeds(range(min(deals, job.deals)))
        for lineup in job.lineups():
            for deal, replay in enumerate(_replays(job.rules, lineup, seeds)):
                text = replay.to_json()
                write_file(Path(folder) / _file_name(deal, replay.agents, text), text)


def _replays(rules: Ruleset, lineup: Sequence[Agent], seeds: Array) -> list[Replay]:
    moves: list[list[str]] = [[] for _ in seeds]

    def note(states: States, rows: Array, actions: Array) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            moves[row].append(rules.game.move_name(game_array.record(states, row), action))

    play_deals(rules, lineup, seeds, note)
    names = [agent.name for agent in lineup]
    return [
        Replay(Table(rules.game.name, seed=seed, **rules), played, names)
        for seed, played in zip(seeds.tolist(), moves, strict=True)
    ]


def _file_name(deal: int, agents: Sequence[str], text: str) -> str:
    """The digest keeps one game from ever replacing another."""
    seats = (re.sub(r"[^A-Za-z0-9]+", "_", name)[-24:] for name in agents)
    return f"deal{deal}-{'-'.join(seats)}-{hashlib.sha256(text.encode()).hexdigest()[:8]}.json"
