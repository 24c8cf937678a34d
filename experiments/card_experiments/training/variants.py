"""Training several seeds or settings at once, on local workers or on Ray.

A worker trains in a folder of its own and sends the files back, so no disk need be shared.
"""

import dataclasses
import itertools
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from card_agents.users_code import name_of
from card_envs import CardEnvsError
from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed
from card_envs.errors import one_of, quoted, whole_number
from card_envs.registry import Game, find_game
from card_envs.storage.files import write_file
from card_experiments.common.workers import finish_chunks
from card_experiments.common.workers.local import usable_cores
from card_experiments.training.api import claim, recipe_for, start
from card_experiments.training.folder import FILES, RunFolder
from card_experiments.training.recipes import Recipe, Request
from card_experiments.training.scoring import FinalScore, final_score
from card_experiments.training.settings import Settings, read_settings

MAX_VARIANTS, LONGEST_VALUE = 1000, 60
_OBJECTS = "opponent", "init", "network", "reward", "imitate"
_OPTIONAL = "preset", *_OBJECTS[1:]  # which may be "none"


class Axis(NamedTuple):
    """Something that a sweep varies."""

    part: str | None  # of a request: "settings", "rules", or None for a key of its own
    name: str


_SEED = Axis(None, "seed")
Varied = dict[Axis, list[Any]]
Files = dict[str, bytes]  # a run's, by their paths in its folder


@dataclass(frozen=True, eq=False)
class Variant:
    """One run of a sweep."""

    values: dict[str, Any]  # those that vary, but for the seed, as a table shows them
    recipe: Recipe
    folder: RunFolder


def read_varied(request: Request, seeds: object, vary: object) -> Varied:
    """The values of each axis, from the arguments `seeds` and `vary`. Any seeds come last."""
    if not isinstance(vary := {} if vary is None else vary, Mapping):
        raise CardEnvsError(f"vary must map names to lists of values, not {quoted(vary)}")
    varied: Varied = {}
    for typed, values in vary.items():
        axis = _axis(typed, find_game(request["game"]))
        require(axis not in varied, f"{axis.name} is varied twice")
        varied[axis] = _listed(axis.name, values)
    if isinstance(seeds, Iterable) and not isinstance(seeds, str):
        require(request.get("seed") is None, "give a list of seeds, or a first seed, not both")
        varied[_SEED] = [*map(checked_seed, _listed("seeds", seeds))]
    elif seeds is not None or not varied:
        first = checked_seed(request.get("seed") or 0)
        count = whole_number("seeds", 1 if seeds is None else seeds, 1, MAX_VARIANTS)
        varied[_SEED] = [*range(first, first + count)]
    return varied


def _axis(typed: object, game: Game) -> Axis:
    """Where an option has the name of a setting, "rule.NAME" means the option."""
    options = ["preset", *(option.name for option in game.options)]
    axes = {name: Axis("rules", name) for name in options}
    axes |= {field.name: Axis("settings", field.name) for field in dataclasses.fields(Settings)}
    axes |= {name: Axis(None, name) for name in _OBJECTS}
    name = typed.strip().lower().replace("-", "_") if isinstance(typed, str) else typed
    require(name != "seed", "use --seeds N to train several seeds")
    if isinstance(name, str) and name.startswith("rule."):
        return Axis("rules", one_of(f"{game.title} option", name.removeprefix("rule."), options))
    return axes[one_of("training setting or option", name, axes)]


