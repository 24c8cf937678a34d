"""Any game in plain words, from its moves' names and the cards that they turn up."""

from collections.abc import Mapping, Sequence

from card_envs.declaring.fields import EVERYBODY
from card_envs.declaring.positions import Positions
from card_envs.engine.options import Options
from card_envs.engine.reading import Position
from card_envs.errors import printable
from card_envs.rendering.phrases import capitalised, listed


class PlainNarration:
    def __init__(self, rules: str, positions: Positions, heard: Mapping[str, str]) -> None:
        self._rules, self._positions, self._heard = rules, positions, heard

    def rules_text(self, rules: Options) -> dict[str, str]:
        return {"Rules": printable(" ".join(self._rules.split())) or "The highest return wins."}

    def prompt(self, view: Position, moves: Sequence[str]) -> str:
        return "Choose a move."

    def ending(self, view: Position, names: Sequence[str]) -> str:
        return ""

    def toll(self, before: Position, after: Position, seat: int) -> str:
        return ""

    def piles(self, view: Position, names: Sequence[str]) -> dict[str, list[str]]:
        return {}

    def label(self, view: Position, move: str) -> str:
        return capitalised(move)

    def narrate(self, before: Position, move: str, after: Position, names: Sequence[str]) -> str:
        heard = self._heard.get(move, move)
        known = [*self._public(before), *heard.split()]
        turned_up = dict.fromkeys(card for card in self._public(after) if card not in known)
        news = f" This turned up {listed(turned_up)}." if turned_up else ""
        return f"{names[before['to_move']]}: {heard}.{news}"

    def _public(self, position: Position) -> list[str]:
        return [card for at, card in self._positions.cards(position) if at.viewer == EVERYBODY]
