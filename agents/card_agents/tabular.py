"""An agent that looks its moves' probabilities up by information state, and its file."""

import hashlib
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from card_agents.agent import Agent
from card_agents.networks.checkpoint import file_of, pack_tensors, parse_tensors
from card_envs import CardEnvsError
from card_envs.declaring.information import InformationStates
from card_envs.declaring.stored_definitions import has_other_code, other_code
from card_envs.engine.reading import require
from card_envs.engine.state import Array
from card_envs.engine.streams import branch_seeds
from card_envs.errors import quoted
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_envs.storage.files import PathLike, read_bytes

FORMAT_VERSION = 1
MAX_BYTES = 2**29
UNKNOWN = -1


class StrategyTable(NamedTuple):
    """An entry for each information state, and among `probabilities` one for each legal move."""

    keys: Array
    views: Array  # the key of what the seat sees at that moment, which may forget things
    firsts: Array  # where its probabilities start; one more entry ends the last
    probabilities: Array


class TabularAgent(Agent):
    """It draws its moves from a strategy for one set of rules."""

    def __init__(
        self, name: str, rules: Ruleset, table: StrategyTable, sha256: str | None = None
    ) -> None:
        super().__init__(name, rules.game.name)
        self.rules, self.table = rules, table
        self._sha256 = sha256 or hashlib.sha256(self.to_bytes()).hexdigest()
        self._by_key, self._by_view = _Index(table.keys), _Index(table.views)
        _, places, counts = np.unique(table.views, return_inverse=True, return_counts=True)
        self._needs_past = counts[places] > 1
        self.remembers = bool(self._needs_past.any())
        self.seconds_per_move = 2e-5 if self.remembers else Agent.seconds_per_move

    def identity(self) -> dict[str, Any]:
        return {**super().identity(), "sha256": self._sha256}

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        try:
            has_other_code(self.rules.game.definition, rules.game)
        except CardEnvsError as error:
            raise CardEnvsError(f"cannot use agent {self.name!r}: {error}") from None
        require(
            dict(rules) == dict(self.rules),
            f"agent {self.name!r} is a strategy for {self.rules}, and cannot play {rules}. "
            "Set the same options, with --rule or as keywords",
        )

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        totals = self.strategy(games, rows, seeds).cumsum(axis=1)
        drawn = branch_seeds(seeds, "move", 1)[:, 0] // 2**10 / 2**53 * totals[:, -1]
        moves = (totals <= drawn[:, None]).sum(axis=1)
        return games.legal_ids(games.rules.encoding("moves"), rows, moves)

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        width = games.rules.encoding("moves").actions
        return self._chances(self._entries(games, rows), games.count_moves(rows), width)

    def chances_at(self, keys: Array, counts: Array) -> Array:
        """As `strategy`, for the information states with these keys and counts of legal moves."""
        return self._chances(self._by_key.find(keys), counts, counts.max())

    def _chances(self, entries: Array, counts: Array, width: int) -> Array:
        moves, counts = np.arange(width), counts[:, None]
        stored = self.table.probabilities.take(
            self.table.firsts[entries, None] + moves, mode="clip"
        )
        if (entries == UNKNOWN).any():
            warnings.warn(
                f"agent {self.name!r} met a position that its strategy lacks, and moved at random",
                stacklevel=1,
            )
        return np.where(entries[:, None] == UNKNOWN, 1 / counts, stored) * (moves < counts)

    def _entries(self, games: GameArray, rows: Array) -> Array:
        information, seats = InformationStates(games.rules), games.to_move(rows)
        views = information.views(games.take(rows).states)
        entries = self._by_view.find(views[np.arange(len(rows)), seats])
        unsure = np.flatnonzero(self._needs_past[entries] & (entries != UNKNOWN))
        if len(unsure):
            keys = self._replayed_keys(information, games, rows[unsure], views[unsure])
            entries[unsure] = self._by_key.find(keys[np.arange(len(unsure)), seats[unsure]])
        return entries

    def _replayed_keys(
        self, information: InformationStates, games: GameArray, rows: Array, views: Array
    ) -> Array:
        """A game's fields have forgotten something that the seat knows, so it is played again."""
        pasts = [games.history(row) for row in rows.tolist()]
        problem = (
            f"agent {self.name!r} must follow this game from its deal, because the fields of "
            f"{games.rules} forget something that a seat has seen or done. Give it a dealt "
            "Table, or a Batch with keep_history=True; it cannot play out or start from a position"
        )
        if games.seeds is None or games.starts is not None or (games.seeds[rows] < 0).any():
            raise CardEnvsError(problem)
        ids = {name: action for action, name in enumerate(games.rules.game.move_names)}
        made = [[ids[name] for _, name in past.moves()] if past else [] for past in pasts]
        lengths = np.array([*map(len, made)])
        actions = np.array([own + [0] * (lengths.max() - len(own)) for own in made], np.int64)
        again, keys = information.replayed(games.seeds[rows], actions, lengths)
        require(np.array_equal(information.views(again.states), views), problem)
        return keys

    def to_bytes(self) -> bytes:
        about = {
            "strategy_version": FORMAT_VERSION,
            "game": self.game,
            "rules": dict(self.rules),
            "definition": self.rules.game.definition,
        }
        return pack_tensors(self.table._asdict(), about)


class _Index:
    def __init__(self, keys: Array) -> None:
        self._order = keys.argsort(kind="stable")
        self._sorted = keys[self._order]

    def find(self, keys: Array) -> Array:
        """The place of each, or UNKNOWN."""
        places = self._sorted.searchsorted(keys).clip(max=len(self._sorted) - 1)
        return np.where(self._sorted[places] == keys, self._order[places], UNKNOWN)


def is_strategy_file(path: PathLike) -> bool:
    """Whether it is one, by its header. Reading it as a checkpoint explains any other fault."""
    try:
        with safe_open(file_of(path), "numpy") as file:
            return "strategy_version" in str(file.metadata())[:200]
    except (SafetensorError, OSError):
        return False


def read_strategy(path: Path, name: str) -> TabularAgent:
    file = file_of(path)
    data = read_bytes(file, MAX_BYTES)
    try:
        tensors, about = parse_tensors(data)
        require(
            about.get("strategy_version") == FORMAT_VERSION,
            f"it has format version {quoted(about.get('strategy_version'))}, and this release of "
            f"card-envs reads version {FORMAT_VERSION}",
        )
        game = find_game(about.get("game", ""))
        if has_other_code(about.get("definition"), game):
            warnings.warn(f"{file}: {other_code(game)}", stacklevel=1)
        rules = Ruleset(game, about.get("rules"))
        require(tensors.keys() == set(StrategyTable._fields), "it lacks the tables of a strategy")
    except CardEnvsError as error:
        raise CardEnvsError(f"cannot load the agent {file}: {error}") from None
    return TabularAgent(name, rules, StrategyTable(**tensors), hashlib.sha256(data).hexdigest())
