"""Who may write where. Work claims its output before it starts, and holds it until it ends.

A claim refuses a path that cannot be written, that other work holds, or whose contents may not be
replaced. It clears the scratch files of a killed run. The system drops a dead process's lock, so
no claim outlives its holder. Inside the block, write with `files.write_file` or `files.replacing`.
"""

import errno
import glob
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from card_envs.errors import CardEnvsError
from card_envs.storage.files import PathLike, hidden_beside, real_file, user_path, writing

_ANY_SCRATCH_TAG = "[0-9a-f]" * 8


class TakenError(CardEnvsError):
    """An output that other work holds, or whose contents may not be replaced."""


@contextmanager
def claim_file(
    path: PathLike, *, replaces: str = "", overwrite: bool = False, inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """Hold a file, and yield its path with `~` expanded.

    A file that is there may be replaced if it has the suffix `replaces`, or with `overwrite`, but
    never if it is among the work's `inputs`.
    """
    with ExitStack() as held:
        with writing(path) as given:
            file = real_file(given)
            held.enter_context(_locked(Path(f"{hidden_beside(file, 'claim')}.lock"), given))
            if file.exists():
                _check_replaceable(file, inputs)
                if not (overwrite or (replaces and file.suffix.lower() == replaces)):
                    raise TakenError(
                        f"{given} already exists: choose another name, or replace it with "
                        "--overwrite"
                    )
            scratch = hidden_beside(file, "\0").name
            _delete(file.parent.glob(glob.escape(scratch).replace("\0", _ANY_SCRATCH_TAG)))
        yield given


@contextmanager
def claim_folder(
    path: PathLike,
    kind: str,
    files: Sequence[str],
    *,
    overwrite: bool = False,
    inputs: Iterable[object] = (),
    remedy: str = "replace it with --overwrite",
    wait: bool = False,
) -> Iterator[Path]:
    """Hold a folder for a `kind` of work, such as "run", and yield its path with `~` expanded.

    `files` are the glob patterns of what the work writes there; all else is left alone. If any
    is there already, `overwrite` is needed, which resumed work passes too. With `wait`, a folder
    that other work holds is waited for.
    """
    sources = list(inputs)
    with ExitStack() as held:
        with writing(path) as folder:
            held.enter_context(_locked(folder.absolute() / f".{kind}.lock", folder, wait))
            for pattern in files:
                _delete(folder.glob(str(hidden_beside(Path(pattern), _ANY_SCRATCH_TAG))))
            found = [file for pattern in files for file in folder.glob(pattern)]
            if found and not overwrite:
                raise TakenError(
                    f"{folder} already holds a {kind} ({found[0].relative_to(folder)}): choose "
                    f"another folder, or {remedy}"
                )
            for file in [folder, *found] if found else []:
                _check_replaceable(file, sources)
        yield folder


def claim_new_file(first: PathLike) -> AbstractContextManager[Path]:
    """Hold the first free one of NAME.SUFFIX, NAME-2.SUFFIX, ..."""
    path = user_path(first)
    return _first_free(map(path.with_stem, numbered(path.stem)), claim_file)


def claim_new_folder(
    first: PathLike, kind: str, files: Sequence[str]
) -> AbstractContextManager[Path]:
    """Hold the first one of NAME, NAME-2, ... in which nothing can be seen."""
    path = user_path(first)
    empty = (
        folder
        for folder in map(path.with_name, numbered(path.name))
        if not os.path.isfile(folder) and not any(folder.glob("[!.]*"))  # noqa: PTH113
    )
    return _first_free(empty, lambda folder: claim_folder(folder, kind, files))


def numbered(name: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3, ..."""
    return itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))


@contextmanager
def _first_free(
    paths: Iterable[Path], claim: Callable[[Path], AbstractContextManager[Path]]
) -> Iterator[Path]:
    with ExitStack() as held:
        for path in paths:
            with suppress(TakenError):
                held.enter_context(claim(path))
                break
        yield path


@contextmanager
def _locked(lock_file: Path, output: Path, wait: bool = False) -> Iterator[None]:
    missing = list(itertools.takewhile(lambda folder: not folder.exists(), lock_file.parents))
    if not lock_file.parents[len(missing)].is_dir():
        raise NotADirectoryError(errno.ENOTDIR, f"{lock_file.parents[len(missing)]} is a file")
    with ExitStack() as undo:
        for folder in reversed(missing):
            folder.mkdir(exist_ok=True)
            undo.callback(_if_possible, folder.rmdir)  # if the work wrote nothing
        # filelock takes some refusals, such as those of /proc, for another holder.
        tempfile.TemporaryFile(dir=lock_file.parent).close()
        try:
            undo.enter_context(FileLock(lock_file, timeout=-1 if wait else 0, thread_local=False))
        except Timeout:
            raise TakenError(
                f"{output} is in use by another command: wait for it, or choose another name"
            ) from None
        # While it is held, so that no one else's is deleted. On Windows the release deletes it.
        undo.callback(_if_possible, lock_file.unlink)
        yield


def _check_replaceable(path: Path, inputs: Iterable[object]) -> None:
    if any(_is_same(path, source) for source in inputs):
        raise TakenError(f"{path} is an input of this command, so it cannot be its output too")
    if not os.access(path, os.W_OK):
        raise TakenError(f"cannot write {path}: it is read-only")


def _is_same(path: Path, source: object) -> bool:
    """An input may be an agent, its name or None, as well as a path."""
    try:
        return isinstance(source, str | os.PathLike) and path.samefile(user_path(source))
    except (OSError, CardEnvsError):
        return False


def _delete(files: Iterable[Path]) -> None:
    for file in list(files):
        file.unlink(missing_ok=True)


def _if_possible(tidy: Callable[[], None]) -> None:
    with suppress(OSError):
        tidy()
