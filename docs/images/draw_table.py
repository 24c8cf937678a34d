"""Draws table.png: a moment of each game, side by side. Run it from the repository's root."""

import numpy as np
from PIL import Image

import card_agents
from card_envs import Table


def frame(table: Table, moves: int) -> np.ndarray:
    agent = card_agents.load("greedy", table.game)
    for _ in range(moves):
        table.play(agent.choose(table))
    return table.render("rgb_array")


survive = frame(Table("survive", seed=21, players=3, preset="same_suit"), moves=35)
supply = frame(Table("supply", seed=7), moves=104)
Image.fromarray(np.hstack([survive, supply])).save("docs/images/table.png", optimize=True)
