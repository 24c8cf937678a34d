"""What every named agent owes: legal moves, no use of hidden cards, and the same play each time."""

import pickle
import random

import numpy as np
import pytest

import card_agents
from card_envs import Batch, CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_envs.seam import games_of, play_out, table_at
from card_experiments.arena.deals import Deals
from card_experiments.arena.match import quick_match
from tests.card_envs.playouts import EVERY_SITUATION, random_options, sample_tables
from tests.card_envs.test_hidden_cards import look_alike
from tests.positions import supply_position, survive_position
from tests.small_games import run_python

pytestmark = pytest.mark.filterwarnings("ignore:agent .* was trained for")

QUICKER = {"ismcts": "ismcts:simulations=8", "champion": "champion:simulations=8"}
EVERY_AGENT = [
    (game, QUICKER.get(name, name))
    for game in ("survive", "supply")
    for name in [*card_agents.names(game), "ismcts:simulations=8,rollouts=random"]
]
every_agent = pytest.mark.parametrize(("game", "name"), EVERY_AGENT)


def score(game, name, opponent, deals, **options):
    agent, rival = (card_agents.load(each, game) for each in (name, opponent))
    return quick_match(Ruleset(game, options), 1, range(deals), agent, rival).score


@every_agent
@pytest.mark.parametrize("encoding", ["cards", "moves"])
def test_agents_act_legally_under_any_options(game, name, encoding):
    agent = card_agents.load(name, game)
    for seed in range(3):
        batch = Batch(
            game, 2, seed=seed, encoding=encoding, **random_options(game, random.Random(seed))
        )
        step = batch.reset()
        for _ in range(30):
            actions = agent.act(batch)
            assert step.action_mask[[0, 1], actions].all()
            step = batch.step(actions)


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_no_agent_uses_what_its_seat_cannot_see(game, situation):
    rng = random.Random(0)
    tables = [table for table in sample_tables(game, situation) if table.to_move is not None]
    for name in [name for its_game, name in EVERY_AGENT if its_game == game]:
        for played in tables[:4]:
            table = Table.from_position(played.position())  # like its twin, it has no history
            twin = look_alike(table, table.to_move, rng)
            one, other = (card_agents.load(name, game, seed=5) for _ in range(2))
            assert one.choose(table) == other.choose(twin), name
            assert one.probabilities(table) == other.probabilities(twin), name
            assert one.value(table) == other.value(twin), name


@every_agent
def test_probabilities_cover_the_legal_moves_and_leave_later_choices_alone(game, name):
    table = Table(game, seed=3)
    asked, left_alone = (card_agents.load(name, game, seed=1) for _ in range(2))
    chances = asked.probabilities(table)
    assert list(chances) == table.legal_moves()
    assert sum(chances.values()) == pytest.approx(1)
    assert asked.value(table) is None or -1 <= asked.value(table) <= 1
    assert asked.choose(table) == left_alone.choose(table)


def played(deals, agent, logged):
    games = deals.begun(logged=logged)
    play_out(games, [agent, agent], deals.seeds)
    return games


@every_agent
def test_a_game_does_not_depend_on_those_beside_it_nor_on_pickling(game, name):
    rules = Ruleset(game, {"ranks": 5, "hand_size": 3} if game == "survive" else {"max_turns": 8})
    agent = card_agents.load(name, game)
    together = played(Deals.numbered(rules, 0, range(4)), agent, logged=agent.remembers)
    copy = pickle.loads(pickle.dumps(agent))
    alone = played(Deals.numbered(rules, 0, range(2, 3)), copy, logged=True)
    assert table_at(together, 2).position() == table_at(alone, 0).position()


@pytest.mark.parametrize(
    ("name", "opponent", "deals"),
    [
        ("greedy", "random", 100),
        ("greedy", "first", 100),
        ("greedy", "last", 100),
        ("expert", "greedy", 500),
        ("ppo", "expert", 500),
    ],
)
def test_each_rung_beats_the_one_below(game, name, opponent, deals):
    assert score(game, name, opponent, deals) > 0.55


@pytest.mark.parametrize(("game", "preset"), [("survive", "same_suit"), ("supply", "tweaks")])
@pytest.mark.parametrize(("name", "opponent"), [("expert", "greedy"), ("ppo", "expert")])
def test_the_rungs_keep_their_order_under_the_presets(game, preset, name, opponent):
    assert score(game, name, opponent, 300, preset=preset) > 0.55


