"""Training several seeds or settings at once, on local workers or on Ray.

A worker trains in a folder of its own and sends the files back, so no disk need be shared.
"""

import io
import itertools
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from card_envs import CardEnvsError
from card_experiments.common.workers import finish_chunks
from card_experiments.common.workers.local import usable_cores
from card_experiments.training.api import make_plan, run
from card_experiments.training.folder import RunFolder
from card_experiments.training.plan import Plan

MAX_VARIANTS = 1000


def plan_variants(
    request: Mapping[str, Any],
    varied: Mapping[str, Sequence[str | int]],
    parent: Path,
    *,
    resume: bool,
    overwrite: bool,
    device: str,
) -> list[tuple[Plan, RunFolder]]:
    """A plan for each mix of the varied values ("seed", or settings), each in its own folder."""
    mixes = list(itertools.islice(itertools.product(*varied.values()), MAX_VARIANTS + 1))
    if len(mixes) > MAX_VARIANTS or len(set(mixes)) < len(mixes):
        raise CardEnvsError(f"the runs must all differ, and be at most {MAX_VARIANTS:,}")
    variants = []
    for mix in mixes:
        values = dict(zip(varied, mix, strict=True))
        folder = RunFolder(parent / "_".join(f"{name}-{value}" for name, value in values.items()))
        seed = values.pop("seed", request.get("seed"))
        own = {**request, "seed": seed, "settings": {**request["settings"], **values}}
        goes_on = resume and folder.settings.exists()
        plan = make_plan(own, folder, resume=goes_on, overwrite=overwrite, device=device)
        variants.append((plan, folder))
    return variants


def train_variants(
    variants: Sequence[tuple[Plan, RunFolder]],
    *,
    resume: bool,
    workers: int | None,
    ray: str | None,
) -> Iterator[tuple[Plan, RunFolder]]:
    """Train them all. Each is written to its folder, and yielded, as it finishes."""
    jobs = [
        (number, plan, _pack(folder.path) if resume and folder.settings.exists() else None)
        for number, (plan, folder) in enumerate(variants)
    ]
    if workers is None and ray is None:
        workers = min(usable_cores(), len(jobs))
    for (number, plan, _), outcome in finish_chunks(_train, jobs, workers=workers, ray=ray):
        folder, files = variants[number][1], outcome.result()
        folder.clear()
        _unpack(files, folder.path)
        yield plan, folder


def _train(job: tuple[int, Plan, bytes | None]) -> bytes:
    _, plan, so_far = job
    with tempfile.TemporaryDirectory() as scratch:
        if so_far:
            _unpack(so_far, Path(scratch))
        run(plan, RunFolder(scratch), resume=bool(so_far), progress=False)
        return _pack(Path(scratch))


def _pack(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def _unpack(packed: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder)
