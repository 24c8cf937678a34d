"""A tournament's finished chunks on disk, so that a killed one can go on.

Each pairing has one file, with both its counts and the deals that they lack. It is replaced whole,
so however a run ends, no deal is lost from the one or counted twice in the other.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from card_envs import CardEnvsError
from card_envs.declaring.definitions import has_other_code, other_code
from card_envs.errors import quoted
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_envs.storage.files import PathLike, read_json, write_file, writing
from card_envs.storage.outputs import claim_folder
from card_experiments.arena.jobs import Counts, Job
from card_experiments.arena.tallies import Tally
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.tournaments.outputs import FILES
from card_experiments.evaluation.tournaments.pairing import games_a_deal

_SETTINGS = "progress/settings.json"
_OWN_FILES = *FILES, "progress/*.json"
_SAME_COUNTS = ("0.1.0",)  # earlier versions that counted games as this one does


@contextmanager
def claim_journal(
    out: PathLike, any_job: Job[Counts], *, resume: bool, overwrite: bool
) -> Iterator["Journal"]:
    """Hold a tournament's folder until its results are written."""
    with writing(out) as folder:
        goes_on = resume and (folder / _SETTINGS).exists()
    remedy = "go on with --resume, or replace it with --overwrite"
    with claim_folder(out, "tournament", _OWN_FILES, overwrite=goes_on or overwrite, remedy=remedy):
        yield Journal(folder, any_job, goes_on=goes_on)


class Journal:
    def __init__(self, out: Path, any_job: Job[Counts], *, goes_on: bool) -> None:
        self._folder = (out / _SETTINGS).parent
        games = any_job.deals * games_a_deal(any_job.rules)
        self._settings = {**provenance(any_job.rules, any_job.seed), "games": games}
        self._settings.pop("definition_sha256", None)  # the whole is kept, to name any change
        if goes_on:
            self._check_same(read_json(out / _SETTINGS), any_job.rules.game)
            return
        self._settings["definition"] = any_job.rules.game.definition
        with writing(out):
            for earlier in [path for pattern in _OWN_FILES for path in out.glob(pattern)]:
                earlier.unlink()
        write_file(out / _SETTINGS, json.dumps(self._settings))

    def _check_same(self, saved: Any, game: Game) -> None:
        saved = saved if isinstance(saved, dict) else {}
        try:
            if saved.get("game") == game.name and has_other_code(saved.get("definition"), game):
                raise CardEnvsError(other_code(game))
        except CardEnvsError as error:
            raise CardEnvsError(
                f"cannot resume {self._folder.parent}: {error}. Begin again with --overwrite"
            ) from None
        for name, value in self._settings.items():
            before = saved.get(name)
            if name == "version" and before in _SAME_COUNTS:
                continue
            if name == "rules" and isinstance(before, dict):  # options may have been added since
                before = dict(Ruleset(game, before))
            if before != value:
                raise CardEnvsError(
                    f"cannot resume {self._folder.parent}: it was begun with {name} "
                    f"{quoted(before, 400)}, not {quoted(value, 400)}"
                )
        self._settings = saved

    def load(self, job: Job[Counts]) -> Tally | None:
        path = self._path(job)
        if not path.exists():
            return None
        try:
            saved = read_json(path)
            if saved["digest"] != _digest(saved["tally"]):
                raise ValueError("its contents have changed")
            missing, counts = saved["tally"]
            return Tally(
                [range(*gap) for gap in missing],
                {k: np.array(n, object if k == "returns" else None) for k, n in counts.items()},
            )
        except (ValueError, KeyError, TypeError) as error:
            raise CardEnvsError(
                f"{path} is damaged; delete it, and its games will be played again ({error})"
            ) from error

    def save(self, job: Job[Counts], tally: Tally) -> None:
        missing = [[gap.start, gap.stop] for gap in tally.missing]
        plain = [missing, {name: count.tolist() for name, count in tally.counts.items()}]
        write_file(self._path(job), json.dumps({"digest": _digest(plain), "tally": plain}))

    def forget(self, job: Job[Counts]) -> None:
        self._path(job).unlink(missing_ok=True)

    def _path(self, job: Job[Counts]) -> Path:
        """Named by who plays, so a changed checkpoint starts afresh and a new entry can join."""
        players = [[entry.name, entry.identities()] for entry in job.entries]
        return self._folder / f"{_digest([self._settings, players])}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
