"""Information states: a 63-bit key for all that a seat has seen and done since the deal.

A view is what the seat sees at one moment. Its key takes in each move, as the seat heard it, and
the view after it. Stored strategies hold these keys, so the hash must never change.
"""

import functools
from typing import Any

import numpy as np

from card_envs.declaring.cells import (
    CELL,
    HOLDS_CARDS,
    KIND,
    PILE,
    VIEWERS,
    WIDTH,
    cells_of,
    place_table,
    size_at,
)
from card_envs.declaring.declaration import Declared
from card_envs.engine import features, hooks
from card_envs.engine.cards import has
from card_envs.engine.jit import entry_point, hook, implements, kernel
from card_envs.engine.state import Array, Floats, GameState, States
from card_envs.engine.streams import advanced, scrambled
from card_envs.game_array import GameArray
from card_envs.registry import Game
from card_envs.ruleset import Ruleset

DEAL = -1  # in the place of an action, and of the seat that made it


class InformationStates:
    """Computes the keys of a declared game's information states, move by move.

    Keys and views are arrays of hashes, with a row for each game and a column for each seat.
    """

    def __init__(self, rules: Ruleset) -> None:
        game, self._rules = rules.game, rules
        self.places, self.heard_names, self._overheard = _tables_of(game)
        sizes = rules.encoding("cards").size, rules.encoding("moves").head.size
        self.observation, self.summary = (np.zeros(size, np.float32) for size in sizes)

    def views(self, states: States) -> Array:
        views = np.empty((len(states), self._rules.players), np.int64)
        _write_views(states, self.places, self.observation, self.summary, views)
        return views

    def heard(self, movers: Array, actions: Array) -> Array:
        """What each seat heard of each action, as an index into `heard_names`."""
        is_own = movers[:, None] == np.arange(self._rules.players)
        return np.where(is_own, actions[:, None], self._overheard[actions, None])

    def after(self, keys: Array, heard: Array, views: Array) -> Array:
        """The keys after a move, from those before it. Before the deal, keys are 0."""
        following = np.empty(keys.shape, np.int64)
        _extend(keys.ravel(), heard.ravel(), views.ravel(), following.ravel())
        return following

    def replayed(self, seeds: Array, actions: Array, lengths: Array) -> tuple[GameArray, Array]:
        """Games that are dealt and make the first `lengths` of their actions, and their keys."""
        games = GameArray.dealt(self._rules, seeds)
        views = self.views(games.states)
        keys = self.after(np.zeros_like(views), np.full_like(views, DEAL), views)
        for move in range(lengths.max(initial=0)):
            rows = np.flatnonzero(lengths > move)
            made = actions[rows, move].astype(np.int64)
            heard = self.heard(games.to_move(rows), made)
            games.play(rows, made)
            keys[rows] = self.after(keys[rows], heard, self.views(games.take(rows).states))
        return games, keys


@functools.cache
def _tables_of(game: Game) -> tuple[Array, list[str], Array]:
    """Its places, all that can be heard, and which of that the others hear of each action."""
    implement_own_observations(game.declared)
    names = [*dict.fromkeys([*game.move_names, *game.secret_moves.values()])]
    numbers = {name: number for number, name in enumerate(names)}
    overheard = [*(numbers[game.heard(move)] for move in game.move_names), DEAL]
    return place_table(game.declared.schema), names, np.array(overheard)


@kernel
def mixed(key: int, value: int) -> int:
    return scrambled(advanced(scrambled(key)) ^ value)


@kernel
def mixed_with_floats(key: int, row: Floats) -> int:
    for index in range(len(row)):
        if row[index]:
            key = mixed(mixed(key, index), int(row[index] * 2.0**24))
    return key


@hook
def _own_observations(game: GameState, seat: int, observation: Floats, summary: Floats) -> int:
    """A key for observations that a user wrote, which may show more than the fields do."""
    return 0


def implement_own_observations(declared: Declared) -> None:
    def own_observations(game: GameState, seat: int, observation: Floats, summary: Floats) -> int:
        hooks.observe(game, seat, observation)
        features.summarise(game, seat, summary)
        return mixed_with_floats(mixed_with_floats(0, observation), summary)

    if declared.functions.keys() & {"observe", "summarise"}:
        implements(_own_observations, declared.state)(own_observations)


@kernel
def view_of(game: Any, seat: int, places: Array, observation: Floats, summary: Floats) -> int:
    key, cells = _own_observations(game, seat, observation, summary), cells_of(game)
    key = mixed(key, int(game.to_move))
    for word in range(len(game.legal) if seat == game.to_move else 0):
        key = mixed(key, game.legal[word])
    for index in range(len(places)):
        kind, cell, width = places[index, KIND], places[index, CELL], places[index, WIDTH]
        if has(places[index, VIEWERS], seat):
            for offset in range(min(cells[cell] + 1, width) if kind == PILE else width):
                key = mixed(key, cells[cell + offset])
        elif places[index, HOLDS_CARDS]:
            key = mixed(key, size_at(cells, kind, cell, width))
    return key


@entry_point
def _write_views(
    states: States, places: Array, observation: Floats, summary: Floats, views: Array
) -> None:
    for row in range(len(states)):
        for seat in range(views.shape[1]):
            views[row, seat] = view_of(states[row], seat, places, observation, summary)


@entry_point
def _extend(keys: Array, heard: Array, views: Array, following: Array) -> None:
    for index in range(len(keys)):
        following[index] = mixed(mixed(keys[index], heard[index]), views[index])
