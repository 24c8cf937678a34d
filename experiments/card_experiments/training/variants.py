"""Training several seeds or settings at once, on local workers or on Ray.

A worker trains in a folder of its own and sends the files back, so no disk need be shared.
"""

import itertools
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from card_envs import CardEnvsError
from card_envs.storage.files import write_file
from card_experiments.common.workers import finish_chunks
from card_experiments.common.workers.local import usable_cores
from card_experiments.training.api import claim, recipe_for, start
from card_experiments.training.folder import FILES, RunFolder
from card_experiments.training.recipes import Recipe, Request
from card_experiments.training.scoring import FinalScore, final_score
from card_experiments.training.settings import read_settings

MAX_VARIANTS = 1000

Files = dict[str, bytes]  # a run's, by their paths in its folder


def claim_variants(
    request: Request,
    varied: Mapping[str, Sequence[str | int]],
    parent: Path,
    claims: ExitStack,
    *,
    resume: bool,
    overwrite: bool,
) -> list[tuple[Recipe, RunFolder]]:
    """A recipe for each mix of the varied values ("seed", or settings), each in its own folder."""
    mixes = list(itertools.islice(itertools.product(*varied.values()), MAX_VARIANTS + 1))
    if len(mixes) > MAX_VARIANTS or len(set(mixes)) < len(mixes):
        raise CardEnvsError(f"the runs must all differ, and be at most {MAX_VARIANTS:,}")
    variants = []
    for mix in mixes:
        values = dict(zip(varied, mix, strict=True))
        path = parent / "_".join(f"{name}-{value}" for name, value in values.items())
        seed = values.pop("seed", request.get("seed"))
        own = {**request, "seed": seed, "settings": request["settings"] | read_settings(values)}
        folder = claims.enter_context(claim(path, own, resume=resume, overwrite=overwrite))
        goes_on = resume and (folder.settings.exists() or folder.agent.exists())
        variants.append((recipe_for(own, folder, resume=goes_on), folder))
    return variants


def train_variants(
    variants: Sequence[tuple[Recipe, RunFolder]],
    *,
    resume: bool,
    device: str,
    games: int | None,
    workers: int | None,
    ray: str | None,
) -> Iterator[FinalScore]:
    """Train and score them all. Each is written to its folder, and yielded, as it finishes."""
    jobs = [
        (number, recipe, _read(folder.path) if resume else {}, device, games, folder.agent)
        for number, (recipe, folder) in enumerate(variants)
    ]
    if workers is None and ray is None:
        workers = min(usable_cores(), len(jobs))
    finished = finish_chunks(_train, jobs, workers=workers, ray=ray, gpu=device.startswith("cuda"))
    for (number, *_), outcome in finished:
        (_, folder), (files, score, notes) = variants[number], outcome.result()
        if not resume:
            folder.clear()
        _write(files, folder.path)
        for note in notes:
            warnings.warn(f"{folder.path}: {note}", stacklevel=1)
        yield score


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
