"""`card-envs eval`."""

import contextlib
import sys
from typing import Annotated

import typer

from card_experiments.cli.common import (
    AGENT_HELP,
    GameArgument,
    JsonOption,
    PresetOption,
    RuleOption,
    SeedOption,
    out,
    print_json,
    read_rules,
)
from card_experiments.cli.scale import RayOption, WorkersOption
from card_experiments.evaluation import evaluate
from card_experiments.evaluation.printing import print_evaluation


def command(
    game: GameArgument,
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    opponent: Annotated[str, typer.Argument(metavar="OPPONENT", help=AGENT_HELP)],
    games: Annotated[int | None, typer.Option(help="Games to play; by default 10,000.")] = None,
    rule: RuleOption = None,
    preset: PresetOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    ray: RayOption = None,
    json: JsonOption = False,
) -> None:
    """Score an agent, with each deal played from every seat."""
    rules = read_rules(game, rule, preset)
    with contextlib.redirect_stdout(sys.stderr):
        result = evaluate(
            game, agent, opponent, games=games, seed=seed, workers=workers, ray=ray,
            progress=True, **rules,
        )  # fmt: skip
    if json:
        print_json(result.to_json())
    else:
        print_evaluation(result, out)
