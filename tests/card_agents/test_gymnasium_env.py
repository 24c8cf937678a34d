import copy
import pickle
import random
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import RecordEpisodeStatistics

import card_agents
from card_envs import CardEnvsError, IllegalMoveError, Table
from tests.card_envs.adapters import scenes
from tests.card_envs.adapters.scenes import SHORT, an_illegal_action, choose, first_legal

pytestmark = pytest.mark.filterwarnings("error")
both_encodings = pytest.mark.parametrize("encoding", ["cards", "moves"])


def make(game, **arguments):
    return gymnasium.make(f"card_envs/{game.capitalize()}-v0", **arguments)


def finish(env, observation, info):
    steps, over = [], False
    while not over:
        steps.append(env.step(choose(observation, info["action_mask"])))
        observation, _, terminated, truncated, info = steps[-1]
        over = terminated or truncated
    return tuple(steps)


def episode(env, **arguments):
    return finish(env, *env.reset(**arguments))


@both_encodings
def test_gymnasium_accepts_the_env(game, encoding, capsys):
    with warnings.catch_warnings():  # it plays without masks, and so may forfeit
        warnings.filterwarnings("ignore", ".*The offender forfeits")
        check_env(make(game, encoding=encoding, dense_reward=0.5).unwrapped)
    assert "to move" in capsys.readouterr().out  # it tried the "human" mode too


def test_a_fresh_process_finds_the_id_through_its_module_and_loads_no_torch():
    code = (
        "import gymnasium, sys; gymnasium.make('card_envs:card_envs/Supply-v0').reset(); "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_opponents_winning_blow_is_paid_exactly_once():
    steps = episode(make("supply", seat=0), options={"position": scenes.a_turn_before_losing()})
    assert [step[1:4] for step in steps] == [(0, False, False), (-1, True, False)]


@both_encodings
def test_a_game_that_ends_before_the_learner_moves_still_takes_one_step(encoding):
    env = make("supply", seat=0, encoding=encoding)
    _, info = env.reset(options={"position": scenes.before_the_winning_blow(1)})
    (only_action,) = np.flatnonzero(info["action_mask"])
    _, *outcome, info = env.step(only_action)
    assert outcome == [-1, True, False] and not info["forfeit"]


def test_a_stalled_game_is_truncated_only():
    env = make("supply", max_turns=3, seat=1, dense_reward=1)
    steps = episode(env, seed=0)
    assert steps[-1][2:4] == (False, True) and sum(step[1] for step in steps) == 0
    assert np.array_equal(steps[-1][0], env.unwrapped.table().observe(1))


def test_episode_statistics_hold_the_true_return_under_dense_rewards(game):
    env, early = RecordEpisodeStatistics(make(game, dense_reward=0.5)), 0
    for seed in range(6):
        steps = episode(env, seed=seed)
        info = steps[-1][-1]
        assert info["episode"]["r"] == pytest.approx(env.unwrapped.table().returns()[info["seat"]])
        assert info["episode"]["l"] == len(steps)
        early += sum(step[1] != 0 for step in steps[:-1])
    assert early


def test_a_dense_reward_is_the_weighted_change_in_the_lead():
    position = scenes.before_the_winning_blow(0)
    position["players"][0]["health"] = position["players"][1]["health"] = 30
    env = make("supply", dense_reward=0.5)
    _, info = env.reset(options={"position": position})
    assert env.step(info["action_mask"].argmax())[1] == pytest.approx(0.5 * 9 / 30)


def test_the_seat_rotates_unless_it_is_fixed():
    def seats(**arguments):
        env = make("survive", players=3, **arguments)
        return [env.reset(seed=seed)[1]["seat"] for seed in (0, None, None, None)]

    assert seats() == [0, 1, 2, 0] and seats(seat=2) == [2, 2, 2, 2]


@pytest.mark.parametrize("mover", [0, 1])
def test_a_learner_with_no_fixed_seat_starts_a_position_as_its_mover(mover):
    env, position = make("supply"), scenes.before_the_winning_blow(mover)
    assert env.reset(seed=0, options={"position": position})[1]["seat"] == mover
    assert env.unwrapped.table().position() == position


def test_an_opponent_is_a_name_an_object_a_function_or_an_import(game):
    def played(opponent):
        return episode(make(game, opponent=opponent, **SHORT[game]), seed=2)

    assert data_equivalence(played("greedy"), played(card_agents.load("greedy", game, seed=9)))
    assert data_equivalence(played(first_legal), played(f"{scenes.__name__}:first_legal"))
    assert not data_equivalence(played(first_legal), played("greedy"))


def test_each_game_draws_one_opponent_from_a_list(game):
    asked = set()

    def noting(index):
        return lambda observations, masks: asked.add(index) or first_legal(observations, masks)

    env, drawn = make(game, opponent=[noting(0), noting(1)], **SHORT[game]), set()
    for seed in range(12):
        asked.clear()
        assert {episode(env, seed=seed)[-1][-1]["opponent"]} == asked
        drawn |= asked
    assert drawn == {0, 1}


def test_an_opponent_that_fails_is_named_and_its_turn_is_not_handed_over():
    def cheat(observations, masks):
        return masks.argmin(axis=1)

    env = make("supply", opponent=cheat, seat=0)
    with pytest.raises(IllegalMoveError, match="agent 'cheat'"):
        episode(env, seed=0)
    with pytest.raises(CardEnvsError, match="reset"):
        env.step(0)
    assert env.reset(seed=0)[1]["action_mask"].any()


def test_an_illegal_action_forfeits_and_the_warning_names_the_mask(game):
    env = make(game, dense_reward=1)
    _, info = env.reset(seed=1)
    with pytest.warns(UserWarning, match="action_masks"):
        _, *outcome, info = env.step(an_illegal_action(info["action_mask"]))
    assert outcome == [-1, True, False] and info["forfeit"] and info["action_mask"].sum() == 1
    with pytest.raises(CardEnvsError, match="reset"):
        env.step(0)
    assert not env.reset()[1]["forfeit"]


def test_a_refused_action_changes_nothing(game):
    env = make(game, on_illegal="raise", disable_env_checker=True, **SHORT[game])
    observation, info = env.reset(seed=0)
    for action in an_illegal_action(info["action_mask"]), -1, 10**30, 0.5, None, [0, 1]:
        with pytest.raises(CardEnvsError, match=r"MaskablePPO|whole number"):
            env.step(action)
    assert data_equivalence(finish(env, observation, info), episode(env, seed=0), exact=True)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"opponent": "gredy"}, "did you mean 'greedy'"),
        ({"opponent": []}, "empty"),
        ({"opponent": 3}, "not an agent"),
        ({"seat": 2}, "from 0 to 1"),
        ({"helth": 3}, "did you mean 'health'"),
    ],
)
def test_a_bad_argument_is_named(arguments, problem):
    with pytest.raises(CardEnvsError, match=problem):
        make("supply", **arguments)


