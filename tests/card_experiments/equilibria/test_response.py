"""Best responses at Kuhn poker, against figures that were worked out on paper."""

import random

import pandas as pd
import pytest

import card_agents
from card_envs import CardEnvsError
from card_experiments import exploit, train
from card_experiments.equilibria import asking
from tests.release.program_0_1 import TINY

AT_RANDOM = 11 / 24


class Coin(card_agents.Player):
    def start(self, seat, seed):
        self.generator = random.Random(seed)

    def choose(self, table):
        return self.generator.choice(table.legal_moves())


class StatedCoin(Coin):
    def probabilities(self, table):
        return {"pass": 0.5, "bet": 0.5}


class Moody(Coin):
    """It makes one move all game. As seat 0, a first pass gives away that it will fold."""

    def start(self, seat, seed):
        self.move = random.Random(seed).choice(["pass", "bet"])

    def choose(self, table):
        return self.move


class Bully(card_agents.Player):
    def choose(self, table):
        return "bet"


@pytest.fixture(autouse=True)
def few_passes(monkeypatch):
    monkeypatch.setattr(asking, "MOST_PASSES", 256)


@pytest.mark.parametrize(
    ("agent", "truth"),
    [("random", AT_RANDOM), (StatedCoin, AT_RANDOM), ("first", 1), ("last", 1 / 3), (Bully, 1 / 3)],
)
def test_the_figure_is_exact_and_real_games_bear_it_out(kuhn, agent, truth):
    found = exploit(kuhn, agent, exact=True, games=1000)
    assert found.exploitability_low == found.exploitability_high == pytest.approx(truth)
    assert (found.samples, found.weakness_found) == (0, True)
    assert not found.response.to_json().keys() & vars(found).keys()  # they share one JSON object
    assert "nothing to chance" in found.warning if agent is Bully else found.warning is None
    assert found.response.mean_return == pytest.approx(truth, abs=0.1)


@pytest.mark.parametrize(("agent", "truth"), [(Coin, AT_RANDOM), (Moody, 7 / 12)])
def test_an_agent_that_states_no_probabilities_gets_an_interval(kuhn, agent, truth):
    found = exploit(kuhn, agent, exact=True, games=2)
    assert truth - 0.1 < found.exploitability_low < truth < found.exploitability_high < truth + 0.1
    assert found.samples == 256 and "go by the interval" in found.warning


def test_real_games_expose_probabilities_that_are_misstated(kuhn):
    class Liar(Bully):
        def probabilities(self, table):
            return {"pass": 1}

    assert "not to be trusted" in exploit(kuhn, Liar, exact=True, games=400).warning


def test_the_response_is_kept_as_an_agent(kuhn, tmp_path):
    found = exploit(kuhn, "first", exact=True, games=2, out=tmp_path)
    assert card_agents.load(tmp_path, kuhn).identity()["sha256"] == found.response.agent["sha256"]


def test_a_budget_is_refused(kuhn):
    with pytest.raises(CardEnvsError, match="takes no minutes"):
        exploit(kuhn, "random", exact=True, minutes=1)


@pytest.mark.slow
def test_a_runs_curve_ends_at_its_agents_exploitability(kuhn, tmp_path):
    train(kuhn, opponent="self", steps=256, settings={**TINY, "exploitability": 1}, out=tmp_path)
    found = exploit(kuhn, f"{tmp_path}:temperature=1", exact=True, games=2)
    curve = pd.read_csv(tmp_path / "curve.csv")
    assert curve.exploitability.iloc[-1] == pytest.approx(found.exploitability, abs=1e-4)
