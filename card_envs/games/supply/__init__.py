"""Supply: a deck-builder for two. Bring the opponent's health to zero."""

from typing import Any

from card_envs.declaring.registration import register_game
from card_envs.games.supply import columns, narration, picture, view
from card_envs.games.supply.dealing import deal_view
from card_envs.games.supply.encoding import cards_encoding
from card_envs.games.supply.features import moves_encodings
from card_envs.games.supply.options import OPTIONS, PRESETS
from card_envs.games.supply.positions import FORMAT
from card_envs.games.supply.shuffles import impose_shuffle, last_shuffle
from card_envs.games.supply.state import END_ACTION, MOVE_NAMES, STATE
from card_envs.rendering.viewpoint import Looks, Viewpoint


def _text(viewpoint: Viewpoint) -> Any:
    from card_envs.games.supply.terminal import text  # it loads rich

    return text(viewpoint)


register_game(
    "supply",
    state=STATE,
    options=OPTIONS,
    presets=PRESETS,
    encodings=lambda options: (cards_encoding(options), *moves_encodings(options)),
    moves=MOVE_NAMES,
    pass_action=END_ACTION,
    write_position=FORMAT.write,
    read_position=FORMAT.read,
    deal_view=deal_view,
    looks=Looks(view.view, narration, picture.scene, _text, picture.clicks, view.outline),
    columns=columns,
    last_shuffle=last_shuffle,
    impose_shuffle=impose_shuffle,
)
