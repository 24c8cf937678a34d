"""`card-envs advise`"""

from pathlib import Path
from typing import Annotated

import typer

from card_experiments.cli.coaching import BudgetOption, GameFileOption, JudgeOption, SolverOption
from card_experiments.cli.common import JsonOption, SeedOption, err, out, print_json
from card_experiments.common.budgets import ADVICE_SECONDS
from card_experiments.reporting import show


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A position, a view or a game.")],
    at: Annotated[int | None, typer.Option(metavar="N", help="In a game: after N moves.")] = None,
    agent: JudgeOption = None,
    budget: BudgetOption = ADVICE_SECONDS,
    solver: SolverOption = True,
    game: GameFileOption = None,
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Rank the moves of a position by their chances of winning."""
    from card_experiments.coach.advice import advise  # it loads pandas

    with err.status("Judging"):
        advice = advise(file, at, agent=agent, budget=budget, seed=seed, solver=solver)
    if json:
        return print_json(advice.to_dict())
    out.print(advice.viewpoint.text())
    show(out, advice.report())
