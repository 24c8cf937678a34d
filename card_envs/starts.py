"""Positions that a user has chosen for games to start from."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

from card_envs.engine.reading import require
from card_envs.engine.state import States
from card_envs.errors import CardEnvsError, quoted
from card_envs.game_array import GameArray
from card_envs.registry import Game
from card_envs.ruleset import Ruleset
from card_envs.storage.files import PathLike, read_json
from card_envs.table import Table

MAX_POSITIONS, MAX_BYTES = 100_000, 2**28

# Positions or tables, one of those, or a JSON file that holds one position or a list.
Positions = Iterable[Mapping[str, Any] | Table] | Mapping[str, Any] | Table | PathLike | None


def read_starts(
    game: str | Game, options: Mapping[str, Any], positions: Positions
) -> tuple[Ruleset, States | None]:
    """The rules, and any positions as states. Those bring their rules, which `options` must fit."""
    if positions is None:
        return Ruleset(game, options), None
    source = ""
    if isinstance(positions, str | os.PathLike):
        source, positions = f" in {positions}", read_json(positions, MAX_BYTES)
    given: Any = [positions] if isinstance(positions, Mapping | Table) else positions
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    require(is_list, f"positions{source} must be a list of positions, not {quoted(given)}")
    listed = list(itertools.islice(given, MAX_POSITIONS + 1))
    require(1 <= len(listed) <= MAX_POSITIONS, f"give 1 to {MAX_POSITIONS:,} positions{source}")

    plain = Ruleset(game)
    games: list[GameArray] = []
    asked = plain.read_changes(options)
    for number, given in enumerate(listed):
        try:
            position = given.position() if isinstance(given, Table) else given
            table = Table._read(position, 0, plain.game)
            require(table.game == plain.game.name, f"it is of {table.rules}, not of {plain}")
            if not games:
                rules = Ruleset(game, {**table.rules, **asked})
            require(table.rules == rules, f"it is of {table.rules}, and the rules are {rules}")
            require(table.to_move is not None, "it is of a finished game")
        except CardEnvsError as error:
            raise CardEnvsError(f"position {number}{source}: {error}") from None
        games.append(table._games)
    return rules, GameArray.joined(games).states
