"""Nothing that a seat cannot see reaches it, and the redeal replaces exactly that."""

import random
from collections import Counter

import numpy as np
import pytest

from card_envs import Table
from tests.card_envs.playouts import ENCODINGS, EVERY_SITUATION, REFERENCES, sample_tables
from tests.positions import play_all, supply_position, survive_position


def look_alike(table, seat, rng):
    """A table that differs in all that the seat cannot see, made without the engine's redeal."""
    position = table.position()
    if table.game == "survive":
        others = [hand for owner, hand in enumerate(position["hands"]) if owner != seat]
        mix([*others, position["draw_pile"]], rng)
        if position["pair_for"] and seat != table.to_move:
            return table  # the mover's hand must go on holding a lesser card
    else:
        own, other = position["players"][seat], position["players"][1 - seat]
        unknown = [card for card in other["hand"] if card not in other["known"]]
        for piles in ([unknown, other["deck"]], [own["deck"]], [position["supply"]]):
            mix(piles, rng)
        other["hand"] = other["known"] + unknown
    return Table.from_position(position, seed=rng.randrange(2**32))


def mix(piles, rng):
    cards = [card for pile in piles for card in pile]
    rng.shuffle(cards)
    for pile in piles:
        pile[:] = [cards.pop() for _ in pile]


def seats_of_samples(game, situation):
    tables = sample_tables(game, situation)
    return [(table, seat) for table in tables for seat in range(table.players)]


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_hidden_cards_change_neither_observation_nor_mask(game, situation):
    rng = random.Random(0)
    for table, seat in seats_of_samples(game, situation):
        for other in (look_alike(table, seat, rng), table.redeal(seat, seed=1)):
            for encoding in ENCODINGS:
                assert np.array_equal(other.observe(seat, encoding), table.observe(seat, encoding))
                mask = table.action_mask(seat, encoding)
                assert np.array_equal(other.action_mask(seat, encoding), mask)


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_a_redeal_keeps_what_is_known_and_is_a_sound_game(game, situation):
    reference = REFERENCES[game]
    for table, seat in seats_of_samples(game, situation):
        position = table.position()
        redealt = table.redeal(seat, seed=2)
        dealt = redealt.position()
        assert table.position() == position
        assert reference.view(dealt, seat) == reference.view(position, seat)
        assert sorted(redealt.legal_moves()) == sorted(reference.legal_moves(dealt))
        assert Table.from_position(dealt).position() == dealt


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_a_redeal_ignores_the_true_deal(game, situation):
    rng = random.Random(0)
    for table, seat in seats_of_samples(game, situation):
        one, other = table.redeal(seat, seed=3), look_alike(table, seat, rng).redeal(seat, seed=3)
        assert one.position() == other.position()
        assert one.last_shuffle() == other.last_shuffle()


def test_a_redeal_replaces_the_shuffles_to_come():
    def next_shuffle(table):
        table.play("end")
        return table.last_shuffle()

    discards = [[f"{number}D" for number in range(2, 11)], []]
    one, other = (supply_position(phase="spend", discards=discards, seed=seed) for seed in (1, 2))
    assert next_shuffle(one.redeal(0, seed=3)) == next_shuffle(other.redeal(0, seed=3))
    assert next_shuffle(one.redeal(0, seed=3)) != next_shuffle(one.redeal(0, seed=4))
    assert next_shuffle(one) != next_shuffle(other)


def assert_even(outcomes, kinds):
    """Every outcome occurs, within five standard deviations of an equal share."""
    counts, expected = Counter(outcomes), len(outcomes) / kinds
    assert len(counts) == kinds
    assert all(abs(count - expected) < 5 * expected**0.5 for count in counts.values())


def redeals(table, seat):
    return [table.redeal(seat, seed=seed).position() for seed in range(600)]


def test_survive_redeals_are_even():
    table = survive_position(hands=[["2S"], ["3S"], ["4S"]], draw_pile=["5S"])
    assert_even([str([p["hands"], p["draw_pile"]]) for p in redeals(table, 0)], 6)


def test_a_seat_that_owes_a_lesser_card_is_redealt_one():
    table = survive_position(
        hands=[["9H", "7H"], ["2S"]], draw_pile=["3H", "KH", "4D"], pair_to_change=True
    )
    table.play("common 9H")
    assert_even([p["hands"][0][0] for p in redeals(table, 1)], 2)


def test_supply_redeals_are_even():
    table = supply_position(
        hands=[["2S"], ["2C", "3C"]],
        known=[[], ["2C"]],
        decks=[["3S", "4S", "5S"], ["4C", "5C"]],
        row=["2D", "3D", "4D", "5D", "6D"],
        supply=["7D", "8D", "9D"],
    )
    positions = redeals(table, 0)
    assert_even([str(p["players"][0]) for p in positions], 6)
    assert_even([str(p["players"][1]) for p in positions], 6)
    assert_even([str(p["supply"]) for p in positions], 6)


def test_reshuffles_are_even():
    hands, discards = [["QS"], []], [["2D", "3D", "4D"], []]
    tables = [supply_position(hands=hands, discards=discards, seed=seed) for seed in range(300)]
    assert_even([str(play_all(table, "play QS")["players"][0]) for table in tables], 6)


def test_deals_are_even():
    tables = [Table("survive", seed=seed, ranks=2, hand_size=1) for seed in range(800)]
    assert_even([table.position()["hands"][1][0] for table in tables], 8)
