"""The forms that `Table.render` offers."""

from card_envs.engine.state import Array
from card_envs.rendering.svg import to_svg
from card_envs.rendering.viewpoint import Viewpoint

MODES = ("ansi", "rgb_array", "svg", "text")


def picture(viewpoint: Viewpoint, mode: str) -> str | Array:
    # rich and Pillow are loaded only when needed, so that training never waits for them.
    if mode == "ansi":
        from card_envs.rendering.terminal import to_ansi

        return to_ansi(viewpoint.text())
    if mode == "rgb_array":
        from card_envs.rendering.pixels import to_pixels

        return to_pixels(viewpoint.scene())
    return to_svg(viewpoint.scene())
