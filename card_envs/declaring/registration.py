"""The one call by which a game joins the suite."""

import functools
import importlib
import inspect
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from types import FunctionType
from typing import Any

import numpy as np

from card_envs.declaring import workers
from card_envs.declaring.declaration import Declared
from card_envs.declaring.defaults import default_parts
from card_envs.declaring.fields import MAX_NUMBER, Schema, State, declared_fields
from card_envs.declaring.fingerprints import fingerprint, source_fingerprint
from card_envs.declaring.moves import Moves
from card_envs.declaring.narration import NARRATOR_ARGUMENTS
from card_envs.declaring.snapshots import Snapshot
from card_envs.declaring.stored_definitions import define
from card_envs.engine.cards import FULL_DECK
from card_envs.engine.deck import Deck
from card_envs.engine.layout import Layout
from card_envs.engine.options import Option, Options
from card_envs.engine.outcome import PAYOFFS, Outcome, Sides
from card_envs.engine.reading import read_list, require
from card_envs.engine.user_code_errors import call_reporting, start_of
from card_envs.errors import number, one_of, printable, quoted, unknown, whole_number
from card_envs.registry import CLASSICS, GAMES, NAME, Game, register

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
    payoff: str | None = None,
    teams: Sequence[Sequence[int]] | None = None,
    largest_return: float = 1,
    deck: int | Mapping[str, int] = FULL_DECK,
    decks: int = 1,
    rank_order: str | None = None,
    title: str | None = None,
    rules: str | None = None,
    options: Sequence[Option] = (),
    presets: Mapping[str, Options] | None = None,
    secret_moves: Sequence[str] = (),
    most_legal_moves: int | None = None,
    may_hold: Function = None,
    must_hold: Function = None,
    redeal: Function = None,
    lead: Function = None,
    observation: tuple[Layout, Function] | None = None,
    summary: tuple[Layout, Function] | None = None,
    move_features: tuple[Layout, Function] | None = None,
    events: Function = None,
    reason: Function = None,
    shown_at_end: Function = None,
    **parts: Any,
) -> None:
    """Add a game, so that `name` works wherever "survive" does.

    `state` is a subclass of `toolkit.State`. `moves` lists the moves' names, in which the word CARD
    stands for each card of the deck. Four functions give the rules, and are compiled:
    `set_up(game)` deals; `legal(game, move)` says whether a move is legal, or with which set of
    cards; `play(game, move, card)` makes it, and sets `game.to_move`; and `returns(game, seat)` is
    a seat's return at the end. Observations, positions, pictures and the redeal are derived from
    the state's fields. Registering a name again replaces the game.

    For a walk-through see docs/own-game.md, and for every other argument see docs/toolkit.md.
    `parts` are fields of `card_envs.registry.Game`, which replace the derived ones. Survive! and
    Supply give a numpy dtype as `state`, and supply every part themselves.
    """
    require(
        isinstance(name, str) and NAME.fullmatch(name),
        f"a game's name is a word of lower-case letters, digits and _, not {quoted(name)}",
    )
    require(name not in GAMES or GAMES[name].carried, f"the game {name!r} cannot be replaced")
    require(isinstance(rules, str | None), f"rules must be text, not {quoted(rules)}")
    for part in parts:
        if part not in _PARTS:
            raise unknown("argument of register_game", part, _ARGUMENTS)
    fewest, seats = _players(options, players)
    outcome = _outcome(payoff, largest_return, teams, fewest, seats)
    parts = {
        "name": name,
        "title": printable(str(title or name.replace("_", " ").capitalize())),
        "options": tuple(options),
        "presets": _checked_presets(presets or {}, options),
        "most_players": seats,
        "outcome": outcome,
        **parts,
    }
    if isinstance(state, np.dtype):
        parts["outcome"] = replace(outcome, is_paid_by_winners=not outcome.counts_points)
        register(Game(state=state, move_names=tuple(moves), **parts))
        return

    require(
        isinstance(state, type) and issubclass(state, State),
        f"state must be a subclass of card_envs.toolkit.State, not {quoted(state)}",
    )
    cards = Deck.declared(deck, decks, rank_order)
    schema = Schema(declared_fields(state, options), cards, seats, outcome.sides)
    listed = Moves(moves, cards)
    ids = len(listed.names)
    most = whole_number("most_legal_moves", most_legal_moves or ids, 1, ids)
    functions = {"set_up": set_up, "legal": legal, "play": play, "returns": returns}
    functions |= _given(redeal=redeal, lead=lead, may_hold=may_hold, must_hold=must_hold)
    layouts = {}
    pairs = _given(observe=observation, describe_move=move_features, summarise=summary)
    for key, pair in pairs.items():
        is_pair = isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], Layout)
        require(is_pair and pair[0].size, f"give (a Layout, {key}), not {quoted(pair)}")
        layouts[key], functions[key] = pair[0].copy(), pair[1]

    snapshot = Snapshot()
    copies = snapshot.of_each(functions)
    ranges = [(option.name, option.low, option.high, option.is_switch) for option in options]
    compiled_from = name, schema, listed, ranges, most, layouts, copies
    declared = Declared(
        name, fingerprint(compiled_from), schema, listed, tuple(options), most, copies,
        snapshot.functions, snapshot.recursive, layouts,
    )  # fmt: skip
    code: tuple[Any, ...] = copies, outcome.largest_return, sorted(listed.heard(secret_moves))
    # The default payoff and teams stay out, or files from before those arguments would seem edited.
    if outcome != _outcome(None, largest_return, None, 2, max(seats, 2)):
        code += ((outcome.payoff, outcome.sides),)
    narrators = _checked_narrators(_given(events=events, reason=reason, shown_at_end=shown_at_end))
    parts = {key: _reporting(key, Snapshot().of(part)) for key, part in parts.items()}
    parts["definition"] = define(declared, source_fingerprint(code))
    # By the caller, since a user's variant may import a classic's state and functions.
    caller = sys._getframe(1).f_globals.get("__name__")
    parts["is_classic"] = name in CLASSICS and caller == CLASSICS[name]
    stamp = workers.classic_stamp(name) if parts["is_classic"] else workers.new_stamp()
    game = _built(stamp, declared, rules or "", secret_moves, narrators, parts)
    if game.is_classic:
        workers.register_if_newer(game)
    else:
        register(game)
        workers.save_for_workers(game)