def test_expert_beats_greedy_under_the_fair_preset(game):
    assert score(game, "expert", "greedy", 1000, preset="fair") > 0.55


def test_search_explores_alike_whatever_a_game_pays(leduc):
    agent, table = card_agents.load("ismcts:simulations=400", leduc), Table(leduc, seed=0)
    assert min(agent.probabilities(table).values()) > 0.1
    for move in ("raise", "raise", "call", "raise"):
        table.play(move)
    assert 1 < abs(agent.value(table)) <= 13


def test_search_finds_a_win_that_takes_a_turn_of_several_moves():
    table = survive_position(hands=[["9H", "8H", "2C"], []], pools=[[], ["3S"]], common=["5S"])
    agent = card_agents.load("ismcts:simulations=500,rollouts=random", "survive")
    assert agent.value(table) > 0.5
    while table.to_move is not None:
        table.play(agent.choose(table))
    assert table.returns() == [1, -1]


@pytest.mark.parametrize("name", ["greedy", "expert", "ismcts", "champion"])
def test_agents_land_a_winning_blow(name):
    table = supply_position(
        hands=[["9D", "8D", "2S", "3S", "4S"], ["10D"]], healths=[5, 15], barriers=[[], [["2H"]]]
    )
    agent = card_agents.load(name, "supply")
    while table.to_move == 0:
        table.play(agent.choose(table))
    assert table.returns() == [1, -1]


def test_stopping_a_search_early_does_not_change_its_move(game):
    agent, batch = card_agents.load("ismcts:simulations=40", game), Batch(game, 12, seed=0)
    for _ in range(25):
        batch.step(batch.random_actions())
    arguments = games_of(batch), np.arange(12), np.arange(12)
    hurried, _, fewer = agent.search(*arguments, hurry=True)
    thorough, _, more = agent.search(*arguments, hurry=False)
    assert np.array_equal(hurried, thorough)
    assert fewer < more


@pytest.mark.parametrize(("name", "most"), [("greedy", 1), ("dumper", 6)])
def test_survive_bots_play_as_many_cards_a_turn_as_their_style_says(name, most):
    agent, table, played = card_agents.load(name, "survive"), Table("survive", seed=0), []
    while table.to_move is not None:
        move = agent.choose(table)
        played.append(table.position()["cards_played"] + (move != "end"))
        table.play(move)
    assert max(played) == most


def test_names_and_settings_are_read_forgivingly():
    assert (
        card_agents.load(" ISMCTS: Simulations = 2e3 ", "Survive!").name
        == "ismcts:simulations=2000"
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("rush", "unknown Survive! agent 'rush'"),
        ("", "unknown Survive! agent"),
        ("ismcts:sims=5", "unknown ismcts setting 'sims'"),
        ("ismcts:simulations=0", "from 1 to 10,000,000"),
        ("ismcts:rollouts=clever", "unknown rollout bot 'clever'.*expert, random"),
        ("greedy:depth=2", "unknown greedy setting"),
        ("nowhere/agent.safetensors", "cannot read nowhere"),
        ("no_such_module:policy", "cannot import agent 'no_such_module:policy'"),
        (7, "is not an agent"),
    ],
)
def test_a_bad_agent_gets_an_error_that_names_the_cause(name, cause):
    with pytest.raises(CardEnvsError, match=cause):
        card_agents.load(name, "survive")


def test_an_agent_refuses_another_game_and_a_finished_one():
    agent = card_agents.load("greedy", "survive")
    with pytest.raises(CardEnvsError, match="plays survive, and was given a game of supply"):
        agent.choose(Table("supply"))
    with pytest.raises(CardEnvsError, match="the game is over"):
        agent.choose(survive_position(hands=[[], []], to_move=None))


def test_a_bot_that_is_sent_to_a_worker_brings_its_games_script():
    """Without it the worker would compile a bot that likes all moves alike, and cache that."""
    script = (
        "import pickle, sys; pickle.load(sys.stdin.buffer); "
        "print(int('card_agents.games.supply.script' in sys.modules))"
    )
    assert run_python(script, given=pickle.dumps(card_agents.load("ismcts", "supply")))
