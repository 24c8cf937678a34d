"""A Batch is many Tables, whatever its size and threads, and refuses bad input unchanged."""

import copy
import dataclasses
import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_equal

from card_envs import Batch, CardEnvsError, IllegalMoveError, Table
from tests.card_envs.playouts import ENCODINGS, GAMES

SHORT = {"survive": {"players": 3, "ranks": 6}, "supply": {"health": 5, "max_turns": 12}}

every_game = pytest.mark.parametrize("game", GAMES)
every_encoding = pytest.mark.parametrize("encoding", ENCODINGS)


def short_games(game, size=4, seed=0, **arguments):
    return Batch(game, size, seed=seed, **arguments, **SHORT[game])


def arrays(step):
    return [getattr(step, field.name) for field in dataclasses.fields(step)]


def run(batch, steps=80):
    return [arrays(batch.step(batch.random_actions())) for _ in range(steps)]


@every_game
@every_encoding
def test_each_row_plays_as_a_table_does_and_restarts(game, encoding):
    batch = short_games(game, 6, encoding=encoding)
    step, endings = batch.reset(), set()
    tables = [Table(game, seed=seed, **batch.rules) for seed in batch.seeds]
    for _ in range(200):
        for row, table in enumerate(tables):
            assert step.to_move[row] == table.to_move
            assert np.array_equal(step.observation[row], table.observe(table.to_move, encoding))
            assert np.array_equal(step.action_mask[row], table.action_mask(table.to_move, encoding))
        actions = batch.random_actions()
        step = batch.step(actions)
        for row, (table, action) in enumerate(zip(tables, actions, strict=True)):
            table.play(action if encoding == "cards" else table.legal_moves()[action])
            ending = (table.to_move is None and not table.truncated, table.truncated)
            assert (step.terminated[row], step.truncated[row]) == ending
            assert np.array_equal(step.rewards[row], np.float32(table.returns()))
            if any(ending):
                endings.add(ending)
                tables[row] = Table(game, seed=batch.seeds[row], **batch.rules)
    assert [batch.table(row).position() for row in range(6)] == [t.position() for t in tables]
    assert len(endings) == {"survive": 1, "supply": 2}[game]


@every_game
@every_encoding
@pytest.mark.parametrize(("size", "threads"), [(7, 1), (7, 3), (3, 8)])
def test_a_row_depends_on_neither_size_nor_threads(game, encoding, size, threads):
    small = run(short_games(game, 3, encoding=encoding))
    large = run(short_games(game, size, encoding=encoding, threads=threads))
    assert_equal([[array[:3] for array in step] for step in large], small)


@every_game
@pytest.mark.parametrize("dtype", ["uint8", np.uint8])
def test_an_observation_in_bytes_says_what_one_in_floats_does(game, dtype):
    floats, whole = Batch(game, 4, seed=0), Batch(game, 4, seed=0, dtype=dtype)
    decode, expected, step = floats.table(0).decode, floats.reset(), whole.reset()
    for _ in range(150):
        assert step.observation.dtype == np.uint8
        assert list(map(decode, step.observation)) == list(map(decode, expected.observation))
        assert_equal(arrays(step)[1:], arrays(expected)[1:])
        step.observation.fill(7)
        actions = floats.random_actions()
        expected, step = floats.step(actions), whole.step(actions, out=step)


def test_a_number_too_large_for_a_byte_stops_at_255():
    batch = Batch("supply", 1, seed=0, health=200, max_turns=1000, dtype="uint8")
    step = batch.reset()
    for _ in range(1500):
        step = batch.step([np.flatnonzero(step.action_mask[0])[-1]])  # never buys, so never wins
    assert batch.table(0).position()["turn"] > 255
    assert batch.table(0).decode(step.observation[0])["turn"] == 255


@pytest.mark.parametrize(
    ("dtype", "encoding"),
    [("int64", "cards"), ("bytes8", "cards"), (3, "cards"), ("uint8", "moves")],
)
def test_an_observation_type_that_is_not_offered_is_refused(dtype, encoding):
    with pytest.raises(CardEnvsError, match="dtype"):
        Batch("supply", 1, dtype=dtype, encoding=encoding)


@every_game
def test_many_games_end_sum_to_zero_and_never_repeat_a_deal(game):
    batch = short_games(game, 200)
    deals, finished = set(batch.seeds), np.zeros(200, int)
    for _ in range(250):
        step = batch.step(batch.random_actions())
        over = step.terminated | step.truncated
        assert step.action_mask.any(axis=1).all()
        assert abs(step.rewards.sum(axis=1)).max() < 1e-6
        assert not step.rewards[~step.terminated].any()
        deals.update(batch.seeds[over])
        finished += over
    assert finished.all()
    assert len(deals) == 200 + finished.sum()


@every_game
def test_reset_with_a_seed_repeats_and_without_one_moves_on(game):
    batch = short_games(game, seed=5)
    first = [arrays(batch.reset()), *run(batch, 3)]
    assert not np.array_equal(batch.reset().observation, first[0][0])
    assert_equal([arrays(batch.reset(seed=5)), *run(batch, 3)], first)


