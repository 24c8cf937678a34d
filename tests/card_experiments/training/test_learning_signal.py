"""A learner gets a signal against an opponent that it never beats, or is told that it has none."""

import json
import warnings

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback

import card_agents
from card_envs import Batch, Table
from card_envs.registry import find_game
from card_envs.ruleset import Ruleset
from card_experiments import evaluate, train
from card_experiments.training.env import Episodes
from card_experiments.training.matchmaking import OneOpponent
from tests.card_experiments.training import nim

SMALL = {"games": 128, "rollout": 8}


class Logged(BaseCallback):
    def __init__(self, key):
        super().__init__()
        self.key, self.values = key, []

    def _on_step(self):
        return True

    def _on_training_start(self):
        record = self.logger.record
        self.logger.record = lambda key, value, **how: (
            self.values.append(value) if key == self.key else record(key, value, **how)
        )


def perfect(observations, masks):
    remainders = observations[:, 1:5].argmax(axis=1)
    return np.maximum(remainders - 1, 0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_beginner_learns_to_beat_a_perfect_opponent_from_the_winning_seat(seed):
    game = nim.register()
    model = train(game, opponent=perfect, steps=30_000, seed=seed, settings=SMALL)
    assert evaluate(game, model, nim.Perfect, games=2).seats[0].wins == 1


@pytest.mark.slow
def test_sparring_starts_when_every_game_is_lost_and_ends_when_some_are_not():
    shares = Logged("rollout/sparring")
    settings = {"games": 256, "rollout": 16}
    model = train("survive", steps=300_000, seed=41, settings=settings, callback=shares)
    assert (shares.values[0], max(shares.values), shares.values[-1]) == (0, pytest.approx(0.9), 0)
    assert evaluate("survive", model, "greedy", games=400).low > 0.3


def test_a_learner_that_wins_every_game_does_not_spar():
    winner = OneOpponent(Ruleset("survive"), card_agents.load("greedy", "survive"), 0.9)
    ones = np.ones(200, int)
    winner.report(
        Episodes(ones, 0 * ones, np.arange(200) % 2, 1.0 * ones, ones, ones, ones < 0, ones)
    )
    assert winner.sparring == 0


def test_sparring_games_are_marked_and_kept_out_of_the_log():
    class Noting(Logged):
        def _on_step(self):
            ended.extend(info for info in self.locals["infos"] if info)
            return True

    ended, means = [], Noting("rollout/ep_rew_mean")
    still = {**SMALL, "learning_rate": 0, "final_learning_rate": 0}
    with pytest.warns(UserWarning, match="still loses"):
        train(nim.register(), opponent=perfect, steps=16_000, settings=still, callback=means)
    rewards = {
        kind: np.mean([info["episode"]["r"] for info in ended if info["sparring"] == kind])
        for kind in (False, True)
    }
    assert max(means.values) < -0.9 and rewards[False] < -0.98 and abs(rewards[True]) < 0.2


def test_results_that_never_differ_are_reported_early_and_leave_the_policy_undecided(tmp_path):
    steps = Logged("train/n_updates")
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_: told.append((len(steps.values), str(message)))
        told = []
        train(
            nim.register(), opponent="random", reward=lambda table, seat: -1, steps=60_000,
            settings=SMALL, callback=steps, out=tmp_path,
        )  # fmt: skip
    [(updates, message)] = [note for note in told if "signal" in note[1]]
    assert updates < len(steps.values) / 5
    assert "paid -1" in message and "another --reward" in message
    assert min(card_agents.load(tmp_path, "nim").probabilities(Table("nim")).values()) > 0.1


def test_a_learner_that_still_never_wins_is_told_so(cli, tmp_path):
    frozen = ("--set", "learning_rate=0", "--set", "final_learning_rate=0", "--set", "games=256")
    finished = cli("train", "survive", "--steps", 160_000, *frozen, "--games", 2, "--out", tmp_path)
    assert "still loses nearly every game against greedy" in finished.err


def test_a_run_in_which_no_game_ends_is_told_so():
    with pytest.warns(UserWarning, match="no game has ended"):
        train("supply", steps=1, settings={"games": 32_768, "rollout": 4}, health=200)


def test_the_final_score_is_saved_from_the_command_and_from_python(cli, tmp_path):
    small = ("--set", "games=16", "--steps", 256, "--games", 20)
    printed = cli("train", "supply", *small, "--out", tmp_path, "--json").json()
    saved = json.loads((tmp_path / "score.json").read_text())
    assert saved.items() <= printed.items() and saved["games"] == 20
    train("supply", steps=512, out=tmp_path, resume=True)
    saved = json.loads((tmp_path / "score.json").read_text())
    again = evaluate("supply", tmp_path, "greedy", games=saved["games"], seed=saved["seed"])
    assert (saved["score"], saved["agent"]["sha256"]) == (again.score, again.agent["sha256"])


@pytest.mark.parametrize("network", [None, "tests.card_experiments.training.networks:Flat"])
@pytest.mark.slow
def test_a_network_plays_well_under_both_values_of_a_drawn_switch(network, tmp_path):
    game = nim.register()
    model = train(game, draw="misere", network=network, steps=80_000, settings=SMALL)
    for misere in (False, True):
        won = Table(game, misere=misere)
        agent = model if network else card_agents.load(model, game)
        assert evaluate(game, agent, nim.Perfect, games=2, **won.rules).seats[0].wins == 1


def test_the_newest_encoding_shows_every_option(game):
    def first_observation(**options):
        return Batch(game, 1, seed=0, encoding="moves:version=2", **options).reset().observation

    for option in find_game(game).options:
        other = (
            option.high if option.default == option.low else max(option.low, option.default // 2)
        )
        other = 10 if option.name == "max_turns" else other  # it shows once the limit is near
        changed, usual = first_observation(**{option.name: other}), first_observation()
        assert changed.shape != usual.shape or (changed != usual).any(), option.name


def test_drawing_options_that_the_network_cannot_see_is_warned_of():
    with pytest.warns(UserWarning, match="cannot tell which rules"):
        train("supply", draw="health", steps=1, settings={**SMALL, "encoding_version": 1})


def test_a_dense_reward_does_not_silence_the_warning():
    settings = {"games": 64, "rollout": 4, "dense_reward": 0.5, "width": 8, "move_width": 8}
    with pytest.warns(UserWarning, match=r"paid 1. Try recording expert .* another --reward"):
        train("survive", steps=30_000, settings=settings, reward=lambda table, seat: 1)
