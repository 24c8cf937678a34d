"""The Gymnasium environments against a plain function."""

import numpy as np
import pytest

from card_agents.gymnasium_envs import CardEnv
from card_envs import Table
from tests.card_envs.adapters.scenes import SHORT, by_the_view, choose


@pytest.mark.parametrize("encoding", ["cards", "moves"])
@pytest.mark.parametrize("seat", [0, 1])
def test_a_seat_sees_what_a_table_shows(game, seat, encoding):
    env = CardEnv(game, opponent=by_the_view, seat=seat, encoding=encoding, **SHORT[game])
    table = Table(game, seed=6, **SHORT[game])
    observation, info = env.reset(seed=6)
    while (mover := table.to_move) is not None:
        view, mask = table.observe(mover, encoding), table.action_mask(mover, encoding)
        action = choose(view, mask)
        table.play(table.legal_moves()[action] if encoding == "moves" else action)
        if mover == seat:
            assert np.array_equal(observation, view) and np.array_equal(info["action_mask"], mask)
            assert np.array_equal(env.action_masks(), mask)
            observation, reward, terminated, truncated, info = env.step(action)
    assert (terminated, truncated) == (not table.truncated, table.truncated)
    assert reward == table.returns()[seat]
    assert np.array_equal(observation, table.observe(seat, encoding))
