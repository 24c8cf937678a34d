"""Solved games, against published figures and figures that were worked out on paper."""

import json
import signal
from pathlib import Path

import pandas as pd
import pytest

import card_agents
from card_envs import CardEnvsError, Table
from card_experiments import equilibrium, evaluate, exploit
from card_experiments.equilibria import size, tree
from card_experiments.equilibria.solving import Solver
from tests.card_experiments.equilibria.recall import recall
from tests.conftest import KUHN
from tests.release.pins import SAMPLES


def test_kuhn_poker_has_kuhns_solution(kuhn):
    solved = equilibrium(kuhn, target=1e-5)
    assert (solved.information_states, solved.stopped, solved.warning) == (12, "target", None)
    assert solved.values == pytest.approx([-1 / 18, 1 / 18], abs=2e-5)
    assert solved.exploitability == solved.curve.exploitability.min() <= 1e-5
    rows = solved.strategy.set_index(["seat", "situation"])
    bluffs = rows.bet[0, "holding JS"]
    assert rows.bet[0, "holding KS"] == pytest.approx(3 * bluffs, abs=0.01)
    assert rows.bet[0, "holding QS, after pass, bet"] == pytest.approx(bluffs + 1 / 3, abs=0.01)
    assert rows.strategy[1, "holding JS, after pass"] == "pass 67%, bet 33%"
    assert rows.reached[1].sum() == pytest.approx(1)


def test_three_seats_get_their_gains_and_no_guarantee(kuhn):
    solved = equilibrium(kuhn, players=3, target=1e-4)
    assert (solved.information_states, len(solved.gains)) == (48, 3)
    assert "not guaranteed" in solved.warning
    assert solved.values[1] == pytest.approx(-1 / 48, abs=1e-3)  # Szafron, Gibson and Sturtevant


@pytest.mark.slow
def test_leduc(leduc):
    solved = equilibrium(leduc)
    assert solved.information_states == 936
    assert solved.values[0] == pytest.approx(-0.0856, abs=0.002)
    situations = solved.strategy.situation
    assert situations.is_unique
    assert "holding KS, after call, call; board QH, after raise" in set(situations)
    random = exploit(leduc, "random", exact=True, games=2)
    assert random.exploitability == pytest.approx(2.373611)


def test_a_seat_recalls_what_the_fields_forget_and_never_hears_a_secret():
    game = recall()
    solved = equilibrium(game, target=1e-4)
    assert solved.values[0] == pytest.approx(7 / 3, abs=1e-3)
    hider = solved.strategy.query("seat == 1").set_index("situation").left
    assert dict(hider) == pytest.approx(
        {"after hide; stake 1": 2 / 3, "after hide; stake 3": 2 / 3}, abs=0.01
    )
    played = evaluate(game, solved.agent, "first", games=2000, workers=1)
    assert played.seats[0].wins == 1000  # it names its card every time

    table = Table(game, seed=0)
    for move in ("hide", "left", "left"):
        table.play(move)
    assert solved.agent.choose(table) == f"name {table.position()['hidden']}"
    with pytest.raises(CardEnvsError, match="must follow this game from its deal"):
        solved.agent.choose(Table.from_position(table.position()))


def test_the_folder_is_an_agent_with_the_printed_exploitability(cli, tmp_path):
    printed = cli("equilibrium", KUHN, "--iterations", 9, "--out", tmp_path, "--json").json()
    assert (printed["iterations"], printed["stopped"]) == (9, "iterations")
    assert json.loads((tmp_path / "result.json").read_text()) == printed
    assert len(pd.read_csv(tmp_path / "strategy.csv")) == printed["information_states"]
    found = cli("exploit", KUHN, tmp_path, "--exact", "--json").json()
    assert found["gains"] == pytest.approx(printed["gains"])
    assert found["mean_return_low"] < printed["exploitability"] < found["mean_return_high"]
    refused = cli("eval", KUHN, tmp_path, "random", "--rule", "players=3")
    assert "is a strategy for Kuhn poker, and cannot play" in refused.err


def test_ctrl_c_keeps_the_strategy_so_far(cli, tmp_path, monkeypatch):
    iterate = Solver.iterate

    def interrupted(solver, iterations):
        iterate(solver, iterations)
        if solver.iterations == 5:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Solver, "iterate", interrupted)
    monkeypatch.chdir(tmp_path)
    finished = cli("equilibrium", KUHN)
    assert finished.code == 130
    assert "Interrupted before the target was reached: 5 iterations" in finished.out
    assert Path("runs/kuhn-equilibrium/agent.safetensors").exists()


def test_a_stored_strategy_keeps_its_meaning(kuhn):
    agent = card_agents.load(SAMPLES / "strategy-v1-kuhn.safetensors", kuhn)
    found = exploit(kuhn, agent, exact=True, games=2)
    assert found.exploitability < 1e-4


def test_a_large_game_is_refused_with_its_size_and_the_limit(cli):
    finished = cli("equilibrium", "survive")
    assert finished.code == 2
    assert "it has over 10^" in finished.err and "limit is 10,000,000 histories" in finished.err


@pytest.mark.parametrize(
    ("module", "limit", "told"),
    [(size, "SURELY_TOO_MANY", "about 600 histories"), (tree, "MOST_HISTORIES", "too large")],
)
def test_a_game_that_is_just_too_large_is_refused(kuhn, monkeypatch, module, limit, told):
    monkeypatch.setattr(module, limit, 599)
    with pytest.raises(CardEnvsError, match=told):
        equilibrium(kuhn, players=3)


@pytest.mark.parametrize("given", [{"target": -1}, {"iterations": 0}, {"taget": 1}])
def test_bad_input_is_named(kuhn, given):
    with pytest.raises(CardEnvsError, match=next(iter(given))):
        equilibrium(kuhn, **given)
