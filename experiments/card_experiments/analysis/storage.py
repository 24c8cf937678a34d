"""A recording on disk: a folder with two Parquet files, which carry the same description."""

import json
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
from card_envs.files import replacing

VERSION = 1
TABLES = ("games", "moves")
_KEY = b"card_envs"


def path_of(folder: Path, table: str) -> Path:
    return folder / f"{table}.parquet"


def write(
    folder: Path, description: dict[str, Any], batches: Iterable[tuple[pd.DataFrame, ...]]
) -> None:
    """Stream batches of both tables. The files take their places only once both are whole."""
    metadata = {_KEY: json.dumps({"version": VERSION, **description})}
    with ExitStack() as stack:
        paths = [stack.enter_context(replacing(path_of(folder, table))) for table in TABLES]
        files = [stack.enter_context(path.open("wb")) for path in paths]
        in_arrow = ([_in_arrow(rows) for rows in batch] for batch in batches)
        first = next(in_arrow)
        writers = [
            stack.enter_context(_writer(file, table.schema.with_metadata(metadata)))
            for file, table in zip(files, first, strict=True)
        ]
        # One batch is compressed while the next is played.
        background = stack.enter_context(ThreadPoolExecutor(1))
        writing = background.submit(_append, writers, first)
        for tables in in_arrow:
            writing.result()
            writing = background.submit(_append, writers, tables)
        writing.result()


def read_description(folder: Path) -> dict[str, Any]:
    games, moves = (_description(path_of(folder, table)) for table in TABLES)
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


def _description(path: Path) -> dict[str, Any]:
    with _reading(path):
        description = json.loads((pq.read_schema(path).metadata or {}).get(_KEY, "null"))
    if not isinstance(description, dict):
        raise CardEnvsError(f"{path} was not written by card-envs record")
    if description.get("version") != VERSION:
        raise CardEnvsError(
            f"{path} has version {quoted(description.get('version'))}, and this release of "
            f"card-envs reads version {VERSION}"
        )
    return description


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise CardEnvsError(f"{path.parent} holds no recording: it lacks {path.name}") from None
    except (OSError, ValueError, pa.ArrowException) as error:
        raise CardEnvsError(f"cannot read {path}, which may be cut short: {error}") from error
