import numpy as np
import pytest

from card_experiments.common.statistics.metagame import cycles, nash_mixture

# Rock beats scissors by 0.1, scissors paper by 0.2, and paper rock by 0.3. Every reply breaks even
# only if each is played in proportion to the margin between the other two: 2 : 1 : 3.
ROCK_PAPER_SCISSORS = 0.5 + np.array([[0, -0.3, 0.1], [0.3, 0, -0.2], [-0.1, 0.2, 0]])


def test_the_mixture_of_a_matrix_solved_by_hand():
    assert nash_mixture(ROCK_PAPER_SCISSORS) == pytest.approx([2 / 6, 1 / 6, 3 / 6])


def test_copies_share_their_weight_and_change_no_other():
    with_two_rocks = ROCK_PAPER_SCISSORS[np.ix_([0, 0, 1, 2], [0, 0, 1, 2])]
    assert nash_mixture(with_two_rocks) == pytest.approx([1 / 6, 1 / 6, 1 / 6, 3 / 6])


def test_whoever_beats_everybody_however_narrowly_takes_all():
    scores = np.array([[0.5, 0.50001, 0.6], [0.49999, 0.5, 1], [0.4, 0, 0.5]])
    assert nash_mixture(scores).tolist() == [1, 0, 0]


def test_equals_are_mixed_evenly():
    assert nash_mixture(np.full((4, 4), 0.5)) == pytest.approx([0.25] * 4)


@pytest.mark.parametrize("games", [2, 10, 100_000])
def test_nothing_beats_the_mixture_of_any_field(games):
    generator = np.random.default_rng(games)
    for size in [*range(2, 20), 64] * 10:
        leads = np.triu(generator.integers(0, games + 1, (size, size)) / games - 0.5, 1)
        scores = 0.5 + leads - leads.T
        mixture = nash_mixture(scores)
        assert mixture.min() >= 0
        assert mixture.sum() == pytest.approx(1)
        assert (mixture @ scores).min() >= 0.5 - 1e-6


def wins(size, *pairs):
    beats = np.zeros((size, size), bool)
    beats[tuple(np.transpose(pairs))] = True
    return beats


def test_a_ladder_has_no_cycles():
    assert cycles(wins(3, (0, 1), (1, 2), (0, 2))) == []


def test_each_ring_of_three_is_listed_once_in_the_order_of_its_wins():
    assert cycles(wins(4, (0, 2), (2, 1), (1, 0), (2, 3), (3, 0))) == [(0, 2, 1), (0, 2, 3)]


def test_a_longer_ring_is_found_where_there_is_no_shorter():
    assert cycles(wins(5, (1, 2), (2, 3), (3, 4), (4, 1), (0, 1))) == [(1, 2, 3, 4)]


def test_a_transposed_table_has_its_ring_the_other_way_round():
    assert cycles(wins(3, (0, 1), (1, 2), (2, 0)).T) == [(0, 2, 1)]
