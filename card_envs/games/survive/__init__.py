"""Survive!: players compete for suits whose ceiling everyone can change."""

from typing import Any

from card_envs.games.survive import columns, narration, picture, view
from card_envs.games.survive.dealing import deal_view
from card_envs.games.survive.encoding import cards_encoding
from card_envs.games.survive.features import moves_encodings
from card_envs.games.survive.options import OPTIONS, PRESETS, check_options
from card_envs.games.survive.positions import read_position, write_position
from card_envs.games.survive.state import END_ACTION, MOVE_NAMES, STATE
from card_envs.registry import Game
from card_envs.rendering.viewpoint import Looks, Viewpoint


def _text(viewpoint: Viewpoint) -> Any:
    from card_envs.games.survive.terminal import text  # it loads rich

    return text(viewpoint)


SURVIVE = Game(
    name="survive",
    title="Survive!",
    state=STATE,
    options=OPTIONS,
    presets=PRESETS,
    check_options=check_options,
    players=lambda options: options["players"],
    encodings=lambda options: (cards_encoding(options), *moves_encodings(options)),
    move_names=MOVE_NAMES,
    pass_action=END_ACTION,
    write_position=write_position,
    read_position=read_position,
    deal_view=deal_view,
    looks=Looks(view.view, picture.scene, picture.clicks, _text, narration),
    columns=columns,
)
