"""From a table of any game to its pictures and words.

A game's folder supplies four modules for this: `view`, `drawing`, `text` and `words`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Protocol, cast

from card_envs.engine.options import Options
from card_envs.engine.reading import Position
from card_envs.errors import one_of, whole_number
from card_envs.rendering.phrases import listed
from card_envs.rendering.scene import Scene
from card_envs.rendering.svg import to_svg
from card_envs.rendering.viewpoint import Viewpoint

if TYPE_CHECKING:
    from rich.text import Text

    from card_envs.engine.state import Array
    from card_envs.table import Table

Observer = int | Literal["all"] | None


class Words(Protocol):
    """A game's `words` module."""

    def rules_text(self, rules: Options) -> dict[str, str]: ...
    def prompt(self, view: Position) -> str: ...
    def piles(self, view: Position, names: Sequence[str]) -> dict[str, list[str]]: ...
    def label(self, view: Position, move: str) -> str: ...
    def narrate(
        self, before: Position, move: str, after: Position, names: Sequence[str]
    ) -> str: ...


def words_of(table: "Table") -> Words:
    return cast(Words, table.rules.game.module("narration"))


def clicks_of(table: "Table", move: str) -> tuple[str, ...]:
    return tuple(table.rules.game.module("picture").clicks(table.rules, move))


def view_of(table: "Table", seat: int) -> Position:
    seat = whole_number("seat", seat, 0, table.players - 1)
    return cast(Position, table.rules.game.module("view").view(table.position(), seat))


def viewpoint_of(table: "Table", seat: Observer, names: Sequence[str] | None = None) -> Viewpoint:
    """What a seat sees: by default the mover, or seat 0 once the game is over."""
    names = names or [f"Seat {number}" for number in range(table.players)]
    if isinstance(seat, str):
        one_of("seat", seat, ["all"])
        view, near = table.position(), 0
    else:
        near = (table.to_move or 0) if seat is None else table._checked_seat(seat)
        view = view_of(table, near)
    return Viewpoint(table.rules.game, view, near, names, status_of(table, names))


def status_of(table: "Table", names: Sequence[str]) -> str:
    if table.to_move is not None:
        return f"{names[table.to_move]} to move"
    winners = [name for name, reward in zip(names, table.returns(), strict=True) if reward > 0]
    if winners:
        return f"{listed(winners)} won"
    return "Drawn at the turn limit" if table.truncated else "Drawn"


def scene_of(viewpoint: Viewpoint, narrow: bool = False) -> Scene:
    """`narrow` lays the table out for a phone."""
    return cast(Scene, viewpoint.game.module("picture").scene(viewpoint, narrow))


def text_of(viewpoint: Viewpoint) -> "Text":
    return cast("Text", viewpoint.game.module("terminal").text(viewpoint))


def render(table: "Table", mode: str, seat: Observer) -> "str | Array":
    mode = one_of("render mode", mode, ["ansi", "rgb_array", "svg"])
    viewpoint = viewpoint_of(table, seat)
    # rich and Pillow are loaded only when needed, so that training never waits for them.
    if mode == "ansi":
        from card_envs.rendering.terminal import to_ansi

        return to_ansi(text_of(viewpoint))
    if mode == "rgb_array":
        from card_envs.rendering.pixels import to_pixels

        return to_pixels(scene_of(viewpoint))
    return to_svg(scene_of(viewpoint))