def _listed(name: str, values: object) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    listed = list(itertools.islice(values, MAX_VARIANTS + 1)) if is_list else []  # type: ignore[call-overload]
    require(listed, f"{name} takes a list of values, not {quoted(values)}")
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def claim_variants(
    request: Request,
    varied: Varied,
    parent: Path,
    claims: ExitStack,
    *,
    resume: bool,
    overwrite: bool,
) -> list[Variant]:
    """A recipe for each mix of the varied values, each in its own folder."""
    every_mix = itertools.islice(itertools.product(*varied.values()), MAX_VARIANTS + 1)
    mixes = [dict(zip(varied, mix, strict=True)) for mix in every_mix]
    names = ["_".join(f"{a.name}-{_in_a_name(v)}" for a, v in mix.items()) for mix in mixes]
    too_alike = f"the runs must all differ, also in their names, and be at most {MAX_VARIANTS:,}"
    require(len({name.lower() for name in names}) == len(names) <= MAX_VARIANTS, too_alike)
    variants = []
    for mix, name in zip(mixes, names, strict=True):
        own = _changed(request, mix)
        folder = claims.enter_context(claim(parent / name, own, resume=resume, overwrite=overwrite))
        goes_on = resume and (folder.settings.exists() or folder.agent.exists())
        recipe = recipe_for(own, folder, resume=goes_on)
        values = dict(_shown(axis, value, recipe) for axis, value in mix.items() if axis != _SEED)
        variants.append(Variant(values, recipe, folder))
    require(len({(*v.values.values(), v.recipe.seed) for v in variants}) == len(names), too_alike)
    return variants


def _changed(request: Request, mix: Mapping[Axis, Any]) -> Request:
    own = {**request, "rules": dict(request["rules"]), "settings": dict(request["settings"])}
    for (part, name), value in mix.items():
        if part == "settings":
            own[part] |= read_settings({name: value})
        else:
            is_none = isinstance(value, str) and value.lower() == "none" and name in _OPTIONAL
            (own[part] if part else own)[name] = None if is_none else value
    return own


def _shown(axis: Axis, value: Any, recipe: Recipe) -> tuple[str, Any]:
    if axis.part == "settings":
        return axis.name, getattr(recipe.settings, axis.name)
    if axis.part == "rules" and axis.name != "preset":
        is_hidden = _axis(axis.name, recipe.rules.game) != axis
        return "rule." * is_hidden + axis.name, recipe.rules[axis.name]
    return axis.name, _label(value)


def _label(value: object) -> str:
    if value is None or isinstance(value, str | os.PathLike | int | float):
        return "none" if value is None else str(value).strip()
    return str(getattr(value, "name", None) or name_of(value))


def _in_a_name(value: object) -> str:
    return re.sub(r"[^\w.+-]+", "-", _label(value))[-LONGEST_VALUE:]


def train_variants(
    variants: Sequence[Variant],
    *,
    resume: bool,
    device: str,
    games: int | None,
    workers: int | None,
    ray: str | None,
) -> Iterator[tuple[Variant, FinalScore]]:
    """Train and score them all. Each is written to its folder, and yielded, as it finishes."""
    jobs = [
        (number, v.recipe, _read(v.folder.path) if resume else {}, device, games, v.folder.agent)
        for number, v in enumerate(variants)
    ]
    if workers is None and ray is None:
        workers = min(usable_cores(), len(jobs))
    finished = finish_chunks(_train, jobs, workers=workers, ray=ray, gpu=device.startswith("cuda"))
    for (number, *_), outcome in finished:
        folder, (files, score, notes) = variants[number].folder, outcome.result()
        if not resume:
            folder.clear()
        _write(files, folder.path)
        for note in notes:
            warnings.warn(f"{folder.path}: {note}", stacklevel=1)
        yield variants[number], score


def _train(
    job: tuple[int, Recipe, Files, str, int | None, Path],
) -> tuple[Files, FinalScore, list[str]]:
    """A run's files and score, and its warnings, which nobody would see on a worker."""
    _, recipe, so_far, device, games, agent_path = job
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        _write(so_far, Path(scratch))
        folder = RunFolder(Path(scratch))
        start(recipe, folder, bool(so_far), device, progress=False)
        score = final_score(recipe, folder, games, device, agent_path)
        return _read(folder.path), score, list(dict.fromkeys(str(w.message) for w in caught))


def _read(folder: Path) -> Files:
    paths = (path for name in FILES for path in (folder / name, *(folder / name).glob("*")))
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def _write(files: Files, folder: Path) -> None:
    for name, contents in files.items():
        write_file(folder / name, contents)
