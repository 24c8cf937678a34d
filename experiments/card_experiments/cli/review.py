"""`card-envs review`"""

from pathlib import Path
from typing import Annotated

import typer

from card_envs.rendering.phrases import with_symbols
from card_experiments.cli.coaching import BudgetOption, GameFileOption, JudgeOption, SolverOption
from card_experiments.cli.common import JsonOption, SeedOption, err, out, print_json
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.common.printing import plain_table, say
from card_experiments.replays.story import command_for


def command(
    file: Annotated[Path, typer.Argument(metavar="REPLAY", help="A replay or a saved game.")],
    top: Annotated[int, typer.Option(metavar="N", help="The most mistakes of each seat.")] = 5,
    agent: JudgeOption = None,
    budget: BudgetOption = REVIEW_SECONDS,
    solver: SolverOption = True,
    game: GameFileOption = None,
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Find each seat's worst moves, and how much of the result was luck."""
    from card_experiments.analysis import review  # it loads pandas

    with err.status("Judging every move"):
        found = review(file, top=top, agent=agent, budget=budget, seed=seed, solver=solver)
    if json:
        return print_json(found.to_dict())
    for headings, *rows in [*map(found.mistake_rows, found.seats["seat"]), found.luck_rows()]:
        if rows:
            out.print(plain_table(headings, ([with_symbols(cell) for cell in r] for r in rows)))
    for line in found.summary():
        say(out, line)
    if len(found.mistakes):
        look = command_for(found.replay.game, "advise", file, "--at", found.mistakes["step"][0])
        say(out, f"To look at the worst: {look}")
