"""`card-envs replay`"""

from pathlib import Path
from typing import Annotated

import typer

from card_envs.engine.reading import require
from card_envs.errors import whole_number
from card_envs.files import write_file
from card_experiments.cli.common import JsonOption, SeedOption, err, out, print_json
from card_experiments.play.host import Host
from card_experiments.play.terminal import TerminalGame
from card_experiments.replays import Replay
from card_experiments.replays.stepper import step_through
from card_experiments.replays.story import DEFAULT_AGENT


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A replay or a saved game.")],
    at: Annotated[int | None, typer.Option(metavar="N", help="Start after N moves.")] = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Show this seat's view, not all cards.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Write a self-contained page instead.")
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="AGENT",
            help="Whose move probabilities the page shows, and who opposes you if you take over.",
            show_default="each seat's own",
        ),
    ] = None,
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Step through a game in the terminal, or write it as a page."""
    replay = Replay.load(file)
    if at is not None:
        whole_number("--at", at, 0, len(replay.moves))
    if seat is not None:
        whole_number("--seat", seat, 0, len(replay.agents) - 1)
    if html is not None:
        require(at is None and seat is None, "a page has every move and seat: drop --at and --seat")
        require(html.resolve() != file.resolve(), "--html would write over the replay itself")
        with err.status("Asking the agents about each move"):
            write_file(html, replay.html(agent, seed))
        err.print(f"Wrote {html}", soft_wrap=True)
    if json:
        table = replay.table(at)
        summary = {"agents": replay.agents, "moves": replay.moves[:at], "returns": table.returns()}
        print_json({**summary, "position": table.position() if seat is None else table.view(seat)})
    elif html is None:
        taken_at = step_through(replay, at or 0, "all" if seat is None else seat, out)
        if taken_at is not None:
            mover = replay.table(taken_at).to_move
            host = Host.resuming(replay, taken_at, mover, agent, DEFAULT_AGENT, seed)
            TerminalGame(host.sitting(), host.adviser, None, out).run()
