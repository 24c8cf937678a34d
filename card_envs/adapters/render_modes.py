"""The render modes of Gymnasium and PettingZoo, over `Table.render`."""

import warnings

from card_envs.engine.state import Array
from card_envs.errors import one_of, whole_number
from card_envs.rendering.consoles import show
from card_envs.rendering.viewpoint import Observer
from card_envs.ruleset import Ruleset
from card_envs.table import Table

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_METADATA = {"render_modes": RENDER_MODES, "render_fps": 2}
Frame = str | Array | None


class Renderer:
    def __init__(self, rules: Ruleset, mode: str | None, seat: Observer) -> None:
        self.mode = None if mode is None else one_of("render mode", mode, RENDER_MODES)
        if isinstance(seat, str):
            one_of("render_seat", seat, ["all"])
        elif seat is not None:
            seat = whole_number("render_seat", seat, 0, rules.players - 1)
        self._seat = seat

    def render(self, table: Table, default_seat: int) -> Frame:
        seat = default_seat if self._seat is None else self._seat
        if self.mode is None:
            warnings.warn("render() needs an environment made with a render_mode", stacklevel=3)
        elif self.mode == "human":
            show(table.render("ansi", seat))
        else:
            return table.render(self.mode, seat)
        return None
