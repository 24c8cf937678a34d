"""The picture of a game that draws none: a panel for each seat, and one for the table."""

import textwrap
from collections.abc import Sequence
from typing import Any

from card_envs.rendering import widgets
from card_envs.rendering.colours import CHALK
from card_envs.rendering.outline import Item, seat_items, table_items
from card_envs.rendering.phrases import spoken
from card_envs.rendering.scene import Area, Scene, Target
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.rendering.widgets import NARROW, WIDE

_FRAME, _CARD_ROW, _LINE, _GAP, _LETTER = 33, 112, 18, 8, 7.2  # pixels
_MARGIN = 64  # around and above the panels
_MOST_SPREAD = 8  # more cards than this, all face down, are drawn as a pile


class _Panel:
    def __init__(self, title: str, items: Sequence[Item], active: bool, width: float) -> None:
        self._title, self._active = title, active
        self._rows = _in_rows([item for item in items if item.cards is not None], width)
        # Only the spaces between items may end a line.
        words = [f"{i.label}: {i.words}".replace(" ", "\0") for i in items if i.cards is None]
        lines = textwrap.wrap("  ·  ".join(words), int((width - 16) / _LETTER))
        self._lines = [line.replace("\0", " ").strip(" ·") for line in lines]
        self.height = _FRAME + _CARD_ROW * len(self._rows) + _LINE * len(self._lines)

    def draw(self, table: Scene, area: Area) -> None:
        inside = widgets.panel(table, area, self._title, active=self._active)
        for line in self._lines:
            widgets.write(table, inside._replace(height=_LINE), line, 13, CHALK)
            inside = inside.inset(0, _LINE, 0)
        rows = inside.rows(*[1] * len(self._rows), gap=2) if self._rows else []
        for items, row in zip(self._rows, rows, strict=True):
            for item, cell in zip(items, row.columns(*map(_room, items)), strict=True):
                _draw_cards(table, cell, item)


def _in_rows(places: Sequence[Item], width: float) -> list[list[Item]]:
    rows: list[list[Item]] = []
    for item in places:
        if not rows or sum(map(_room, [*rows[-1], item])) > width:
            rows.append([])
        rows[-1].append(item)
    return rows


def _is_pile(item: Item) -> bool:
    return len(item.cards or ()) > _MOST_SPREAD and not any(item.cards or ())


def _room(item: Item) -> float:
    """The width in which its cards can be read."""
    cards = item.cards or ()
    overlapping = 0 if _is_pile(item) else max(len(cards) - 1, 0) * (30 if any(cards) else 10)
    return max(76 + overlapping, _LETTER * (len(item.label) + 3))


def _draw_cards(table: Scene, cell: Area, item: Item) -> None:
    if _is_pile(item):
        widgets.pile(table, cell, item.cards or (), item.label)
    elif item.cards:
        cell = widgets.captioned(table, cell, item.label)
        places = widgets.spread(table, cell, item.cards, fan=not any(item.cards))
        # The near seat is drawn last, so a card that shows twice is clicked in its hand.
        table.targets[:] = [target for target in table.targets if target.key not in places]
        table.targets += [Target(card, spoken(card), place) for card, place in places.items()]
    else:
        widgets.hollow(table, widgets.card_place(widgets.captioned(table, cell, item.label)))


def text(viewpoint: Viewpoint) -> Any:
    from card_envs.rendering.terminal import any_table  # it loads rich

    return any_table(viewpoint)


def scene(viewpoint: Viewpoint, narrow: bool) -> Scene:
    view, width = viewpoint.looks.outline(viewpoint.view), NARROW if narrow else WIDE
    far, across = viewpoint.far_seats(), 1 if narrow else 3

    def seats(group: Sequence[int]) -> list[_Panel]:
        room = (width - 36) / len(group) - _GAP
        return [
            _Panel(viewpoint.names[seat], seat_items(view, seat), view["to_move"] == seat, room)
            for seat in group
        ]

    rows = [seats(far[start : start + across]) for start in range(0, len(far), across)]
    if shared := table_items(view):
        rows.append([_Panel("Table", shared, False, width - 44)])
    rows.append(seats([viewpoint.seat]))
    heights = [max(panel.height for panel in row) for row in rows]
    height = sum(heights) + _GAP * (len(rows) - 1) + _MARGIN
    table, inside = widgets.empty_table(viewpoint, width, height)
    for row, area in zip(rows, inside.rows(*heights, gap=_GAP), strict=True):
        for panel, cell in zip(row, area.columns(*[1] * len(row)), strict=True):
            panel.draw(table, cell)
    return table
