"""What the rules make of a Survive! view."""

from collections.abc import Iterable, Sequence

from card_envs.engine.notation import card_names, read_card
from card_envs.engine.reading import Position, as_set
from card_envs.games.survive.rules import points as points_of
from card_envs.games.survive.rules import supported_by
from card_envs.rendering.phrases import counted
from card_envs.rendering.viewpoint import Card


def outline(view: Position) -> Position:
    held = zip(view["hands"], view["pools"], strict=True)
    players = [{"hand": hand, "own_pool": pool, "points": points(pool)} for hand, pool in held]
    piles = {key: view[key] for key in ("draw_pile", "discards", "cards_played")}
    return {"to_move": view["to_move"], "players": players, "common_pool": view["common"], **piles}


def supported(view: Position) -> set[str]:
    return set(card_names(supported_by(as_set(map(read_card, filter(None, view["common"]))))))


def points(cards: Iterable[Card]) -> int:
    """Of the cards that are face up."""
    return points_of(as_set(map(read_card, filter(None, cards))))


def score(pool: Sequence[Card], unit: str) -> str:
    return counted(points(pool), unit) + " and more" * (None in pool)
