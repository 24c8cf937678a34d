"""What one seat knows of a Supply position, and what the rules make of it."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import cast

from card_envs.engine.notation import card_names, read_card
from card_envs.engine.reading import Position, as_set
from card_envs.games.supply.cards import cost, value
from card_envs.games.supply.state import PHASES, SupplyState
from card_envs.rendering.viewpoint import face_down


def view(position: Position, seat: int) -> Position:
    """The position with None for each hidden card. A player's `unseen` lists theirs, unordered."""
    players = [_player(player, n == seat) for n, player in enumerate(position["players"])]
    return {**position, "players": players, "supply": face_down(position["supply"])}


def _player(player: Position, is_own: bool) -> Position:
    shown = player["hand"] if is_own else player["known"]
    hidden = [card for card in player["hand"] if card not in shown]
    return {
        **player,
        "hand": shown + face_down(hidden),
        "deck": face_down(player["deck"]),
        "unseen": card_names(as_set(map(read_card, hidden + player["deck"]))),
    }


def outline(view: Position) -> Position:
    def listed(player: Position) -> Position:
        names = {"known": "known_to_both", "unseen": "in_deck_or_hidden", "jacks": "discards_owed"}
        strengths = [strength(view, barrier) for barrier in player["barriers"]]
        return {names.get(k, k): item for k, item in player.items()} | {"strengths": strengths}

    return {**view, "players": list(map(listed, view["players"]))}


def price(view: Position, card: str) -> int:
    return cost(_options(view), read_card(card))


def strength(view: Position, barrier: Iterable[str]) -> int:
    return value(_options(view), as_set(map(read_card, barrier)))


def barrier_name(barrier: Iterable[str]) -> str:
    return max(barrier, key=read_card)


def phases(view: Position) -> list[str]:
    """The phases that a turn can have under these rules, in order."""
    absent = "discard" if view["rules"]["jack_picks"] else "pick"
    return [phase for phase in PHASES if phase not in (absent, "over")]


def _options(view: Position) -> SupplyState:
    """As much of a record as prices and values are read from."""
    return cast(SupplyState, SimpleNamespace(**view["rules"]))
