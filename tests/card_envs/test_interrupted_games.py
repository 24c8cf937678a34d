"""A user's game may be over at its deal, or raise in mid-step. No interface goes wrong after."""

import threading
import time
from unittest.mock import patch

import numpy as np
import pettingzoo
import pytest

from card_agents.gymnasium_envs import CardVectorEnv
from card_envs import Batch, CardEnvsError, load_game
from card_envs.engine.threads import split_rows
from card_envs.game_array import GameArray
from card_envs.ruleset import Ruleset
from tests.small_games import write_game

PASS_TURN, FAIL = 0, 1


@pytest.fixture
def small(tmp_path):
    """With the option `natural`, seat 0 wins at the deal. Otherwise it never ends."""
    file = write_game(
        tmp_path,
        fields="stake = number(0, 9, per_seat=True)",
        set_up="game.stake[0], game.to_move = 7, GAME_OVER if game.natural else 0",
        play="game.total += 1 // (1 - move); game.to_move = game.total % 2",
        more="options=[Option('natural', False, '')]",
    )
    return load_game(file)


def test_a_batch_says_that_it_cannot_play_a_game_that_is_over_at_its_deal(small):
    batch = Batch(small, 2, natural=True)
    step = batch.reset()
    assert step.to_move.tolist() == [-1, -1] and not step.action_mask.any()
    assert np.array_equal(step.observation[0], batch.table(0).observe(0))
    with pytest.raises(CardEnvsError, match=r"game 0 was over as soon as it was dealt.*forced"):
        batch.step([0, 0])


def test_pettingzoo_pays_for_a_game_that_is_over_at_its_deal(small):
    returns = {"player_0": 1, "player_1": -1}
    turns, paid = pettingzoo.make("aec", "card_envs/small-v0", natural=True), {}
    turns.reset()
    for agent in turns.agent_iter():
        paid[agent] = turns.last()[1]
        turns.step(None)
    assert paid == returns

    both = pettingzoo.make("parallel", "card_envs/small-v0", natural=True)
    seen, _ = both.reset()
    _, paid, terminations, *_ = both.step(
        {a: own["action_mask"].argmax() for a, own in seen.items()}
    )
    assert paid == returns and all(terminations.values()) and not both.agents


def test_pettingzoo_names_the_line_that_cannot_be_compiled(tmp_path):
    load_game(write_game(tmp_path, play="game.totals = 1"))
    with pytest.raises(CardEnvsError, match=r"small.py, line \d+: the state has no field 'totals'"):
        pettingzoo.make("aec", "card_envs/small-v0")


def test_a_batch_whose_first_step_fails_deals_again_on_reset(small):
    batch = Batch(small, 2, seed=0)
    with pytest.raises(CardEnvsError, match="play failed"):
        batch.step([PASS_TURN, FAIL])
    with pytest.raises(CardEnvsError, match=r"call reset\(\) first"):
        batch.step([PASS_TURN, PASS_TURN])
    assert batch.reset().to_move.tolist() == [0, 0]


def test_after_a_failed_step_the_learner_cannot_take_its_opponents_turn(small):
    envs = CardVectorEnv(small, 2, opponent=lambda seen, masks: masks.argmax(axis=1), seat=0)
    envs.reset(seed=0)
    with pytest.raises(CardEnvsError, match="play failed"):
        envs.step([PASS_TURN, FAIL])
    with pytest.raises(CardEnvsError, match=r"call reset\(\) first"):
        envs.step([PASS_TURN, PASS_TURN])
    envs.reset()
    envs.step([PASS_TURN, PASS_TURN])


def test_a_log_that_fills_up_in_a_failed_step_still_gets_room(small):
    games = GameArray.dealt(Ruleset(small), np.arange(2), logged=True)
    room = games.log.actions.shape[1]
    for _ in range(room - 1):
        games.play(games.rows, np.array([PASS_TURN, PASS_TURN]))
    with pytest.raises(CardEnvsError, match="play failed"):
        games.play(games.rows, np.array([PASS_TURN, FAIL]))
    assert games.log.lengths[0] == room < games.log.actions.shape[1]


def test_an_error_is_raised_only_once_the_other_threads_have_stopped():
    finished = threading.Event()

    def work(start, stop):
        if start == 0:
            raise CardEnvsError("failed")
        time.sleep(0.05)
        finished.set()

    with pytest.raises(CardEnvsError):
        split_rows(work, 2, 2)
    assert finished.is_set()


def test_a_batch_with_histories_refuses_to_go_on_after_ctrl_c_between_a_move_and_its_log():
    batch = Batch("survive", 2, seed=0, keep_history=True)
    with (
        patch.object(batch, "_follow_up", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        batch.step(batch.random_actions())
    for use in (lambda: batch.step(batch.random_actions()), lambda: batch.table(0)):
        with pytest.raises(CardEnvsError, match=r"call reset\(\) first"):
            use()
    batch.reset()
    batch.step(batch.random_actions())
    assert len(batch.table(0).history()) == 1


def test_pettingzoo_does_not_book_a_failure_of_the_game_as_a_forfeit(small):
    env = pettingzoo.make("aec", "card_envs/small-v0")
    env.reset()
    with pytest.raises(CardEnvsError, match="play failed"):
        env.step(FAIL)
    with pytest.raises(CardEnvsError, match=r"call reset\(\) first"):
        env.step(PASS_TURN)
