"""The options of the commands that let users' agents play, which may be slow or fail."""

from typing import Annotated

import typer

_PANEL = "Slow and fallible agents"

ConcurrencyOption = Annotated[
    int | None,
    typer.Option(
        "--concurrency",
        metavar="N",
        help="Games that wait for a Player at once; by default 1, or 32 if it is async.",
        rich_help_panel=_PANEL,
    ),
]
OnIllegalOption = Annotated[
    str,
    typer.Option(
        "--on-illegal",
        metavar="RULING",
        help="After an illegal answer, an exception or a timeout: error, forfeit, or random for "
        "a random move.",
        rich_help_panel=_PANEL,
    ),
]
TimeLimitOption = Annotated[
    float | None,
    typer.Option(
        "--time-limit",
        metavar="SECONDS",
        help="For each call of a Player or a policy.",
        rich_help_panel=_PANEL,
    ),
]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on from what --out holds.")]
