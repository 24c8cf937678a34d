"""`card-envs balance`."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from card_envs import CardEnvsError
from card_envs.files import replacing, write_file
from card_experiments.cli.common import (
    AGENT_HELP,
    GameArgument,
    JsonOption,
    PresetOption,
    RuleOption,
    SeedOption,
    print_json,
    read_assignments,
    read_rules,
)
from card_experiments.cli.common import out as console
from card_experiments.cli.scale import RayOption, WorkersOption
from card_experiments.common.extras import require_extra
from card_experiments.common.printing import plain_table, say

if TYPE_CHECKING:
    from card_experiments.analysis import Balance

TRAINING_STEPS = 1_000_000


def command(
    game: GameArgument,
    vs: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A change to compare, or a preset; repeatable."),
    ] = None,
    sweep: Annotated[
        str | None,
        typer.Option(metavar="NAME=A..B[:STEP]", help="Plot one option over a range of values."),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A level of skill; repeatable. By default random, greedy, expert and ismcts. "
            f"{AGENT_HELP}"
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
        bool, typer.Option("--train", help="Also train a fresh agent for each rule set.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(help=f"Steps of each training; by default {TRAINING_STEPS:,}.")
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to write the HTML report.")
    ] = Path("balance.html"),
    rule: RuleOption = None,
    preset: PresetOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    ray: RayOption = None,
    json: JsonOption = False,
) -> None:
    """Compare rule sets on the same deals: seats, draws, length, comebacks, skill and styles."""
    from card_experiments.analysis.balancing.study import balance

    rules, changes = read_rules(game, rule, preset), _read_changes(vs)
    if steps is not None and not train:
        raise CardEnvsError("--steps only applies with --train")
    require_extra("analysis", "The report")
    _check_writable(out)
    with contextlib.redirect_stdout(sys.stderr):
        result = balance(
            game, changes, sweep=sweep, agents=agent or None, styles=styles, games=games,
            search_games=search_games, seed=seed, workers=workers, ray=ray, progress=True,
            train_steps=TRAINING_STEPS if train and steps is None else steps, **rules,
        )  # fmt: skip
    write_file(out, result.html())
    if json:
        print_json({**result.to_json(), "out": str(out)})
    else:
        _print(result, with_tables=sweep is None)
        say(console, f"Report: {out}")


def _read_changes(vs: Sequence[str] | None) -> str | dict[str, str] | None:
    """All the flags together make one rule set. A bare name is a preset."""
    if not vs:
        return None
    changes = read_assignments("--vs", [word if "=" in word else f"preset={word}" for word in vs])
    return changes["preset"] if list(changes) == ["preset"] else changes


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise CardEnvsError(f"cannot write {path}: it is a folder")
    with contextlib.suppress(_ProbedError), replacing(path) as scratch:
        scratch.touch()
        raise _ProbedError


class _ProbedError(Exception):
    """Leaves `replacing` without replacing anything."""


def _print(result: "Balance", with_tables: bool) -> None:
    from card_experiments.analysis.balancing import summary

    for section in summary.sections(result) if with_tables else ():
        say(console, f"{result._base}: {section.title}", "bold")
        console.print(plain_table(section.headings, section.rows))
    for line in summary.summary(result):
        say(console, line)
