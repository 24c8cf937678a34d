"""A run's output folder: who may write there, and whether a run can go on from it."""

import hashlib
import itertools
import json
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from card_agents.networks.checkpoint import FILE_NAME, MAX_BYTES, pack_tensors, parse_tensors
from card_agents.networks.inputs import Reader
from card_envs import CardEnvsError
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.storage.files import PathLike, read_bytes, replacing, write_file, writing
from card_envs.storage.outputs import claim_folder, claim_new_folder, numbered
from card_experiments.training.recipes import (
    INIT_FILE,
    MAY_CHANGE_ON_RESUME,
    POSITIONS_FILE,
    Recipe,
)

RUNS = Path("runs")
# In the order of their removal: a half-cleared folder must not pass for a run that can go on.
FILES = (
    "settings.json", "resume.safetensors", FILE_NAME, POSITIONS_FILE, INIT_FILE, "score.json",
    "curve.csv", "curve.png", "tensorboard",
)  # fmt: skip
STATE_VERSION = 4
MAX_STATE_BYTES = 2**31 - 2
CURVE_COLUMNS = ("steps", "seconds", "score", "games", "mean_return")


class RunFolder:
    """The paths of a run's files, and the reading and writing of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings, self.state, self.agent, self.positions = (path / f for f in FILES[:4])
        self.init, self.score, self.curve, self.picture, self.logs = (path / f for f in FILES[4:])

    @classmethod
    @contextmanager
    def claimed(cls, path: PathLike, **terms: Any) -> Iterator[Self]:
        """`terms` are those of `claim_folder`."""
        with claim_folder(path, "run", FILES, **terms) as folder:
            yield cls(folder)

    @classmethod
    @contextmanager
    def claimed_anew(cls, game: str) -> Iterator[Self]:
        """The first free one of runs/GAME, runs/GAME-2, ..."""
        with claim_new_folder(RUNS / game, "run", FILES) as folder:
            yield cls(folder)

    @staticmethod
    def latest(game: str) -> Path:
        latest = RUNS / game
        for name in numbered(game):
            if not (RUNS / name).exists():
                break
            latest = RUNS / name
        return latest

    def clear(self, names: Sequence[str] = FILES) -> None:
        """Remove an earlier run's files, and nothing else."""
        for name in names:
            with writing(self.path / name) as path:
                is_folder = path.is_dir() and not path.is_symlink()
                shutil.rmtree(path) if is_folder else path.unlink(missing_ok=True)

    def prepare(self, recipe: Recipe, *, resume: bool) -> None:
        """Remove what a run outdates, and write the recipe with all that it needs to run again."""
        self.clear(["score.json"] if resume else FILES)
        if recipe.init and recipe.init_name == INIT_FILE:
            recipe.init.save(self.init)
        if (positions := recipe.positions()) is not None:
            write_file(self.positions, json.dumps(positions) + "\n")
        write_file(self.settings, json.dumps(recipe.to_json(), indent=2) + "\n")

    def save(
        self, recipe: Recipe, agent: bytes, tensors: dict[str, Array], logbook: dict[str, Any]
    ) -> None:
        """Write the state, the agent and the curve.

        A kill may come between the files, so the state has the hashes of the old and the new agent.
        """
        about = {
            "resume_version": STATE_VERSION,
            "recipe": _unchanging(recipe),
            "definition": recipe.rules.game.definition,
            "opponent": recipe.opponent and recipe.opponent.identity(),
            "agents": [self._agent_digest(), hashlib.sha256(agent).hexdigest()],
            "logbook": logbook,
        }
        write_file(self.state, pack_tensors(tensors, about))
        write_file(self.agent, agent)
        curve = logbook["curve"]
        names = [*dict.fromkeys(itertools.chain(CURVE_COLUMNS, *curve))]
        rows = ([round(point[n], 4) if n in point else "" for n in names] for point in curve)
        write_file(self.curve, "".join(",".join(map(str, r)) + "\n" for r in (names, *rows)))

    def read_state(self, recipe: Recipe) -> tuple[dict[str, Array], dict[str, Any]] | None:
        """The tensors and the logbook that were saved; None if the run was killed before that."""
        if not (self.state.exists() or self.agent.exists()):
            return None
        reader = Reader.for_network(recipe.rules, recipe.encoding, recipe.drawn)
        remedy = f"To train the agent further, start a new run with --init {self.agent}"
        with self._resuming(remedy):
            require(self.state.exists(), "it is missing")
            size = min(self.state.stat().st_size, MAX_STATE_BYTES)
            tensors, about = parse_tensors(read_bytes(self.state, size))
            is_current = about.get("resume_version") == STATE_VERSION
            require(is_current, "another version of card-envs wrote it")
        game, stored = recipe.rules.game, about.get("definition")
        with self._resuming("Begin again with --overwrite"):
            is_edited = has_other_code(stored, game, reads_options=reader.reads_options)
        with self._resuming(remedy):
            require(not is_edited, other_code(game))
            is_own = about.get("recipe") == _unchanging(recipe)
            require(is_own, f"it is of another run than the one that {self.settings} describes")
            require(
                self._agent_digest() in (None, *about.get("agents", ())),
                f"{self.agent} is not the agent that was saved with it, and would be lost",
            )
        if about.get("opponent") != (recipe.opponent and recipe.opponent.identity()):
            warnings.warn(f"{recipe.opponent_name} has changed since this run began", stacklevel=1)
        return tensors, about["logbook"]

    @contextmanager
    def _resuming(self, remedy: str) -> Iterator[None]:
        try:
            yield
        except CardEnvsError as error:
            raise CardEnvsError(f"cannot resume from {self.state}: {error}. {remedy}") from None

    def draw_curve(self, curve: Sequence[Mapping[str, float]], recipe: Recipe) -> None:
        from card_experiments.reporting.figures import Plot  # matplotlib is slow to import

        figure = Plot(figsize=(7, 4), layout="constrained")
        axes = figure.subplots()
        column, label, limits = _plotted_column(recipe)
        points = [point for point in curve if column in point]
        axes.plot([p["steps"] / 1e6 for p in points], [p[column] for p in points], marker=".")
        axes.set(xlabel="Steps (millions)", xlim=(0, None), ylabel=label, ylim=limits)
        axes.set_title(f"{recipe.rules}: training {recipe.company}")
        axes.grid(alpha=0.3)
        figure.keep_text_as_text()
        with replacing(self.picture) as scratch:
            figure.savefig(scratch, dpi=120)

    def _agent_digest(self) -> str | None:
        if not self.agent.exists():
            return None
        return hashlib.sha256(read_bytes(self.agent, MAX_BYTES)).hexdigest()


def _plotted_column(recipe: Recipe) -> tuple[str, str, tuple[float | None, float | None]]:
    """The column that a run's curve is drawn from, its label, and its limits."""
    outcome = recipe.rules.outcome
    against = f" against {recipe.yardstick().name}" * (not outcome.is_shared)
    if recipe.settings.exploitability:
        return "exploitability", "Exploitability", (0, None)
    if outcome.counts_points:
        return "mean_return", "Mean return" + against, (None, None)
    return "score", "Score" + against, (0, 1)


def _unchanging(recipe: Recipe) -> dict[str, Any]:
    """What tells one run from another."""
    described = recipe.to_json()
    settings = {n: v for n, v in described["settings"].items() if n not in MAY_CHANGE_ON_RESUME}
    return {**described, "settings": settings}
