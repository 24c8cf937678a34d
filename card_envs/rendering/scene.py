"""What a picture is made of. Lengths are pixels, y grows downwards, later marks lie on top."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Point = tuple[float, float]
Align = Literal["start", "middle", "end"]


class Area(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, side: float, top: float | None = None, bottom: float | None = None) -> "Area":
        top = side if top is None else top
        bottom = side if bottom is None else bottom
        return Area(self.x + side, self.y + top, self.width - 2 * side, self.height - top - bottom)

    def columns(self, *shares: float, gap: float = 8) -> list["Area"]:
        """Parts side by side, with widths in proportion to `shares`."""
        spans = _divide(self.x, self.width, shares, gap)
        return [Area(x, self.y, width, self.height) for x, width in spans]

    def rows(self, *shares: float, gap: float = 8) -> list["Area"]:
        spans = _divide(self.y, self.height, shares, gap)
        return [Area(self.x, y, self.width, height) for y, height in spans]

    def grid(self, cells: int, across: int, gap: float = 8) -> list["Area"]:
        """Equal cells in reading order."""
        rows = self.rows(*[1] * -(-cells // across), gap=gap)
        return [cell for row in rows for cell in row.columns(*[1] * across, gap=gap)][:cells]


def _divide(start: float, length: float, shares: tuple[float, ...], gap: float) -> list[Point]:
    unit = (length - gap * (len(shares) - 1)) / sum(shares)
    return [
        (start + unit * sum(shares[:index]) + gap * index, unit * share)
        for index, share in enumerate(shares)
    ]


class Box(NamedTuple):
    """A rounded rectangle. Colours are #rrggbb or #rrggbbaa; the outline lies inside the area."""

    area: Area
    fill: str | None
    radius: float = 0
    outline: str | None = None
    line: float = 1


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str


class Text(NamedTuple):
    """One line, whose capitals are centred on `y`."""

    x: float
    y: float
    text: str
    size: float
    fill: str
    align: Align = "start"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.36 * self.size


@dataclass(frozen=True, eq=False)
class Figure:
    """Marks that are drawn once and placed many times, such as a card. Its name is unique."""

    name: str
    width: float
    height: float
    marks: tuple["Mark", ...]


class Placed(NamedTuple):
    figure: Figure
    x: float
    y: float
    scale: float = 1
    upside_down: bool = False

    @property
    def area(self) -> Area:
        return Area(self.x, self.y, self.figure.width * self.scale, self.figure.height * self.scale)


Mark = Box | Polygon | Text | Placed


class Target(NamedTuple):
    """A place that a player may click. A game's `clicks` names the keys that make each move."""

    key: str
    label: str
    area: Area


@dataclass
class Scene:
    width: int
    height: int
    marks: list[Mark] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)

    def add(self, *marks: Mark) -> None:
        self.marks.extend(marks)


def disc(x: float, y: float, radius: float, fill: str) -> Box:
    return Box(Area(x - radius, y - radius, 2 * radius, 2 * radius), fill, radius)


def centred(figure: Figure, x: float, y: float, width: float, upside_down: bool = False) -> Placed:
    scale = width / figure.width
    return Placed(figure, x - width / 2, y - figure.height * scale / 2, scale, upside_down)
