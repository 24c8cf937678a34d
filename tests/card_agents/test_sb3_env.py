"""Stock Stable-Baselines3 on the Gymnasium env and on the native vector env."""

import copy
import functools

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common import evaluation as unmasked
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import card_agents
from card_agents.sb3_env import CardVecEnv
from card_envs import CardEnvsError, IllegalMoveError, Table
from tests.card_envs.adapters import scenes
from tests.card_envs.adapters.scenes import SHORT, by_the_view


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def make(game, **arguments):
    return gymnasium.make(f"card_envs/{game.capitalize()}-v0", **arguments)


def learner(env, **settings):
    return MaskablePPO("MlpPolicy", env, **{"n_steps": 64, "n_epochs": 1, "seed": 0} | settings)


@pytest.mark.filterwarnings("error", "ignore:.*The offender forfeits")
@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_sb3_accepts_the_env(game, encoding):
    env = make(game, encoding=encoding, render_mode="rgb_array")
    check_env(env, skip_render_check=False)
    assert env.reset()[0] in env.observation_space


def test_maskable_ppo_trains_and_evaluates_with_no_illegal_move(game):
    strict = functools.partial(make, game, on_illegal="raise", **SHORT[game])
    callback = MaskableEvalCallback(Monitor(strict()), eval_freq=64, n_eval_episodes=2, verbose=0)
    model = learner(strict()).learn(128, callback=callback)
    assert model.ep_info_buffer and -1 <= callback.best_mean_reward <= 1


@pytest.mark.slow
def test_maskable_ppo_trains_and_evaluates_in_subprocesses():
    envs = make_vec_env(
        "card_envs:card_envs/Survive-v0",
        n_envs=2,
        env_kwargs={"on_illegal": "raise", "ranks": 5},
        vec_env_cls=SubprocVecEnv,
    )
    try:
        callback = MaskableEvalCallback(envs, eval_freq=64, n_eval_episodes=2, verbose=0)
        model = learner(envs).learn(128, callback=callback)
    finally:
        envs.close()
    assert model.ep_info_buffer and -1 <= callback.best_mean_reward <= 1


@pytest.mark.slow
def test_learning_from_the_rewards_beats_random():
    def games(seed):
        return CardVecEnv("survive", 64, opponent="random", ranks=5, seed=seed, dense_reward=1)

    model = learner(games(0), n_steps=16, batch_size=256, n_epochs=2, learning_rate=3e-3, gamma=1)
    returns, _ = evaluate_policy(model.learn(25_000), games(1), 1000, return_episode_rewards=True)
    assert np.mean(returns) > 5 * np.std(returns) / len(returns) ** 0.5


def test_evaluation_without_masks_fails_with_the_fix(game):
    envs = CardVecEnv(game, 8, seed=0)
    with pytest.raises(IllegalMoveError, match="maskable evaluate_policy"):
        unmasked.evaluate_policy(learner(envs), envs)


@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_the_native_env_matches_sb3s_own_over_the_gymnasium_env(game, encoding):
    arguments = {"encoding": encoding, "dense_reward": 0.5, "opponent": ["random", "greedy"]}
    arguments |= SHORT[game]
    ours = CardVecEnv(game, 3, **arguments)
    theirs = DummyVecEnv([lambda: Monitor(make(game, **arguments))] * 3)
    firsts = [env.reset(seed=seed)[0] for env, seed in zip(theirs.envs, ours.seed(5), strict=True)]
    observations, endings = ours.reset(), 0
    assert np.array_equal(observations, firsts)
    for _ in range(80):
        assert np.array_equal(ours.action_masks(), theirs.env_method("action_masks"))
        before, kept = observations, observations.copy()
        actions = by_the_view(observations, ours.action_masks())
        observations, rewards, dones, infos = ours.step(actions)
        *expected, their_infos = theirs.step(actions)
        assert all(map(np.array_equal, (observations, rewards, dones), expected))
        assert np.array_equal(before, kept)
        for row in np.flatnonzero(dones):
            info, their_info = infos[row], their_infos[row]
            for key in "terminal_observation", "TimeLimit.truncated", "seat", "opponent":
                assert np.array_equal(info[key], their_info[key])
            for key in "rl":
                assert info["episode"][key] == pytest.approx(their_info["episode"][key])
            endings += 1
    assert endings >= 3


@pytest.mark.parametrize("limit_is_ending", [False, True])
def test_the_turn_limit_is_a_truncation_unless_it_counts_as_an_ending(limit_is_ending):
    envs = CardVecEnv("supply", 1, max_turns=1, seat=1, limit_is_ending=limit_is_ending)
    envs.reset()
    _, rewards, dones, (info,) = envs.step(envs.action_masks().argmax(axis=1))
    assert (rewards[0], dones[0], info["TimeLimit.truncated"]) == (0, True, not limit_is_ending)


def test_skipping_forced_moves_leaves_only_real_choices():
    envs = CardVecEnv("survive", 16, skip_forced=True, seed=0)
    observations = envs.reset()
    for _ in range(60):
        assert (envs.action_masks().sum(axis=1) > 1).all()
        observations = envs.step(by_the_view(observations, envs.action_masks()))[0]


def test_options_start_the_next_reset_from_a_position():
    envs, position = CardVecEnv("supply", 2, seed=0), scenes.before_the_winning_blow(1)
    envs.set_options([{}, {"position": position}])
    envs.reset()
    assert envs.table(0).position() != position == envs.table(1).position()
    envs.reset()
    assert envs.table(1).position() != position


def test_an_illegal_action_changes_no_game(game):
    envs = CardVecEnv(game, 3, seed=0)
    with pytest.raises(CardEnvsError, match="reset"):
        envs.action_masks()
    envs.reset()
    before, masks = [envs.table(row).position() for row in range(3)], envs.action_masks()
    with pytest.raises(IllegalMoveError, match="game 2"):
        envs.step(np.array([*masks[:2].argmax(axis=1), masks[2].argmin()]))
    assert [envs.table(row).position() for row in range(3)] == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_a_live_model_is_an_agent_and_an_opponent(game, encoding):
    model = learner(CardVecEnv(game, 2, encoding=encoding)).learn(128)
    table = Table(game, seed=0)
    view, mask = table.observe(0, encoding), table.action_mask(0, encoding)
    action = model.predict(view, action_masks=mask, deterministic=True)[0]
    move = table.legal_moves()[int(mask[:action].sum())]
    assert card_agents.load(model, game).choose(table) == move

    env = make(game, opponent=model, seat=1)
    first = env.reset(seed=0)[0]
    for twin in gymnasium.make(env.spec), copy.deepcopy(env):
        assert np.array_equal(twin.reset(seed=0)[0], first)
    envs = gymnasium.make_vec(env.spec.id, 2, opponent=model, seat=1)
    assert np.array_equal(envs.reset(seed=0)[0][0], first)
    assert np.array_equal(CardVecEnv(game, 2, opponent=model, seat=1, seed=0).reset()[0], first)


def test_a_model_of_another_game_is_refused():
    with pytest.raises(CardEnvsError, match=r"takes observations of shape .* Supply has"):
        make("supply", opponent=learner(CardVecEnv("survive", 1)))


def test_threads_do_not_change_the_games(game):
    def series(threads):
        envs = CardVecEnv(game, 512, opponent=["random", "greedy"], seed=3, threads=threads)
        seen = [envs.reset()]
        for _ in range(40):
            seen += envs.step(envs.action_masks().argmax(1))[:3]
        return seen

    for alone, shared in zip(series(1), series(2), strict=True):
        np.testing.assert_array_equal(alone, shared)
