"""The entry point. Each subcommand is the function `command` in the module of its name."""

import importlib
import importlib.metadata
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from card_envs import CardEnvsError
from card_envs.engine.jit import on_first_compilation
from card_experiments.cli.common import err
from card_experiments.cli.scale import with_ray_address

COMMANDS = (
    "train",
    "eval",
    "tournament",
    "exploit",
    "balance",
    "record",
    "play",
    "replay",
    "bench",
)
BAD_INPUT, INTERRUPTED = 2, 130


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"card-envs {importlib.metadata.version('card-envs')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train, measure, analyse and play the card games Survive! and Supply."""


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """The command line. Only the subcommand asked for is imported, so that it starts quickly."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        app.command(name)(importlib.import_module(f"card_experiments.cli.{name}").command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    # An agent given as module:attribute may live in the working directory.
    sys.path.append(str(Path.cwd()))
    try:
        with on_first_compilation(lambda: err.print("Compiling; later runs start at once.")):
            build_app(arguments)(with_ray_address(arguments), prog_name="card-envs")
    except CardEnvsError as error:
        err.print(f"Error: {error}", style="red", soft_wrap=True)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
