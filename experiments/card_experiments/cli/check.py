"""`card-envs check`."""

from dataclasses import asdict
from typing import Annotated

import typer

from card_envs import check_game
from card_envs.checking import DEFAULT_GAMES, GameFaultError
from card_experiments.cli.common import GameArgument, JsonOption, SeedOption, out, print_json

FAULT_FOUND = 1


def command(
    game: GameArgument,
    games: Annotated[int, typer.Option(help="How many games to play.")] = DEFAULT_GAMES,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play a game at random under random options, and name the first fault in it."""
    try:
        checked = check_game(game, games, seed=seed)
    except GameFaultError as fault:
        if as_json:
            print_json({"game": game, "fault": vars(fault)})
        else:
            out.print(f"Fault: {fault}", soft_wrap=True)
        raise typer.Exit(FAULT_FOUND) from None
    if as_json:
        print_json({**asdict(checked), "fault": None})
    else:
        out.print(str(checked), soft_wrap=True)
