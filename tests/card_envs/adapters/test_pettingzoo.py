import copy
import functools
import pickle

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as checks

from card_envs import CardEnvsError, IllegalMoveError, Table
from tests.card_envs.adapters import scenes
from tests.card_envs.adapters.scenes import SHORT, an_illegal_action
from tests.positions import supply_position, survive_position

pytestmark = pytest.mark.filterwarnings("error")
both_kinds = pytest.mark.parametrize("kind", ["aec", "parallel"])
both_encodings = pytest.mark.parametrize("encoding", ["cards", "moves"])
variants = pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("survive", {}),
        ("survive", {"players": 6, "pair_to_change": True, "dense_reward": 0.5}),
        ("survive", {"players": 3, "encoding": "moves", "hand_size": 7}),
        ("supply", {}),
        ("supply", {"preset": "tweaks", "encoding": "moves", "max_turns": 9, "dense_reward": 1}),
    ],
)


def make(kind, game, **arguments):
    return pettingzoo.make(kind, f"card_envs/{game}-v0", **arguments)


def choose(seen):
    return scenes.choose(seen["observation"], seen["action_mask"])


def finish(env):
    """All that `last` says until every agent has left."""
    history = []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        history.append((agent, seen, reward, terminated, truncated, info))
        env.step(None if terminated or truncated else choose(seen))
    return history


def totals(history, agents):
    return [sum(reward for who, _, reward, *_ in history if who == agent) for agent in agents]


@variants
def test_pettingzoo_accepts_the_turn_based_env(name, arguments, capsys):
    checks.api_test(make("aec", name, **arguments), num_cycles=200)
    checks.seed_test(lambda: make("aec", name, **arguments), num_cycles=50)
    assert "Passed" in capsys.readouterr().out


@variants
def test_pettingzoo_accepts_the_parallel_env(name, arguments, capsys):
    checks.parallel_api_test(make("parallel", name, **arguments), num_cycles=200)
    assert "Passed" in capsys.readouterr().out


@variants
def test_pettingzoo_accepts_the_state_and_the_parallel_seeds(name, arguments):
    env = make("aec", name, **arguments)
    with pytest.warns(UserWarning, match="forfeits"):  # these two play without masks
        checks.state_test(env, make("parallel", name, **arguments))
        checks.parallel_seed_test(lambda: make("parallel", name, **arguments))
    assert env.state() in env.state_space


def test_pettingzoo_accepts_the_rendering(game, capsys):
    checks.render_test(functools.partial(make, "aec", game))
    assert "to move" in capsys.readouterr().out


@both_encodings
def test_both_kinds_show_what_a_table_shows(game, encoding):
    options = SHORT[game] | ({"players": 3} if game == "survive" else {})
    turns, together = (make(k, game, encoding=encoding, **options) for k in ("aec", "parallel"))
    table = Table(game, seed=4, **options)
    turns.reset(seed=4)
    everyone, _ = together.reset(seed=4)
    while table.to_move is not None:
        assert turns.agent_selection == f"player_{table.to_move}"
        for seat, agent in enumerate(turns.possible_agents):
            mask, waits = table.action_mask(seat, encoding), seat != table.to_move
            assert mask.any() != waits
            assert np.array_equal(turns.observe(agent)["action_mask"], mask)
            assert np.array_equal(everyone[agent]["action_mask"], [*mask, waits])
            for seen in turns.observe(agent), everyone[agent]:
                assert np.array_equal(seen["observation"], table.observe(seat, encoding))
        views = np.concatenate([table.observe(seat) for seat in range(table.players)])
        assert np.array_equal(turns.state(), views) and np.array_equal(together.state(), views)
        action = choose(turns.last()[0])
        everyone, rewards, *_ = together.step({a: choose(seen) for a, seen in everyone.items()})
        turns.step(action)
        table.play(table.legal_moves()[action] if encoding == "moves" else action)
        assert list(turns.rewards.values()) == list(rewards.values()) == table.returns()
    assert not together.agents
    assert all(seen["action_mask"].sum() == 1 for seen in everyone.values())


def test_the_waiting_seat_is_paid_its_loss_exactly_once():
    env = make("aec", "supply")
    env.reset(options={"position": scenes.a_turn_before_losing()})
    history = finish(env)
    paid = {agent: (reward, over) for agent, _, reward, over, *_ in history if reward}
    assert paid == {"player_0": (-1, True), "player_1": (1, True)}
    assert totals(history, env.possible_agents) == [-1, 1]


