"""The Python side of a game: all that code outside its folder may know of it."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from card_envs.engine.layout import Encoding
from card_envs.engine.options import Option, Options
from card_envs.engine.reading import Position

Record = Any  # one game's state, as a numpy record whose fields are attributes


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    title: str
    state: np.dtype[np.void]  # has a field for each option
    options: tuple[Option, ...]
    presets: Mapping[str, Options]
    players: Callable[[Options], int]
    encodings: Callable[[Options], tuple[Encoding, ...]]
    move_name: Callable[[Record, int], str]
    pass_action: int  # the id of `end`, for interfaces that must offer a move in a finished game
    write_position: Callable[[Record], Position]
    read_position: Callable[[Record, Position], None]
    check_options: Callable[[Options], None] = lambda options: None
    # A game that shuffles during play reports each outcome, and lets a replay impose it.
    last_shuffle: Callable[[Record], list[str] | None] = lambda record: None
    impose_shuffle: Callable[[Record, list[int]], None] = lambda record, cards: None

    def module(self, name: str) -> ModuleType:
        """One of the modules that every game's folder has, imported on first use."""
        return importlib.import_module(f"card_envs.games.{self.name}.{name}")
