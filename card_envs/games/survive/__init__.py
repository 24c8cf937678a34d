"""Survive!: players compete for suits whose ceiling everyone can change."""

from card_envs.games.survive import columns, narration, picture, terminal, view
from card_envs.games.survive.encoding import cards_encoding
from card_envs.games.survive.features import moves_encoding
from card_envs.games.survive.options import OPTIONS, PRESETS, check_options
from card_envs.games.survive.positions import read_position, write_position
from card_envs.games.survive.state import END_ACTION, MOVE_NAMES, STATE
from card_envs.registry import Game
from card_envs.rendering.viewpoint import Looks

SURVIVE = Game(
    name="survive",
    title="Survive!",
    state=STATE,
    options=OPTIONS,
    presets=PRESETS,
    check_options=check_options,
    players=lambda options: options["players"],
    encodings=lambda options: (cards_encoding(options), moves_encoding(options)),
    move_names=MOVE_NAMES,
    pass_action=END_ACTION,
    write_position=write_position,
    read_position=read_position,
    looks=Looks(view.view, picture.scene, picture.clicks, terminal.text, narration),
    columns=columns,
)
