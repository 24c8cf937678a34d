"""A tournament's files."""

import importlib.util
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from card_envs.errors import printable
from card_envs.storage.files import PathLike, replacing, user_path, write_file
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.tournaments.result import Tournament

if TYPE_CHECKING:
    from pandas import DataFrame

FILES = JSON, RATINGS, PAIRS, CROSS_TABLE, HEAT_MAP = (
    "tournament.json",
    "ratings.csv",
    "pairs.csv",
    "cross_table.csv",
    "heat_map.png",
)


def write_outputs(result: Tournament, out: PathLike) -> None:
    """Everything but the heat map needs only the plain install."""
    folder = user_path(out)
    write_file(folder / JSON, json.dumps(result.to_json(), indent=2, allow_nan=False))
    origin = {**provenance(result.rules, result.seed), "rules": json.dumps(dict(result.rules))}
    members = [json.dumps(result.agents[name]) for name in result.ratings.index]
    _write_csv(folder / RATINGS, result.ratings.assign(members=members, **origin))
    _write_csv(folder / PAIRS, result.pairs.assign(**origin))
    _write_csv(folder / CROSS_TABLE, result.cross_table.rename(columns=_as_text))
    if importlib.util.find_spec("matplotlib"):
        with replacing(folder / HEAT_MAP) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            result.heat_map().savefig(scratch, dpi=130)


def _write_csv(path: Path, table: "DataFrame") -> None:
    write_file(path, table.rename(index=_as_text).to_csv(lineterminator="\n"))


def _as_text(name: str) -> str:
    """A name that a spreadsheet will not take for a formula."""
    name = printable(name)
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
