"""The one call by which a game joins the suite."""

import functools
import inspect
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from card_envs.declaring import workers
from card_envs.declaring.defaults import default_parts
from card_envs.declaring.definitions import define
from card_envs.declaring.fields import MAX_NUMBER, Schema, State, declared_fields
from card_envs.declaring.fingerprints import fingerprint, source_fingerprint
from card_envs.declaring.kernels import Declared
from card_envs.declaring.moves import Moves
from card_envs.declaring.snapshots import Snapshot
from card_envs.engine.cards import DECK_WITH_JOKERS, FULL_DECK
from card_envs.engine.layout import Layout
from card_envs.engine.options import Option, Options
from card_envs.engine.reading import require
from card_envs.errors import number, one_of, printable, quoted, unknown, whole_number
from card_envs.registry import GAMES, NAME, Game, register

MAX_PLAYERS = 16

Function = Callable[..., Any] | None


def register_game(
    name: str,
    *,
    state: type[State] | np.dtype[np.void],
    moves: Sequence[str],
    set_up: Function = None,
    legal: Function = None,
    play: Function = None,
    returns: Function = None,
    players: int = 2,
    deck: int = FULL_DECK,
    largest_return: float = 1,
    title: str | None = None,
    rules: str | None = None,
    options: Sequence[Option] = (),
    presets: Mapping[str, Options] | None = None,
    secret_moves: Sequence[str] = (),
    most_legal_moves: int | None = None,
    redeal: Function = None,
    lead: Function = None,
    observation: tuple[Layout, Function] | None = None,
    move_features: tuple[Layout, Function] | None = None,
    **parts: Any,
) -> None:
    """Make a game known by its name to every part of the suite: see docs/own-game.md.

    A `State` needs `set_up`, `legal`, `play` and `returns`, and all else follows. `parts` are
    fields of `card_envs.registry.Game`, which replace what would follow. From a record that is
    laid out by hand, as a dtype, nothing follows: the game implements the engine's hooks, and
    gives every part.
    """
    require(
        isinstance(name, str) and NAME.fullmatch(name),
        f"a game's name is a word of lower-case letters, digits and _, not {quoted(name)}",
    )
    require(name not in GAMES or GAMES[name].carried, f"the game {name!r} cannot be replaced")
    for part in parts:
        if part not in _PARTS:
            raise unknown("argument of register_game", part, _ARGUMENTS)
    seats = _most_players(options, players)
    parts = {
        "name": name,
        "title": printable(str(title or name.replace("_", " ").capitalize())),
        "options": tuple(options),
        "presets": _checked_presets(presets or {}, options),
        "most_players": seats,
        "largest_return": number("largest_return", largest_return, 1e-6, MAX_NUMBER),
        **parts,
    }
    if isinstance(state, np.dtype):
        register(Game(state=state, move_names=tuple(moves), **parts))
        return

    require(
        isinstance(state, type) and issubclass(state, State),
        f"state must be a subclass of card_envs.toolkit.State, not {quoted(state)}",
    )
    deck = whole_number("deck, a set of cards,", deck, 1, 2**DECK_WITH_JOKERS - 1)
    schema, listed = Schema(declared_fields(state, options), deck, seats), Moves(moves, deck)
    ids = len(listed.names)
    most = whole_number("most_legal_moves", most_legal_moves or ids, 1, ids)
    functions = {"set_up": set_up, "legal": legal, "play": play, "returns": returns}
    functions |= {key: f for key, f in {"redeal": redeal, "lead": lead}.items() if f is not None}
    layouts = {}
    for key, given in {"observe": observation, "describe_move": move_features}.items():
        if given is not None:
            is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Layout)
            require(is_pair and given[0].size, f"give (a Layout, {key}), not {quoted(given)}")
            layouts[key], functions[key] = given[0].copy(), given[1]

    snapshot = Snapshot()
    copies = {key: snapshot.of(function) for key, function in functions.items()}
    for key, copy in copies.items():
        require(copy in snapshot.functions, f"{key} must be a function, not {quoted(copy)}")
    ranges = [(option.name, option.low, option.high, option.is_switch) for option in options]
    compiled_from = name, schema, listed, ranges, most, layouts, copies
    declared = Declared(
        name=name,
        fingerprint=fingerprint(compiled_from),
        schema=schema,
        moves=listed,
        options=tuple(options),
        most_legal_moves=most,
        functions=copies,
        reached=snapshot.functions,
        recursive=snapshot.recursive,
        observation=layouts.get("observe"),
        move_features=layouts.get("describe_move"),
    )
    code = source_fingerprint((copies, parts["largest_return"], sorted(listed.heard(secret_moves))))
    parts = {key: Snapshot().of(part) for key, part in parts.items()}
    parts["definition"] = define(declared, code)
    game = _built(workers.new_stamp(), declared, rules or "", secret_moves, parts)
    register(game)
    workers.bequeath(game)


_PARTS = [part.name for part in fields(Game)]
_ARGUMENTS = [*[*inspect.signature(register_game).parameters][1:-1], "check_options"]


def _built(
    stamp: workers.Stamp,
    declared: Declared,
    rules: str,
    secret_moves: Sequence[str],
    parts: dict[str, Any],
) -> Game:
    @functools.cache
    def carried() -> tuple[Any, ...]:
        packed = workers.pack((declared, rules, secret_moves, parts), declared.files)
        return _unpacked, (stamp, packed)

    game = Game(**default_parts(declared, rules, secret_moves) | parts, carried=carried)
    workers.STAMPS[game] = stamp
    return game


def _unpacked(stamp: workers.Stamp, packed: bytes) -> Game:
    """The game that a pickle carries."""
    known = (game for game, other in list(workers.STAMPS.items()) if other == stamp)
    game = next(known, None) or _built(stamp, *pickle.loads(packed))
    workers.welcome(game)
    return game


def _most_players(options: Sequence[Option], players: int) -> int:
    """An option called "players" decides their number, if there is one."""
    for option in options:
        require(isinstance(option, Option), f"an option must be an Option, not {quoted(option)}")
        whole_number(f"the low of {option.name}", option.low, -MAX_NUMBER, MAX_NUMBER)
        whole_number(f"the high of {option.name}", option.high, option.low, MAX_NUMBER)
        option.read(option.default, "the default of the")
        if option.name == "players":
            whole_number("the fewest players", option.low, 2, MAX_PLAYERS)
            players = option.high
    return whole_number("players", players, 2, MAX_PLAYERS)


def _checked_presets(presets: Mapping[str, Options], options: Sequence[Option]) -> dict[str, Any]:
    declared = {option.name: option for option in options}
    return {
        name.lower(): {
            key: declared[one_of(f"option in the preset {name}", key, declared)].read(value, name)
            for key, value in values.items()
        }
        for name, values in presets.items()
    }
