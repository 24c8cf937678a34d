"""A scene as SVG."""

from collections.abc import Iterable
from html import escape

from card_envs.errors import printable
from card_envs.rendering.scene import Area, Box, Figure, Mark, Placed, Polygon, Scene, Text

FONTS = "Helvetica, Arial, 'Liberation Sans', sans-serif"


def to_svg(scene: Scene) -> str:
    """A complete SVG document, which may also be put inside a page."""
    body = definitions(scene.marks) + "".join(map(element, scene.marks))
    return f"{opening_tag(scene)}{body}</svg>"


def opening_tag(scene: Scene) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{scene.width}" height="{scene.height}" '
        f'viewBox="0 0 {scene.width} {scene.height}" font-family="{FONTS}">'
    )


def definitions(marks: Iterable[Mark]) -> str:
    """The figures that these marks place, each once."""
    figures: dict[str, Figure] = {}

    def collect(marks: Iterable[Mark]) -> None:
        for mark in marks:
            if isinstance(mark, Placed) and mark.figure.name not in figures:
                figures[mark.figure.name] = mark.figure
                collect(mark.figure.marks)

    collect(marks)
    groups = (f'<g id="{f.name}">{"".join(map(element, f.marks))}</g>' for f in figures.values())
    return f"<defs>{''.join(groups)}</defs>"


def element(mark: Mark) -> str:
    match mark:
        case Box(area, fill, radius, None):
            return f'<rect {_bounds(area)} rx="{_short(radius)}" fill="{fill}"/>'
        case Box(area, fill, radius, outline, line):
            return (
                f'<rect {_bounds(area.inset(line / 2))} rx="{_short(radius)}" '
                f'fill="{fill or "none"}" stroke="{outline}" stroke-width="{_short(line)}"/>'
            )
        case Polygon(points, fill):
            corners = " ".join(f"{_short(x)},{_short(y)}" for x, y in points)
            return f'<polygon points="{corners}" fill="{fill}"/>'
        case Text(x, _, text, size, fill, align, bold):
            weight = ' font-weight="bold"' if bold else ""
            return (
                f'<text x="{_short(x)}" y="{_short(mark.baseline)}" font-size="{_short(size)}" '
                f'fill="{fill}" text-anchor="{align}"{weight}>{escape(printable(text))}</text>'
            )
        case Placed(figure, x, y, scale, upside_down):
            if upside_down:
                x, y, scale = mark.area.right, mark.area.bottom, -scale
            transform = f"translate({_short(x)} {_short(y)}) scale({scale:.3g})"
            return f'<use href="#{figure.name}" transform="{transform}"/>'


def _bounds(area: Area) -> str:
    return " ".join(f'{name}="{_short(value)}"' for name, value in area._asdict().items())


def _short(number: float) -> str:
    return f"{round(number, 1):g}"
