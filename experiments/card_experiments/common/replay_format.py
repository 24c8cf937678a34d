"""The replay file: its layout, and the checks that need no game to be played."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from card_envs.engine.reading import Position, read_list, read_object, require
from card_envs.errors import one_of, quoted, whole_number

FORMAT, VERSION = "card-envs replay", 3  # 2 added the definition of a user's game, and 3 faults
FAULTS = ILLEGAL, EXCEPTION, TIMEOUT = "illegal", "exception", "timeout"
MAX_BYTES = 16 * 2**20


class SavedMove(NamedTuple):
    move: str
    shuffle: list[str] | None = None  # the outcome of the reshuffle that the move caused


class Fault(NamedTuple):
    """A decision for which an agent gave no legal move."""

    at: int  # the moves made before it
    seat: int
    kind: str  # one of FAULTS
    detail: str
    ruling: str  # "random": the next move was drawn for it; "forfeit": the game ended


@dataclass(frozen=True)
class Contents:
    agents: list[str]
    start: Position
    steps: list[SavedMove]
    result: dict[str, Any] | None  # None while the game is on
    definition: Mapping[str, Any] | None = None
    faults: Sequence[Fault] = ()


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
        head |= {"version": 2, "definition": contents.definition}
    if contents.faults:
        head |= {"version": 3, "faults": [fault._asdict() for fault in contents.faults]}
    lines = "".join(f' "{key}": {json.dumps(value)},\n' for key, value in head.items())
    entries = (step.move if step.shuffle is None else step._asdict() for step in contents.steps)
    moves = ",".join(f"\n  {json.dumps(entry)}" for entry in entries)
    return f'{{\n{lines} "moves": [{moves}\n ]\n}}\n'


def from_json(document: object) -> Contents:
    _check_version(document)
    keys = ("format", "version", "agents", "result", "start", "moves")
    found = read_object("a replay", document, keys, ["definition", "faults"])
    entries = read_list("moves", found["moves"])
    return Contents(
        agents=read_list("agents", found["agents"]),
        start=found["start"],
        steps=[_read_step(number, entry) for number, entry in enumerate(entries, 1)],
        result=_read_result(found["result"]),
        definition=found.get("definition"),
        faults=[*map(_read_fault, read_list("faults", found.get("faults", [])))],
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


def _read_fault(entry: object) -> Fault:
    found = read_object("a fault", entry, Fault._fields)
    detail = found["detail"]
    require(isinstance(detail, str), f"a fault's detail must be text, not {quoted(detail)}")
    return Fault(
        whole_number("a fault's 'at'", found["at"], 0, 10**9),
        whole_number("a fault's seat", found["seat"], 0, 99),
        one_of("kind of fault", found["kind"], FAULTS),
        detail,
        one_of("ruling", found["ruling"], ("forfeit", "random")),
    )


def _read_result(result: object) -> dict[str, Any] | None:
    if result is None:
        return None
    found = read_object("result", result, ("returns", "truncated"))
    returns = read_list("returns", found["returns"])
    in_range = all(isinstance(reward, int | float) and abs(reward) < 1e300 for reward in returns)
    require(in_range, f"returns must be numbers, not {quoted(returns)}")
    return found
