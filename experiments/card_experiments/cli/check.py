"""`card-envs check`."""

from dataclasses import asdict
from typing import Annotated

import typer

from card_envs.declaring.check import (
    DEFAULT_GAMES,
    DEFAULT_SECONDS,
    GameFaultError,
    check_each_game,
)
from card_envs.rendering.phrases import counted
from card_experiments.cli.common import GameArgument, JsonOption, SeedOption, out, print_json
from card_experiments.common.progress import progress_bar
from card_experiments.reporting import say

FAULT_FOUND = 1
GAMES_HELP = f"How many games to play; by default {DEFAULT_GAMES}, or {DEFAULT_SECONDS} s of them."


def command(
    game: GameArgument,
    games: Annotated[int | None, typer.Option(help=GAMES_HELP)] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play a game at random under random options, and name the first fault in it."""
    try:
        with progress_bar("Checking", games or DEFAULT_GAMES) as advance:
            for checked in check_each_game(game, games, seed):
                played = counted(checked.games, "game"), counted(checked.moves, "move")
                advance(1, f"no fault in {' and '.join(played)}")
    except GameFaultError as fault:
        if as_json:
            print_json({"game": game, "fault": vars(fault)})
        else:
            say(out, f"Fault: {fault}")
        raise typer.Exit(FAULT_FOUND) from None
    if as_json:
        print_json({**asdict(checked), "fault": None})
    else:
        say(out, str(checked))
