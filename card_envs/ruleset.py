"""A game together with a value for each of its options."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from card_envs.engine.layout import Encoding
from card_envs.engine.state import Array, States
from card_envs.errors import CardEnvsError, one_of, quoted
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
    """The rules with all that follows from them. Users are only ever given `public`."""

    def __init__(self, game: str | Game, options: Mapping[str, Any] | None = None) -> None:
        self.game = game if isinstance(game, Game) else find_game(game)
        given = self.read_changes({} if options is None else options)
        values = {o.name: given.get(o.name, o.default) for o in self.game.options}
        self.game.check_options(values)
        super().__init__(self, values)
        self.public = Rules(self, values)
        self.players = values.get("players", self.game.most_players)
        self.largest_return = self.game.largest_return

    @staticmethod
    def of(rules: Rules) -> "Ruleset":
        return rules._ruleset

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
            key = "".join(name.lower().split()) if isinstance(name, str) else repr(name)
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
