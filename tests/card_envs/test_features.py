"""Version 2 of the "moves" encoding."""

import json

import numpy as np
import pytest

from card_envs import Table
from card_envs.ruleset import Ruleset
from tests.card_envs.playouts import EVERY_SITUATION, sample_tables

SECOND = "moves:version=2"


def parts(table, key):
    encoding = Ruleset.of(table.rules).encoding(key)
    observation = table.observe(table.to_move, key)
    return observation[: encoding.head.size], observation[encoding.head.size :].reshape(
        encoding.blocks, -1
    )


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_it_extends_version_1_within_its_bounds_and_shows_no_hidden_card(game, situation):
    for table in sample_tables(game, situation):
        low, high = Ruleset.of(table.rules).encoding(SECOND).bounds()
        for seat in range(table.players):
            seen = table.observe(seat, SECOND)
            assert ((low <= seen) & (seen <= high)).all()
            assert np.array_equal(Table.from_view(table.view(seat)).observe(seat, SECOND), seen)
        if table.to_move is not None:
            for old, new in zip(parts(table, "moves"), parts(table, SECOND), strict=True):
                assert np.array_equal(old, new[..., : old.shape[-1]])


def test_survive_looks_the_same_with_its_suits_exchanged():
    table = Table("survive", seed=4)
    while table.to_move is not None:
        text = json.dumps(table.position()).translate(str.maketrans("SHDC", "HCSD"))
        (summary, moves), (same, reordered) = (
            parts(each, SECOND) for each in (table, Table.from_position(json.loads(text)))
        )
        assert np.array_equal(summary, same)
        assert sorted(moves.tolist()) == sorted(reordered.tolist())
        table.play(table.legal_moves()[-1 if len(table.history()) % 3 else 0])
