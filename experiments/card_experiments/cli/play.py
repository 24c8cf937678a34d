"""`card-envs play`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from card_envs.engine.reading import require
from card_envs.registry import GAMES, find_game
from card_experiments.cli.common import AGENT_HELP, PresetOption, RuleOption, out, read_rules
from card_experiments.common.extras import require_extra
from card_experiments.play.host import Host
from card_experiments.play.terminal import TerminalGame
from card_experiments.replays import Replay
from card_experiments.replays.story import DEFAULT_AGENT


def command(
    game: Annotated[
        str | None,
        typer.Argument(metavar="GAME", help=f"{' or '.join(GAMES)}; --resume needs none"),
    ] = None,
    opponent: Annotated[
        str | None, typer.Option(metavar="AGENT", help=AGENT_HELP, show_default=DEFAULT_AGENT)
    ] = None,
    seat: Annotated[int | None, typer.Option(metavar="N", help="Your seat; 0 starts.")] = None,
    hints: Annotated[str, typer.Option(metavar="AGENT", help="Who gives hints.")] = DEFAULT_AGENT,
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
        Path | None, typer.Option(metavar="FILE", help="Save here, not in runs/play/.")
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in the browser.")] = False,
    port: Annotated[int, typer.Option(help="With --web: the port; 0 is any free one.")] = 0,
    open_browser: Annotated[
        bool, typer.Option("--open/--no-open", help="With --web: open the page, from a terminal.")
    ] = True,
) -> None:
    """Play against an agent, in the terminal or in the browser."""
    if web:
        require_extra("web", "Playing in the browser")
    if resume is None:
        require(game, f"name a game ({' or '.join(GAMES)}), or a saved one with --resume FILE")
        require(at is None, "--at needs --resume FILE")
        rules = read_rules(str(game), rule, preset)
        host = Host(rules, seat or 0, opponent or DEFAULT_AGENT, hints, seed)
    else:
        replay = Replay.load(resume)
        require(not rule and not preset, "a resumed game keeps its rules: drop --rule and --preset")
        is_same_game = game is None or find_game(game).name == replay.game
        require(is_same_game, f"{resume} is a game of {replay.game}, not {game}")
        host = Host.resuming(replay, at, seat, opponent, hints, seed)
    if web:
        from card_experiments.play.browser import serve  # needs the extra

        serve(host, port, open_browser and sys.stdout.isatty(), save, out)
    else:
        TerminalGame(host.sitting(), host.adviser, save, out).run()
