"""`card-envs tournament`."""

import contextlib
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from card_envs.storage.files import user_path
from card_experiments.cli import common
from card_experiments.cli.entries import read_entries
from card_experiments.common.printing import say
from card_experiments.evaluation.tournaments import tournament
from card_experiments.evaluation.tournaments.outputs import HEAT_MAP
from card_experiments.evaluation.tournaments.printing import print_tournament
from card_experiments.evaluation.tournaments.round_robin import AgentFailedWarning

AN_AGENT_FAILED = 1
_AGENTS_HELP = (
    f"{common.AGENT_HELP} NAME=AGENT names an entry. Repeat the name, or give a pattern "
    "('ppo=runs/ppo-*'), to enter several training seeds as one."
)


def command(
    game: common.GameArgument,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=_AGENTS_HELP)],
    games: Annotated[
        int | None, typer.Option(metavar="N", help="Games for each pair; by default 2,000.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save progress here, then JSON, CSV and a heat map."),
    ] = None,
    resume: common.ResumeOption = False,
    overwrite: common.OverwriteOption = False,
    concurrency: common.ConcurrencyOption = None,
    on_illegal: common.OnIllegalOption = "error",
    time_limit: common.TimeLimitOption = None,
    replays: common.ReplaysOption = None,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: common.SeedOption = 0,
    workers: common.WorkersOption = None,
    ray: common.RayOption = None,
    json: common.JsonOption = False,
) -> None:
    """Play a round robin on shared deals, and rate the field."""
    rules = common.read_rules(game, rule, preset)
    with (
        contextlib.redirect_stdout(sys.stderr),  # whatever an agent prints
        warnings.catch_warnings(action="ignore", category=AgentFailedWarning),
    ):
        result = tournament(
            game, read_entries(agents), games=games, seed=seed, out=out, resume=resume,
            overwrite=overwrite, workers=workers, ray=ray, progress=True, replays=replays,
            concurrency=concurrency, on_illegal=on_illegal, time_limit=time_limit, **rules,
        )  # fmt: skip
    if json:
        common.print_json(result.to_json())
    else:
        print_tournament(result, common.out)
    if out is not None:
        lack = "" if user_path(out / HEAT_MAP).exists() else " A heat map needs the analysis extra."
        say(common.err, f"Results are in {out}.{lack}")
    common.point_to_replays(game, replays)
    for name, problem in result.failures.items():
        say(common.err, f"{name} is left out: {problem}", "red")
    if result.failures:
        raise typer.Exit(AN_AGENT_FAILED)
