"""Columns that make a question one line of pandas. They follow from the stored ones."""

import numbers
import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from card_envs.declaring.fields import Kind, Schema
from card_envs.engine.cards import NO_CARD
from card_envs.engine.notation import RANK_NAMES
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.arena.transcripts import Transcript

_HANDS = "hand", "hands"
_NUMBERS = {name: number for number, name in enumerate(RANK_NAMES, 1)}


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["Ranks", Any], Any]:
    def method(ranks: "Ranks", other: Any) -> Any:
        is_ordering = compare not in (operator.eq, operator.ne)
        number = _NUMBERS.get(other) if is_ordering and isinstance(other, str) else other
        if isinstance(number, numbers.Real):
            return compare(ranks.numbers(), number)
        return getattr(pd.Categorical, f"__{compare.__name__}__")(ranks, other)

    return method


class Ranks(pd.Categorical):
    """Names of ranks that also compare as numbers, so that `rank == 9` is not silently empty."""

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def numbers(self) -> Array:
        """From 1 for the Ace to 13, and NaN for a joker or no card."""
        by_code = [*(_NUMBERS.get(name, np.nan) for name in self.categories), np.nan]
        return np.asarray(np.array(by_code, np.float32)[self.codes])

    def min(self, **how: Any) -> Any:
        return self._in_order().min(**how)

    def max(self, **how: Any) -> Any:
        return self._in_order().max(**how)

    def _in_order(self) -> Any:
        """The column itself stays unordered, to compare equal with the one in a file."""
        return pd.Categorical(self).set_categories(RANK_NAMES, ordered=True)

    def isin(self, values: Any) -> Any:
        named = [name for name, number in _NUMBERS.items() if number in list(values)]
        return super().isin([*values, *named])

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Any], axis: int = 0) -> "Ranks":
        return cls(super()._concat_same_type(to_concat, axis))  # type: ignore[misc]


def ranks(stored: Any) -> dict[str, Any]:
    column = Ranks(stored)
    return {"rank": column, "rank_number": column.numbers()}


def movers(moves: pd.DataFrame, seated: pd.DataFrame) -> pd.Categorical:
    """The agent that made each move, from each game's agent in each seat."""
    codes, names = pd.factorize(seated.to_numpy(object).ravel())
    by_move = codes.reshape(seated.shape)[moves["game"].to_numpy(), moves["seat"].to_numpy()]
    return pd.Categorical.from_codes(by_move, pd.Index(names))


def cards(
    rules: Ruleset, stored: Collection[str], replayed: Iterable[Transcript]
) -> dict[str, pd.Categorical]:
    """The mover's `hand`, and the cards of each stored set of bits, as names: "7H 10S"."""
    schema: Schema = rules.game.write_position.__self__.schema  # type: ignore[attr-defined]
    fields = {name: field for name, field in schema.fields.items() if field.names_cards}
    hands = [name for name, field in fields.items() if name in _HANDS and field.per_seat]
    hands += [name for name, field in fields.items() if field.seen_by == "owner"]
    sets = [
        name for name, field in fields.items() if field.kind == Kind.CARD_SET and name in stored
    ]
    sources = ({"hand": hands[0]} if hands else {}) | {f"{name}_cards": name for name in sets}
    parts: dict[str, list[tuple[Array, Array]]] = {column: [] for column in sources}
    for transcript in replayed:
        games = transcript.before
        for column, name in sources.items():
            cells = games.states[name]
            own = cells[games.rows, games.to_move(games.rows)] if fields[name].per_seat else cells
            parts[column].append(_named(own, fields[name].kind, schema.deck.names))
    return {column: _joined(own) for column, own in parts.items()}


def _named(values: Array, kind: Kind, names: Sequence[str]) -> tuple[Array, Array]:
    """Each row's place among some texts, and those."""
    if kind == Kind.CARD_SET:
        sets = np.bitwise_or.reduce(values, axis=tuple(range(1, values.ndim)))
        codes, distinct = pd.factorize(sets.astype("<i8"))
        bits = np.unpackbits(distinct.view(np.uint8), bitorder="little").reshape(-1, 64)
        rows, cards = np.nonzero(bits)
        return codes, _spelt(rows, cards, len(distinct), names)
    if kind == Kind.CARD_COUNTS:
        held = np.nonzero(values)
        rows, cards = (held[axis].repeat(values[held]) for axis in (0, -1))
    else:
        entries, is_card = values, values != NO_CARD
        if kind == Kind.PILE:  # which starts with its size
            entries, is_card = values[..., 1:], np.arange(values.shape[-1] - 1) < values[..., :1]
        rows, cards = np.nonzero(is_card)[0], entries[is_card]
    return pd.factorize(_spelt(rows, cards, len(values), names))


def _spelt(rows: Array, cards: Array, size: int, names: Sequence[str]) -> Array:
    """Each row's cards, written as one long text and then split: a loop would take minutes."""
    words = np.array([*(f"{name} ".encode() for name in names), b"\n"])
    tokens = np.full(len(cards) + size, len(names))
    tokens[np.arange(len(cards)) + rows] = cards
    text = words[tokens].tobytes().replace(b"\0", b"").replace(b" \n", b"\n").decode()
    return np.array(text.split("\n")[:-1], object)


def _joined(parts: Sequence[tuple[Array, Array]]) -> pd.Categorical:
    places, texts = pd.factorize(np.concatenate([texts for _, texts in parts]))
    starts = np.cumsum([0, *(len(texts) for _, texts in parts)])
    codes = [places[start + own] for start, (own, _) in zip(starts, parts, strict=False)]
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(texts))
