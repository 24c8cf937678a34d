"""A ladder for any game."""

import pickle
from pathlib import Path

import pytest

import card_agents
from card_agents import register_agent
from card_agents.ladder import trained
from card_envs import CardEnvsError, Table, load_game
from card_envs.registry import find_game
from card_envs.toolkit import NO_CARD, pile_size, top_card
from card_experiments import evaluate, report_card
from card_experiments.coach.strongest import strongest_agent
from tests.conftest import LEDUC
from tests.small_games import run_python


def raiser(game, move):
    """It would fold if it saw a hidden card, or a pile that had lost its size."""
    peeks = game.hand[1 - game.to_move] != NO_CARD or top_card(game.deck) != NO_CARD
    return -move if peeks or game.stream or not pile_size(game.deck) else move


class Caller(card_agents.Player):
    def choose(self, table):
        return "call"


def test_a_rating_is_a_bot_that_sees_no_hidden_card(leduc):
    register_agent(leduc, "greedy", raiser)
    results = [evaluate(leduc, name, "random", games=400, workers=1) for name in ("greedy", "last")]
    assert results[0].mean_return == results[1].mean_return
    assert results[0].agent["name"] == "greedy" and results[0].agent["code"]


def test_search_report_cards_and_the_coach_use_what_is_registered(leduc):
    table, plain = Table(leduc, seed=0), card_agents.load("ismcts", leduc)
    register_agent(leduc, "greedy", raiser)
    register_agent(leduc, "caller", Caller)
    guided, unguided = (card_agents.load(f"ismcts{s}", leduc) for s in ("", ":rollouts=random"))
    assert unguided.probabilities(table) == plain.probabilities(table)
    assert guided.probabilities(table) != plain.probabilities(table)
    card = report_card(leduc, "random", games=100, workers=1)
    assert [rung.opponent["name"] for rung in card.rungs] == ["random", "greedy", "caller"]
    assert card.rating == pytest.approx(0, abs=1e-6)
    assert strongest_agent(table._rules).name == "greedy"


def test_a_registered_network_gives_a_champion_and_is_read_when_it_is_used(leduc, tmp_path):
    register_agent(leduc, "ppo", tmp_path / "run")
    with pytest.raises(CardEnvsError, match="the registered agent 'ppo': cannot read"):
        card_agents.load("champion", leduc)
    assert len(report_card(leduc, "random", games=2, workers=1).rungs) == 1
    shipped = Path(card_agents.__file__).parent / "games" / "classics"
    register_agent(leduc, "ppo", shipped / "weights" / "leduc" / "v1-default.safetensors")
    champion, mixed = (card_agents.load(name, leduc) for name in ("champion", "ppo:temperature=1"))
    assert champion.checkpoints[0].sha256 == mixed.identity()["sha256"] and mixed.temperature == 1
    (tmp_path / "edited.py").write_text(LEDUC.read_text().replace('"fold"', '"resign"'))
    register_agent(load_game(tmp_path / "edited.py"), "ppo", mixed.registered_from)
    with pytest.warns(UserWarning, match="ppo is left out .* 'fold' is now 'resign'"):
        assert trained(leduc) is None


@pytest.mark.slow
def test_registered_agents_reach_a_worker_by_name_and_by_pickle_until_the_game_is_edited(leduc):
    register_agent(leduc, "greedy", raiser)
    register_agent(leduc, "caller", Caller)
    choose = """
import json, pickle, sys, card_agents, card_envs
table = pickle.load(sys.stdin.buffer) or card_envs.Table("leduc")
print(json.dumps([card_agents.load(name, "leduc").choose(table) for name in ("greedy", "caller")]))
"""
    assert run_python(choose, given=pickle.dumps(None)) == ["raise", "call"]
    by_pickle = run_python(choose, given=pickle.dumps(Table(leduc)), CARD_ENVS_PARENTS="")
    assert by_pickle == ["raise", "call"]
    assert "greedy" not in card_agents.names(load_game(LEDUC))


def test_survive_takes_an_agent_under_a_new_name(monkeypatch):
    monkeypatch.setitem(vars(find_game("survive")), "agents", {})
    monkeypatch.setattr(card_agents.loading, "save_for_workers", lambda game: None)
    register_agent("survive", "quick", "ismcts:simulations=4")
    identity = card_agents.load("quick", "survive").identity()
    assert identity == {"name": "quick", "version": 1, "registered_from": "ismcts:simulations=4"}


@pytest.mark.parametrize(
    ("game", "name", "agent", "named"),
    [
        ("leduc", "random", Caller, "is taken"),
        ("survive", "greedy", Caller, "is taken"),
        ("leduc", "My bot", Caller, "lower-case"),
        ("leduc", "mine", 5, "is not an agent"),
        ("leduc", "mine", lambda game: 0, r"rate must take \(game, move\)"),
        ("survive", "mine", raiser, "only a declared game"),
        ("leduc", "mine", "mine", "registered as itself"),
    ],
)
def test_a_wrong_registration_names_its_cause(leduc, game, name, agent, named):
    with pytest.raises(CardEnvsError, match=named) as raised:
        register_agent(game, name, agent)
        card_agents.load(name, game)
    assert len(str(raised.value)) < 300


def test_a_ratings_mistake_is_told_with_its_line(leduc):
    with pytest.raises(CardEnvsError, match=r"test_registered.py, line \d+: IndexError"):
        card_agents.load(lambda game, move: game.stake[7], leduc).choose(Table(leduc))
