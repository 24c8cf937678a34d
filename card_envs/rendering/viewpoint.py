"""One observer's knowledge of a table, and the ways in which a game shows it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from card_envs.engine.options import Options
from card_envs.engine.reading import Position
from card_envs.rendering.scene import Scene

if TYPE_CHECKING:
    from rich.text import Text

Card = str | None  # None lies face down, and "" is an empty place
Observer = int | Literal["all"] | None  # a seat, somebody who sees every hand, or the mover


class Narration(Protocol):
    """A game's rules, prompts and moves in words. A shipped game has a `narration` module."""

    def rules_text(self, rules: Options) -> dict[str, str]: ...
    def prompt(self, view: Position, moves: Sequence[str]) -> str: ...
    def ending(self, position: Position, names: Sequence[str]) -> str: ...
    def toll(self, before: Position, after: Position, seat: int) -> str: ...
    def piles(self, view: Position, names: Sequence[str]) -> dict[str, list[str]]: ...
    def label(self, view: Position, move: str) -> str: ...
    def narrate(
        self,
        before: Position,
        move: str,
        after: Position,
        names: Sequence[str],
        listener: int | None = None,
    ) -> str: ...


@dataclass(frozen=True)
class Looks:
    """A game's functions for showing it to people."""

    view: Callable[[Position, int], Position]  # the position as a seat knows it
    narration: Narration
    scene: Callable[["Viewpoint", bool], Scene]  # the picture; if true, for a narrow screen
    text: Callable[["Viewpoint"], "Text"]  # the table for a terminal
    # The keys of the scene's targets that a player clicks, in order, to make a move.
    clicks: Callable[[Options, str], tuple[str, ...]] = lambda rules, move: ()
    # A view as it is listed in words: what belongs to a seat stands under "players".
    outline: Callable[[Position], Position] = lambda view: view


@dataclass(frozen=True)
class Viewpoint:
    title: str
    looks: Looks
    view: Position  # with None for each hidden card
    seat: int  # the seat at the near edge of the table
    names: Sequence[str]
    status: str  # who is to move, or who won

    def far_seats(self) -> list[int]:
        """The other seats, in the order in which they play after the near one."""
        players = len(self.names)
        return [(self.seat + step) % players for step in range(1, players)]

    def scene(self, narrow: bool = False) -> Scene:
        """`narrow` lays the table out for a phone."""
        return self.looks.scene(self, narrow)

    def text(self) -> "Text":
        return self.looks.text(self)


def face_down(cards: Sequence[Card]) -> list[Card]:
    return [None] * len(cards)
