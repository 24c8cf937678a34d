"""The options that say where a long job runs."""

from typing import Annotated

import typer

WorkersOption = Annotated[
    int | None,
    typer.Option(
        "--workers",
        metavar="N",
        help="Processes to use. By default every core, once a job has proved long enough.",
    ),
]
RayOption = Annotated[
    str | None,
    typer.Option(
        "--ray",
        metavar="[ADDRESS]",
        help="Run on the Ray cluster at HOST:PORT, on one that is running here (auto), "
        "or on a new one (local).",
    ),
]
