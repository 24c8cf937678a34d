"""All that the page is told of a game. It comes from the person's view, so it holds no secret."""

from typing import Any

from card_envs import Table
from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.scene import Scene
from card_envs.rendering.svg import to_svg
from card_envs.seam import looks_of
from card_experiments.play.sitting import Sitting
from card_experiments.replays.story import label

_LOG_LINES = 300


def page_state(game_id: str, sitting: Sitting) -> dict[str, Any]:
    table, viewpoint = sitting.table, sitting.viewpoint()
    legal = table.legal_moves() if sitting.is_my_turn else []
    clicks = _clicks(table, legal, viewpoint.scene())
    moves = [{"name": move, "label": label(table, move), "clicks": clicks[move]} for move in legal]
    log = zip(sitting.log[-_LOG_LINES:], sitting.movers()[-_LOG_LINES:], strict=True)
    return {
        "id": game_id,
        "revision": sitting.revision,
        "opponent": sitting.opponent_name,
        "seat": sitting.seat,
        "turn": "over" if sitting.is_over else "mine" if sitting.is_my_turn else "theirs",
        "prompt": sitting.prompt(),
        "moves": moves,
        "can_undo": sitting.can_undo(),
        "moves_made": len(sitting.moves),
        "last_move": table.history(sitting.seat)[-1][1] if sitting.moves else "",
        "news": sitting.news()[-_LOG_LINES:],
        "toll": sitting.toll(),
        "ending": sitting.ending(),
        "is_resumed": sitting.is_resumed,
        "log": [{"text": text, "mine": mover == sitting.seat} for text, mover in log],
        "piles": {name: with_symbols(" ".join(cards)) for name, cards in sitting.piles().items()},
        "description": viewpoint.text().plain,
        "wide": _picture(viewpoint.scene()),
        "narrow": _picture(viewpoint.scene(narrow=True)),
    }


def _clicks(table: Table, legal: list[str], scene: Scene) -> dict[str, tuple[str, ...]]:
    """A kind of move that may name a card which is not on the table gets buttons."""
    clicks = {move: looks_of(table).clicks(table.rules, move) for move in legal}
    shown = {target.key for target in scene.targets}
    unseen = {move.split()[0] for move, keys in clicks.items() if keys and keys[0] not in shown}
    return {move: () if move.split()[0] in unseen else keys for move, keys in clicks.items()}


def _picture(scene: Scene) -> dict[str, Any]:
    targets = [{"key": key, "label": name, **area._asdict()} for key, name, area in scene.targets]
    return {"svg": to_svg(scene), "width": scene.width, "height": scene.height, "targets": targets}
