"""A game from a file or from text, whether it is a replay or was typed."""

import json
from collections.abc import Iterator
from typing import Any

from card_envs import Table
from card_envs.engine.move_log import History
from card_envs.engine.reading import require
from card_envs.engine.state import copy_states
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.errors import CardEnvsError, quoted
from card_envs.seam import GameArray, table_at
from card_envs.storage.files import PathLike, parse_json, read_bytes, write_file
from card_experiments.common import replay_format
from card_experiments.common.replay_format import SavedMove
from card_experiments.common.saved_game import SavedGame
from card_experiments.common.typed_game.clauses import parse
from card_experiments.common.typed_game.following import Follower
from card_experiments.common.typed_game.hindsight import in_hindsight

MAX_CHARACTERS = 100_000


class TypedGame(SavedGame):
    """A game as the seat `viewer` saw it. At every step that seat's view is exact.

    All that it could not see is a guess which fits the text, other seats' secret moves included.
    """

    viewer: int

    def __init__(self, text: str) -> None:
        require(isinstance(text, str), f"expected the text of a game, not {quoted(text)}")
        require(
            len(text) <= MAX_CHARACTERS,
            f"a typed game has at most {MAX_CHARACTERS:,} characters, not {len(text):,}",
        )
        heading, clauses = parse(text)
        followed = Follower(heading, clauses)
        made = in_hindsight(followed.guesser, followed.steps[1:])
        self.text, self.viewer, self.agents = text, heading.viewer, tuple(heading.agents)
        self.game, self.rules = heading.rules.game.name, heading.rules.public
        self.file, self.faults = None, ()
        self._rules, self._states = heading.rules, [*(s for s, _ in made), followed.steps[-1].after]
        self._steps = [SavedMove(followed.guesser.move_name(*step)) for step in made]
        self._lines, self.lacking = followed.lines[1:], str(followed.undrawn or "")

    def place_of(self, step: int) -> str:
        return f"Line {self._lines[step]}, move {step + 1}"

    def tables(self, seed: int = 0) -> Iterator[Table]:
        stream, past = derived_seed(checked_seed(seed), "position"), History()
        for state, move in zip(self._states, [*self.moves, ""], strict=True):
            games = GameArray(self._rules, copy_states(state))
            games.states["stream"], games.pasts[0] = stream, past
            yield table_at(games, 0)
            past = past.then([(int(state["to_move"][0]), move)])

    def save(self, path: PathLike) -> None:
        """Write the text, which is all that is known of the game."""
        write_file(path, self.text)

    def to_json(self) -> str:
        raise CardEnvsError("a typed game is no replay: its hidden cards are only guessed")

    def __repr__(self) -> str:
        return f"<Typed game of {self.rules}: {len(self._steps)} moves, seen by seat {self.viewer}>"


def read_game(path: PathLike | None = None, *, text: str | None = None) -> SavedGame:
    """A replay or a typed game, from the file at `path` or from `text`."""
    require((path is None) != (text is None), "read_game takes a path or text=, and not both")
    found = read_game_or_position(path) if path is not None else _read(text, "the text")
    return found if isinstance(found, SavedGame) else SavedGame.from_document(found, path or "text")


def read_game_or_position(path: PathLike) -> Any:
    """A game, or else the JSON in the file, such as a position or a view."""
    data = read_bytes(path, replay_format.MAX_BYTES)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CardEnvsError(f"{path}: line {line} is not text in UTF-8: save it as that") from None
    found = _read(text, path)
    if isinstance(found, SavedGame):
        found.file = path
    return found


def _read(text: Any, source: PathLike) -> Any:
    if isinstance(text, str) and text.lstrip("\ufeff \t\r\n")[:1] in ("{", "["):
        document = parse_json(text.lstrip("\ufeff"), source)
        keys = [key.strip().lower() for key in document] if isinstance(document, dict) else []
        return SavedGame.from_document(document, source) if "format" in keys else document
    try:
        return TypedGame(text)
    except CardEnvsError as error:
        raise CardEnvsError(f"{source}: {error}") from None
