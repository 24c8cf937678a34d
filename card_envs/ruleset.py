"""A game together with a value for each of its options."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array, States
from card_envs.errors import CardEnvsError, one_of, quoted, unknown
from card_envs.registry import Game, find_game


class Rules(Mapping[str, Any]):
    """A read-only mapping of every option, so `Table(game, **rules)` plays by the same rules."""

    def __init__(self, ruleset: "Ruleset", values: dict[str, int]) -> None:
        self._ruleset, self._values = ruleset, values

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(tuple(self._values.items()))

    def __repr__(self) -> str:
        return f"Rules({self._ruleset.game.name!r}, {self.changed()})"

    def __str__(self) -> str:
        title, changed = self._ruleset.game.title, self.changed().items()
        changes = ", ".join(f"{name}={str(value).lower()}" for name, value in changed)
        return f"{title} ({changes})" if changes else title

    def changed(self) -> dict[str, int]:
        """The options that differ from their defaults."""
        return {
            o.name: self[o.name] for o in self._ruleset.game.options if self[o.name] != o.default
        }


class Ruleset(Rules):
    """A game with its options, and the encodings and outcome that follow from them.

    It is internal: users get `public`, a plain `Rules`.
    """

    def __init__(self, game: str | Game, options: Mapping[str, Any] | None = None) -> None:
        self.game = game if isinstance(game, Game) else find_game(game)
        given = self.read_changes({} if options is None else options)
        values = {o.name: given.get(o.name, o.default) for o in self.game.options}
        self.game.check_options(values)
        super().__init__(self, values)
        self.public = Rules(self, values)
        self.players = values.get("players", self.game.most_players)
        self.outcome = self.game.outcome.among(self.players)
        self.largest_return = self.outcome.largest_return

    @staticmethod
    def of(rules: Rules) -> "Ruleset":
        return rules._ruleset

    def __eq__(self, other: object) -> bool:
        """Two games with the same options differ, and so do two registrations of one name."""
        if isinstance(other, Ruleset) and other.game is not self.game:
            return False
        return super().__eq__(other)

    __hash__ = Rules.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Ruleset, (self.game, self._values)

    def read_changes(self, options: object) -> dict[str, int]:
        """A user's options for this game, with any `preset` spelt out."""
        if not isinstance(options, Mapping):
            raise CardEnvsError(f"rules must map option names to values, not {quoted(options)}")
        title, presets = self.game.title, self.game.presets
        declared = {option.name: option for option in self.game.options}
        given: dict[str, Any] = {}
        for typed, value in options.items():
            name = one_of(f"{title} option", typed, [*declared, "preset"])
            if name in given:
                raise CardEnvsError(f"the {title} option {name!r} is given twice")
            given[name] = value
        if (preset := given.pop("preset", None)) is not None:
            given = {**presets[one_of(f"{title} preset", preset, presets)], **given}
        return {name: declared[name].read(value, title) for name, value in given.items()}

    def encoding(self, name: str) -> Encoding:
        """By name and version, as in "moves:version=1". A bare name means version 1."""
        if not (isinstance(name, str) and name in self.encodings):
            key = "".join(name.lower().split()) if isinstance(name, str) else quoted(name)
            name = one_of("encoding", key.removesuffix(":version=1"), self.encodings)
        return self.encodings[name]

    @functools.cached_property
    def encodings(self) -> dict[str, Encoding]:
        return {encoding.key: encoding for encoding in self.game.encodings(self)}

    def blank_states(self, size: int) -> States:
        """States that hold these options and no game yet."""
        return np.tile(self._blank_bytes, size).view(self.game.state)

    @functools.cached_property
    def _blank_bytes(self) -> Array:
        blank = np.zeros(1, self.game.state)
        for name, value in {**self._values, "players": self.players}.items():
            blank[name] = value
        return blank.view(np.uint8)


def check_keywords(called: Callable[..., Any], game: str, options: Mapping[str, Any]) -> None:
    """Raise if the `**options` of `called` hold a keyword that is not an option of the game."""
    if not options:
        return
    found = find_game(game)
    valid = [*(option.name for option in found.options), "preset"]
    for name in options:
        if name.strip().lower() not in valid:
            raise _unknown_keyword(called, name, found.title, valid)


def _unknown_keyword(called: Any, name: str, title: str, options: list[str]) -> CardEnvsError:
    is_class = isinstance(called, type)
    functions = [vars(c).get("__init__") for c in called.__mro__[:-1]] if is_class else [called]
    parameters = (p for f in functions if f for p in inspect.signature(f).parameters.values())
    named = (p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
    arguments = [name for name in dict.fromkeys(named) if name not in ("self", "game")]
    close = difflib.get_close_matches(name[:100].lower(), [*arguments, *options], n=1)
    if close and close[0] in options:
        return unknown(f"{title} option", name, options)
    if close:
        return unknown(f"argument of {called.__name__}", name, arguments)
    return CardEnvsError(
        f"unknown {title} option {quoted(name)}, and no argument of {called.__name__} either. "
        f"Options: {', '.join(options)}. Arguments: {', '.join(arguments)}"
    )
