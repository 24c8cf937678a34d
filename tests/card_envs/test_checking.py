"""`check_game` passes sound games, and names each fault that is planted."""

import re
from pathlib import Path

import pytest

from card_envs import CardEnvsError, Table, check_game
from card_envs.declaring import check
from card_envs.registry import find_game
from tests.card_envs import planted


def line_with(words):
    lines = Path(planted.__file__).read_text().splitlines()
    return next(f"planted.py, line {n}:" for n, line in enumerate(lines, 1) if words in line)


def test_sound_games_pass(leduc):
    assert check_game(leduc, 20).moves > 40
    assert check_game(planted.register("none"), 5).moves == 15
    assert check_game("hearts", 1).moves >= 52


def test_the_shipped_games_pass(game):
    assert check_game(game, 1).moves > 20


@pytest.mark.parametrize(
    ("fault", "named", "moves"),
    [
        ("endless game", "has not ended after 50 moves", 50),
        ("endless loop", r"planted.py, line \d+: this loop does not end", 2),
        ("no move", "has no legal move", 2),
        ("bad seat", "neither a seat nor GAME_OVER", 2),
        ("index", f"{line_with('# the index')} IndexError", 2),
        ("zero division", f"{line_with('# the division')} ZeroDivisionError", 2),
        ("sum", r"returns \[1.0, 1.0\] do not sum to zero", 3),
        ("too large", "beyond largest_return=1", 3),
        ("field", "turn must be a whole number from 0 to 3, not 7", 2),
        ("bounds", "observation is outside its bounds: spare is 2", 0),
        ("leak", "leaks: .* changes hand in its 'cards' observation", 0),
        ("telling moves", "leaks: .* changes its legal moves", None),
        ("view", "changes what seat 0 sees: turn", 0),
        ("kept secret", "outlasts a redeal, in die", 0),
        ("idle redeal", "keeps hidden cards, in hand", 0),
        ("dice", "gave two results, in die", 0),
        ("too many moves", "more legal moves than most_legal_moves=2", 0),
        ("no first move", "set_up ended the game", 0),
        ("option", "the option fault was changed", 2),
    ],
)
def test_a_planted_fault_is_named_with_its_seed_and_moves(fault, named, moves, monkeypatch):
    monkeypatch.setattr(check, "LONGEST_GAME", 50)
    monkeypatch.setattr(check, "LONGEST_CALL", 20_000)
    with pytest.raises(CardEnvsError, match=named) as raised:
        check_game(planted.register(fault))
    assert moves in (None, len(raised.value.moves))
    assert f"Table('planted', seed={raised.value.seed})" in str(raised.value)


def test_the_seed_and_moves_show_the_fault():
    with pytest.raises(CardEnvsError) as raised:
        check_game(planted.register("index"))
    table, (*earlier, last) = Table("planted", seed=raised.value.seed), raised.value.moves
    for move in earlier:
        table.play(move)
    with pytest.raises(CardEnvsError, match=re.escape(f"{line_with('def play')} play failed")):
        table.play(last)


def test_two_moves_of_one_name_are_found():
    with pytest.raises(CardEnvsError, match="two moves have the name 'left'"):
        planted.register("none", moves=["left", "Left "])
    with pytest.raises(CardEnvsError, match="two legal moves have one name"):
        check_game(planted.register("none", move_names=("left", "left", "middle")))


def test_a_position_that_does_not_survive_saving_is_found():
    read = find_game(planted.register("none")).read_position
    planted.register("none", read_position=lambda game, given: read(game, given | {"turn": 0}))
    with pytest.raises(CardEnvsError, match="does not survive saving") as raised:
        check_game("planted")
    assert len(raised.value.moves) == 1


def test_the_command_tells_a_pass_from_a_fault(cli):
    assert cli("check", planted.register("none"), "--games", 2, "--json").json()["moves"] == 6
    finished = cli("check", planted.register("sum"))
    assert finished.code == 1 and "do not sum to zero. To see it, take Table(" in finished.out
