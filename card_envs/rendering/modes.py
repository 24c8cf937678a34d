"""The forms that `Table.render` offers."""

from card_envs.engine.state import Array
from card_envs.errors import one_of
from card_envs.rendering.svg import to_svg
from card_envs.rendering.terminal import to_ansi
from card_envs.rendering.viewpoint import Viewpoint


def render(viewpoint: Viewpoint, mode: str) -> str | Array:
    mode = one_of("render mode", mode, ["ansi", "rgb_array", "svg"])
    if mode == "rgb_array":
        from card_envs.rendering.pixels import to_pixels  # so that training never waits for Pillow

        return to_pixels(viewpoint.scene())
    return to_ansi(viewpoint.text()) if mode == "ansi" else to_svg(viewpoint.scene())
