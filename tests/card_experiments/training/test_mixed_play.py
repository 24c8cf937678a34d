"""Self-play settles on a mixed equilibrium, and the final score says when to mix."""

import json

import pytest

import card_agents
from card_envs import Table, register_game
from card_envs.toolkit import GAME_OVER, State, number
from card_experiments import train
from tests.card_experiments.training import nim

FOR_HEADS, FOR_TAILS = 3, 1


class Pennies(State):
    hidden = number(0, 1, seen_by="nobody")
    guess = number(0, 1)


def set_up(game):
    pass


def legal(game, move):
    return True


def play(game, move):
    if game.to_move == 0:
        game.hidden, game.to_move = move, 1
    else:
        game.guess, game.to_move = move, GAME_OVER


def returns(game, seat):
    won = (FOR_TAILS if game.guess else FOR_HEADS) if game.guess == game.hidden else -1
    return won if seat == 1 else -won


@pytest.fixture
def pennies():
    """Seat 0 hides a coin, and seat 1 guesses it. At the equilibrium both say heads 1 time in 3."""
    register_game(
        "pennies", state=Pennies, moves=["coin heads", "coin tails"], set_up=set_up, legal=legal,
        play=play, returns=returns, secret_moves=["coin heads", "coin tails"], largest_return=3,
    )  # fmt: skip
    return "pennies"


@pytest.mark.slow
def test_self_play_settles_on_the_equilibrium_and_the_command_advises_to_mix(
    pennies, cli, tmp_path
):
    small = ("--set", "games=256", "--set", "width=16", "--set", "move_width=8")
    finished = cli("train", pennies, "--steps", 120_000, *small, "--out", tmp_path)
    assert "needs mixed play" in finished.out
    name = finished.out.split("Use the agent as: ")[1].strip()
    score = json.loads((tmp_path / "score.json").read_text())
    assert score["agent"]["name"] == name and name.endswith(":temperature=1")
    # Whichever side the likeliest moves are, a reply wins 2 more in one seat than a copy does.
    assert score["gains"]["against_likeliest"] > 0.9 > 0.2 > score["gains"]["against_mixed"]
    agent, table = card_agents.load(name, pennies), Table(pennies)
    for _ in range(2):
        assert agent.probabilities(table)["coin heads"] == pytest.approx(1 / 3, abs=0.05)
        table.play("coin heads")


@pytest.mark.slow
def test_a_game_of_perfect_information_is_scored_by_the_likeliest_moves(tmp_path):
    settings = {"games": 128, "width": 16, "move_width": 8}
    train(nim.register(), steps=40_000, settings=settings, out=tmp_path)
    score = json.loads((tmp_path / "score.json").read_text())
    assert (score["temperature"], score["gains"]["against_likeliest"]) == (0, 0)


def test_exploration_keeps_a_bad_move_alive_and_the_magnet_slows_its_fall():
    def chance_of_a_blunder(**settings):
        small = {"games": 128, "rollout": 4, "entropy": 0, "final_entropy": 0, **settings}
        model = train("nim", opponent="first", positions=table, steps=15_000, settings=small)
        observation = model.policy.obs_to_tensor(table.observe(table.to_move, "moves"))[0]
        masks = table.action_mask(table.to_move, "moves")
        return model.policy.get_distribution(observation, masks).distribution.probs[0, 0].item()

    table = Table(nim.register())
    while table.position()["left"] > 2:
        table.play("take two")
    plain = chance_of_a_blunder()
    assert chance_of_a_blunder(exploration=2) > 5 * plain
    assert chance_of_a_blunder(magnet=10) > 5 * plain
