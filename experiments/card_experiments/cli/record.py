"""`card-envs record`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from card_envs.storage.files import user_path
from card_experiments.arena.fault_notes import report_faults
from card_experiments.cli import common
from card_experiments.common.provenance import provenance
from card_experiments.reporting import say, show


def command(
    game: common.GameArgument,
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help=f"One for all seats, or one for each; by default expert. {common.AGENT_HELP}",
        ),
    ] = None,
    games: Annotated[int, typer.Option(help="Games to play.")] = 1000,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for games.parquet and moves.parquet.")
    ] = Path("recording"),
    rotate_seats: Annotated[
        bool, typer.Option("--rotate-seats", help="Play each deal with the agents in every seat.")
    ] = False,
    resume: common.ResumeOption = False,
    overwrite: common.OverwriteOption = False,
    concurrency: common.ConcurrencyOption = None,
    on_illegal: common.OnIllegalOption = "error",
    time_limit: common.TimeLimitOption = None,
    positions: common.PositionsOption = None,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: common.SeedOption = 0,
    workers: common.WorkersOption = None,
    ray: common.RayOption = None,
    json: common.JsonOption = False,
) -> None:
    """Play games, and save a row for each game and for each move."""
    from card_experiments.recordings.recorder import record

    rules = common.read_rules(game, rule, preset, positions)
    with contextlib.redirect_stdout(sys.stderr):
        recording = record(
            game, agents or None, games=games, seed=seed, out=out, ray=ray,
            overwrite=overwrite, positions=positions, workers=workers, progress=True,
            rotate_seats=rotate_seats, resume=resume, concurrency=concurrency,
            on_illegal=on_illegal, time_limit=time_limit, **rules,
        )  # fmt: skip
    from card_experiments.recordings.storage import count_rows

    moves = count_rows(user_path(out), "moves")
    faults = recording.fault_counts()
    if json:
        counts = {"agents": list(recording.agents), "games": games, "moves": moves, **faults}
        common.print_json({**provenance(rules, seed), **counts, "out": str(out)})
    else:
        say(common.out, f"Recorded {games:,} games of {rules}, with {moves:,} moves, in {out}")
        show(common.out, report_faults(on_illegal, time_limit, [("the agents", faults)]))
