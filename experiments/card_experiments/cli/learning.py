"""The options of the commands that train."""

from typing import Annotated

import typer

StepsOption = Annotated[int | None, typer.Option("--steps", help="The learner's decisions.")]
MinutesOption = Annotated[float | None, typer.Option("--minutes", help="A limit on the time.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A training setting; repeatable."),
]
DeviceOption = Annotated[
    str, typer.Option("--device", help="A torch device, such as cuda, or auto.")
]
GamesOption = Annotated[
    int | None, typer.Option("--games", help="Fresh games to measure on; by default 10,000.")
]
