"""What Gymnasium, PettingZoo, Stable-Baselines3 and the tools around them take for granted."""

import copy
import io
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import NormalizeObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize, VecVideoRecorder

import card_agents
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, CardEnvsError, Table

CHECKPOINT = Path(__file__).parents[1] / "samples" / "checkpoint-v1-survive.safetensors"
MAKERS = {
    "aec": lambda **given: pettingzoo.make("aec", "card_envs/survive-v0", **given),
    "parallel": lambda **given: pettingzoo.make("parallel", "card_envs/survive-v0", **given),
    "single": lambda **given: gymnasium.make("card_envs/Survive-v0", **given),
    "vector": lambda **given: gymnasium.make_vec("card_envs/Survive-v0", 2, **given),
    "sb3": lambda **given: CardVecEnv("survive", 2, **given),
}


def deal(env, seed=None):
    """The first game after a reset."""
    if isinstance(env, CardVecEnv):
        if seed is not None:
            env.seed(seed)
        env.reset()
    else:
        env.reset(seed=seed)
    rows = [0] if hasattr(env, "num_envs") else []
    return str(env.unwrapped.table(*rows).position())


def deals_of_copies(env):
    return {deal(pickle.loads(pickle.dumps(env))) for _ in range(4)}


@pytest.mark.parametrize("kind", MAKERS)
def test_copies_deal_alike_only_once_the_environment_has_been_seeded(kind):
    env = MAKERS[kind]()
    assert len(deals_of_copies(env)) == 4
    deal(env)
    assert len(deals_of_copies(env)) == 4
    deal(env, seed=3)
    assert deals_of_copies(env) == {deal(env)}


def test_an_unseeded_copy_in_mid_game_goes_on_identically_through_restarts():
    envs = MAKERS["vector"](ranks=4)
    envs.reset()
    twin = copy.deepcopy(envs)
    for _ in range(60):
        actions = envs.action_masks().argmax(axis=1)
        assert (envs.step(actions)[0] == twin.step(actions)[0]).all()


def test_an_unseeded_learner_still_takes_the_seats_in_turn():
    env = MAKERS["single"](players=3)
    seats = [env.reset()[1]["seat"] for _ in range(12)]
    assert set(np.diff(seats) % 3) == {1}


@pytest.mark.parametrize("kind", MAKERS)
def test_any_seed_from_zero_up_names_a_game_of_its_own(kind):
    env, seeds = MAKERS[kind](), [0, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 2**128]
    deals = [deal(env, seed) for seed in seeds]
    assert len(set(deals)) == len(seeds)
    assert deal(env, np.uint64(2**64 - 1)) == deals[3]


def test_a_large_seed_deals_the_same_game_everywhere():
    position = Table("survive", seed=2**64 - 1).position()
    assert Batch("survive", 1, seed=2**64 - 1).table(0).position() == position
    assert deal(MAKERS["aec"](), 2**64 - 1) == str(position)
    env = MAKERS["single"](seat=0)
    assert (deal(env, 2**64 - 1), env.np_random_seed) == (str(position), 2**64 - 1)


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_an_assigned_generator_decides_the_games_until_the_next_seed(kind):
    def two_deals(seed):
        env.np_random = np.random.default_rng(seed)
        return deal(env), deal(env)

    env = MAKERS[kind]()
    seeded = deal(env, 7), deal(env)
    assert two_deals(1) == two_deals(1)
    assert len({*two_deals(1), *two_deals(2)}) == 4
    assert env.np_random_seed == -1
    assert (deal(env, 7), deal(env)) == seeded


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("single", {"opponent": CHECKPOINT}),
        ("single", {"opponent": ("random", CHECKPOINT), "seat": np.int64(1)}),
        ("vector", {"autoreset_mode": AutoresetMode.SAME_STEP, "positions": Table("survive")}),
    ],
    ids=["path", "list", "vector"],
)
def test_a_spec_goes_through_json_and_makes_the_same_environment(kind, arguments):
    env = MAKERS[kind](**arguments)
    remake = gymnasium.make if kind == "single" else gymnasium.make_vec
    assert deal(remake(EnvSpec.from_json(env.spec.to_json())), 5) == deal(env, 5)


def test_max_cycles_truncates_a_turn_based_game_after_a_move_for_each_seat():
    env = MAKERS["aec"](players=3, max_cycles=2)
    for _ in range(2):
        env.reset(seed=0)
        endings = []
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            endings += [(terminated, truncated)] if terminated or truncated else []
            env.step(None if terminated or truncated else seen["action_mask"].argmax())
        assert (len(env.table().history()), endings) == (6, [(False, True)] * 3)


