"""A picture of a view that leaves some public cards unnamed, such as old discards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from card_envs.rendering.viewpoint import Card, Viewpoint


def without_guesses(readings: Sequence[Viewpoint]) -> Viewpoint:
    """The first reading of a view, with every card face down that another has guessed otherwise."""
    return replace(readings[0], view=_agreed([reading.view for reading in readings]))


def _agreed(values: Sequence[Any]) -> Any:
    first = values[0]
    if all(value == first for value in values):
        return first
    if isinstance(first, dict):
        return {key: _agreed([value[key] for value in values]) for key in first}
    if not isinstance(first, list):
        return None if isinstance(first, str) else first
    if any(isinstance(item, list | dict) for item in first):
        return [_agreed(items) for items in zip(*values, strict=True)]
    return _agreed_cards(values)


def _agreed_cards(rows: Sequence[list[Card]]) -> list[Card]:
    """Cards keep their places if all can. In a sorted list, a guess pushes the others along."""
    sure = Counter(rows[0])
    for row in rows:
        sure &= Counter(row)
    del sure[None]
    in_place = [
        card if all(row[at : at + 1] == [card] for row in rows) else None
        for at, card in enumerate(rows[0])
    ]
    if sure <= Counter(in_place):
        return in_place
    return [*sure.elements(), *[None] * (len(rows[0]) - sure.total())]
