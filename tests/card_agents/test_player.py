"""A user's own agent is shown only its seat's view, remembers its own game, and goes anywhere."""

import copy
import pickle
import random
import re
import threading

import gymnasium
import numpy as np
import pytest

import card_agents
from card_agents import Player
from card_envs import Batch, CardEnvsError, Table
from card_experiments import compare, evaluate, report_card, tournament
from card_experiments.analysis import balance, card_values, compare_moves, record
from tests.card_agents import players
from tests.card_agents.players import Careful, Counting, CountingByName, First
from tests.card_envs.playouts import EVERY_SITUATION, sample_tables
from tests.card_envs.test_hidden_cards import look_alike

SHORT = {"survive": {"ranks": 4, "hand_size": 3}, "supply": {"max_turns": 6}}


class Spy(Player):
    """Keeps every byte that it is handed, in a list that its copies share."""

    def __init__(self):
        self.seen = []

    def start(self, seat, seed):
        self.seen.append((seat, seed))

    def choose(self, table):
        self.seen.append(pickle.dumps(table))
        return table.legal_moves()[0]


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_games_that_its_seat_cannot_tell_apart_give_a_player_equal_tables(game, situation):
    rng = random.Random(0)
    for table in [t for t in sample_tables(game, situation) if t.to_move is not None][:3]:
        seat, spies = table.to_move, (Spy(), Spy())
        twins = Table.from_position(table.position(), seed=1), look_alike(table, seat, rng)
        for spy, twin in zip(spies, twins, strict=True):
            card_agents.load(spy, game).choose(twin)
        assert spies[0].seen == spies[1].seen
        assert pickle.loads(spies[0].seen[-1]).view(seat) == table.view(seat)


def test_no_trace_of_the_cards_that_were_drawn_outlasts_the_redeal(game):
    table, greedy = Table(game, seed=2), card_agents.load("greedy", game)
    for _ in range(30):
        table.play(greedy.choose(table))
    spies, twin = (Spy(), Spy()), table.redeal(table.to_move, seed=9)
    assert twin.position() != table.position()
    for spy, shown in zip(spies, (table, twin), strict=True):
        card_agents.load(spy, game).choose(shown)
    assert spies[0].seen == spies[1].seen


def test_a_match_hides_the_true_cards_and_the_deals_seed(game):
    spy, table = Spy(), Table(game, seed=4)
    twin, seen = look_alike(table, 0, random.Random(0)), []
    for start in (table, twin):
        record(game, [spy, "first"], games=1, positions=[start])
        seen.append(spy.seen[:2])
        spy.seen.clear()
    assert seen[0] == seen[1]
    assert pickle.loads(seen[0][1]).position() != table.position()


def test_a_player_plays_the_games_that_the_same_bot_does(game):
    mine, ours = (evaluate(game, a, "greedy", games=20, **SHORT[game]) for a in (First, "first"))
    assert (mine.seats, mine.agent["name"], mine.agent["custom"]) == (ours.seats, "First", True)
    assert len(mine.agent["source_sha256"]) == 64


def test_a_policys_state_belongs_to_one_seat_of_one_game_and_counts_forced_moves(game):
    by_state, by_name = (
        record(game, agent, games=40, **SHORT[game]).moves for agent in (Counting(), CountingByName)
    )
    assert (by_state["choices"] == 1).any() or game == "survive"
    assert by_state.drop(columns="agent").equals(by_name.drop(columns="agent"))


@pytest.mark.parametrize("agent", [f"{players.MODULE}:Careful", Counting()])
def test_results_do_not_depend_on_the_workers(agent):
    one, two = (
        evaluate("survive", agent, agent, games=300, players=3, ranks=4, hand_size=2, workers=n)
        for n in (1, 2)
    )
    assert one == two


@pytest.mark.filterwarnings("ignore:agent .* (was trained for|starts afresh)")
def test_a_player_goes_wherever_an_agent_does(cli):
    short, mine = SHORT["supply"], f"{players.MODULE}:Careful"
    assert report_card("supply", Careful, games=2, **short).agent["name"] == "Careful"
    assert compare("supply", Careful, First(), against="greedy", games=4, **short).games == 4
    assert len(tournament("supply", [Careful, Careful, Counting()], games=4, **short).ratings) == 3
    study = balance("supply", agents=[Careful], styles=False, games=10, **short)
    assert set(study.measures["agent"]) == {"Careful"}
    assert len(card_values("supply", agent=CountingByName, games=1, playouts=1, **short))
    advice = compare_moves("supply", Counting(), CountingByName, games=4, playouts=1, **short)
    assert len(advice) and not advice["differ"].any()
    shown = cli("eval", "supply", mine, "greedy", "--games", 4, "--json").json()
    assert (shown["agent"]["name"], len(shown["agent"]["source_sha256"])) == (mine, 64)


def test_a_player_opposes_a_learner_game_after_game_and_in_a_copy(game):
    player = Careful()
    player.model = threading.Lock()  # which no deep copy can take
    envs = gymnasium.make_vec(f"card_envs/{game.title()}-v0", 3, opponent=player, **SHORT[game])
    envs.reset(seed=0)
    ended = 0
    for move in range(60):
        envs = copy.deepcopy(envs) if move == 7 else envs
        _, _, terminated, truncated, _ = envs.step(envs.action_masks().argmax(axis=1))
        ended += (terminated | truncated).sum()
    assert ended > 3


