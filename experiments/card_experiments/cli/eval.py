"""`card-envs eval`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from card_envs import CardEnvsError
from card_envs.registry import find_game
from card_experiments.cli import common
from card_experiments.evaluation import (
    Comparison,
    Evaluation,
    ReportCard,
    compare,
    evaluate,
    report_card,
)

_OPPONENT_HELP = "Without one, the agent plays a fixed suite for a report card."
_COMPARE_HELP = (
    "Say whether AGENT is better than OTHER, from the same games against the opponent or the suite."
)
_AGENT_HELP = f"{common.AGENT_HELP} A pattern ('runs/ppo-*') stands for several training seeds."
_SEQUENTIAL_HELP = "Stop as soon as the verdict is clear; --games is then the most."
_WIDTH_HELP = "Or stop as soon as the interval, from its low to its high end, is this narrow."


def command(
    game: common.GameArgument,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=_AGENT_HELP)],
    opponent: Annotated[
        str | None, typer.Argument(metavar="[OPPONENT]", help=_OPPONENT_HELP)
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(metavar="N", help="Games against each opponent; by default 10,000."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Add the slow search agents to the report card.")
    ] = False,
    suite: Annotated[
        int | None, typer.Option(metavar="N", help="The suite's version; by default the newest.")
    ] = None,
    other: Annotated[
        str | None, typer.Option("--compare", metavar="OTHER", help=_COMPARE_HELP)
    ] = None,
    partner: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who holds the rest of the agent's team.")
    ] = None,
    sequential: Annotated[bool, typer.Option("--sequential", help=_SEQUENTIAL_HELP)] = False,
    interval_width: Annotated[float | None, typer.Option(metavar="W", help=_WIDTH_HELP)] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the games here, then result.json.")
    ] = None,
    resume: common.ResumeOption = False,
    overwrite: common.OverwriteOption = False,
    concurrency: common.ConcurrencyOption = None,
    on_illegal: common.OnIllegalOption = "error",
    time_limit: common.TimeLimitOption = None,
    replays: common.ReplaysOption = None,
    positions: common.PositionsOption = None,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: common.SeedOption = 0,
    workers: common.WorkersOption = None,
    ray: common.RayOption = None,
    json: common.JsonOption = False,
) -> None:
    """Score an agent, with each deal played from every seat."""
    if full and (opponent is not None or other is not None):
        raise CardEnvsError("--full is for a report card: give no opponent, and no --compare")
    if suite is not None and opponent is not None:
        raise CardEnvsError("--suite takes the place of an opponent: give one or the other")
    settings: dict[str, Any] = {
        **common.read_rules(game, rule, preset, positions),
        **{"games": games, "seed": seed, "replays": replays},
        **{"workers": workers, "ray": ray, "progress": True},
        **{"concurrency": concurrency, "on_illegal": on_illegal, "time_limit": time_limit},
        **{"out": out, "resume": resume, "overwrite": overwrite},
    }
    asks_more = partner is not None or positions is not None
    is_match = opponent is not None or (asks_more and find_game(game).outcome.is_shared)
    if partner is not None and (other is not None or not is_match):
        raise CardEnvsError("--partner is for one match: give an opponent, and no --compare")
    if positions is not None:
        if not is_match and other is None:
            raise CardEnvsError("--positions needs an opponent, or --compare: a report card deals")
        settings["positions"] = positions
    if sequential or interval_width is not None:
        is_match |= other is None and find_game(game).outcome.is_shared
        if not is_match and other is None:
            raise CardEnvsError("a sequential match needs an opponent, or --compare")
        settings |= {"sequential": True, "interval_width": interval_width}
    result: Comparison | Evaluation | ReportCard
    with contextlib.redirect_stdout(sys.stderr):  # whatever an agent prints
        if other is not None:
            result = compare(game, agent, other, against=opponent, suite=suite, **settings)
        elif is_match:
            result = evaluate(game, agent, opponent, partner=partner, **settings)
        else:
            result = report_card(game, agent, full=full, suite=suite, **settings)
    common.print_result(result, json)
    common.point_to_replays(game, replays)
