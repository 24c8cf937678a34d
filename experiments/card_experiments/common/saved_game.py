"""One game, from its starting position to its latest move."""

import itertools
import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from card_envs import Table
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import require
from card_envs.errors import CardEnvsError, printable, quoted, whole_number
from card_envs.ruleset import Ruleset
from card_envs.seam import table_from
from card_envs.storage.files import PathLike, parse_json, read_bytes, write_file
from card_envs.table import game_of
from card_experiments.common import replay_format
from card_experiments.common.replay_format import Fault, SavedMove

HUMAN = "human"  # the agent of a person's seat
UNKNOWN = "unknown"  # the agent of a seat that was given no name
_LONGEST_NAME = 40


class SavedGame:
    """A game's starting position, moves and reshuffles, which replay it without a seed.

    `start` is the table before the first move, and is left as it is. The moves are played on a
    copy of it, so a copy taken before the real game meets the same reshuffles. `agents` has a
    name for each seat. `faults` mark where an agent gave no legal move.
    """

    viewer: int | None = None  # in a typed game: the only seat whose view is not a guess
    lacking = ""  # in a typed game that stops short of the viewer's last draw: what to add

    def __init__(
        self,
        start: Table,
        moves: Iterable[str | SavedMove] = (),
        agents: Sequence[str] | None = None,
        faults: Iterable[Fault] = (),
    ) -> None:
        self.game, self.rules = start.game, start.rules
        self.agents = _checked_names(agents, start.players)
        self._game, self._start = Ruleset.of(start.rules).game, start.position()
        table = start.copy()
        self._steps = [_play(table, number, move) for number, move in enumerate(moves, 1)]
        self._result = _result_of(table)
        self.file: PathLike | None = None  # that it was read from
        self.faults = tuple(faults)
        self._check_faults()

    def _check_faults(self) -> None:
        movers = [table.to_move for table in self.tables()] if self.faults else []
        for at, seat, _, _, ruling in self.faults:
            last = len(self._steps)
            fits = at == last if ruling == "forfeit" else at < last
            require(
                fits and movers[at] == seat,
                f"seat {seat} cannot have had a fault ({ruling}) after {at:,} of {last:,} moves",
            )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file, and check every move and the result against the rules."""
        data = read_bytes(path, replay_format.MAX_BYTES)
        require(
            not re.search(rb"(?im)^players *[:=]", data[:2000]),
            f"{path} is a typed game, which lacks the hidden cards: only review and advise take it",
        )
        return cls.from_document(parse_json(data, path), path)

    @classmethod
    def from_document(cls, document: object, path: PathLike) -> Self:
        """The replay in a file's JSON, which has been read already."""
        change = ""
        try:
            contents = replay_format.from_json(document)
            game = game_of("position", contents.start)
            if has_other_code(contents.definition, game):
                change = f"{other_code(game)}, and "
            start = Table.from_position(contents.start)
            replay = cls(start, contents.steps, contents.agents, contents.faults)
            _check_result(contents.result, replay._result, len(contents.steps))
        except CardEnvsError as error:
            raise CardEnvsError(f"{path}: {change}{error}") from None
        if change:
            warnings.warn(f"{path}: {change}it is played by the present rules", stacklevel=1)
        replay.file = path
        return replay

    def save(self, path: PathLike) -> None:
        """Write the replay as JSON. It replaces any file at `path`."""
        write_file(path, self.to_json())

    def to_json(self) -> str:
        """The text of the file."""
        game = list(self.agents), self._start, self._steps, self._result
        contents = replay_format.Contents(*game, self._game.definition, self.faults)
        return replay_format.to_text(contents)

    @property
    def moves(self) -> list[str]:
        """The names of the moves, in the order in which they were made."""
        return [step.move for step in self._steps]

    def place_of(self, step: int) -> str:
        """How a reader finds the move that follows `step` others."""
        return f"Move {step + 1}"

    def table(self, at: int | None = None, seed: int = 0) -> Table:
        """The table after `at` moves, by default all. `seed` decides its later reshuffles."""
        last = len(self._steps)
        at = last if at is None else whole_number("the number of moves", at, 0, last)
        return next(itertools.islice(self.tables(seed), at, None))

    def tables(self, seed: int = 0) -> Iterator[Table]:
        """The table at the start and after each move, each one a copy of its own."""
        table = table_from(self._start, self._game, seed)
        yield table.copy()
        for move, shuffle in self._steps:
            table.play(move, shuffle=shuffle)
            yield table.copy()

    def __repr__(self) -> str:
        return f"<Replay of {self.rules}: {len(self._steps)} moves by {list(self.agents)}>"


def short_name(agent: str) -> str:
    """An agent's name that is safe to print, and short. Of a long path, the end says most."""
    name = printable(agent.strip()[-_LONGEST_NAME - 1 :]) or UNKNOWN
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def seat_names(agents: Sequence[str]) -> list[str]:
    """Each agent's name, with its seat if it has several."""
    names = [short_name(agent) for agent in agents]
    return [f"{name} {seat}" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def fault_notes(replay: SavedGame, ruling: str) -> dict[int, str]:
    """A sentence for each fault with this ruling, by the moves made before it."""
    names = seat_names(replay.agents)
    sequel = "so it forfeits" if ruling == "forfeit" else "so this move was drawn at random"
    return {
        fault.at: f"{names[fault.seat]} {printable(fault.detail[:300])}, {sequel}."
        for fault in replay.faults
        if fault.ruling == ruling
    }


def _checked_names(agents: Sequence[str] | None, players: int) -> tuple[str, ...]:
    names = (UNKNOWN,) * players if agents is None else agents
    require(
        not isinstance(names, str)
        and len(names) == players
        and all(isinstance(name, str) for name in names),
        f"agents must be {players} names, one for each seat, not {quoted(agents)}",
    )
    return tuple(names)


def _play(table: Table, number: int, move: str | SavedMove) -> SavedMove:
    """Make a move. A SavedMove is a recorded one, which must state its reshuffle if it has one."""
    name, shuffle = move if isinstance(move, SavedMove) else (move, None)
    try:
        require(isinstance(name, str), f"expected a move's name, not {quoted(name)}")
        table.play(name, shuffle=shuffle)
        played = SavedMove(Ruleset.of(table.rules).game.spelling(name), table.last_shuffle())
        if isinstance(move, SavedMove) and shuffle is None:
            require(played.shuffle is None, f"{played.move!r} reshuffles, but has no 'shuffle'")
    except CardEnvsError as error:
        raise type(error)(f"move {number}: {error}") from None
    return played


def _result_of(table: Table) -> dict[str, Any] | None:
    if table.to_move is not None:
        return None
    returns = [round(float(reward), 6) for reward in table.returns()]
    return {"returns": returns, "truncated": bool(table.truncated)}


def _check_result(stated: dict[str, Any] | None, found: dict[str, Any] | None, moves: int) -> None:
    if stated is None:
        return
    if found is None:
        raise CardEnvsError(
            f"the replay is cut short: it has a result, but the game is still on after move "
            f'{moves}. To keep it as an unfinished game, set "result" to null'
        )
    pairs = itertools.zip_longest(stated["returns"], found["returns"], fillvalue=math.nan)
    agrees = all(math.isclose(*pair, abs_tol=1e-4) for pair in pairs)
    require(
        agrees and stated["truncated"] == found["truncated"],
        f"the result is not the one that move {moves} leads to, which is {json.dumps(found)}",
    )
