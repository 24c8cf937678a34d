"""A program written against a release still gets all that it got then."""

import pytest

from tests.release import program_0_1, program_1ea7740
from tests.release.pins import assert_kept, read_sample

CASES = [
    pytest.param(program, area, game, stored, id=f"{release}-{area}-{game}")
    for release, program in {"0.1": program_0_1.PROGRAM, "1ea7740": program_1ea7740.PROGRAM}.items()
    for area, by_game in read_sample(program.sample).items()
    for game, stored in by_game.items()
]


@pytest.mark.filterwarnings("ignore:.*offender forfeits")
@pytest.mark.parametrize(("program", "area", "game", "stored"), CASES)
def test_the_results_of_a_release_are_kept(program, area, game, stored):
    assert_kept(stored, program.run(area, game), area)
