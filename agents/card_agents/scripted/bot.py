"""A scripted bot rates each legal move by its style, and makes the best.

A style is a named tuple of weights, so a new or retuned bot compiles nothing. A bot has one for
each stage of the game. A user's rating of moves takes the place of a style.
"""

import inspect
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from card_agents.agent import Agent
from card_envs.declaring.guards import FunctionError
from card_envs.declaring.move_ratings import Rating
from card_envs.engine import hooks
from card_envs.engine.intrinsics import spare_record
from card_envs.engine.jit import entry_point, hook, kernel
from card_envs.engine.plain import in_python
from card_envs.engine.reading import require
from card_envs.engine.state import Array, GameState, States
from card_envs.engine.streams import advanced, number_below
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray


@hook
def stage(game: GameState) -> int:
    """Which of a bot's styles applies, judged from the mover's view.

    The stages of a game's preset follow the others. A bot with no styles for them starts over.
    """
    return 0


@hook
def appeal(game: GameState, action: int, style: Any) -> float:
    """How much a style likes a legal move, judged from the mover's view."""
    return hooks.rating(style, game, action)


def read_styles(path: Path, style: type) -> list[Any]:
    """A tuned bot's style for each stage, in order."""
    return [style(**weights) for weights in json.loads(path.read_bytes()).values()]


def is_rating(function: object) -> bool:
    """Like a game's own functions, a rating of moves takes `game` first."""
    function = getattr(function, "py_func", function)
    return inspect.isfunction(function) and [*inspect.signature(function).parameters][:1] == [
        "game"
    ]


def style_table(styles: Sequence[Any]) -> Array:
    """Styles as records with the same field names, which kernels take at no cost."""
    return np.array([tuple(s) for s in styles], [(name, np.float64) for name in styles[0]._fields])


@kernel
def style_now(game: GameState, styles: Array) -> Any:
    return styles[stage(game) % len(styles) if len(styles) > 1 else 0]


@kernel
def best_move(game: GameState, styles: Array, stream: int) -> int:
    """The move of most appeal; among equals, any."""
    action = best = hooks.next_legal(game, hooks.NO_ACTION)
    if hooks.count_legal(game) == 1:
        return action
    style, most, equals = style_now(game, styles), -np.inf, 0
    seen = hooks.as_seen(game, spare_record(game))
    while action != hooks.NO_ACTION:
        liking = appeal(seen, action, style)
        if liking > most:
            best, most, equals = action, liking, 1
        elif liking == most:
            equals, stream = equals + 1, advanced(stream)
            best = action if number_below(stream, equals) == 0 else best
        action = hooks.next_legal(game, action)
    return best


@entry_point
def _best_moves(states: States, rows: Array, seeds: Array, styles: Array, actions: Array) -> None:
    for index in range(len(rows)):
        actions[index] = best_move(states[rows[index]], styles, seeds[index])


@entry_point
def _rate_moves(states: States, rows: Array, styles: Array, ratings: Array) -> None:
    for index in range(len(rows)):
        game = states[rows[index]]
        seen, style = hooks.as_seen(game, spare_record(game)), style_now(game, styles)
        for move in range(hooks.count_legal(game)):
            ratings[index, move] = appeal(seen, hooks.nth_legal(game, move), style)


def _explaining(function: Callable[..., None], *arguments: Any) -> None:
    try:
        function(*arguments)
    except FunctionError:  # plain Python tells the cause and the line
        in_python(function)(*arguments)
        raise


class Bot(Agent):
    def __init__(self, name: str, game: str, styles: Sequence[Any] | Rating) -> None:
        """`styles` holds one style for the whole game, or one for each stage."""
        super().__init__(name, game)
        self._rating = styles if isinstance(styles, Rating) else None
        self.styles = styles.mark if isinstance(styles, Rating) else style_table(styles)
        # A worker that unpickles this imports the style's module, and with it the game's `appeal`.
        self._style_type = None if isinstance(styles, Rating) else type(styles[0])

    def identity(self) -> dict[str, Any]:
        return super().identity() | ({"code": self._rating.code} if self._rating else {})

    def check(self, rules: Ruleset) -> None:
        super().check(rules)
        require(
            not self._rating or self._rating.state == rules.game.state,
            f"agent {self.name!r} was compiled for other rules of {rules}: load it again",
        )

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        _explaining(_best_moves, games.states, rows, seeds, self.styles, actions)
        return actions

    def strategy(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        ratings = np.full((len(rows), games.rules.encoding("moves").actions), np.nan)
        _explaining(_rate_moves, games.states, rows, self.styles, ratings)
        is_best = ratings == np.fmax.reduce(ratings, axis=1, keepdims=True)
        is_best[:, 0] |= ~is_best.any(axis=1)  # as in `best_move`, if every rating is NaN
        return np.asarray(is_best / is_best.sum(axis=1, keepdims=True))
