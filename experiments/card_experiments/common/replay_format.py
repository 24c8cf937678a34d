"""The replay file: its layout, and the checks that need no game to be played."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from card_envs.engine.reading import Position, read_list, read_object, require
from card_envs.errors import quoted, whole_number

FORMAT, VERSION = "card-envs replay", 2  # which added the definition of a user's game
MAX_BYTES = 16 * 2**20


class SavedMove(NamedTuple):
    move: str
    shuffle: list[str] | None = None  # the outcome of the reshuffle that the move caused


@dataclass(frozen=True)
class Contents:
    agents: list[str]
    start: Position
    steps: list[SavedMove]
    result: dict[str, Any] | None  # None while the game is on
    definition: Mapping[str, Any] | None = None


def to_text(contents: Contents) -> str:
    """JSON with a line for each move, so that it can be read and compared."""
    head: dict[str, Any] = {
        "format": FORMAT,
        "version": 1,  # so that earlier releases open a shipped game's replay
        "agents": contents.agents,
        "result": contents.result,
        "start": contents.start,
    }
    if contents.definition:
        head |= {"version": VERSION, "definition": contents.definition}
    lines = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
    entries = (step.move if step.shuffle is None else step._asdict() for step in contents.steps)
    moves = ",".join(f"\n  {json.dumps(entry)}" for entry in entries)
    return f'{{\n{lines} "moves": [{moves}\n ]\n}}\n'


def from_json(document: object) -> Contents:
    _check_version(document)
    keys = ("format", "version", "agents", "result", "start", "moves")
    found = read_object("a replay", document, keys, ["definition"])
    entries = read_list("moves", found["moves"])
    return Contents(
        agents=read_list("agents", found["agents"]),
        start=found["start"],
        steps=[_read_step(number, entry) for number, entry in enumerate(entries, 1)],
        result=_read_result(found["result"]),
        definition=found.get("definition"),
    )


def _check_version(document: object) -> None:
    """This comes first, since a newer version may differ in everything else."""
    items = document.items() if isinstance(document, dict) else ()
    found = {key.strip().lower(): value for key, value in items}
    stated = found.get("format")
    is_replay = isinstance(stated, str) and stated.lower().split() == FORMAT.split()
    seen = "missing" if stated is None else quoted(stated)
    require(is_replay, f"not a replay: its 'format' must be {FORMAT!r}, and is {seen}")
    version = whole_number("version", found.get("version"), 1, 10**9)
    require(
        version <= VERSION,
        f"this replay has version {version}, and this card-envs reads up to version {VERSION}; "
        "upgrade card-envs to read it",
    )


def _read_step(number: int, entry: object) -> SavedMove:
    if isinstance(entry, str):
        return SavedMove(entry)
    require(isinstance(entry, dict), f"move {number} must be a move's name, not {quoted(entry)}")
    move, shuffle = map(
        read_object(f"move {number}", entry, SavedMove._fields).get, SavedMove._fields
    )
    require(isinstance(move, str), f"move {number} must be a move's name, not {quoted(move)}")
    return SavedMove(str(move), read_list(f"the shuffle of move {number}", shuffle))


def _read_result(result: object) -> dict[str, Any] | None:
    if result is None:
        return None
    found = read_object("result", result, ("returns", "truncated"))
    returns = read_list("returns", found["returns"])
    in_range = all(isinstance(reward, int | float) and abs(reward) < 1e300 for reward in returns)
    require(in_range, f"returns must be numbers, not {quoted(returns)}")
    return found
