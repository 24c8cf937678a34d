"""A Table refuses bad input unchanged, can be copied, and depends on its seed alone."""

import copy
import pickle
import random

import numpy as np
import pytest

from card_envs import CardEnvsError, IllegalMoveError, Table
from tests.card_envs.playouts import GAMES, sample_tables
from tests.positions import play_all, supply_position, survive_position


def play_on(table, moves=150):
    """Make the same choices whatever the table, and return the position reached."""
    rng = random.Random(0)
    for _ in range(moves):
        if table.to_move is not None:
            table.play(rng.choice(table.legal_moves()))
    return table.position()


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "move",
    [
        "",
        "fly",
        "end",
        "keep ZZ",
        "keep 7H",
        "x" * 10_000,
        -1,
        10**30,
        1.0,
        True,
        None,
        b"end",
        [1],
    ],
    ids=lambda move: repr(move)[:12],
)
def test_a_bad_move_names_the_game_and_the_legal_moves_and_changes_nothing(game, move):
    table = Table(game, seed=0)
    with pytest.raises(IllegalMoveError) as error:
        table.play(move)
    assert all(words in str(error.value) for words in [game.title(), *table.legal_moves()])
    assert len(str(error.value)) < 1000
    assert play_on(table, 20) == play_on(Table(game, seed=0), 20)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("move", ["end", 0])
def test_a_move_in_a_finished_game_says_that_it_is_over(game, move):
    with pytest.raises(IllegalMoveError, match="is over"):
        sample_tables(game, "over")[0].play(move)


@pytest.mark.parametrize(
    "move", ["COMMON 10h OVER 4s", "common TH over 4S", " common  t♥\tover 4♠\ufe0f\n"]
)
def test_moves_are_read_as_people_type_them(move):
    table = survive_position(common=["4S"], hands=[["10H"], ["4C"]])
    assert play_all(table, move)["common"] == ["10H"]


@pytest.mark.parametrize("kind", [int, np.int16, np.uint64, np.array])
def test_an_id_may_be_any_kind_of_whole_number(kind):
    table = survive_position(hands=[["10H"], ["4C"]])
    assert play_all(table, kind(table.action_id("common 10H")))["common"] == ["10H"]


@pytest.mark.parametrize(
    ("move", "shuffle", "cause"),
    [
        ("play QS", ["2D"], "2D, 3D"),
        ("play QS", ["2D", "2D"], "2D, 3D"),
        ("play QS", ["2D", "3D", "4D"], "2D, 3D"),
        ("play QS", ["2D", "ZZ"], "ZZ"),
        ("play QS", "2D 3D", "list"),
        ("play 2S", ["2D", "3D"], "shuffles nothing"),
    ],
)
def test_a_bad_shuffle_changes_nothing(move, shuffle, cause):
    table = supply_position(hands=[["QS", "2S"], []], discards=[["2D", "3D"], []])
    untouched = table.copy()
    with pytest.raises(CardEnvsError, match=cause):
        table.play(move, shuffle=shuffle)
    assert play_on(table, 20) == play_on(untouched, 20)


def test_moves_and_shuffles_replay_a_game_under_another_seed():
    rng, table = random.Random(0), Table("supply", seed=1, special_cost=2, max_turns=60)
    replay = Table.from_position(table.position(), seed=2)
    while table.to_move is not None:
        move = rng.choice(table.legal_moves())
        table.play(move)
        replay.play(move, shuffle=table.last_shuffle())
        assert replay.position() == table.position()
        assert replay.legal_moves() == table.legal_moves()


@pytest.mark.parametrize("method", ["observe", "action_mask", "redeal"])
@pytest.mark.parametrize("seat", [-1, 2, None, "0", 0.0])
def test_a_bad_seat_is_refused(method, seat):
    with pytest.raises(CardEnvsError, match=r"seat .* 0 to 1"):
        getattr(Table("survive", seed=0), method)(seat)


@pytest.mark.parametrize("encoding", ["card", None, ["cards"]])
def test_a_bad_encoding_lists_the_right_ones(encoding):
    with pytest.raises(CardEnvsError, match="cards, moves"):
        Table("supply", seed=0).observe(0, encoding)


def test_another_games_observation_is_not_decoded():
    with pytest.raises(CardEnvsError, match="shape"):
        Table("supply", seed=0).decode(Table("survive", seed=0).observe(0))


@pytest.mark.parametrize("seed", [-1, 1.5, "one"])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(CardEnvsError, match="seed"):
        Table("survive", seed=seed)


@pytest.mark.parametrize(("game", "situation"), [("survive", "mid-turn"), ("supply", "scrap")])
@pytest.mark.parametrize(
    "duplicate",
    [Table.copy, copy.copy, copy.deepcopy, lambda table: pickle.loads(pickle.dumps(table))],
    ids=["method", "copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_on_identically_and_apart(game, situation, duplicate):
    table = sample_tables(game, situation)[0]
    before, twin = table.position(), duplicate(table)
    later = play_on(twin)
    assert table.position() == before
    assert play_on(table) == later


@pytest.mark.parametrize("game", GAMES)
def test_a_game_depends_on_its_seed_and_not_on_global_generators(game):
    def played(seed, global_seed):
        random.seed(global_seed)
        np.random.seed(global_seed)
        return play_on(Table(game, seed=seed), 30)

    assert played(1, global_seed=1) == played(1, global_seed=2)
    assert played(1, global_seed=1) != played(2, global_seed=1)
    assert played(None, global_seed=1) != played(None, global_seed=1)


@pytest.mark.parametrize("game", GAMES)
def test_what_a_table_hands_out_is_the_callers_own(game):
    table = Table(game, seed=0)
    kept = [table.observe(0), table.action_mask(0), table.position()]
    copies = copy.deepcopy(kept)
    play_on(table, 5)
    table.observe(0), table.action_mask(0)
    np.testing.assert_equal(kept, copies)
