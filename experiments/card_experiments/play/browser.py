"""Serving the table on loopback until the command is stopped."""

import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn
from rich.console import Console
from rich.text import Text

from card_envs.errors import CardEnvsError, whole_number
from card_experiments.play import saving
from card_experiments.play.host import Host
from card_experiments.play.server import OpenGames, create_app


def serve(host: Host, port: int, open_browser: bool, path: Path | None, console: Console) -> None:
    """Port 0 is any free one. On stopping, played games are saved: the newest one to `path`."""
    try:
        listener = socket.create_server(("127.0.0.1", whole_number("--port", port, 0, 65535)))
    except OSError as error:
        raise CardEnvsError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port"
        ) from None
    games = OpenGames(host)
    config = uvicorn.Config(create_app(host, games), log_level="warning", lifespan="off")
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"

    def save_games() -> None:
        played = [sitting for sitting in games.sittings.values() if sitting.has_been_played]
        # All are saved before any printing, which fails if the terminal has gone.
        messages = [saving.save_somewhere(m, path if m is played[-1] else None) for m in played]
        for message in messages:
            console.print(Text(message), soft_wrap=True)

    with listener, saving.always_ending_with(save_games):
        console.print(f"The table is at {address} (Ctrl-C stops it)", soft_wrap=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])
