import pytest

from card_envs import IllegalMoveError
from card_experiments.common.typed_moves import find_move

LEGAL = ["keep 7H", "discard 7H", "discard 10C", "common 9H", "common 9H over 4S", "end"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2", "discard 7H"),
        (" 6. ", "end"),
        ("  KEEP   7h ", "keep 7H"),
        ("keep 7♥", "keep 7H"),
        ("k", "keep 7H"),
        ("d 7h", "discard 7H"),
        ("tc", "discard 10C"),
        ("common 9h", "common 9H"),
        ("9h 4s", "common 9H over 4S"),
    ],
)
def test_a_move_is_found_by_number_name_or_abbreviation(typed, meant):
    assert find_move(typed, LEGAL) == meant


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("0", "from 1 to 6"),
        ("7", "from 1 to 6"),
        pytest.param("9" * 5000, "from 1 to 6", id="a huge number"),
        ("7h", r"keep 7H \(1\) and discard 7H \(2\)"),
        ("4s 9h", "not a legal move"),
        ("keep 7", "not a legal move"),
        (".", "not a legal move"),
    ],
)
def test_nothing_is_guessed(typed, message):
    with pytest.raises(IllegalMoveError, match=message):
        find_move(typed, LEGAL)
