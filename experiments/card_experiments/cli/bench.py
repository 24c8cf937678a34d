"""`card-envs bench`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from card_envs import CardEnvsError
from card_envs.errors import number, one_of, whole_number
from card_envs.files import user_path
from card_envs.outputs import claim_file
from card_experiments.benchmarks.parts import PARTS, run_benchmark
from card_experiments.benchmarks.tables import draw_chart, tables
from card_experiments.cli.common import JsonOption, err, out, print_json
from card_experiments.common.extras import has_extra, require_extra

ONLY_HELP = f"Run this part alone; repeatable. The parts: {', '.join(PARTS)}."
PEERS_HELP = "Measure the peers too, with this interpreter, which has them."


def command(
    only: Annotated[list[str] | None, typer.Option(metavar="PART", help=ONLY_HELP)] = None,
    seconds: Annotated[float, typer.Option(help="The length of each timed window.")] = 1.0,
    rounds: Annotated[int, typer.Option(help="Repeat each part, and report medians.")] = 1,
    peers: Annotated[Path | None, typer.Option(metavar="PYTHON", help=PEERS_HELP)] = None,
    chart: Annotated[Path | None, typer.Option(help="Draw the batch rates in a PNG file.")] = None,
    json: JsonOption = False,
) -> None:
    """Measure the suite's speed. Run it while the machine does nothing else."""
    parts = [one_of("part", part, PARTS) for part in only or PARTS]
    if "training" in parts and only:
        require_extra("train", "The training benchmark")
    elif "training" in parts and not has_extra("train"):
        err.print("Leaving out training, which needs the train extra.")
        parts.remove("training")
    if chart:
        require_extra("analysis", "The chart")
        if "batch" not in parts or chart.suffix.lower() != ".png":
            raise CardEnvsError("--chart needs the part 'batch', and a name that ends in .png")
    seconds = number("--seconds", seconds, 0.001, 600)
    rounds = whole_number("--rounds", rounds, 1, 100)
    with claim_file(chart, replaces=".png") if chart else nullcontext():
        result = run_benchmark(parts, seconds, rounds, peers and user_path(peers), err.print)
        if json:
            print_json(result)
        else:
            for table in tables(result):
                out.print(table)
        if chart:
            draw_chart(result, chart)
