"""A tournament's files."""

import importlib.util
import json
import warnings

from card_envs.storage.files import PathLike, replacing, user_path, write_file
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.tournaments.result import Tournament
from card_experiments.reporting.table_files import csv_text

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
    write_file(folder / RATINGS, csv_text(result.ratings.assign(members=members, **origin)))
    write_file(folder / PAIRS, csv_text(result.pairs.assign(**origin)))
    write_file(folder / CROSS_TABLE, csv_text(result.cross_table))
    if importlib.util.find_spec("matplotlib"):
        with replacing(folder / HEAT_MAP) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            result.heat_map().savefig(scratch, dpi=130)
