"""The entry point. Each subcommand is the function `command` in the module of its name."""

import atexit
import functools
import gc
import importlib
import io
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import card_envs
from card_envs import CardEnvsError
from card_envs.engine.jit import on_first_compilation
from card_envs.rendering.consoles import STAND_INS
from card_experiments.cli.common import err, with_ray_address
from card_experiments.reporting import say

COMMANDS = (
    "train", "eval", "tournament", "exploit", "equilibrium", "balance", "record",
    "play", "replay", "advise", "review", "check", "bench",
)  # fmt: skip
BAD_INPUT, INTERRUPTED = 2, 130


class _PlainHelp:
    """Typer labels a flag `<bool>`, though it takes no value, and a repeatable one `<list>`."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
            elif parameter.multiple and parameter.metavar is None:
                parameter.metavar = parameter.name.upper()
        return parameters


class _Command(_PlainHelp, TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as stop:  # which Typer would end in silence
            for note in getattr(stop, "__notes__", ()):
                say(err, note)
            raise


class _Group(_PlainHelp, TyperGroup):
    pass


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"card-envs {card_envs.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train, measure, analyse and play the card games Survive! and Supply."""


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """The command line. Only the subcommand asked for is imported, so that it starts quickly."""
    app = typer.Typer(
        cls=_Group, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
    )
    app.callback()(_root)
    for name in [name for name in COMMANDS if name in arguments[:1]] or COMMANDS:
        module = importlib.import_module(f"card_experiments.cli.{name}")
        app.command(name, cls=_Command)(module.command)
    return app


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    """Each once, and without the line of our code that gave it."""
    note = functools.cache(lambda text: say(err, f"Note: {text}", "yellow"))
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(str(message))
        yield


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # Python would walk all of numba's objects many times as they are made, and again at exit.
        gc.set_threshold(50_000, 20, 20)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=STAND_INS)
    # An agent given as module:attribute may live in the working directory.
    sys.path.append(str(Path.cwd()))
    try:
        with (
            on_first_compilation(lambda: err.print("Compiling; later runs start at once.")),
            _warnings_as_notes(),
        ):
            build_app(arguments)(with_ray_address(arguments), prog_name="card-envs")
    except CardEnvsError as error:
        say(err, "Error: " + " ".join(str(error).splitlines()), "red")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
