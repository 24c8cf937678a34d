"""What one seat knows of a Survive! position, and what the rules make of it."""

from collections.abc import Iterable

from card_envs.engine.notation import card_names, read_card
from card_envs.engine.reading import Position, as_set
from card_envs.games.survive.rules import points as points_of
from card_envs.games.survive.rules import supported_by
from card_envs.rendering.viewpoint import face_down


def view(position: Position, seat: int) -> Position:
    """The position with None for each card in the draw pile or in another hand."""
    hands = [hand if n == seat else face_down(hand) for n, hand in enumerate(position["hands"])]
    return {**position, "hands": hands, "draw_pile": face_down(position["draw_pile"])}


def outline(view: Position) -> Position:
    held = zip(view["hands"], view["pools"], strict=True)
    players = [{"hand": hand, "own_pool": pool, "points": points(pool)} for hand, pool in held]
    piles = {key: view[key] for key in ("draw_pile", "discards", "cards_played")}
    return {"to_move": view["to_move"], "players": players, "common_pool": view["common"], **piles}


def supported(view: Position) -> set[str]:
    return set(card_names(supported_by(as_set(map(read_card, view["common"])))))


def points(cards: Iterable[str]) -> int:
    return points_of(as_set(map(read_card, cards)))
