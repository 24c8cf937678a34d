"""Reading and writing users' files: bounded, forgiving of editors, and whole or not at all."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from card_envs.errors import CardEnvsError, quoted

PathLike = str | os.PathLike[str]
MAX_JSON_BYTES = 16 * 2**20


def user_path(path: PathLike) -> Path:
    """A path as a person gave it, in which `~` is the home folder."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise CardEnvsError(f"{quoted(path)} is not a path")
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own refuses ~notes.txt)


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """`user_path(path)`, for a block in which the system's refusals become our errors."""
    try:
        yield user_path(path)
    except OSError as error:
        raise CardEnvsError(f"cannot read {path}: {error.strerror or error}") from error


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The contents of a file of at most `limit` bytes."""
    with reading(path) as source, source.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise CardEnvsError(f"{path} is too large: the limit is {limit / 2**20:g} MiB")
    return data


def read_json(path: PathLike, limit: int = MAX_JSON_BYTES) -> Any:
    """A JSON file in UTF-8, -16 or -32, with or without a byte-order mark."""
    return parse_json(read_bytes(path, limit), path)


def parse_json(data: str | bytes, path: PathLike) -> Any:
    """The same, from a file that has been read already."""
    try:
        return json.loads(data, object_pairs_hook=_without_doubled_keys)
    except (ValueError, RecursionError) as error:
        raise CardEnvsError(f"{path} is not valid JSON, or is cut short: {error}") from error


def _without_doubled_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {quoted(key)} appears twice")
        found[key] = value
    return found


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block succeeds."""
    with writing(path):
        target = real_file(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = hidden_beside(target, secrets.token_hex(4))
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name with no contents
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: PathLike) -> Iterator[Path]:
    """`user_path(path)`, for a block in which the system's refusals become our errors."""
    try:
        yield user_path(path)
    except OSError as error:
        raise CardEnvsError(f"cannot write {path}: {error.strerror or error}") from error


def real_file(path: PathLike) -> Path:
    """The file that writing to `path` changes: a link stays, and its target is replaced."""
    given = user_path(path)
    if given.exists() and not given.is_file():
        kind = "a folder" if given.is_dir() else "a device or a pipe"
        raise CardEnvsError(f"cannot write {path}: it is {kind}, not a file")
    return Path(os.path.realpath(given))


def hidden_beside(path: Path, tag: str) -> Path:
    """`.NAME.tag.SUFFIX`, which is a legal name however long the name of `path` is."""
    name = os.fsencode(path.name)
    stem = path.stem if len(name) < 200 else hashlib.sha256(name).hexdigest()
    return path.with_name(f".{stem}.{tag}{path.suffix[:12]}")
