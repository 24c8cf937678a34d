"""`card-envs balance`."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from card_agents.loading import files_of
from card_envs import CardEnvsError
from card_envs.errors import printable
from card_envs.storage.files import write_file
from card_envs.storage.outputs import claim_file
from card_experiments.cli import common
from card_experiments.common.extras import require_extra
from card_experiments.common.printing import plain_table, say

if TYPE_CHECKING:
    from card_experiments.analysis import Balance
    from card_experiments.balance.tables import Table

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
        _print(result)
        say(common.out, f"Report, with plots and every level of skill: {out}")


def _read_changes(vs: Sequence[str] | None) -> str | dict[str, str] | None:
    """All the flags together make one rule set. A bare name is a preset."""
    if not vs:
        return None
    changes = common.read_assignments(
        "--vs", [word if "=" in word else f"preset={word}" for word in vs]
    )
    return changes["preset"] if list(changes) == ["preset"] else changes


def _print(result: "Balance") -> None:
    """The summary comes last, where it stays on the screen."""
    from card_experiments.balance import summary, tables

    say(common.out, f"Balance of {result._base}", "bold")
    is_brief = len(result.rule_sets) > 1 and (result.found or result._sweep)
    *_, last = result.rule_sets
    say(common.out, summary.TERMS)
    _print_table(tables.at_a_glance(result) if is_brief else tables.of_rule_set(result, last))
    rules = [
        summary.Point(f"{label}:", " ".join(changes))
        for label, changes in summary.rules_explained(result).items()
        if changes
    ]
    for passage in [summary.Passage("The rules", rules)] * bool(rules) + summary.summary(result):
        say(common.out, passage.title, "bold")
        points = Grid.grid(Column(width=2), Column(overflow="fold"))
        for lead, text in passage.points:
            points.add_row("- ", Text.assemble((printable(lead), "bold"), " ", printable(text)))
        common.out.print(points, "")


def _print_table(table: "Table") -> None:
    rows = []
    for group, own in table.groups.items():
        rows += [[group]] if group else []
        for name, *cells in own:
            label = f"  {name.text}" if group else name.text
            rows.append([label, *(" ".join(cell).strip() for cell in cells)])
    say(common.out, table.title)
    common.out.print(plain_table(table.headings, rows))