@every_game
def test_global_generators_do_not_matter(game):
    def played(global_seed):
        random.seed(global_seed)
        np.random.seed(global_seed)
        return run(short_games(game))

    assert_equal(played(1), played(2))


@every_game
@every_encoding
def test_kept_steps_stay_unchanged(game, encoding):
    batch = short_games(game, encoding=encoding)
    kept = [arrays(batch.reset()), batch.random_actions(), *run(batch, 1), batch.seeds]
    copies = copy.deepcopy(kept)
    run(batch)
    batch.reset()
    assert_equal(kept, copies)


@every_game
@every_encoding
def test_out_is_overwritten_whole(game, encoding):
    batch = short_games(game, encoding=encoding)
    out = batch.reset()
    for expected in run(short_games(game, encoding=encoding)):
        for array in arrays(out):
            array.fill(7)
        assert batch.step(batch.random_actions(), out=out) is out
        assert_equal(arrays(out), expected)


@every_game
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))])
def test_a_copy_goes_on_identically_and_apart(game, duplicate):
    batch = short_games(game, threads=2)
    run(batch, 10)
    assert_equal(run(duplicate(batch)), run(batch))


@every_game
def test_a_table_taken_from_a_batch_is_apart_from_it(game):
    batch = short_games(game)
    table = batch.table(1)
    table.play(table.legal_moves()[0])
    assert_equal(run(batch, 5), run(short_games(game), 5))


@every_game
@every_encoding
@pytest.mark.parametrize("threads", [1, 2])
def test_one_illegal_action_is_named_and_changes_no_game(game, encoding, threads):
    batch = short_games(game, encoding=encoding, threads=threads)
    mask = batch.reset().action_mask
    for action in [-1, mask.shape[1], 2**62, -(2**63), *np.flatnonzero(~mask[2])]:
        actions = mask.argmax(axis=1)
        actions[2] = action
        with pytest.raises(IllegalMoveError, match=f"action {action} .* game 2") as error:
            batch.step(actions)
    assert all(move in str(error.value) for move in batch.table(2).legal_moves())
    assert_equal(run(batch, 5), run(short_games(game, encoding=encoding), 5))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda actions: actions[:3], r"shape \(4,\)"),
        (lambda actions: actions[:, None], r"shape \(4,\)"),
        (lambda actions: actions[0], r"shape \(4,\)"),
        (lambda actions: actions.astype(float), "whole numbers"),
        (lambda actions: actions.astype(bool), "whole numbers"),
        (lambda actions: ["end"] * 4, "whole numbers"),
        (lambda actions: [1, [2], 3, 4], "whole numbers"),
        (lambda actions: None, "whole numbers"),
    ],
)
def test_actions_of_the_wrong_shape_or_type_change_nothing(spoil, cause):
    batch = short_games("supply")
    with pytest.raises(CardEnvsError, match=cause):
        batch.step(spoil(batch.reset().action_mask.argmax(axis=1)))
    assert_equal(run(batch, 5), run(short_games("supply"), 5))


@pytest.mark.parametrize(
    "convert",
    [
        list,
        np.uint16,
        lambda actions: actions.repeat(2)[::2],
        lambda actions: actions.astype(">i8"),
        lambda actions: np.frombuffer(actions.tobytes(), np.int64),
    ],
    ids=["list", "uint16", "strided", "big-endian", "read-only"],
)
def test_actions_may_be_any_kind_of_whole_numbers(convert):
    batch = short_games("survive")
    assert_equal(
        [arrays(batch.step(convert(batch.random_actions())))], run(short_games("survive"), 1)
    )


def test_an_out_of_another_size_changes_nothing():
    batch = short_games("supply")
    actions = batch.reset().action_mask.argmax(axis=1)
    with pytest.raises(CardEnvsError, match=r"out\.observation"):
        batch.step(actions, out=short_games("supply", 3).reset())
    assert_equal(run(batch, 5), run(short_games("supply"), 5))


@pytest.mark.parametrize(
    ("name", "value"),
    [("size", 0), ("size", 2.5), ("size", 10**12), ("threads", 0), ("encoding", "pixels")],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(CardEnvsError, match=name):
        short_games("survive", **{name: value})


def test_a_truncated_game_is_kept_as_it_ended_when_asked():
    batch = Batch("supply", 3, seed=0, max_turns=1, keep_endings=True)
    with pytest.raises(CardEnvsError, match="no game has finished"):
        batch.ending(0)
    while not batch.step(batch.random_actions()).truncated[0]:
        pass
    assert batch.ending(0).truncated
    assert batch.ending(0).position()["turn"] == 1
    assert batch.table(0).position()["turn"] == 0
    with pytest.raises(CardEnvsError, match="keep_endings=True"):
        Batch("supply", 3).ending(0)
