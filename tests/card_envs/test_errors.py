import math

import pytest

from card_envs import CardEnvsError
from card_envs.errors import typed_whole_number


@pytest.mark.parametrize("typed", [1500, 1.5e3, "1500", " 1_500 ", "1.5e3", "15E+2", "1500.0"])
def test_a_whole_number_may_be_typed_in_any_usual_way(typed):
    found = typed_whole_number("steps", typed, 1, 10**6)
    assert (found, type(found)) == (1500, int)


@pytest.mark.parametrize(
    "typed", [1.5, "1.5", "", "ten", "nan", math.nan, math.inf, "1e999999999", "1e7", 0.0, True]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(CardEnvsError, match="steps must be a whole number from 1 to 1,000,000"):
        typed_whole_number("steps", typed, 1, 10**6)
