"""A tournament's finished chunks on disk, so that a killed one can go on.

Each pairing has one file, with both its counts and the deals that they lack. It is replaced whole,
so however a run ends, no deal is lost from the one or counted twice in the other.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_envs.files import PathLike, read_json, write_file
from card_experiments.arena.jobs import Counts, Job
from card_experiments.arena.samples import make_folder
from card_experiments.arena.tallies import Tally
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.tournaments.outputs import FILES
from card_experiments.evaluation.tournaments.pairing import seatings


class Journal:
    def __init__(self, out: PathLike, any_job: Job[Counts], *, resume: bool) -> None:
        make_folder(out)
        self._folder = Path(out) / "progress"
        games = any_job.deals * seatings(any_job.rules)
        self._settings = {**provenance(any_job.rules, any_job.seed), "games": games}
        path = self._folder / "settings.json"
        if resume and path.exists():
            self._check_same(read_json(path))
        elif path.exists():
            raise CardEnvsError(
                f"{out} already holds a tournament: go on with --resume, or name another folder"
            )
        elif taken := [name for name in FILES if (Path(out) / name).exists()]:
            raise CardEnvsError(f"{out} already holds {taken[0]}: name another folder")
        else:
            write_file(path, json.dumps(self._settings))

    def _check_same(self, saved: Any) -> None:
        for name, value in self._settings.items():
            before = saved.get(name) if isinstance(saved, dict) else None
            if before != value:
                raise CardEnvsError(
                    f"cannot resume {self._folder.parent}: it was begun with {name} "
                    f"{quoted(before, 400)}, not {quoted(value, 400)}"
                )

    def load(self, job: Job[Counts]) -> Tally | None:
        path = self._path(job)
        if not path.exists():
            return None
        try:
            saved = read_json(path)
            if saved["digest"] != _digest(saved["tally"]):
                raise ValueError("its contents have changed")
            missing, counts = saved["tally"]
            return Tally([range(*gap) for gap in missing], {k: np.array(counts[k]) for k in counts})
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
