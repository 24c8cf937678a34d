"""Several training seeds as one entry."""

import pytest

from card_experiments import evaluate, tournament


@pytest.mark.parametrize("partner", [None, "random"])
def test_with_a_shared_payoff_equal_seeds_of_the_opponent_change_no_figure(partner):
    def figures(opponent):
        found = evaluate("hanabi", "random", opponent, partner=partner, games=20, workers=1)
        return {name: value for name, value in vars(found).items() if isinstance(value, float)}

    assert figures(["first", "first"]) == pytest.approx(figures("first"))


def test_nor_do_they_in_a_tournament():
    def interval(second):
        pairs = tournament("hanabi", {"a": "random", "b": second}, games=20, workers=1).pairs
        return pairs.loc["a", "b"][["score", "low", "high"]].tolist()

    assert interval(["first", "first"]) == pytest.approx(interval("first"))
