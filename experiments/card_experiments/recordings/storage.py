"""A recording on disk: a folder with two Parquet files, which carry the same description."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from card_envs import CardEnvsError
from card_envs.errors import quoted
from card_envs.storage import checksums
from card_envs.storage.files import replacing

# 2 added the checksum, and to the description its columns and any positions; 3 the definition.
VERSION = 3
TABLES = ("games", "moves")
FILES = tuple(f"{table}.parquet" for table in TABLES)
_KEY, _CHECKSUM_KEY = b"card_envs", b"card_envs_checksum"
_MOST_UNWRITTEN = 3  # batches: they come in bursts, and a small one must not wait for a large one
# Version 1 does not list its columns. These are the ones that its recordings of any game have.
_COLUMNS_OF_VERSION_1 = {
    "games": ["game", "seed", "moves", "turns", "winner", "truncated", "reward_0", "share_0"],
    "moves": [
        "game", "step", "turn", "seat", "stage", "phase", "move", "verb", "card", "rank", "suit",
        "action", "choices", "reward", "share",
    ],
}  # fmt: skip


def path_of(folder: Path, table: str) -> Path:
    return folder / f"{table}.parquet"


def write(
    folder: Path, description: dict[str, Any], batches: Iterable[tuple[pd.DataFrame, ...]]
) -> None:
    """Stream batches of both tables. The files take their places only once both are whole."""
    with ExitStack() as stack:
        scratches = [stack.enter_context(replacing(folder / name)) for name in FILES]
        _stream(scratches, description, ([_in_arrow(rows) for rows in both] for both in batches))
        for scratch in scratches:
            checksums.seal_file(scratch)


def read_description(folder: Path) -> dict[str, Any]:
    """What the recording is of, once both its files have proved whole."""
    games, moves = (_description(folder, table) for table in TABLES)
    if games != moves:
        raise CardEnvsError(f"the two tables in {folder} belong to different recordings")
    return games


def read(folder: Path, table: str, games: range | None, columns: list[str] | None) -> pd.DataFrame:
    """Some games' rows of a table, and some of its columns. None stands for all."""
    path = path_of(folder, table)
    filters = None if games is None else [("game", ">=", games.start), ("game", "<", games.stop)]
    with _reading(path):
        rows = pq.read_table(path, columns=columns, filters=filters)
        frame: pd.DataFrame = rows.to_pandas(self_destruct=True)
    return frame


def count_rows(folder: Path, table: str) -> int:
    with _reading(path_of(folder, table)):
        return int(pq.read_metadata(path_of(folder, table)).num_rows)


def _stream(
    paths: list[Path], description: dict[str, Any], batches: Iterator[list[pa.Table]]
) -> None:
    first = next(batches)
    columns = {name: table.column_names for name, table in zip(TABLES, first, strict=True)}
    about = json.dumps({"version": VERSION, **description, "columns": columns})
    metadata = {_CHECKSUM_KEY: checksums.BLANK, _KEY: about}
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("wb")) for path in paths]
        writers = [
            stack.enter_context(_writer(file, table.schema.with_metadata(metadata)))
            for file, table in zip(files, first, strict=True)
        ]
        # Batches are compressed while the next are played.
        background = stack.enter_context(ThreadPoolExecutor(1))
        unwritten = deque([background.submit(_append, writers, first)])
        for tables in batches:
            if len(unwritten) == _MOST_UNWRITTEN:
                unwritten.popleft().result()
            unwritten.append(background.submit(_append, writers, tables))
        for writing in unwritten:
            writing.result()


def _in_arrow(rows: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)


def _append(writers: list[pq.ParquetWriter], tables: list[pa.Table]) -> None:
    for writer, table in zip(writers, tables, strict=True):
        writer.write_table(table)


def _writer(file: Any, schema: pa.Schema) -> pq.ParquetWriter:
    names = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    # Statistics on `game` let a reader skip to one game; on the rest they only cost time.
    return pq.ParquetWriter(
        file, schema, compression="zstd", use_dictionary=names, write_statistics=["game"]
    )


def _description(folder: Path, table: str) -> dict[str, Any]:
    path = path_of(folder, table)
    with _reading(path):
        checksums.verify_file(path)
        schema = pq.read_schema(path)
        description = json.loads((schema.metadata or {}).get(_KEY, "null"))
        if not isinstance(description, dict):
            raise CardEnvsError("it was not written by card-envs record")
        if description.get("version") not in range(1, VERSION + 1):
            raise CardEnvsError(
                f"it has version {quoted(description.get('version'))}, and this release of "
                f"card-envs reads versions 1 to {VERSION}"
            )
        written = description.get("columns", _COLUMNS_OF_VERSION_1)[table]
        if lost := [name for name in written if name not in schema.names]:
            raise CardEnvsError(f"it lacks the column {quoted(lost[0])}")
    return description


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise CardEnvsError(f"{path.parent} holds no recording: it lacks {path.name}") from None
    except CardEnvsError as error:
        raise CardEnvsError(f"cannot read {path}: {error}") from None
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        problem = quoted(str(error), 200)
        raise CardEnvsError(f"cannot read {path}, damaged or cut short: {problem}") from error
