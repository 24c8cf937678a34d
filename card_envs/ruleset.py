"""A game together with a value for each of its options."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from card_envs.engine.layout import Encoding
from card_envs.engine.state import States
from card_envs.errors import CardEnvsError, one_of, quoted
from card_envs.registry import find_game


class Ruleset(Mapping[str, Any]):
    """A read-only mapping of every option, so `Table(game, **rules)` plays by the same rules."""

    def __init__(self, game: str, options: Mapping[str, Any] | None = None) -> None:
        self.game = find_game(game)
        title = self.game.title
        if options is not None and not isinstance(options, Mapping):
            raise CardEnvsError(f"rules must map option names to values, not {quoted(options)}")
        declared = {option.name: option for option in self.game.options}
        given = {
            one_of(f"{title} option", name, [*declared, "preset"]): value
            for name, value in (options or {}).items()
        }
        if (preset := given.pop("preset", None)) is not None:
            presets = self.game.presets
            given = {**presets[one_of(f"{title} preset", preset, presets)], **given}
        self._values = {
            name: option.read(given[name], title) if name in given else option.default
            for name, option in declared.items()
        }
        self.game.check_options(self._values)
        self.players = self.game.players(self._values)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(tuple(self._values.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Ruleset, (self.game.name, self._values)

    def __repr__(self) -> str:
        return f"Rules({self.game.name!r}, {self.changed()})"

    def __str__(self) -> str:
        changes = ", ".join(f"{k}={str(v).lower()}" for k, v in self.changed().items())
        return f"{self.game.title} ({changes})" if changes else self.game.title

    def changed(self) -> dict[str, int]:
        """The options that differ from their defaults."""
        return {o.name: self[o.name] for o in self.game.options if self[o.name] != o.default}

    def encoding(self, name: str) -> Encoding:
        encodings = self._encodings
        is_exact = isinstance(name, str) and name in encodings
        return encodings[name if is_exact else one_of("encoding", name, encodings)]

    def blank_states(self, size: int) -> States:
        """Records that hold these options and no game yet."""
        return np.tile(self._blank_bytes, size).view(self.game.state)

    @functools.cached_property
    def _encodings(self) -> dict[str, Encoding]:
        return {encoding.name: encoding for encoding in self.game.encodings(self)}

    @functools.cached_property
    def _blank_bytes(self) -> np.ndarray[Any, np.dtype[np.uint8]]:
        blank = np.zeros(1, self.game.state)
        for name, value in {**self._values, "players": self.players}.items():
            blank[name] = value
        return blank.view(np.uint8)