def test_a_turn_of_several_moves_stays_with_its_seat():
    table = supply_position(hands=[["QS", "JS", "2S", "3S"], ["2C", "3C"]], decks=[["4S"], []])
    env = make("aec", "supply")
    env.reset(options={"position": table.position()})
    movers = []
    for move in "play QS", "play JS", "play 2S", "play 3S", "end", "discard 2C", "play 3C":
        movers.append(env.agent_selection)
        env.step(env.table().action_id(move))
    assert movers == ["player_0"] * 5 + ["player_1"] * 2


def test_a_stalled_game_is_truncated_only():
    env = make("aec", "supply", max_turns=2)
    env.reset(seed=0)
    for agent, seen, *outcome, _ in finish(env)[-2:]:
        assert outcome == [0, False, True]
        assert np.array_equal(seen["observation"], env.table().observe(int(agent[-1])))
    env = make("parallel", "supply", max_turns=2)
    everyone, _ = env.reset(seed=0)
    while env.agents:
        everyone, _, terminated, truncated, _ = env.step(
            {a: choose(s) for a, s in everyone.items()}
        )
    assert all(truncated.values()) and not any(terminated.values())


def test_dense_rewards_come_early_and_sum_to_the_returns(game):
    env = make("aec", game, dense_reward=0.5)
    early = 0
    for seed in range(8):
        env.reset(seed=seed)
        history = finish(env)
        assert totals(history, env.possible_agents) == pytest.approx(env.table().returns())
        early += sum(reward != 0 for _, _, reward, *_ in history[:-2])
    assert early


def test_parallel_dense_rewards_sum_to_the_returns():
    env, paid = make("parallel", "survive", players=3, dense_reward=1), []
    everyone, _ = env.reset(seed=0)
    while env.agents:
        everyone, rewards, *_ = env.step({agent: choose(seen) for agent, seen in everyone.items()})
        paid.append(list(rewards.values()))
    assert np.any(paid[:-1]) and np.sum(paid, axis=0) == pytest.approx(env.table().returns())


@both_encodings
def test_an_action_is_accepted_exactly_when_the_mask_allows_it(game, encoding):
    env = make("aec", game, encoding=encoding, on_illegal="raise")
    env.reset(seed=1)
    for _ in range(9):
        env.step(choose(env.last()[0]))
    position = env.table().position()
    for action, allowed in enumerate(env.last()[0]["action_mask"]):
        if allowed:
            env.step(action)
            assert env.table().position() != position
            env.reset(options={"position": position})
        else:
            with pytest.raises(IllegalMoveError, match="action_mask"):
                env.step(action)
    assert env.table().position() == position


@pytest.mark.parametrize("players", [2, 5])
def test_an_illegal_action_forfeits_with_one_warning(players):
    env = make("aec", "survive", players=players, dense_reward=1)
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="action_mask"):
        env.step(an_illegal_action(env.last()[0]["action_mask"]))
    history = finish(env)
    first, *others = totals(history, env.possible_agents)
    assert first < 0 < min(others) and first + sum(others) == pytest.approx(0)
    for agent, seen, _, terminated, truncated, info in history:
        assert terminated and not truncated and not seen["action_mask"].any()
        assert info == {"forfeit": agent == "player_0"}
    env.reset()
    env.step(an_illegal_action(env.last()[0]["action_mask"]))
    assert env.infos["player_0"]["forfeit"]


@pytest.mark.parametrize(
    ("mover_waits", "other_moves", "rewards"),
    [(True, False, [-1, 1]), (False, True, [1, -1]), (True, True, [0, 0])],
)
def test_in_parallel_moving_out_of_turn_or_waiting_in_turn_forfeits(
    game, mover_waits, other_moves, rewards
):
    env = make("parallel", game)
    everyone, _ = env.reset(seed=0)
    move, wait = choose(everyone["player_0"]), choose(everyone["player_1"])
    before = env.table().position()
    actions = {"player_0": wait if mover_waits else move, "player_1": move if other_moves else wait}
    with pytest.warns(UserWarning, match="action_mask"):
        _, paid, terminated, _, infos = env.step(actions)
    assert list(paid.values()) == rewards and all(terminated.values())
    assert [info["forfeit"] for info in infos.values()] == [mover_waits, other_moves]
    assert env.table().position() == before


def test_in_parallel_only_the_mover_must_act(game):
    env = make("parallel", game, on_illegal="raise")
    everyone, _ = env.reset(seed=0)
    move, before = choose(everyone["player_0"]), env.table().position()
    for actions, problem in [
        ({}, "player_0 is to move"),
        ([move], "must be a dict"),
        ({"player_0": move, "player_9": 0}, "unknown agent"),
        ({"player_0": move, "player_1": move}, "not to move"),
    ]:
        with pytest.raises(CardEnvsError, match=problem):
            env.step(actions)
    assert env.table().position() == before
    env.step({"player_0": move})
    assert env.table().position() != before