def test_global_generators_play_no_part(game):
    def played(noise):
        random.seed(noise)
        np.random.seed(noise)
        env = make(game, opponent=["random", "greedy"], **SHORT[game])
        return episode(env, seed=3), episode(env)

    assert data_equivalence(played(1), played(2), exact=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically_and_apart(game, clone):
    env = make(game, opponent=["random", first_legal], dense_reward=1, **SHORT[game])
    observation, info = env.reset(seed=3)
    observation, *_, info = env.step(choose(observation, info["action_mask"]))
    copied, original = [(finish(e, observation, info), episode(e)) for e in (clone(env), env)]
    assert data_equivalence(copied, original, exact=True)


def test_what_the_learner_keeps_or_edits_is_its_own(game):
    env = make(game, **SHORT[game])
    kept = env.reset(seed=0)
    saved = copy.deepcopy(kept)
    env.unwrapped.action_masks()[:] = False
    assert env.unwrapped.action_masks().any()
    finish(env, *kept)
    env.reset()
    assert data_equivalence(kept, saved, exact=True)


def test_hidden_cards_reach_neither_observation_info_nor_picture(game):
    table = Table(game, seed=5)
    for _ in range(30):
        table.play(table.legal_moves()[0])
    redealt = table.redeal(table.to_move, seed=1)
    assert redealt.position() != table.position()
    env = make(game, render_mode="rgb_array")
    shown = [
        (env.reset(seed=0, options={"position": t.position()}), env.render())
        for t in (table, redealt)
    ]
    assert data_equivalence(*shown, exact=True)


def test_the_picture_stays_with_the_learner_at_the_end(game):
    env = make(game, seat=1, render_mode="ansi", **SHORT[game])
    episode(env, seed=0)
    assert env.render() == env.unwrapped.table().render("ansi", 1)
