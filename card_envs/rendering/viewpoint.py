"""What a game's drawing is given: one observer's knowledge of the table."""

from collections.abc import Sequence
from dataclasses import dataclass

from card_envs.engine.game import Game
from card_envs.engine.reading import Position

Card = str | None  # None lies face down


@dataclass(frozen=True)
class Viewpoint:
    game: Game
    view: Position  # with None for each hidden card
    seat: int  # the seat at the near edge of the table
    names: Sequence[str]
    status: str  # who is to move, or who won

    def far_seats(self) -> list[int]:
        """The other seats, in the order in which they play after the near one."""
        players = len(self.names)
        return [(self.seat + step) % players for step in range(1, players)]


def face_down(cards: Sequence[Card]) -> list[Card]:
    return [None] * len(cards)
