"""Tables that stretch a drawing: every phase, and the most cards that a place can hold."""

import random

from card_envs import Table
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES
from tests.positions import supply_position, survive_position

HEARTS = [rank + "H" for rank in RANK_NAMES]
VARIANTS = [
    ("survive", {}),
    ("survive", {"players": 6, "hand_size": 7}),
    ("survive", {"players": 3, "pair_to_change": True, "common_places": 2, "ranks": 6}),
    ("supply", {"max_turns": 60, "special_cost": 4}),
    ("supply", {"max_turns": 60, "special_cost": 4, "preset": "tweaks", "jokers": True}),
]


def random_game(game, seed=0, **options):
    """The table at the start and after each move, and the moves."""
    chance, tables, moves = random.Random(seed), [Table(game, seed=seed, **options)], []
    while tables[-1].to_move is not None:
        table = tables[-1].copy()
        moves.append(chance.choice(table.legal_moves()))
        table.play(moves[-1])
        tables.append(table)
    return tables, moves


def thirteen_barriers():
    return supply_position(
        hands=[["2S"], ["3C", "4C", "5C", "6C", "7C"]],
        barriers=[[], [[heart] for heart in HEARTS]],
        played=["QS", "QC", "QD", "KD", "10D", "10S"],
        row=["2D", "5S", "JS", "9C", "joker1"],
        supply=["3D"],
        healths=[300_000, 1_400],
        phase="spend",
        jokers=True,
    )


def one_barrier_of_thirteen():
    return supply_position(
        hands=[["2S"], ["3C"]], barriers=[[], [HEARTS]], played=["9D"], phase="spend"
    )


def fullest_pool():
    kings = [card for card in CARD_NAMES if card.startswith("K")]
    others = [card for card in CARD_NAMES[:52] if card not in [*kings, "AS"]]
    return survive_position(
        hands=[["AS"], [], [], [], [], []], pools=[[], others, [], [], [], []], common=kings
    )


CROWDED = [thirteen_barriers, one_barrier_of_thirteen, fullest_pool]
