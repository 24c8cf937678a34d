"""Serving the table on loopback until the command is stopped."""

import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from rich.console import Console
from rich.text import Text

from card_envs.errors import CardEnvsError, whole_number
from card_experiments.play import tabs
from card_experiments.play.host import Host
from card_experiments.play.saving import Archive, always_ending_with
from card_experiments.play.server import OpenGames, create_app


def serve(host: Host, archive: Archive, port: int, open_browser: bool, console: Console) -> None:
    """Port 0 is the last one, where a tab may be waiting, or else any free one."""
    try:
        listener = _listener(whole_number("--port", port, 0, 65535))
    except OSError as error:
        raise CardEnvsError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port"
        ) from None
    games = OpenGames(host, archive)
    tabs.note_port(listener.getsockname()[1])
    config = uvicorn.Config(create_app(host, games), log_level="warning", lifespan="off")
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"

    def save_games() -> None:
        played = [sitting for sitting in games.sittings.values() if sitting.has_been_played]
        # All are saved before any printing, which fails if the terminal has gone.
        messages = [archive.save_for_good(s) for s in dict.fromkeys([*archive.paths, *played])]
        for message in messages:
            console.print(Text(message), soft_wrap=True)

    with listener, always_ending_with(save_games):
        console.print(f"The table is at {address} (Ctrl-C stops it)", soft_wrap=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(config).run([listener])


def _listener(port: int) -> socket.socket:
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", port or tabs.last_port()))
    return socket.create_server(("127.0.0.1", port))
