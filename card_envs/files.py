"""Reading and writing users' files: bounded, forgiving of editors, and atomic."""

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


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The contents of a file of at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise CardEnvsError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise CardEnvsError(f"{path} is too large: the limit is {limit / 2**20:g} MiB")
    return data


def read_json(path: PathLike, limit: int = MAX_JSON_BYTES) -> Any:
    """A JSON file in UTF-8, -16 or -32, with or without a byte-order mark."""
    data = read_bytes(path, limit)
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


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block succeeds."""
    target = Path(path)
    scratch = target.parent / f".{target.stem}.{secrets.token_hex(4)}{target.suffix}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise CardEnvsError(f"cannot write {target}: {error.strerror or error}") from error


def write_file(path: PathLike, content: str | bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
