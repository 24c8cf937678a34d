"""The games that the suite knows, and all that code outside a game's folder may know of one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import gymnasium
import numpy as np
import pettingzoo

from card_envs.engine.columns import ColumnSource
from card_envs.engine.layout import Encoding
from card_envs.engine.options import Option, Options
from card_envs.engine.reading import Position
from card_envs.engine.state import Record
from card_envs.errors import one_of
from card_envs.rendering.viewpoint import Looks


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    title: str
    state: np.dtype[np.void]  # has a field for each option
    options: tuple[Option, ...]
    presets: Mapping[str, Options]
    players: Callable[[Options], int]
    encodings: Callable[[Options], tuple[Encoding, ...]]
    move_names: tuple[str, ...]
    pass_action: int  # the id of `end`, for interfaces that must offer a move in a finished game
    write_position: Callable[[Record], Position]
    read_position: Callable[[Record, Position], None]
    deal_view: Callable[[Position, int], Position]  # a position that fits a typed view, by a seed
    looks: Looks
    columns: ColumnSource
    check_options: Callable[[Options], None] = lambda options: None
    # A game that shuffles during play reports each outcome, and lets a replay impose it.
    last_shuffle: Callable[[Record], list[str] | None] = lambda record: None
    impose_shuffle: Callable[[Record, list[int]], None] = lambda record, cards: None


GAMES: dict[str, Game] = {}


def register(game: Game) -> None:
    """Entry points are text, so nothing more is imported until an environment is made."""
    GAMES[game.name], kwargs = game, {"game": game.name}
    for kind, entry_point in (("aec", "CardAECEnv"), ("parallel", "CardParallelEnv")):
        path = f"card_envs.adapters.pettingzoo.{kind}:{entry_point}"
        pettingzoo.register(kind, f"card_envs/{game.name}-v0", path, kwargs=kwargs)
    gymnasium.register(
        f"card_envs/{game.name.capitalize()}-v0",
        entry_point="card_agents.gymnasium_envs:CardEnv",
        vector_entry_point="card_agents.gymnasium_envs:CardVectorEnv",
        kwargs=kwargs,
    )


def find_game(name: object) -> Game:
    """The game with this name or title."""
    return GAMES[one_of("game", name.strip().rstrip("!") if isinstance(name, str) else name, GAMES)]