_OWN_PARTS = "files", "definition", "carried", "declared", "is_classic", "agents", "outcome"
_PARTS = [part.name for part in fields(Game) if part.name not in _OWN_PARTS]
_ARGUMENTS = [*[*inspect.signature(register_game).parameters][1:-1], "check_options"]


def register_classic(name: str) -> None:
    """Load a classic game, unless another has its name."""
    if name in CLASSICS and name not in GAMES:
        importlib.import_module(CLASSICS[name])
        register(workers.stamped(workers.classic_stamp(name))[0])


def _reporting(name: str, part: Any) -> Any:
    """Wrap a user's plain Python function, so that an error in it is reported in one line."""
    return functools.partial(call_reporting, name, part) if inspect.isfunction(part) else part


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _built(
    stamp: workers.Stamp,
    declared: Declared,
    rules: str,
    secret_moves: Sequence[str],
    narrators: Mapping[str, FunctionType],
    parts: dict[str, Any],
) -> Game:
    @functools.cache
    def carried() -> tuple[Any, ...]:
        packed = workers.pack((declared, rules, secret_moves, narrators, parts), declared.files)
        return _unpacked, (stamp, packed)

    defaults = default_parts(declared, rules, secret_moves, narrators, lambda: game)
    game: Game = Game(**defaults | parts, carried=carried)
    workers.STAMPS[game] = stamp
    return game


def _unpacked(stamp: workers.Stamp, packed: bytes) -> Game:
    """The game that a pickle carries."""
    [game, *_] = workers.stamped(stamp) or [_built(stamp, *pickle.loads(packed))]
    workers.register_if_newer(game)
    return game


def _players(options: Sequence[Option], players: int) -> tuple[int, int]:
    """The fewest and the most players, from `players` or an option of that name."""
    fewest = players
    for option in options:
        require(isinstance(option, Option), f"an option must be an Option, not {quoted(option)}")
        whole_number(f"the low of {option.name}", option.low, -MAX_NUMBER, MAX_NUMBER)
        whole_number(f"the high of {option.name}", option.high, option.low, MAX_NUMBER)
        option.read(option.default, "the default of the")
        if option.name == "players":
            fewest, players = option.low, option.high
    most = whole_number("players", players, 1, MAX_PLAYERS)
    return whole_number("the fewest players", fewest, 1, most), most


def _outcome(payoff: object, largest: object, teams: object, fewest: int, seats: int) -> Outcome:
    largest = number("largest_return", largest, 1e-6, MAX_NUMBER)
    usual = "points" if largest > 1 else "win"
    payoff = usual if payoff is None else one_of("payoff", payoff, PAYOFFS)
    if payoff == "shared":
        require(teams is None, 'with payoff="shared" all seats are one team: leave out teams')
        return Outcome.declared(payoff, largest, (), seats)
    require(fewest > 1, 'a game for one player needs payoff="shared"')
    outcome = Outcome.declared(
        payoff, largest, () if teams is None else _teams(teams, seats), seats
    )
    require(
        len(outcome.among(fewest).sides) > 1,
        f'with {fewest} players there is only one team: give two or more, or payoff="shared"',
    )
    return outcome


def _teams(given: object, seats: int) -> Sides:
    teams = [
        tuple(
            sorted(whole_number("a team's seat", s, 0, seats - 1) for s in read_list("a team", t))
        )
        for t in read_list("teams", given)
    ]
    require(
        all(teams) and sorted(sum(teams, ())) == [*range(seats)],
        f"teams must name each of the seats 0 to {seats - 1} once, not {quoted(given)}",
    )
    return tuple(sorted(teams))


def _checked_narrators(functions: Mapping[str, Any]) -> dict[str, FunctionType]:
    copies = Snapshot().of_each(functions)
    for name, function in copies.items():
        extra = len(inspect.signature(function).parameters) - len(NARRATOR_ARGUMENTS[name])
        require(
            extra == 0 or (extra == 1 and name == "events"),  # which may take the listener
            f"{start_of(function)}: {name} must take ({', '.join(NARRATOR_ARGUMENTS[name])})",
        )
    return copies


def _checked_presets(presets: Mapping[str, Options], options: Sequence[Option]) -> dict[str, Any]:
    declared = {option.name: option for option in options}
    return {
        name.lower(): {
            key: declared[one_of(f"option in the preset {name}", key, declared)].read(value, name)
            for key, value in values.items()
        }
        for name, values in presets.items()
    }
