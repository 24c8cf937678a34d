"""`card-envs review`"""

from pathlib import Path
from typing import Annotated

import typer

from card_experiments.cli.coaching import BudgetOption, GameFileOption, JudgeOption, SolverOption
from card_experiments.cli.common import JsonOption, SeedOption, err, out, print_json
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.replays.story import command_for
from card_experiments.reporting import say, show


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay or a typed game.")],
    top: Annotated[int, typer.Option(metavar="N", help="The most turns of each seat.")] = 5,
    agent: JudgeOption = None,
    budget: BudgetOption = REVIEW_SECONDS,
    solver: SolverOption = True,
    game: GameFileOption = None,
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Find each seat's costliest turns, and how much of the result was luck."""
    from card_experiments.coach.reviews import review  # it loads pandas

    with err.status("Judging every move"):
        found = review(file, top=top, agent=agent, budget=budget, seed=seed, solver=solver)
    if json:
        return print_json(found.to_dict())
    show(out, found.report())
    if len(found.mistakes):
        step = found.mistakes_in_order()["step"].iloc[0]
        look = command_for(found.replay.game, "advise", file, "--at", step)
        say(out, f"To look at the position before move {step + 1}: {look}")
