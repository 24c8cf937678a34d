"""The arguments and the output that the subcommands share."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol

import typer
from rich.console import Console

from card_envs import CardEnvsError
from card_envs.declaring.game_files import game_named
from card_envs.errors import quoted
from card_envs.registry import game_names
from card_envs.ruleset import Ruleset
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import user_path
from card_experiments.reporting import (
    Block,
    say,
    show,
)

GAME_HELP = f"{', '.join(game_names())}, or the Python file of a game of your own."
GameArgument = Annotated[str, typer.Argument(metavar="GAME", help=GAME_HELP, callback=game_named)]
RuleOption = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="NAME=VALUE", help="Set an option of the game; repeatable."),
]
PresetOption = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="A named set of options.")
]
PositionsOption = Annotated[
    Path | None,
    typer.Option("--positions", metavar="FILE", help="Start from these positions, a JSON list."),
]
ReplaysOption = Annotated[
    Path | None, typer.Option("--replays", metavar="DIR", help="Save the first few games here.")
]
SeedOption = Annotated[int, typer.Option("--seed", help="The same seed gives the same result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace what is already at the output's path.")
]
AGENT_HELP = "A name, a checkpoint's path, or module:attribute."


# Where a long job runs.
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


# For the commands that let users' agents play, which may be slow or fail.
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


# For the commands that train.
StepsOption = Annotated[int | None, typer.Option("--steps", help="The learner's decisions.")]
MinutesOption = Annotated[float | None, typer.Option("--minutes", help="A limit on the time.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A training setting; repeatable."),
]
DeviceOption = Annotated[
    str, typer.Option("--device", help="A torch device, such as cuda, or auto.")
]

# Markup is off, so that users' names and paths stay text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


class Result(Protocol):
    def to_json(self) -> dict[str, Any]: ...

    def report(self) -> Iterable[Block]: ...


def read_assignments(flag: str, assignments: Sequence[str] | None) -> dict[str, str]:
    """The NAME=VALUE pairs that were given with a repeatable flag."""
    values: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals):
            raise CardEnvsError(f"{flag} takes NAME=VALUE, not {quoted(assignment)}")
        name = name.lower().replace("-", "_")
        if values.setdefault(name, value) != value:
            raise CardEnvsError(f"{flag} sets {quoted(name)} twice, to different values")
    return values


def read_rules(
    game: str, rule: Sequence[str] | None, preset: str | None, positions: Positions = None
) -> Ruleset:
    return read_starts(game, {"preset": preset, **read_assignments("--rule", rule)}, positions)[0]


def point_to_replays(game: str, folder: Path | None) -> None:
    if folder is not None:
        from card_experiments.replays.story import command_for  # slow to import

        newest = max(user_path(folder).glob("deal*.json"), key=lambda path: path.stat().st_mtime)
        watch = command_for(game, "replay", newest)
        say(err, f"Replays are in {folder}, named by who won. To watch one: {watch}")


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_result(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result.to_json())
    else:
        show(out, result.report())


def with_ray_address(arguments: Sequence[str]) -> list[str]:
    """The arguments with a bare --ray spelt out, since typer has no optional values."""
    address = os.environ.get("RAY_ADDRESS") or "local"
    followers = [*arguments[1:], "-"]
    return [
        f"--ray={address}" if argument == "--ray" and follower.startswith("-") else argument
        for argument, follower in zip(arguments, followers, strict=False)
    ]
