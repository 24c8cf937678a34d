"""The options that say where a long job runs."""

import os
from collections.abc import Sequence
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
        "or on a new one (local). By default $RAY_ADDRESS, or else a new one.",
    ),
]


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """The arguments with a bare --ray spelt out, since typer has no optional values."""
    address = os.environ.get("RAY_ADDRESS") or "local"
    followers = [*arguments[1:], "-"]
    return [
        f"--ray={address}" if argument == "--ray" and follower.startswith("-") else argument
        for argument, follower in zip(arguments, followers, strict=False)
    ]