@both_kinds
@pytest.mark.parametrize("action", [None, 1.0, "end", True, [0], -1, 10**30])
def test_what_is_no_action_is_refused_and_forfeits_nothing(kind, action):
    env = make(kind, "survive")
    env.reset(seed=0)
    with pytest.raises(CardEnvsError, match=r"whole number|out of range"):
        env.step(action if kind == "aec" else {"player_0": action})
    assert env.agents and env.table().position() == Table("survive", seed=0).position()


def test_a_finished_game_says_what_to_do():
    env = make("aec", "supply")
    env.reset(options={"position": scenes.before_the_winning_blow(0)})
    env.step(choose(env.last()[0]))
    with pytest.raises(IllegalMoveError, match="only action is None"):
        env.step(0)
    finish(env)
    for call in env.last, lambda: env.step(None):
        with pytest.raises(CardEnvsError, match="reset"):
            call()


def test_a_position_goes_on_as_its_table_would():
    position = Table("supply", seed=2, **SHORT["supply"]).position()
    env, table = make("aec", "supply", **SHORT["supply"]), Table.from_position(position, seed=7)
    env.reset(seed=7, options={"position": position})
    for _, seen, *_ in finish(env)[:-2]:
        table.play(choose(seen))
    assert env.table().position() == table.position()


@both_kinds
def test_a_bad_reset_names_its_cause_and_changes_nothing(kind):
    finished = survive_position(hands=[[], []], to_move=None).position()
    env = make(kind, "survive")
    env.reset(seed=0)
    for arguments, problem in [
        ({"options": {"postion": {}}}, "did you mean 'position'"),
        ({"options": {"position": Table("supply").position()}}, "of Supply, not of Survive!"),
        ({"options": {"position": Table("survive", players=3).position()}}, "players=3"),
        ({"options": {"position": finished}, "seed": 1}, "finished"),
        ({"options": "position"}, "must be a dict"),
        ({"seed": -1}, "seed must be"),
    ]:
        with pytest.raises(CardEnvsError, match=problem):
            env.reset(**arguments)
    assert env.table().position() == Table("survive", seed=0).position()


@both_kinds
@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"player": 3}, "did you mean 'players'"),
        ({"players": 7}, "from 2 to 6"),
        ({"encoding": "card"}, "cards, moves"),
        ({"on_illegal": "ignore"}, "forfeit, raise"),
        ({"render_mode": "rgb"}, "ansi, human, rgb_array"),
        ({"render_seat": 2}, "from 0 to 1"),
        ({"dense_reward": float("nan")}, "dense_reward must be"),
    ],
)
def test_a_bad_argument_lists_the_good_ones(kind, arguments, problem):
    with pytest.raises(CardEnvsError, match=problem):
        make(kind, "survive", **arguments)


def test_a_seed_names_a_series_of_different_games(game):
    def deals(seed):
        env = make("aec", game)
        env.reset(seed=seed)
        return [env.reset() or str(env.table().position()) for _ in range(3)]

    assert deals(1) == deals(1)
    assert len({*deals(1), *deals(2), *deals(None), *deals(None)}) == 12


@both_encodings
def test_a_kept_observation_never_changes(game, encoding):
    env = make("aec", game, encoding=encoding, **SHORT[game])
    env.reset(seed=0)
    kept = env.last()[0], env.state()
    saved = copy.deepcopy(kept)
    finish(env)
    env.reset()
    env.last()
    assert data_equivalence(kept, saved, exact=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically_and_apart(game, clone):
    env = make("aec", game, dense_reward=1, **SHORT[game])
    env.reset(seed=3)
    env.step(choose(env.last()[0]))
    twin = clone(env)
    for _ in range(2):
        assert data_equivalence(tuple(finish(twin)), tuple(finish(env)), exact=True)
        twin.reset()
        env.reset()


@both_kinds
def test_the_mover_is_shown_nothing_hidden_unless_all_is_asked_for(game, kind):
    table = Table(game, seed=5)
    for _ in range(12):
        table.play(table.legal_moves()[0])

    def shown(table, **arguments):
        env = make(kind, game, render_mode="ansi", **arguments)
        env.reset(options={"position": table.position()})
        return env.render()

    assert shown(table) == shown(table.redeal(table.to_move, seed=1)) == table.render("ansi")
    assert shown(table, render_seat="all") == table.render("ansi", "all")


def test_the_picture_changes_after_a_move(game):
    env = make("aec", game, render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(choose(env.last()[0]))
    assert before.shape == env.render().shape and not np.array_equal(before, env.render())
