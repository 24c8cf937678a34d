"""The parts that any card table has: the felt, panels, piles and spreads of cards."""

import itertools
import re
from collections.abc import Sequence

from card_envs.rendering import faces
from card_envs.rendering.colours import CHALK, FADED, FELT, GOLD, HOLLOW, PANEL, RAIL
from card_envs.rendering.phrases import spoken
from card_envs.rendering.scene import Align, Area, Box, Placed, Scene, Target, Text
from card_envs.rendering.viewpoint import Card, Viewpoint

WIDE, NARROW = 960, 400
_PLAIN_BELOW = 0.7  # the scale under which a card gets its plain face
_INDEX_WIDTH, _INDEX_HEIGHT = 36, 64  # what must show of a plain face that lies under another
_NARROWEST_CARD = 40  # in a hand; beyond that its cards overlap
_LETTER_WIDTH = 0.54  # on average, as a share of the font's size


def empty_table(viewpoint: Viewpoint, width: int, height: int) -> tuple[Scene, Area]:
    """The felt with its heading, and the area that is left for the game."""
    scene = Scene(width, height)
    whole = Area(0, 0, width, height)
    rail = 8 if width == WIDE else 3
    scene.add(Box(whole, RAIL, 16), Box(whole.inset(rail), FELT, 16 - rail))
    inside = whole.inset(2 * rail + 2)
    left, right = inside._replace(height=24).inset(4, 0, 0).columns(1, 2.3)
    write(scene, left, viewpoint.title, 15, FADED, bold=True)
    write(scene, right, viewpoint.status, 15, GOLD, "end", bold=True)
    return scene, inside.inset(0, 28, 0)


def write(
    scene: Scene,
    area: Area,
    text: str,
    size: float,
    fill: str = CHALK,
    align: Align = "start",
    bold: bool = False,
) -> None:
    """One line across the middle of an area. If it is cut short, a seat's number is kept."""
    room = max(4, int(area.width / (size * _LETTER_WIDTH)))
    x = {"start": area.x, "middle": area.centre[0], "end": area.right}[align]
    tail = found[0] if (found := re.search(r"( \d)?( to move| won)?$", text)) else ""
    head = text[: max(1, room - 2 - len(tail))].rstrip()
    shown = text if len(text) <= room else f"{head}...{tail}"
    scene.add(Text(x, area.centre[1], shown, size, fill, align, bold))


def panel(scene: Scene, area: Area, title: str, note: str = "", active: bool = False) -> Area:
    """A titled part of the table, outlined when it is the mover's. Returns its inside."""
    scene.add(Box(area, PANEL, 8, GOLD if active else None, 2))
    heading = Area(area.x + 8, area.y + 4, area.width - 16, 20)
    title_room = heading._replace(width=heading.width - len(note) * 13 * _LETTER_WIDTH)
    write(scene, title_room, title, 13, GOLD if active else CHALK, bold=True)
    if note:
        write(scene, heading, note, 13, CHALK, "end")
    return area.inset(8, 26, 7)


def captioned(scene: Scene, area: Area, caption: str, fill: str = FADED) -> Area:
    """Write along the foot of an area, and return what is left above."""
    scene.add(Text(area.centre[0], area.bottom - 5, caption, 12, fill, "middle"))
    return area.inset(0, 0, 16)


def card_place(area: Area) -> Area:
    """The largest card-shaped area in the middle of this one, up to a card's full size."""
    scale = min(1, area.width / faces.WIDTH, area.height / faces.HEIGHT)
    (x, y), width, height = area.centre, faces.WIDTH * scale, faces.HEIGHT * scale
    return Area(x - width / 2, y - height / 2, width, height)


def lay(scene: Scene, card: Card, place: Area) -> None:
    if card == "":
        return hollow(scene, place)
    scale = place.width / faces.WIDTH
    face = faces.plain_face if scale < _PLAIN_BELOW else faces.face
    scene.add(Placed(faces.BACK if card is None else face(card), place.x, place.y, scale))


def over_card(place: Area, fill: str | None, outline: str | None = None, line: float = 2) -> Box:
    """A box in the shape of the card that would lie at this place."""
    return Box(place, fill, faces.CORNER * place.height / faces.HEIGHT, outline, line)


def hollow(scene: Scene, place: Area) -> None:
    scene.add(over_card(place, None, HOLLOW, 1.5))


def pile(scene: Scene, area: Area, cards: Sequence[Card], name: str) -> Area:
    """A face-down stack that grows thicker with its size. Returns where to click it."""
    place = card_place(captioned(scene, area, f"{name} {len(cards)}").inset(2, 4, 0))
    if not cards:
        hollow(scene, place)
    for layer in range(min(3, (len(cards) + 4) // 5)):
        lay(scene, None, place._replace(x=place.x - 1.5 * layer, y=place.y - 1.5 * layer))
    return place.inset(-7, -8, -4)


def spread(scene: Scene, area: Area, cards: Sequence[Card], fan: bool = False) -> dict[str, Area]:
    """Lay cards side by side, or in a fan, overlapping and in more rows as needed.

    Returns the part that shows of each face-up card.
    """
    places = _spread_places(area, len(cards), any(cards), fan) if cards else []
    for card, place in zip(cards, places, strict=True):
        lay(scene, card, place)
    for index, (place, following) in enumerate(itertools.pairwise(places.copy())):
        if place.x < following.x < place.right:
            places[index] = place._replace(width=following.x - place.x)
    for index, place in enumerate(places):
        below = next((other for other in places[index:] if other.y > place.y), place)
        if place.y < below.y < place.bottom:  # or a click on the next row would take this card
            places[index] = place._replace(height=below.y - place.y)
    return {card: place for card, place in zip(cards, places, strict=True) if card}


def hand(scene: Scene, area: Area, cards: Sequence[Card]) -> dict[str, Area]:
    """A spread whose face-up cards can be clicked."""
    if any(cards):
        width = max(area.width / len(cards) - 3, _NARROWEST_CARD)
        margin = max(0, area.height - width * faces.HEIGHT / faces.WIDTH) / 2
        area = area.inset(0, margin, margin)
    places = spread(scene, area, cards, fan=not any(cards))
    scene.targets += [Target(card, spoken(card), place) for card, place in places.items()]
    return places


def _spread_places(area: Area, count: int, legible: bool, fan: bool) -> list[Area]:
    least_step = _INDEX_WIDTH if legible else 8

    def scale_with(rows: int) -> float:
        width = faces.WIDTH + least_step * (-(-count // rows) - 1)
        height = faces.HEIGHT + _INDEX_HEIGHT * (rows - 1)
        return min(1, area.width / width, area.height / height)

    rows = max(range(1, 7), key=scale_with)
    scale, across = scale_with(rows), -(-count // rows)
    width, height = faces.WIDTH * scale, faces.HEIGHT * scale
    apart = _INDEX_WIDTH * scale if fan else width + 6 * scale
    step = min(apart, (area.width - width) / max(1, across - 1))
    drop = min(height + 3, (area.height - height) / max(1, rows - 1))
    left = area.centre[0] - (width + step * (across - 1)) / 2
    top = area.centre[1] - (height + drop * (rows - 1)) / 2
    spots = (divmod(index, across) for index in range(count))
    return [Area(left + step * column, top + drop * row, width, height) for row, column in spots]
