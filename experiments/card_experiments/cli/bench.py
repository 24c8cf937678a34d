"""`card-envs bench`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from card_envs import CardEnvsError
from card_envs.declaring.game_files import game_named
from card_envs.errors import number, one_of, whole_number
from card_envs.storage.files import user_path
from card_envs.storage.outputs import claim_file
from card_experiments.benchmarks.parts import PARTS, SHIPPED, Setting, run_benchmark
from card_experiments.benchmarks.tables import draw_chart, tables
from card_experiments.cli.common import JsonOption, err, out, print_json
from card_experiments.common.extras import has_extra, require_extra
from card_experiments.reporting import show
from card_experiments.reporting.table_files import markdown_table

ONLY_HELP = f"Run this part alone; repeatable. The parts: {', '.join(PARTS)}."
PEERS_HELP = "Measure the peers too, with this interpreter, which has them."
RELEASE_HELP = "Compare with this checkout of an earlier release."
GAME_HELP = "Also measure the batches and the search of this game or game's file; repeatable."


def command(
    only: Annotated[list[str] | None, typer.Option(metavar="PART", help=ONLY_HELP)] = None,
    seconds: Annotated[float, typer.Option(help="The length of each timed window.")] = 0.25,
    rounds: Annotated[int, typer.Option(help="Take this many times the windows.")] = 1,
    peers: Annotated[Path | None, typer.Option(metavar="PYTHON", help=PEERS_HELP)] = None,
    release: Annotated[Path | None, typer.Option(metavar="DIR", help=RELEASE_HELP)] = None,
    game: Annotated[list[str] | None, typer.Option(help=GAME_HELP)] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw the batch rates in a PNG file.")] = None,
    json: JsonOption = False,
) -> None:
    """Measure the suite's speed. Run it while the machine does nothing else."""
    parts = [one_of("part", part, PARTS) for part in only or PARTS]
    learning = [part for part in parts if part in ("training", "cores")]
    if learning and only:
        require_extra("train", "The training benchmark")
    elif learning and not has_extra("train"):
        err.print("Leaving out training, which needs the train extra.")
        parts = [part for part in parts if part not in learning]
    if chart:
        require_extra("analysis", "The chart")
        if "batch" not in parts or chart.suffix.lower() != ".png":
            raise CardEnvsError("--chart needs the part 'batch', and a name that ends in .png")
    seconds = number("--seconds", seconds, 0.001, 600)
    rounds = whole_number("--rounds", rounds, 1, 100)
    if release and not (user_path(release) / "card_envs" / "__init__.py").is_file():
        raise CardEnvsError(f"{release} is not a checkout of card-envs")
    needed = [own for part in only or () for own in PARTS[part].games or ()]
    games = list(dict.fromkeys([*map(game_named, game or ()), *needed, *SHIPPED]))
    parts = [part for part in parts if set(PARTS[part].games or games) & set(games)]
    trees = peers and user_path(peers), release and user_path(release)
    with claim_file(chart, replaces=".png") if chart else nullcontext():
        result = run_benchmark(parts, Setting(seconds, rounds, games, *trees), err.print)
        if json:
            print_json(result)
        elif out.is_terminal:
            show(out, tables(result))
        else:  # a file or a pipe gets Markdown
            print(*map(markdown_table, tables(result)), sep="", end="")
        if chart:
            draw_chart(result, chart)
