"""All that the page is told of a game. It comes from the person's view, so it holds no secret."""

from typing import Any

from card_envs.drawing.scene import Scene
from card_envs.drawing.showing import clicks_of, scene_of, text_of, words_of
from card_envs.drawing.svg import to_svg
from card_envs.drawing.wording import with_symbols
from card_experiments.play.match import Match

_LOG_LINES = 300


def page_state(game_id: str, match: Match) -> dict[str, Any]:
    table, sight = match.table, match.sight()
    moves = [
        {
            "name": move,
            "label": with_symbols(words_of(table).label(sight.view, move)),
            "clicks": clicks_of(table, move),
        }
        for move in (table.legal_moves() if match.is_my_turn else [])
    ]
    log = zip(match.log[-_LOG_LINES:], match.movers()[-_LOG_LINES:], strict=True)
    return {
        "id": game_id,
        "revision": match.revision,
        "opponent": match.opponent_name,
        "seat": match.seat,
        "turn": "over" if match.is_over else "mine" if match.is_my_turn else "theirs",
        "prompt": match.prompt(),
        "moves": moves,
        "can_undo": match.can_undo(),
        "moves_made": len(match.moves),
        "last_move": match.moves[-1] if match.moves else "",
        "log": [{"text": text, "mine": mover == match.seat} for text, mover in log],
        "piles": {name: with_symbols(" ".join(cards)) for name, cards in match.piles().items()},
        "description": text_of(sight).plain,
        "wide": _picture(scene_of(sight)),
        "narrow": _picture(scene_of(sight, narrow=True)),
    }


def _picture(scene: Scene) -> dict[str, Any]:
    targets = [{"key": key, "label": label, **area._asdict()} for key, label, area in scene.targets]
    return {"svg": to_svg(scene), "width": scene.width, "height": scene.height, "targets": targets}
