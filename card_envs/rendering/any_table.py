"""The picture of a game that draws none: a panel for each seat, and one for the table."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from card_envs.engine.notation import CARD_NAMES
from card_envs.rendering import widgets
from card_envs.rendering.colours import CHALK
from card_envs.rendering.outline import Item, seat_items, table_items
from card_envs.rendering.phrases import spoken
from card_envs.rendering.scene import Area, Scene, Target
from card_envs.rendering.viewpoint import Viewpoint
from card_envs.rendering.widgets import NARROW, WIDE

_FRAME, _CARD_HEIGHT, _CAPTION, _LINE, _GAP, _LETTER = 33, 96, 18, 18, 8, 7.2  # pixels
_MARGIN = 64  # around and above the panels
_MOST_SPREAD = 8  # more cards than this, all face down, are drawn as a pile
_PHONE_SCALE = 0.5  # of all cards but those in the near hand


class _Place(NamedTuple):
    """A row of cards, with the room in which they can be read."""

    item: Item
    width: float
    height: float

    @classmethod
    def of(cls, item: Item, scale: float, most_width: float) -> Self:
        cards, scale = item.cards or (), 1 if _is_hand(item) else scale
        step = 10 if not any(cards) else 36 if set(cards) <= {*CARD_NAMES, None, ""} else 78
        width = scale * (76 + (0 if _is_pile(item) else max(len(cards) - 1, 0) * step))
        height = scale * _CARD_HEIGHT * (1.6 if width > 1.2 * most_width else 1) + _CAPTION
        return cls(item, max(width, 6.5 * (len(item.label) + 3 * _is_pile(item))), height)


class _Panel:
    def __init__(self, title: str, items: Sequence[Item], width: float, scale: float) -> None:
        self._title, self._rows = title, list[list[_Place]]()
        for place in (_Place.of(item, scale, width) for item in items if item.cards is not None):
            if not self._rows or sum(p.width + _GAP for p in [*self._rows[-1], place]) > width:
                self._rows.append([])
            self._rows[-1].append(place)
        self._heights = [max(place.height for place in row) for row in self._rows]
        # Only the spaces between items may end a line.
        words = [f"{i.label}: {i.words}".replace(" ", "\0") for i in items if i.cards is None]
        lines = textwrap.wrap("  ·  ".join(words), int((width - 16) / _LETTER))
        self._lines = [line.replace("\0", " ").strip(" ·") for line in lines]
        self.height = _FRAME + sum(self._heights) + _LINE * len(self._lines)
        self.is_cramped = any(len(word) * _LETTER > width - 16 for word in [title, *words])

    def draw(self, table: Scene, area: Area, is_active: bool) -> Iterator[tuple[Item, Target]]:
        """It gives each card that could be clicked."""
        inside = widgets.panel(table, area, self._title, active=is_active)
        for line in self._lines:
            widgets.write(table, inside._replace(height=_LINE), line, 13, CHALK)
            inside = inside.inset(0, _LINE, 0)
        rows = inside.rows(*self._heights, gap=2) if self._rows else []
        for places, row in zip(self._rows, rows, strict=True):
            for place, cell in zip(places, row.columns(*(p.width for p in places)), strict=True):
                cell = cell.inset(0, max(cell.height - place.height, 0), 0)
                for card, shown in _draw_cards(table, cell, place.item).items():
                    yield place.item, Target(card, spoken(card), shown)


def _is_pile(item: Item) -> bool:
    return len(item.cards or ()) > _MOST_SPREAD and not any(item.cards or ())


def _is_hand(item: Item) -> bool:
    """Whether these are hidden cards that the observer sees."""
    return getattr(item.cards, "is_private", False) and any(item.cards or ())


def _draw_cards(table: Scene, cell: Area, item: Item) -> dict[str, Area]:
    if _is_pile(item):
        widgets.pile(table, cell, item.cards or (), item.label)
        return {}
    cell = widgets.captioned(table, cell, item.label)
    return widgets.spread(table, cell, item.cards or [""], fan=not any(item.cards or ()))


def text(viewpoint: Viewpoint) -> Any:
    from card_envs.rendering.terminal import any_table  # it loads rich

    return any_table(viewpoint)


def scene(viewpoint: Viewpoint, narrow: bool) -> Scene:
    view, width = viewpoint.looks.outline(viewpoint.view), NARROW if narrow else WIDE
    far, scale = viewpoint.far_seats(), _PHONE_SCALE if narrow else 1

    def seats(group: Sequence[int]) -> dict[int | None, _Panel]:
        room = (width - 36) / len(group) - _GAP
        return {n: _Panel(_title(viewpoint, n), seat_items(view, n), room, scale) for n in group}

    def heights(rows: list[dict[int | None, _Panel]]) -> list[float]:
        return [max(panel.height for panel in row.values()) for row in rows]

    layouts = [[seats(far[n : n + k]) for n in range(0, len(far), k)] for k in (1, 2, 3)]
    fitting = [rows for rows in layouts if not any(p.is_cramped for r in rows for p in r.values())]
    rows = min(fitting or layouts[:1], key=lambda rows: sum(heights(rows)))
    if shared := table_items(view):
        rows.append({None: _Panel("Table", shared, width - 44, scale)})
    rows.append(seats([viewpoint.seat]))
    height = round(sum(heights(rows))) + _GAP * (len(rows) - 1) + _MARGIN
    table, inside = widgets.empty_table(viewpoint, width, height)
    cards: list[tuple[Item, Target]] = []
    for row, area in zip(rows, inside.rows(*heights(rows), gap=_GAP), strict=True):
        for (seat, panel), cell in zip(row.items(), area.columns(*[1] * len(row)), strict=True):
            cards += panel.draw(table, cell, seat is not None and seat == view["to_move"])
    # A card that shows twice is clicked in a hand, and in the near one, which is drawn last.
    cards.sort(key=lambda card: _is_hand(card[0]))
    table.targets += {target.key: target for _, target in cards}.values()
    return table


def _title(viewpoint: Viewpoint, seat: int) -> str:
    """Among several rivals, a move may name a seat by its number."""
    name = viewpoint.names[seat]
    is_clear = len(viewpoint.names) <= 2 or name.endswith(f" {seat}")
    return name if is_clear else f"{name}, seat {seat}"
