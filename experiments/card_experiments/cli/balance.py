"""`card-envs balance`."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from card_agents.loading import files_of
from card_envs import CardEnvsError
from card_envs.storage.files import write_file
from card_envs.storage.outputs import claim_file
from card_experiments.cli import common
from card_experiments.common.extras import require_extra
from card_experiments.reporting import say, show

TRAINING_STEPS = 500_000


def command(
    game: common.GameArgument,
    vs: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A change to compare, or a preset; repeatable."),
    ] = None,
    sweep: Annotated[
        str | None,
        typer.Option(metavar="NAME=A..B[:STEP]", help="Plot one option over a range of values."),
    ] = None,
    find: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=A..B]",
            help="Search this option for the smallest change that meets the aims; repeatable.",
        ),
    ] = None,
    aim: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MEASURE=VALUE",
            help="Such as draws=0..5% or turns=20; repeatable. By default first_seat=0.",
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help="A level of skill; repeatable, the strongest last. By default random, greedy, "
            f"expert, ismcts and ppo. {common.AGENT_HELP}"
        ),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(help="Games for each agent and rule set; by default 10,000 for two sets."),
    ] = None,
    search_games: Annotated[
        int | None,
        typer.Option(help="The same for agents that search; by default a fiftieth of --games."),
    ] = None,
    styles: Annotated[
        bool, typer.Option(help="Play the scripted styles against each other.")
    ] = True,
    train: Annotated[
        bool, typer.Option("--train", help="Also train ppo on, by self-play, under each rule set.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(help=f"Steps of each training; by default {TRAINING_STEPS:,}.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the HTML report.")
    ] = Path("balance.html"),
    overwrite: common.OverwriteOption = False,
    rule: common.RuleOption = None,
    preset: common.PresetOption = None,
    seed: common.SeedOption = 0,
    workers: common.WorkersOption = None,
    ray: common.RayOption = None,
    json: common.JsonOption = False,
) -> None:
    """Compare rule sets, or find fair ones: seats, draws, length, comebacks, skill and styles."""
    from card_experiments.balance.study import balance

    rules, changes = common.read_rules(game, rule, preset), _read_changes(vs)
    aims = common.read_assignments("--aim", aim)
    if steps is not None and not train:
        raise CardEnvsError("--steps only applies with --train")
    require_extra("analysis", "The report")
    with (
        claim_file(
            out, replaces=".html", overwrite=overwrite, inputs=files_of(game, *(agent or ()))
        ) as out,
        contextlib.redirect_stdout(sys.stderr),
    ):
        result = balance(
            game, changes, sweep=sweep, find=find or None, aim=aims or None,
            agents=agent or None, styles=styles, games=games, search_games=search_games,
            train_steps=TRAINING_STEPS if train and steps is None else steps,
            seed=seed, workers=workers, ray=ray, progress=True, **rules,
        )  # fmt: skip
        write_file(out, result.html())
    if json:
        common.print_json({**result.to_json(), "out": str(out)})
    else:
        show(common.out, result.report())
        say(common.out, f"Report, with plots and every level of skill: {out}")


def _read_changes(vs: Sequence[str] | None) -> str | dict[str, str] | None:
    """All the flags together make one rule set. A bare name is a preset."""
    if not vs:
        return None
    changes = common.read_assignments(
        "--vs", [word if "=" in word else f"preset={word}" for word in vs]
    )
    return changes["preset"] if list(changes) == ["preset"] else changes
