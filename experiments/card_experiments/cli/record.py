"""`card-envs record`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from card_envs.storage.files import user_path
from card_experiments.cli import matches
from card_experiments.cli.common import (
    AGENT_HELP,
    GameArgument,
    JsonOption,
    OverwriteOption,
    PositionsOption,
    PresetOption,
    RuleOption,
    SeedOption,
    print_json,
    read_rules,
)
from card_experiments.cli.common import out as console
from card_experiments.cli.scale import RayOption, WorkersOption
from card_experiments.common.printing import say
from card_experiments.common.provenance import provenance
from card_experiments.evaluation.printing import print_faults


def command(
    game: GameArgument,
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[AGENT]...",
            help=f"One for all seats, or one for each; by default expert. {AGENT_HELP}",
        ),
    ] = None,
    games: Annotated[int, typer.Option(help="Games to play.")] = 1000,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for games.parquet and moves.parquet.")
    ] = Path("recording"),
    rotate_seats: Annotated[
        bool, typer.Option("--rotate-seats", help="Play each deal with the agents in every seat.")
    ] = False,
    resume: matches.ResumeOption = False,
    overwrite: OverwriteOption = False,
    concurrency: matches.ConcurrencyOption = None,
    on_illegal: matches.OnIllegalOption = "error",
    time_limit: matches.TimeLimitOption = None,
    positions: PositionsOption = None,
    rule: RuleOption = None,
    preset: PresetOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    ray: RayOption = None,
    json: JsonOption = False,
) -> None:
    """Play games, and save a row for each game and for each move."""
    from card_experiments.recordings.recording import record

    rules = read_rules(game, rule, preset, positions)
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
        print_json({**provenance(rules, seed), **counts, "out": str(out)})
    else:
        say(console, f"Recorded {games:,} games of {rules}, with {moves:,} moves, in {out}")
        print_faults(console, on_illegal, time_limit, {"the agents": faults})
