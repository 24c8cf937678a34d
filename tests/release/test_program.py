"""A program written against release 0.1.0 still gets all that it got then."""

import pytest

from tests.release.pins import assert_kept, plain, read_sample
from tests.release.program_0_1 import AREAS, RESULTS

STORED = read_sample(RESULTS)


@pytest.mark.filterwarnings("ignore:.*offender forfeits")
@pytest.mark.parametrize("area", STORED)
def test_the_results_of_release_0_1_are_kept(area, game, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_kept(STORED[area][game], plain(AREAS[area](game)), area)
