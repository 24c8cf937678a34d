"""A run's output folder."""

import itertools
import json
import shutil
from pathlib import Path
from typing import Any

from card_agents.networks.checkpoint import FILE_NAME
from card_envs import CardEnvsError
from card_envs.files import PathLike, read_json, write_file

RUNS = Path("runs")


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.agent = self.path / FILE_NAME
        self.settings = self.path / "settings.json"
        self.state = self.path / "resume.safetensors"
        self.curve = self.path / "curve.csv"
        self.picture = self.path / "curve.png"
        self.logs = self.path / "tensorboard"

    @classmethod
    def numbered(cls, game: str, *, latest: bool) -> "RunFolder":
        """The first free one of runs/GAME, runs/GAME-2, ...; or the last that is taken."""
        names = (game if number == 1 else f"{game}-{number}" for number in itertools.count(1))
        previous = game
        for name in names:
            if not (RUNS / name).exists():
                break
            previous = name
        return cls(RUNS / (previous if latest else name))

    def check_free(self, *, overwrite: bool) -> None:
        if self._contents() and not overwrite:
            raise CardEnvsError(
                f"{self.path} already holds a run: go on with --resume, replace it with "
                "--overwrite, or choose another folder with --out"
            )

    def clear(self) -> None:
        """Remove an earlier run's files, and nothing else."""
        for path in self._contents():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def write_plan(self, plan: dict[str, Any]) -> None:
        write_file(self.settings, json.dumps(plan, indent=2) + "\n")

    def read_plan(self) -> Any:
        if not self.settings.is_file():
            raise CardEnvsError(f"there is no run to resume in {self.path}")
        return read_json(self.settings)

    def _contents(self) -> list[Path]:
        own = self.agent, self.settings, self.state, self.curve, self.picture, self.logs
        return [path for path in own if path.exists()]
