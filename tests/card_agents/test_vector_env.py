import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from card_envs import CardEnvsError, IllegalMoveError, Table
from card_envs.adapters.gymnasium.learner_games import MAX_ENVS
from tests.card_envs.adapters import scenes
from tests.card_envs.adapters.scenes import SHORT, by_the_view

GAMES = 5


def make(game, size=GAMES, **arguments):
    return gymnasium.make_vec(f"card_envs/{game.capitalize()}-v0", size, **arguments)


def make_sync(game, autoreset_mode=AutoresetMode.NEXT_STEP, **arguments):
    settings = {"autoreset_mode": autoreset_mode}
    return make(game, vectorization_mode="sync", vector_kwargs=settings, **arguments)


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True)


@pytest.mark.filterwarnings("ignore:.*The offender forfeits")
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("survive", {"ranks": 5, "players": 3, "opponent": ["random", "greedy"]}),
        ("survive", {"ranks": 4, "encoding": "moves", "dense_reward": 0.5, "seat": 1}),
        ("supply", {**SHORT["supply"], "dense_reward": 1, "opponent": ["greedy", by_the_view]}),
        ("survive", {"ranks": 4, "dense_reward": 0.5, "max_episode_steps": 3}),
        ("survive", {"ranks": 4, "max_episode_steps": 10}),  # some games end on the last step
        ("supply", {"max_turns": 1, "encoding": "moves"}),  # seat 1 never moves
    ],
)
def test_it_matches_sync_vector_env_step_for_step(name, arguments, mode):
    ours, theirs = (build(name, autoreset_mode=mode, **arguments) for build in (make, make_sync))
    assert ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    observations, infos = ours.reset(seed=11)
    assert_same((observations, infos), theirs.reset(seed=11))
    endings = 0
    for number in range(80):
        masks = ours.action_masks()
        assert masks.any(axis=1).all()
        actions = by_the_view(observations, masks)
        if number % 30 == 29:
            actions[0] = masks[0].argmin()
        observations, _, terminated, truncated, _ = step = ours.step(actions)
        assert_same(step, theirs.step(actions))
        over = terminated | truncated
        endings += over.sum()
        if mode is AutoresetMode.DISABLED and over.any():
            observations, _ = restart = ours.reset(options={"reset_mask": over})
            assert_same(restart, theirs.reset(options={"reset_mask": over}))
    assert endings > GAMES


def test_lists_of_seeds_and_positions_match_sync_vector_env():
    ours, theirs = make("supply", seat=0), make_sync("supply", seat=0)
    position = Table("supply", seed=1).position()
    for arguments in (
        {"seed": [9, 7, 5, 3, 1]},
        {"seed": 2**63 - 2},
        {"seed": [None, 2, None, None, 4]},
        {"seed": 3, "options": {"position": position}},
        {"options": {"position": scenes.before_the_winning_blow(1)}},
        {},
    ):
        observations, infos = ours.reset(**arguments)
        assert_same((observations, infos), theirs.reset(**arguments))
        actions = by_the_view(observations, infos["action_mask"])
        assert_same(ours.step(actions), theirs.step(actions))


def test_child_processes_play_the_same_games(game):
    ours, children = make(game, 2), make(game, 2, vectorization_mode="async")
    try:
        result = ours.reset(seed=4)
        assert_same(result, children.reset(seed=4))
        for _ in range(20):
            actions = by_the_view(result[0], result[-1]["action_mask"])
            result = ours.step(actions)
            assert_same(result, children.step(actions))
    finally:
        children.close()


@pytest.mark.filterwarnings("error")
def test_episode_statistics_hold_the_true_returns(game):
    envs = RecordEpisodeStatistics(make(game, dense_reward=0.5, **SHORT[game]))
    observations, infos = envs.reset(seed=0)
    endings = 0
    for _ in range(60):
        observations, *_, infos = envs.step(by_the_view(observations, infos["action_mask"]))
        for row in np.flatnonzero(infos.get("_episode", [])):
            result = envs.unwrapped.table(row).returns()[infos["seat"][row]]
            assert infos["episode"]["r"][row] == pytest.approx(result)
            endings += 1
    assert endings >= GAMES


def test_a_refused_step_or_reset_changes_no_game(game):
    envs = make(game, on_illegal="raise")
    observations, infos = envs.reset(seed=0)
    twin, actions = copy.deepcopy(envs), by_the_view(observations, infos["action_mask"])
    with pytest.raises(IllegalMoveError, match="game 4"):
        envs.step([*actions[:-1], infos["action_mask"][-1].argmin()])
    for call, problem in [
        (lambda: envs.step(actions[1:]), "shape"),
        (lambda: envs.step(actions * 1.0), "whole numbers"),
        (lambda: envs.reset(seed=[1, 2]), "one seed or 5"),
        (lambda: envs.reset(seed=-2), "seed must be"),
        (lambda: envs.reset(seed=1, options={"reset_mask": [True]}), "5 bools"),
    ]:
        with pytest.raises(CardEnvsError, match=problem):
            call()
    assert_same((envs.step(actions), envs.reset()), (twin.step(actions), twin.reset()))


def test_an_action_out_of_range_is_an_error_even_where_others_forfeit():
    envs = make("survive")
    masks = envs.reset(seed=0)[1]["action_mask"]
    with pytest.raises(IllegalMoveError, match="out of range"):
        envs.step([*masks[:-1].argmin(axis=1), -1])
    assert not envs.step(masks.argmax(axis=1))[-1]["forfeit"].any()


def test_games_must_be_reset_before_they_are_stepped():
    envs = make("supply", max_turns=1, seat=1, autoreset_mode="Disabled")
    with pytest.raises(CardEnvsError, match="reset"):
        envs.step([0] * GAMES)
    actions = envs.reset()[1]["action_mask"].argmax(axis=1)
    envs.step(actions)
    with pytest.raises(CardEnvsError, match="reset_mask"):
        envs.step(actions)


def test_kept_results_never_change(game):
    envs = make(game, autoreset_mode=AutoresetMode.SAME_STEP, **SHORT[game])
    kept, saved = [envs.reset(seed=0)], []
    for _ in range(40):
        saved.append(copy.deepcopy(kept[-1]))
        kept.append(envs.step(by_the_view(kept[-1][0], kept[-1][-1]["action_mask"])))
    assert_same(tuple(kept[:-1]), tuple(saved))


def test_every_game_is_drawn_from_its_learners_seat(game):
    envs = make(game, render_mode="ansi")
    seats = envs.reset(seed=0)[1]["seat"].tolist()
    assert envs.render() == tuple(envs.table(r).render("ansi", s) for r, s in enumerate(seats))


@pytest.mark.parametrize("size", [0, MAX_ENVS + 1, 10**12])
def test_a_size_past_the_limit_is_refused(size):
    with pytest.raises(CardEnvsError, match=f"from 1 to {MAX_ENVS:,}"):
        make("supply", size)


def test_an_unknown_autoreset_mode_lists_the_modes():
    with pytest.raises(CardEnvsError, match="NextStep, SameStep, Disabled"):
        make("supply", autoreset_mode="next")