def test_a_player_follows_a_batch_and_a_table_from_game_to_game(game):
    agent = card_agents.load(Careful, game)
    batch, ended = Batch(game, 3, seed=0, keep_history=True, **SHORT[game]), 0
    for _ in range(60):
        step = batch.step(agent.act(batch))
        ended += (step.terminated | step.truncated).sum()
    assert ended > 3
    for seed in range(2):
        table = Table(game, seed=seed, **SHORT[game])
        while table.to_move is not None:
            table.play(agent.choose(table.copy()))


def test_a_policy_with_memory_needs_no_history_from_a_batch(game):
    batches = [Batch(game, 3, seed=0, keep_history=kept, **SHORT[game]) for kept in (False, True)]
    agents = [card_agents.load(agent, game) for agent in (Counting(), CountingByName)]
    for _ in range(60):
        actions = [agent.act(batch) for agent, batch in zip(agents, batches, strict=True)]
        assert np.array_equal(*actions)
        for batch in batches:
            batch.step(actions[0])


@pytest.mark.parametrize(
    ("name", "deed"),
    [
        ("Cheat", "chose 'keep joker1', which is not legal"),
        ("Broken", r"KeyError.*players.py, line"),
    ],
)
def test_a_failure_names_the_player_the_deal_and_the_legal_moves(cli, name, deed):
    finished = cli("eval", "survive", f"{players.MODULE}:{name}", "greedy", "--games", 2)
    assert finished.code == 2
    assert re.search(f"{name}' .*{deed}.*seat 0 of Survive!", finished.err)
    seed = int(re.search(r"seed (\d+), after 0 moves", finished.err)[1])
    assert ", ".join(Table("survive", seed=seed).legal_moves()) in finished.err


def test_what_is_nearly_an_agent_is_told_what_it_lacks():
    class Outsider:
        def choose(self, table): ...

    class Needy(First):
        def __init__(self, depth): ...

    class Forgetful(Counting):
        def __call__(self, observations, masks, states):
            return masks.argmax(axis=1)

    for agent, cause in [
        (Outsider, "must subclass card_agents.Player"),
        (Needy, "cannot make the player 'Needy'.*depth"),
        (Forgetful(), r"must return \(actions, states\)"),
    ]:
        with pytest.raises(CardEnvsError, match=cause):
            evaluate("supply", agent, "greedy", games=2)


def test_a_policy_of_two_arguments_has_no_memory_whatever_its_attributes():
    class Stateless(Counting):
        def __call__(self, observations, masks):
            return masks.argmax(axis=1)

    assert card_agents.load(Stateless(), "supply").choose(Table("supply")) == "play 2S"


def test_a_memory_is_not_dropped_in_silence():
    with pytest.raises(CardEnvsError, match="keep_history=True"):
        card_agents.load(Counting(), "supply").choose(Batch("supply", 1).table(0))
    with pytest.warns(UserWarning, match="'Counting' starts afresh"):
        compare_moves("supply", "first", Counting(), games=2, playouts=1, max_turns=2)


def test_slow_agents_say_so_and_balance_gives_them_few_games():
    class Thinker(First):
        seconds_per_move = 0.5

    slow = [n for n in card_agents.names("supply") if card_agents.load(n, "supply").is_slow]
    assert slow == ["ismcts", "champion"]
    study = balance("supply", agents=[Thinker], styles=False, games=1000, **SHORT["supply"])
    assert study.measures["deals"].max() == 20


def test_an_agent_plays_tables_out_and_leaves_them_as_they_are(game):
    agent, tables = card_agents.load("first", game), [Table(game, seed=seed) for seed in range(3)]
    for returns, table in zip(agent.play_out(tables), tables, strict=True):
        assert not table.history()
        while table.to_move is not None:
            table.play(agent.choose(table))
        assert returns.tolist() == table.returns()
    with pytest.raises(CardEnvsError, match="same rules"):
        agent.play_out([Table(game), Table(game, **SHORT[game])])


@pytest.mark.parametrize("name", ["greedy:version=0", "random:version=2", "ppo:version=new"])
def test_a_version_that_does_not_exist_is_refused(name):
    with pytest.raises(CardEnvsError, match="version must be a whole number from 1 to"):
        card_agents.load(name, "supply")


class Stating(card_agents.Player):
    def __init__(self, chances):
        self.chances = chances

    def choose(self, table):
        return "call"

    def probabilities(self, table):
        return self.chances

    def value(self, table):
        return 0.25


def test_a_player_may_state_its_probabilities_and_value():
    agent = card_agents.load(Stating({"Raise": 0.75, "call": 0.25, "fold": 0}), "leduc")
    assert agent.probabilities(Table("leduc")) == {"call": 0.25, "raise": 0.75}
    assert agent.value(Table("leduc")) == 0.25


@pytest.mark.parametrize(
    ("chances", "problem"),
    [
        ({"fold": 1}, "'fold', which is not legal"),
        ({"call": 0.5}, "add up to 0.5"),
        ({"call": 2, "raise": -1}, "the probability -1"),
        ({"call": float("nan")}, "the probability nan"),
    ],
)
def test_impossible_probabilities_are_refused(chances, problem):
    with pytest.raises(CardEnvsError, match=problem):
        card_agents.load(Stating(chances), "leduc").probabilities(Table("leduc"))


def test_a_players_own_helper_called_value_is_left_alone():
    class Counting(card_agents.Player):
        def choose(self, table):
            return "call"

        def value(self, card):
            return "JQK".index(card[0])

    assert card_agents.load(Counting, "leduc").value(Table("leduc")) is None


def test_a_helper_that_happens_to_be_called_probabilities_is_passed_over():
    with pytest.warns(UserWarning, match="not a dict by move"):
        chances = card_agents.load(Stating([0.5, 0.5]), "leduc").probabilities(Table("leduc"))
    assert sorted(chances.values()) == [0, 1]
