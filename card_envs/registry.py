"""The games that the suite knows, and all that code outside a game's folder may know of one."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from card_envs.engine.columns import ColumnSource
from card_envs.engine.deck import STANDARD_DECK, Deck
from card_envs.engine.layout import Encoding
from card_envs.engine.notation import clean_move
from card_envs.engine.options import Option, Options
from card_envs.engine.outcome import Outcome
from card_envs.engine.reading import Position
from card_envs.engine.state import Record
from card_envs.errors import CardEnvsError, one_of
from card_envs.rendering.viewpoint import Looks

NAME = re.compile("[a-z][a-z0-9_]{0,39}")
CLASSICS = {  # the module of each, which is imported when the game is first asked for
    name: f"card_envs.games.{name}" for name in ("leduc", "hearts", "spades", "hanabi", "blackjack")
}


@dataclass(frozen=True, eq=False)
class Game:
    """A registered game, apart from its kernels, which the type of its `state` selects."""

    name: str
    title: str
    state: np.dtype[np.void]  # has a field for each option
    options: tuple[Option, ...]
    presets: Mapping[str, Options]
    most_players: int  # and the only number of them, unless there is an option "players"
    encodings: Callable[[Options], tuple[Encoding, ...]]
    move_names: tuple[str, ...]
    write_position: Callable[[Record], Position]
    read_position: Callable[[Record, Position], None]
    deal_view: Callable[[Position, int], Position]  # a position that fits a typed view, by a seed
    looks: Looks
    columns: ColumnSource
    outcome: Outcome  # with the most players
    deck: Deck = STANDARD_DECK
    pass_action: int = 0  # for interfaces that must offer a move in a finished game
    secret_moves: Mapping[str, str] = field(default_factory=dict)  # what the others hear of each
    check_options: Callable[[Options], None] = lambda options: None
    # A game that shuffles during play reports each outcome, and lets a replay impose it.
    last_shuffle: Callable[[Record], list[str] | None] = lambda record: None
    impose_shuffle: Callable[[Record, list[int]], None] = lambda record, cards: None
    files: frozenset[str] = frozenset()  # in which a user's functions are written
    definition: Mapping[str, Any] | None = None  # what stored files record of a user's game
    # How a pickle carries a user's game to a worker. A shipped one goes by its name.
    carried: Callable[[], tuple[Any, ...]] | None = None
    declared: Any = None  # what a user's game was compiled from
    is_classic: bool = False
    agents: dict[str, Any] = field(default_factory=dict)  # a parcel of each that a user registered

    @property
    def argument(self) -> str:
        """What stands for it on the command line."""
        return GAME_FILES.get(self.name, self.name)

    def heard(self, move: str) -> str:
        """A move's name, as far as every seat may know it."""
        return self.secret_moves.get(move, move)

    def spelling(self, typed: str) -> str:
        """A typed move as `legal_moves()` would spell it."""
        cleaned = clean_move(typed[:100])
        return cleaned if self.deck.is_standard else self._spellings.get(cleaned, cleaned)

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        return {clean_move(name): name for name in self.move_names}

    def __reduce__(self) -> tuple[Any, ...]:
        maker = self.carried() if self.carried else (find_game, (self.name,))
        return *maker, self.agents or None

    def __setstate__(self, agents: Mapping[str, Any]) -> None:
        for name, parcel in agents.items():
            if name not in self.agents or self.agents[name].time < parcel.time:
                self.agents[name] = parcel


GAMES: dict[str, Game] = {}
GAME_FILES: dict[str, str] = {}  # the path of each game that was loaded from one
# Each is called with a name before it is looked up, and may register that game.
PROVIDERS: list[Callable[[str], None]] = []


class _SpecName(str):
    """A game's name in an environment's spec. A pickle of the spec carries the game along."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _name_of, (GAMES.get(self), str(self))

    def __deepcopy__(self, memo: object) -> str:
        return self


def _name_of(game: Game | None, name: str) -> str:
    """`game` is only there to be unpickled, which registers it."""
    return _SpecName(name)


def register(game: Game) -> None:
    GAMES[game.name] = game
    register_environments(game.name)


def register_environments(name: str) -> None:
    """Entry points are text, so nothing more is imported until an environment is made."""
    if (env_id := f"card_envs/{name.capitalize()}-v0") in gymnasium.registry:
        return
    is_shipped = name in GAMES and not GAMES[name].carried
    kwargs = {"game": name if is_shipped else _SpecName(name)}
    for kind, entry_point in (("aec", "CardAECEnv"), ("parallel", "CardParallelEnv")):
        path = f"card_envs.adapters.pettingzoo.{kind}:{entry_point}"
        pettingzoo.register(kind, f"card_envs/{name}-v0", path, kwargs=kwargs)
    gymnasium.register(
        env_id,
        entry_point="card_agents.gymnasium_envs:CardEnv",
        vector_entry_point="card_agents.gymnasium_envs:CardVectorEnv",
        kwargs=kwargs,
    )


def game_names() -> list[str]:
    return [*dict.fromkeys([*GAMES, *CLASSICS])]


def find_game(name: object) -> Game:
    """The game with this name or title."""
    cleaned = name.strip().rstrip("!") if isinstance(name, str) else name
    if isinstance(cleaned, str) and NAME.fullmatch(wanted := cleaned.lower()):
        if wanted in GAMES and not GAMES[wanted].carried:
            return GAMES[wanted]
        for provide in PROVIDERS:
            provide(wanted)
    try:
        return GAMES[one_of("game", cleaned, game_names())]
    except CardEnvsError as error:
        raise CardEnvsError(
            f"{error}. A game of your own must be registered first: import its file, or on the "
            "command line give its path as GAME, or as --game if the command takes no GAME"
        ) from None
