"""What an open tab needs to outlive its command: the same port, and the way to its game.

The notes lie in the cache folder. Losing one loses no game, so a failure to write is let pass.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

from card_envs.engine.cache import cache_root
from card_envs.errors import CardEnvsError
from card_envs.storage.files import read_json, write_file
from card_experiments.play.sitting import Sitting
from card_experiments.replays import Replay

MAX_NOTES = 1000


def folder() -> Path:
    return cache_root() / "tabs"


def note_port(port: int) -> None:
    with suppress(CardEnvsError):
        write_file(folder() / "port", str(port))


def last_port() -> int:
    """0, which is any free one, if none is known."""
    with suppress(CardEnvsError):
        port = read_json(folder() / "port")
        if isinstance(port, int) and 0 < port < 2**16:
            return port
    return 0


def note_game(game_id: str, sitting: Sitting, file: Path | None) -> None:
    """The game's file; or the deal itself, while it has none."""
    note = json.dumps(str(file.absolute())) if file else sitting.replay().to_json()
    with suppress(CardEnvsError, OSError):
        write_file(folder() / f"{game_id}.json", note)
        notes = sorted(folder().glob("*.json"), key=lambda path: path.stat().st_mtime)
        for old in notes[:-MAX_NOTES]:
            old.unlink()


def noted_game(game_id: str) -> Replay | None:
    """Its `file` is None if it has none yet."""
    path = folder() / f"{game_id}.json"
    if not re.fullmatch(r"[\w-]{1,64}", game_id, re.ASCII) or not path.is_file():
        return None
    if isinstance(note := read_json(path), str):
        return Replay.load(note)
    deal = Replay.from_document(note, path)
    deal.file = None
    return deal
