"""A scene as pixels, with no display and no system font.

Pillow does not smooth edges, so each mark is drawn large and shrunk. Marks come back frame after
frame, so the shrunken tiles are kept, and a frame is mostly pasting.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from card_envs.rendering.colours import RAIL
from card_envs.rendering.scene import Area, Box, Mark, Placed, Polygon, Scene, Text

_OVERSAMPLING = 4
_ANCHORS = {"start": "ls", "middle": "ms", "end": "rs"}


def to_pixels(scene: Scene) -> NDArray[np.uint8]:
    """A new array of shape (height, width, 3)."""
    image = Image.new("RGB", (scene.width, scene.height), RAIL)
    for mark in scene.marks:
        x, y, at_origin = _to_origin(mark)
        tile, left, top = _smooth_tile(at_origin)
        image.paste(tile, (round(x) + left, round(y) + top), tile)
    return np.array(image)


def _to_origin(mark: Mark) -> tuple[float, float, Mark]:
    if isinstance(mark, Box):
        return mark.area.x, mark.area.y, mark._replace(area=mark.area._replace(x=0, y=0))
    if isinstance(mark, Polygon):
        return 0, 0, mark
    return mark.x, mark.y, mark._replace(x=0, y=0)


@functools.lru_cache(maxsize=1024)
def _smooth_tile(mark: Mark) -> tuple[Image.Image, int, int]:
    tile, left, top = _tile(mark, _OVERSAMPLING, snap=_OVERSAMPLING)
    return tile.reduce(_OVERSAMPLING), left // _OVERSAMPLING, top // _OVERSAMPLING


def _tile(mark: Mark, zoom: float, snap: int = 1) -> tuple[Image.Image, int, int]:
    """A mark on a clear ground, and where its corner belongs: at a multiple of `snap`."""
    bounds = _bounds(mark, zoom)
    left, top = (math.floor(edge / snap) * snap for edge in (bounds.x, bounds.y))
    lengths = (bounds.right - left, bounds.bottom - top)
    width, height = (max(1, math.ceil(length / snap)) * snap for length in lengths)
    tile = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(tile)
    match mark:
        case Box(_, fill, radius, outline, line):
            corners = (bounds.x - left, bounds.y - top, width - 1, height - 1)
            pen.rounded_rectangle(corners, radius * zoom, fill, outline, max(1, round(line * zoom)))
        case Polygon(points, fill):
            pen.polygon([(x * zoom - left, y * zoom - top) for x, y in points], fill)
        case Text(x, _, text, size, fill, align, _):
            start = (x * zoom - left, mark.baseline * zoom - top)
            font, stroke = _font(size * zoom), _stroke(mark, zoom)
            pen.text(start, text, fill, font, _ANCHORS[align], stroke_width=stroke)
        case Placed(figure, _, _, scale, upside_down):
            for part in figure.marks:
                piece, x, y = _tile(part, zoom * scale)
                tile.alpha_composite(piece, (x, y))
            if upside_down:
                tile = tile.transpose(Image.Transpose.ROTATE_180)
    return tile, left, top


def _bounds(mark: Mark, zoom: float) -> Area:
    if isinstance(mark, Text):
        left, top, right, bottom = _font(mark.size * zoom).getbbox(
            mark.text, anchor=_ANCHORS[mark.align], stroke_width=_stroke(mark, zoom)
        )
        return Area(mark.x * zoom + left, mark.baseline * zoom + top, right - left, bottom - top)
    if isinstance(mark, Polygon):
        xs, ys = ([zoom * value for value in axis] for axis in zip(*mark.points, strict=True))
        return Area(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    return Area(*(zoom * length for length in mark.area))


def _stroke(text: Text, zoom: float) -> int:
    """Pillow's own font has one weight, so bold is an outline."""
    return round(text.size * zoom * (0.021 if text.bold else 0.008))


@functools.lru_cache(maxsize=128)
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
