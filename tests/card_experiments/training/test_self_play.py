"""Every seat learns, under any rules and in any game."""

import functools
import warnings

import numpy as np
import pytest

import card_agents
from card_agents.networks.exploring import explore
from card_envs import Table
from card_experiments import evaluate, train
from card_experiments.training.advantages import estimate_advantages
from card_experiments.training.env import OpponentMix, TrainingEnv
from card_experiments.training.matchmaking import League
from card_experiments.training.recipes import check_request
from tests.card_experiments.training import nim

SMALL = {"games": 128, "rollout": 16, "width": 32, "move_width": 32}


@pytest.mark.slow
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


def self_play(request, threads=1):
    """Functions that give the next decisions of `ppo` in every seat, and that make them."""
    env = TrainingEnv(check_request({"opponent": "self", **request}))
    weights = card_agents.load("ppo:version=1", request["game"]).checkpoints[0].weights
    env.set_mix(OpponentMix(self_play=1.0))
    env.begin(0)
    return lambda: env.decide(functools.partial(explore, weights, 0.0), threads), env.play


@pytest.mark.parametrize(("gamma", "dense_reward"), [(1, 0), (0.9, 0), (1, 0.5)])
def test_each_decision_is_credited_once_with_its_own_seats_rewards(gamma, dense_reward):
    drawn = {"players": "2..5", "hand_size": "3..4", "ranks": "6..7"}
    settings = {"games": 64, "dense_reward": dense_reward}
    rules = {"preset": "same_suit"}  # or nearly every game would be drawn
    decide, play = self_play(
        {"game": "survive", "draw": drawn, "settings": settings, "rules": rules}
    )
    steps, credited, waiting, ahead = [], [], None, decide()
    for _ in range(30):
        for _ in range(5):
            # A value that names the decision: with lambda at 1, only a bootstrap reads it.
            names = 1000 + 64 * len(steps) + np.arange(64, dtype=np.float32)
            steps.append(play(ahead[0]._replace(values=names), ahead[1]))
            ahead = decide()
        names = 1000 + 64 * len(steps) + np.arange(64, dtype=np.float32)
        batches, waiting = estimate_advantages(steps[-5:], waiting, ahead[1], names, gamma, 1.0)
        for batch in batches:
            credited += np.column_stack([batch.decisions.values, batch.returns])[
                batch.is_known
            ].tolist()
    names = [name for name, _ in credited] + waiting.decisions.values.tolist()
    assert sorted(names) == list(range(1000, 1000 + 64 * len(steps)))

    paid_seats = set()
    for name, target in credited:
        index, row = divmod(int(name) - 1000, 64)
        seat, total, weight = steps[index].movers[row], 0.0, 1.0
        for later, step in enumerate(steps[index:]):
            weight *= gamma if later and step.movers[row] == seat else 1
            total += weight * step.rewards[row, seat]
            if row in step.episodes.rows:
                break
        if target < 100:  # it reached the game's end, and no value
            assert target == pytest.approx(total, abs=0.01)
            paid_seats |= {seat} if abs(total) > 0.1 else set()
    assert paid_seats == set(range(5))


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


def test_a_league_leaves_out_a_player_that_would_be_shown_the_wrong_rules():
    def members(**request):
        league = League(check_request({"game": game, "opponent": "league", **request}))
        return [agent.name for agent in league.mix(None).opponents]

    card_agents.register_agent(game := nim.register(), "perfect", nim.Perfect)
    assert (members(), members(draw="misere")) == (["perfect", "random"], ["random"])


def test_threads_do_not_change_the_rollouts():
    def third_step(threads):
        request = {"game": "supply", "settings": {"games": 256, "threads": threads}}
        decide, play = self_play(request, threads)
        inputs, *columns = [play(*decide()) for _ in range(3)][-1].decisions
        return *inputs, *columns

    assert all(map(np.array_equal, third_step(1), third_step(2)))


def test_a_new_network_prefers_no_position(game, tmp_path):
    """Self-play at Survive! could get stuck on what its first values happened to favour."""
    untrained = {"learning_rate": 0, "final_learning_rate": 0, "games": 2, "rollout": 1}
    for seed in range(48, 52):
        out = tmp_path / str(seed)
        train(game, steps=1, seed=seed, settings=untrained, out=out, progress=False)
        assert abs(card_agents.load(out, game).value(Table(game, seed=seed))) < 0.03
