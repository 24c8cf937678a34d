"""`card-envs tournament`."""

import contextlib
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from card_agents.loading import split_settings
from card_envs.storage.files import user_path
from card_experiments.arena.entries import expand, is_path
from card_experiments.cli import common
from card_experiments.evaluation.tournaments import tournament
from card_experiments.evaluation.tournaments.round_robin import (
    HEAT_MAP,
    AgentFailedWarning,
    unused_name,
)
from card_experiments.reporting import say

AN_AGENT_FAILED = 1
_AGENTS_HELP = (
    f"{common.AGENT_HELP} NAME=AGENT names an entry. Repeat the name, or give a pattern "
    "('ppo=runs/ppo-*'), to enter several training seeds as one."
)
# After a colon or a slash, an equals sign is the agent's own: "ismcts:simulations=100".
_NAMED = re.compile(r"(?P<name>[^=:/\\]+)=(?P<agents>.+)", re.DOTALL)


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
    common.print_result(result, json)
    if out is not None:
        lack = "" if user_path(out / HEAT_MAP).exists() else " A heat map needs the analysis extra."
        say(common.err, f"Results are in {out}.{lack}")
    common.point_to_replays(game, replays)
    for name, problem in result.failures.items():
        say(common.err, f"{name} is left out: {problem}", "red")
    if result.failures:
        raise typer.Exit(AN_AGENT_FAILED)


def read_entries(arguments: Sequence[str]) -> dict[str, list[str]]:
    """Each AGENT is an entry. All NAME=AGENT of the same name are one."""
    entries: dict[str, list[str]] = {}
    keys: dict[str, str] = {}
    for argument in arguments:
        named = None if is_path(split_settings(argument)[0]) else _NAMED.fullmatch(argument)
        if named is None:
            entries[unused_name(argument, entries)] = expand(argument)
        else:
            key = keys.setdefault(named["name"], unused_name(named["name"], entries))
            entries.setdefault(key, []).extend(expand(named["agents"]))
    return entries
