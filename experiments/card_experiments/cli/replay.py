"""`card-envs replay`"""

from pathlib import Path
from typing import Annotated

import typer

from card_agents.loading import files_of
from card_envs.engine.reading import require
from card_envs.errors import whole_number
from card_envs.storage.files import write_file
from card_envs.storage.outputs import claim_file
from card_experiments.cli.coaching import BudgetOption, GameFileOption
from card_experiments.cli.common import (
    JsonOption,
    OverwriteOption,
    SeedOption,
    err,
    out,
    print_json,
)
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.play.host import Host
from card_experiments.play.saving import Archive
from card_experiments.play.terminal import TerminalGame
from card_experiments.replays import Replay
from card_experiments.replays.stepper import step_through
from card_experiments.reporting import say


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
    budget: BudgetOption = REVIEW_SECONDS,
    overwrite: OverwriteOption = False,
    game: GameFileOption = None,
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
        with (
            claim_file(
                html, replaces=".html", overwrite=overwrite, inputs=files_of(file, agent, game)
            ),
            err.status("Judging every move"),
        ):
            write_file(html, replay.html(agent, seed, budget))
        say(err, f"Wrote {html}")
    if json:
        table = replay.table(at)
        summary = {"agents": replay.agents, "moves": replay.moves[:at], "returns": table.returns()}
        if replay.faults:
            summary["faults"] = [fault._asdict() for fault in replay.faults]
        print_json({**summary, "position": table.position() if seat is None else table.view(seat)})
    elif html is None:
        taken_at = step_through(replay, at or 0, "all" if seat is None else seat, out)
        if taken_at is not None:
            mover = replay.table(taken_at).to_move
            host = Host.resuming(replay, taken_at, mover, agent, None, seed)
            with Archive() as archive:
                TerminalGame(host.sitting(), archive, out).run()