def test_max_cycles_truncates_a_parallel_game_whose_rewards_then_sum_to_nothing():
    env = MAKERS["parallel"](max_cycles=20, dense_reward=1, encoding="moves")
    env.reset(seed=0)
    greedy, paid = card_agents.load("greedy", "survive"), []
    while env.agents:
        table = env.table()
        action = table.legal_moves().index(greedy.choose(table))
        _, rewards, terminations, truncations, _ = env.step({env.agents[table.to_move]: action})
        paid.append(rewards["player_0"])
    assert all(truncations.values()) and not any(terminations.values())
    assert len(paid) == 20 and any(paid) and sum(paid) == pytest.approx(0)


@pytest.mark.parametrize(("kind", "name"), [("aec", "max_cycles"), ("vector", "max_episode_steps")])
def test_a_bad_limit_is_refused(kind, name):
    with pytest.raises(CardEnvsError, match=f"{name} must be a whole number"):
        MAKERS[kind](**{name: 0})


@pytest.mark.parametrize("kind", MAKERS)
def test_a_console_without_the_suits_shows_their_letters(kind, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    env = MAKERS[kind](render_mode="human", render_seat="all")
    deal(env, 0)
    shown = console.buffer.getvalue().decode("cp1252")
    assert all(f" {card} " in shown for card in Table("survive", seed=0).position()["hands"][1])
    assert "\\" not in shown


def test_the_video_recorder_gets_frames_of_one_size_that_change(game, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "moviepy", object())  # which only encodes the frames
    envs = CardVecEnv(game, 2, seed=0)
    recorder = VecVideoRecorder(envs, str(tmp_path), lambda step: step == 0)
    recorder.reset()
    for _ in range(2):
        recorder.step(envs.action_masks().argmax(axis=1))
    frames, recorder.recorded_frames = recorder.recorded_frames, []
    assert len({frame.shape for frame in frames}) == 1
    assert len({frame.tobytes() for frame in frames}) == 3
    assert recorder.frames_per_sec == 2


def small_model(env, kind=MaskablePPO):
    return kind("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0, device="cpu")


def assert_plays_as(agent, model, transform=np.asarray):
    batch = Batch("survive", 64, seed=0)
    step = batch.reset()
    expected, _ = model.predict(
        transform(step.observation), action_masks=step.action_mask, deterministic=True
    )
    assert (card_agents.load(agent, "survive").act(batch) == expected).all()


@pytest.mark.slow
def test_a_model_is_shown_the_normalised_observations_that_it_learned_from(tmp_path):
    envs = VecNormalize(MAKERS["sb3"](seed=0))
    model = small_model(envs).learn(32)
    count = envs.obs_rms.count
    assert_plays_as(model, model, envs.normalize_obs)
    with pytest.raises(AssertionError):
        assert_plays_as(model, model)
    assert envs.obs_rms.count == count

    model.save(tmp_path / "model")
    assert_plays_as(MaskablePPO.load(tmp_path / "model", env=envs), model, envs.normalize_obs)
    with pytest.raises(CardEnvsError, match=r"VecNormalize\.load"):
        card_agents.load(MaskablePPO.load(tmp_path / "model"), "survive")
    with pytest.warns(UserWarning, match="will be shown raw ones"):
        card_agents.load(MaskablePPO.load(tmp_path / "model", env=MAKERS["sb3"]()), "survive")


def test_a_model_whose_rewards_alone_were_normalised_needs_no_statistics(tmp_path):
    model = small_model(VecNormalize(MAKERS["sb3"](), norm_obs=False)).learn(16)
    model.save(tmp_path / "model")
    assert_plays_as(MaskablePPO.load(tmp_path / "model"), model)


def test_a_model_behind_gymnasiums_normaliser_gets_a_warning():
    with pytest.warns(UserWarning, match="will be shown raw ones"):
        card_agents.load(small_model(NormalizeObservation(MAKERS["single"]())), "survive")


def test_a_models_policy_plays_as_the_model_does():
    model = small_model(MAKERS["sb3"]())
    assert_plays_as(model.policy, model)
    assert deal(MAKERS["single"](opponent=model.policy, seat=1), 0) == deal(
        MAKERS["single"](opponent=model, seat=1), 0
    )


def test_an_opponent_that_could_never_move_is_refused_at_once():
    for opponent, remedy in (
        (small_model(MAKERS["sb3"](), PPO), "MaskablePPO"),
        (small_model(MAKERS["sb3"]()).predict, "the model itself"),
        (lambda observations: 0, r"must take \(observations, masks\)"),
    ):
        with pytest.raises(CardEnvsError, match=remedy):
            MAKERS["single"](opponent=opponent)


@pytest.mark.filterwarnings("ignore:.*The offender forfeits")
@pytest.mark.slow
def test_a_forfeit_in_a_game_for_points_costs_the_worst_loss(leduc):
    env = gymnasium.make("card_envs/Leduc-v0", seat=0)  # it has no greedy to play against
    illegal = env.reset(seed=0)[1]["action_mask"].argmin()
    assert env.step(illegal)[1:3] == (-13, True)
    turns = pettingzoo.make("aec", "card_envs/leduc-v0")
    turns.reset(seed=0)
    turns.step(illegal)
    assert turns.rewards == {"player_0": -13, "player_1": 13}
