"""`card-envs play`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from card_agents.loading import files_of
from card_envs.declaring.game_files import game_named
from card_envs.engine.reading import require
from card_envs.registry import game_names
from card_envs.storage.files import real_file, writing
from card_experiments.cli.coaching import GameFileOption
from card_experiments.cli.common import (
    AGENT_HELP,
    OverwriteOption,
    PresetOption,
    RuleOption,
    out,
    read_rules,
)
from card_experiments.common.extras import require_extra
from card_experiments.play.host import Host
from card_experiments.play.saving import Archive
from card_experiments.play.terminal import TerminalGame
from card_experiments.replays import Replay

_DEFAULT = "expert, or ismcts in a game that has none"


def command(
    game: Annotated[
        str | None,
        typer.Argument(
            metavar="GAME",
            help=f"{', '.join(game_names())} or your game's file; --resume needs none",
        ),
    ] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="AGENT", help=AGENT_HELP, show_default=_DEFAULT)
    ] = None,
    seat: Annotated[int | None, typer.Option(metavar="N", help="Your seat; 0 starts.")] = None,
    hints: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Who gives hints.", show_default=_DEFAULT)
    ] = None,
    rule: RuleOption = None,
    preset: PresetOption = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same deal.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on with a saved game or any replay.")
    ] = None,
    at: Annotated[
        int | None, typer.Option(metavar="N", help="With --resume: take over after N moves.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save here, not in runs/play/ or the resumed file."),
    ] = None,
    overwrite: OverwriteOption = False,
    game_file: GameFileOption = None,
    web: Annotated[bool, typer.Option("--web", help="Play in the browser.")] = False,
    port: Annotated[int, typer.Option(help="With --web: the port; 0 is the last one, or any.")] = 0,
    open_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="With --web: open the page, from a terminal.")
    ] = True,
) -> None:
    """Play against an agent, in the terminal or in the browser."""
    if web:
        require_extra("web", "Playing in the browser")
    name, inputs = (
        game_named(game) if game else None,
        files_of(opponent, hints, game, game_file, resume),
    )
    if resume is None:
        require(name, f"name a game ({', '.join(game_names())}), or a saved one with --resume FILE")
        require(at is None, "--at needs --resume FILE")
        host = Host(read_rules(str(name), rule, preset), seat or 0, opponent, hints, seed)
    else:
        replay = Replay.load(resume)
        require(not rule and not preset, "a resumed game keeps its rules: drop --rule and --preset")
        require(name in (None, replay.game), f"{resume} is a game of {replay.game}, not {name}")
        host = Host.resuming(replay, at, seat, opponent, hints, seed)
        if save is not None and _is_same(save, resume):
            # A game may grow in its own file, but not lose its later moves there unasked.
            overwrite = overwrite or (at in (None, len(replay.moves)) and not replay.faults)
            inputs.remove(resume)
    with Archive(save, overwrite, inputs) as archive:
        if web:
            from card_experiments.play.browser import serve  # needs the extra

            serve(host, archive, port, open_browser and sys.stdout.isatty(), out)
        else:
            TerminalGame(host.sitting(), archive, out).run()


def _is_same(output: Path, source: Path) -> bool:
    with writing(output):
        return real_file(output) == real_file(source)
