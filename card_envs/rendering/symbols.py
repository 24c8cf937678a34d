"""The suits and the shield, as shapes, so that no font has to know them."""

import functools

from card_envs.rendering.colours import BLACK, BLUE, CHALK, RED
from card_envs.rendering.scene import Figure, Mark, Point, Polygon, disc

Curve = tuple[float, float, float, float, float, float]  # two control points, then the end
_STEPS = 8


def _mirrored(top: float, *curves: Curve) -> tuple[Point, ...]:
    """A symmetric outline in a 100 × 100 square, from the Bézier curves of its right half."""
    half = [(50.0, top)]
    for x1, y1, x2, y2, x3, y3 in curves:
        x0, y0 = half[-1]
        for step in range(1, _STEPS + 1):
            t = step / _STEPS
            a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
            half.append((a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3))
    return (*half, *((100 - x, y) for x, y in reversed(half)))


_OUTLINES = {
    "S": _mirrored(
        0,
        (60, 20, 94, 40, 94, 62),
        (94, 76, 85, 83, 75, 83),
        (66, 83, 58, 78, 54, 70),
        (55, 84, 59, 93, 68, 100),
    ),
    "H": _mirrored(24, (53, 11, 62, 3, 74, 3), (87, 3, 97, 13, 97, 29), (97, 56, 62, 78, 50, 99)),
    "D": _mirrored(0, (61, 18, 75, 36, 90, 50), (75, 64, 61, 82, 50, 100)),
    "C": _mirrored(30, (56, 40, 62, 48, 62, 54), (50, 62, 52, 88, 68, 100)),
}
_SHIELD = _mirrored(0, (64, 9, 80, 12, 95, 12), (97, 56, 84, 84, 50, 100))

SHIELD = Figure(
    "shield",
    100,
    100,
    (
        Polygon(_SHIELD, CHALK),
        Polygon(tuple((6 + 0.88 * x, 6 + 0.88 * y) for x, y in _SHIELD), BLUE),
    ),
)


def suit_colour(suit: str) -> str:
    return RED if suit in "HD" else BLACK


@functools.cache
def pip(suit: str, colour: str | None = None) -> Figure:
    """A suit's symbol, in its own colour unless another is given."""
    fill = colour or suit_colour(suit)
    marks: list[Mark] = [Polygon(_OUTLINES[suit], fill)]
    if suit == "C":
        marks += [disc(x, y, 22, fill) for x, y in ((50, 23), (23, 59), (77, 59))]
    return Figure(f"pip-{suit}-{fill[1:]}", 100, 100, tuple(marks))
