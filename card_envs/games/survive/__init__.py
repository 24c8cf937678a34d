"""Survive!: players compete for suits whose ceiling everyone can change."""

from typing import Any

from card_envs.declaring.registration import register_game
from card_envs.games.survive import columns, narration, picture, view
from card_envs.games.survive.dealing import deal_view
from card_envs.games.survive.encoding import cards_encoding
from card_envs.games.survive.features import moves_encodings
from card_envs.games.survive.options import OPTIONS, PRESETS, check_options
from card_envs.games.survive.positions import FORMAT
from card_envs.games.survive.state import END_ACTION, MOVE_NAMES, STATE
from card_envs.rendering.viewpoint import Looks, Viewpoint


def _text(viewpoint: Viewpoint) -> Any:
    from card_envs.games.survive.terminal import text  # it loads rich

    return text(viewpoint)


register_game(
    "survive",
    title="Survive!",
    state=STATE,
    options=OPTIONS,
    presets=PRESETS,
    check_options=check_options,
    encodings=lambda options: (cards_encoding(options), *moves_encodings(options)),
    moves=MOVE_NAMES,
    pass_action=END_ACTION,
    write_position=FORMAT.write,
    read_position=FORMAT.read,
    deal_view=deal_view,
    looks=Looks(FORMAT.view, narration, picture.scene, _text, picture.clicks, view.outline),
    columns=columns,
)
