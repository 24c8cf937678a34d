"""Every seat learns, under any rules and in any game."""

import warnings

import numpy as np
import pytest

import card_agents
from card_envs import Table
from card_experiments import evaluate, train
from card_experiments.training.recipes import check_request
from card_experiments.training.rollouts import Practice

SMALL = {"games": 128, "rollout": 16, "width": 32, "move_width": 32}


def test_self_play_learns_a_users_game_in_points(leduc, tmp_path):
    train(leduc, steps=60_000, settings=SMALL, out=tmp_path, progress=False)
    assert evaluate(leduc, tmp_path, "random", games=4000, workers=1).mean_return > 0.4
    agent, values = card_agents.load(tmp_path, leduc), []
    for seed in range(40):
        table = Table(leduc, seed=seed)
        for move in ("raise", "raise", "call"):
            table.play(move)
        values.append(agent.value(table))
    assert max(values) > 2  # a pair, with five chips each in the pot


def test_each_decision_is_credited_with_its_own_seats_return():
    drawn = {"players": "2..5", "hand_size": "3..4", "ranks": "6..7"}
    request = {"game": "survive", "opponent": "self", "draw": drawn, "settings": {"games": 64}}
    request["rules"] = {"preset": "same_suit"}  # or nearly every game would be drawn
    practice = Practice(check_request(request), [], np.ones(1), seed=0)
    weights = card_agents.load("ppo:version=1", "survive").checkpoints[0].weights
    turns = [practice.step(weights) for _ in range(150)]
    targets, checked = practice.targets(turns, weights, gae_lambda=1.0), set()
    for row in range(64):
        waiting = []
        for index, turn in enumerate(turns):
            waiting.append((index, turn.movers[row]))
            for returns in turn.returns[turn.endings.rows == row]:
                assert [targets[i, row] for i, _ in waiting] == pytest.approx(
                    [returns[s] for _, s in waiting], abs=1e-6
                )
                checked |= {seat for _, seat in waiting if returns[seat] != 0}
                waiting = []
    assert checked == set(range(5))


def test_a_network_knows_the_options_that_were_drawn_for_it(cli, tmp_path):
    flags = ("--opponent", "self", "--draw", "players=2..4", "--draw", "one_per_suit", "--games", 2)
    small = ("--steps", 512, "--set", "games=32", "--set", "rollout=8", "--set", "league=0.5")
    assert cli("train", "survive", *flags, *small, "--out", tmp_path).code == 0
    resumed = cli("train", "survive", "--resume", "--steps", 768, "--games", 2, "--out", tmp_path)
    assert resumed.code == 0
    agent = card_agents.load(tmp_path, "survive")
    with warnings.catch_warnings(action="error"):
        agent.choose(Table("survive", players=4, one_per_suit=True))
    with pytest.warns(UserWarning, match=r"with players=2\.\.4.*players=5"):
        agent.choose(Table("survive", players=5))


def test_threads_do_not_change_the_rollouts():
    weights = card_agents.load("ppo:version=1", "supply").checkpoints[0].weights

    def third_turn(threads):
        recipe = check_request({"game": "supply", "settings": {"games": 256, "threads": threads}})
        practice = Practice(recipe, [], np.ones(1), seed=0)
        return [practice.step(weights) for _ in range(3)][-1].decisions

    assert all(map(np.array_equal, third_turn(1), third_turn(2)))


def test_a_new_network_prefers_no_position(game, tmp_path):
    """Self-play at Survive! could get stuck on what its first values happened to favour."""
    untrained = {"learning_rate": 0, "final_learning_rate": 0, "games": 2, "rollout": 1}
    for seed in range(48, 52):
        out = tmp_path / str(seed)
        train(game, steps=1, seed=seed, settings=untrained, out=out, progress=False)
        assert abs(card_agents.load(out, game).value(Table(game, seed=seed))) < 0.03
