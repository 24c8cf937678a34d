"""All that the page is told of a game. It comes from the person's view, so it holds no secret."""

from typing import Any

from card_envs.rendering.phrases import with_symbols
from card_envs.rendering.scene import Scene
from card_envs.rendering.svg import to_svg
from card_envs.seam import looks_of
from card_experiments.play.sitting import Sitting
from card_experiments.replays.story import label

_LOG_LINES = 300


def page_state(game_id: str, sitting: Sitting) -> dict[str, Any]:
    table, viewpoint = sitting.table, sitting.viewpoint()
    moves = [
        {
            "name": move,
            "label": label(table, move),
            "clicks": looks_of(table).clicks(table.rules, move),
        }
        for move in (table.legal_moves() if sitting.is_my_turn else [])
    ]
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
        "last_move": table.history()[-1][1] if sitting.moves else "",  # as everyone heard it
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


def _picture(scene: Scene) -> dict[str, Any]:
    targets = [{"key": key, "label": name, **area._asdict()} for key, name, area in scene.targets]
    return {"svg": to_svg(scene), "width": scene.width, "height": scene.height, "targets": targets}
