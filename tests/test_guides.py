"""The strategy guides' advice, as players, beats `greedy`, and the pages give the same rules."""

import runpy
from pathlib import Path

import pytest

from card_experiments import evaluate

ROOT = Path(__file__).parents[1]
GAMES = {"survive": 100, "supply": 240}


@pytest.fixture
def guide(game):
    return runpy.run_path(str(ROOT / "examples" / f"{game}_guide.py"))


@pytest.mark.slow
def test_a_guide_beats_greedy_beyond_doubt(game, guide):
    assert evaluate(game, guide["Guide"], "greedy", games=GAMES[game], seed=7).low > 0.5


def test_a_guides_page_has_each_rule_of_its_player(game, guide):
    page = (ROOT / "docs" / f"{game}-guide.md").read_text(encoding="utf-8").lower()
    assert len(guide["RULES"]) <= 10
    assert [rule for rule in guide["RULES"] if f"**{rule}.**" not in page] == []
