"""A few of the games that were counted, saved as replays."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from card_envs.engine.state import Array
from card_envs.seam import table_at
from card_envs.storage.files import PathLike, write_file
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.match import Match
from card_experiments.arena.match_totals import FAULTY_GAMES, Tally
from card_experiments.arena.results import FinishedGame
from card_experiments.common.saved_game import SavedGame

GAMES = 40  # in all, unless one deal of every match is more
_RESULTS = "lost", "drew", "won"  # by half points
_MARKS = {"forfeit": "-forfeited", "random": "-patched"}

AnyMatch = TypeVar("AnyMatch", bound=Match)


def with_samples(matches: Sequence[AnyMatch], folder: PathLike | None) -> list[AnyMatch]:
    """The matches, set to keep what the replays need. The folder is checked before any game."""
    if folder is None:
        return list(matches)
    with _claim(folder):
        deals = _sampled_deals(matches)
    return [replace(m, logged=max(m.logged, deals)) if m.is_custom else m for m in matches]


def save_replays(tallies: Sequence[Tally], folder: PathLike, concurrency: int | None) -> None:
    """Each match's first deals, and its first games with a fault."""
    deals, files = _sampled_deals([tally.match for tally in tallies]), dict[str, str]()
    room = max(FAULTY_GAMES // max(sum(bool(tally.faulty_games) for tally in tallies), 1), 1)
    for tally in tallies:
        results = tally.logged_results(deals, concurrency)
        keys = (key for key in results.games() if key[0] < tally.match.games_a_deal)
        games = [*(results.game(*key) for key in keys), *tally.faulty_games[:room]]
        files |= dict(_file(tally.match, game) for game in games)
    with _claim(folder) as path:
        for name, text in files.items():
            write_file(path / name, text)


def _sampled_deals(matches: Sequence[Match]) -> int:
    return max(GAMES // sum(match.games_a_deal for match in matches), 1)


def _claim(folder: PathLike) -> AbstractContextManager[Path]:
    """A name holds its game's digest, so none replaces another, and commands may share a folder."""
    return claim_folder(folder, "replays", ["deal*.json"], overwrite=True, wait=True)


def _file(match: Match, game: FinishedGame) -> tuple[str, str]:
    agents = [agent.name for agent in match.lineups()[game.lineup]]
    games = match.numbered(range(game.deal, game.deal + 1)).begun()
    start, moves = table_at(games, 0), []
    for action in game.moves:
        moves.append(games.move_name(0, action))
        games.play(games.rows, np.array([action]))
    text = SavedGame(start, moves, agents, game.faults).to_json()
    seats = _seats(agents, match.rules.outcome.half_points(np.array(game.returns)))
    mark = _MARKS[game.faults[-1].ruling] if game.faults else ""
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return f"deal{game.deal}-{seats}{mark}-{digest}.json", text


def _seats(agents: Sequence[str], half_points: Array) -> str:
    """Such as greedy_won-expert_lost."""
    room = min(24, 120 // len(agents))
    return "-".join(
        f"{re.sub(r'[^A-Za-z0-9]+', '_', agent)[-room:]}_{_RESULTS[result]}"
        for agent, result in zip(agents, half_points, strict=True)
    )
