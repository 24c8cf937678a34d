"""Redeals weighed by the opponents' play."""

import numpy as np
import pytest

import card_agents
from card_agents.games.survive.recall import recall
from card_agents.search.beliefs import weighed_redeals
from card_envs import Table
from card_envs.seam import ONLY_ROW, games_of, table_at

pytestmark = pytest.mark.filterwarnings("ignore:agent .* was trained for")


def after(game, seed, moves, **options):
    table, agent = Table(game, seed=seed, **options), card_agents.load("ppo:version=1", game)
    while len(table.history()) < moves and table.to_move is not None:
        table.play(agent.choose(table))
    return table, agent.checkpoints[0].weights


@pytest.mark.parametrize("options", [{}, {"players": 3, "pair_to_change": True}])
def test_the_rivals_last_turn_is_recalled_as_it_stood(options):
    table, agent = Table("survive", seed=2, **options), card_agents.load("expert", "survive")
    start, turns = table.view(0), 0
    while table.position()["draw_pile"]:
        mover = table.to_move
        table.play(agent.choose(table))
        if table.to_move != mover:
            worlds = games_of(table).take(ONLY_ROW)
            past, _ = next(recall(worlds, table.history(), table.to_move, np.random.default_rng(0)))
            assert table_at(past, 0).view(mover) == start
            start, turns = table.view(table.to_move), turns + 1
    assert turns > 30


def test_the_shares_do_not_depend_on_the_true_cards(game):
    uneven = 0
    for moves in range(25, 55, 6):
        table, weights = after(game, 1, moves, **({"health": 60} if game == "supply" else {}))
        assert table.to_move is not None
        true, twin = (games_of(table).one(0) for _ in range(2))
        twin.redeal(ONLY_ROW, twin.to_move(ONLY_ROW), np.array([moves]))
        assert twin.states.tobytes() != true.states.tobytes()
        (_, shares), (_, same) = (weighed_redeals(g, 0, 20, 5, weights) for g in (true, twin))
        assert np.array_equal(shares, same) and shares.sum() == pytest.approx(1)
        uneven += shares.std() > 0
        champion = card_agents.load("champion:simulations=16", game)
        assert champion.decide(true, ONLY_ROW, ONLY_ROW) == champion.decide(
            twin, ONLY_ROW, ONLY_ROW
        )
    assert uneven


def test_weighing_brings_the_redeals_nearer_to_the_true_hand():
    gains = []
    for seed in range(100):
        table, weights = after("survive", seed, 60)
        if table.to_move is not None:
            games, rival = games_of(table).one(0), 1 - table.to_move
            worlds, shares = weighed_redeals(games, 0, 40, seed, weights)
            right = np.bitwise_count(
                worlds.states["hands"][:, rival] & games.states["hands"][0, rival]
            )
            gains.append(shares @ right - right.mean())
    assert np.mean(gains) > 2 * np.std(gains) / len(gains) ** 0.5


def test_the_cards_that_a_supply_player_kept_back_are_taken_to_be_weak():
    shifts = []
    for seed in range(60):
        table, weights = after("supply", seed, 50)
        if table.to_move is not None:
            worlds, shares = weighed_redeals(games_of(table).one(0), 0, 100, seed, weights)
            hands = worlds.states["hands"][:, 1 - table.to_move, None] >> np.arange(52) & 1
            ranks = hands @ (np.arange(52) % 13)
            shifts.append(shares @ ranks - ranks.mean())
    assert np.mean(shifts) < -2 * np.std(shifts) / len(shifts) ** 0.5


def test_without_a_history_every_redeal_is_as_likely(game):
    table, weights = after(game, 0, 40)
    games = games_of(Table.from_position(table.position()))
    assert weighed_redeals(games, 0, 4, 0, weights)[1].tolist() == [0.25] * 4
