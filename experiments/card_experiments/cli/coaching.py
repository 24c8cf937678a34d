"""The arguments of the commands that open a stored game, and of those that ask the judge."""

from pathlib import Path
from typing import Annotated

import typer

import card_envs
from card_experiments.cli.common import AGENT_HELP


def _register(path: Path | None) -> Path | None:
    if path is not None:
        card_envs.load_game(path)
    return path


GameFileOption = Annotated[
    Path | None,
    typer.Option("--game", metavar="FILE", callback=_register, help="Your own game's Python file."),
]
JudgeOption = Annotated[
    str | None,
    typer.Option(
        "--agent", metavar="AGENT", help=f"Who judges. {AGENT_HELP}", show_default="the strongest"
    ),
]
BudgetOption = Annotated[
    float,
    typer.Option("--budget", metavar="SECONDS", help="Judge for about so long: more is surer."),
]
SolverOption = Annotated[
    bool, typer.Option("--solver/--no-solver", help="Solve endgames exactly, where there are any.")
]
