"""A scenario for each rule, ruling, option and preset of Survive!."""

import pytest

from card_envs import Table
from tests.positions import play_all, survive_position
from tests.reference.cards import french_deck
from tests.reference.survive import DEFAULTS, cards_in


def moves(table, verb):
    return {move for move in table.legal_moves() if move.startswith(verb)}


def test_the_deal_gives_five_cards_each_and_seat_0_draws():
    position = Table("survive", seed=0).position()
    assert position["rules"] == DEFAULTS
    assert [len(hand) for hand in position["hands"]] == [6, 5]
    assert sorted(cards_in(position)) == sorted(french_deck())
    assert (position["common"], position["pools"], position["discards"]) == ([], [[], []], [])
    assert (position["to_move"], position["cards_played"], position["pair_for"]) == (0, 0, None)


def test_support_needs_a_higher_card_of_the_same_suit():
    table = survive_position(common=["9H"], hands=[["AH", "8H", "10H", "2S"], ["4C"]])
    assert moves(table, "keep") == {"keep AH", "keep 8H"}


def test_a_king_is_never_supported():
    table = survive_position(common=["QH", "KS"], hands=[["KH", "QS"], ["4C"]])
    assert moves(table, "keep") == {"keep QS"}


def test_keep_puts_the_card_in_the_own_pool():
    table = survive_position(common=["9H"], hands=[["4C"], ["7H", "2S"]], to_move=1)
    position = play_all(table, "keep 7H")
    assert (position["pools"], position["hands"]) == ([[], ["7H"]], [["4C"], ["2S"]])


def test_a_card_shown_this_turn_gives_support_at_once():
    table = survive_position(hands=[["9H", "7H"], ["4C"]])
    assert moves(table, "keep") == set()
    table.play("common 9H")
    assert moves(table, "keep") == {"keep 7H"}


def test_a_card_may_be_covered_while_places_are_empty():
    table = survive_position(common=["4S"], hands=[["9H"], ["4C"]])
    assert moves(table, "common") == {"common 9H", "common 9H over 4S"}
    position = play_all(table, "common 9H over 4S")
    assert position["common"] == ["9H"]
    assert "4S" in position["discards"]


def test_a_full_common_pool_can_only_be_covered():
    common = ["4S", "5S", "6D", "7C"]
    table = survive_position(common=common, hands=[["9H"], ["4C"]])
    assert moves(table, "common") == {f"common 9H over {card}" for card in common}


def test_a_discard_ends_the_turn_and_the_next_seat_draws_the_top_card():
    table = survive_position(hands=[["9H", "2S"], ["4C"]], draw_pile=["5D", "6D"])
    position = play_all(table, "discard 9H")
    assert "9H" in position["discards"]
    assert (position["to_move"], position["draw_pile"]) == (1, ["6D"])
    assert [set(hand) for hand in position["hands"]] == [{"2S"}, {"4C", "5D"}]


def test_there_is_no_passing():
    table = survive_position(hands=[["9H"], ["4C"]])
    assert set(table.legal_moves()) == {"common 9H", "discard 9H"}


def test_a_discard_is_instead_of_playing():
    table = survive_position(hands=[["9H", "2S"], ["4C"]])
    table.play("common 9H")
    assert set(table.legal_moves()) == {"common 2S", "common 2S over 9H", "end"}


def test_several_cards_go_in_one_turn_and_the_hand_is_not_refilled():
    table = survive_position(hands=[["9H", "7H", "3H", "2S"], ["4C"]], draw_pile=["5D", "6D"])
    position = play_all(table, "common 9H", "keep 7H", "keep 3H")
    assert (position["to_move"], position["cards_played"]) == (0, 3)
    position = play_all(table, "end")
    assert (position["to_move"], position["cards_played"], position["hands"][0]) == (1, 0, ["2S"])


def test_the_turn_ends_by_itself_when_the_hand_is_empty():
    table = survive_position(hands=[["9H"], ["4C"]])
    table.play("common 9H")
    assert table.to_move == 1


def test_covering_a_suit_costs_every_player_their_cards_in_it():
    table = survive_position(common=["9H"], pools=[["3H"], ["8H"]], hands=[["2S"], ["4C"]])
    position = play_all(table, "common 2S over 9H")
    assert position["pools"] == [[], []]
    assert {"3H", "8H"} <= set(position["discards"])


def test_lowering_a_suit_costs_only_the_cards_above_it():
    table = survive_position(common=["9H"], pools=[["3H"], ["8H"]], hands=[["5H"], ["4C"]])
    assert play_all(table, "common 5H over 9H")["pools"] == [["3H"], []]


def test_a_second_card_of_the_suit_keeps_up_the_support():
    table = survive_position(common=["9H", "KH"], pools=[["3H"], ["8H"]], hands=[["2S"], ["4C"]])
    assert play_all(table, "common 2S over KH")["pools"] == [["3H"], ["8H"]]


def test_support_lost_and_restored_within_a_turn_costs_nothing():
    table = survive_position(common=["9H"], pools=[["3H"], ["8H"]], hands=[["2S", "KH"], ["4C"]])
    assert play_all(table, "common 2S over 9H")["pools"] == [["3H"], ["8H"]]
    assert play_all(table, "common KH")["pools"] == [["3H"], ["8H"]]


def test_a_card_kept_this_turn_is_lost_like_any_other():
    table = survive_position(common=["9H"], hands=[["3H", "2S"], ["4C"]])
    assert play_all(table, "keep 3H", "common 2S over 9H")["pools"] == [[], []]


def test_a_seat_with_no_cards_draws_while_the_pile_lasts():
    table = survive_position(hands=[["9H"], [], ["4C"]], draw_pile=["5D"])
    position = play_all(table, "discard 9H")
    assert (position["to_move"], position["hands"][1]) == (1, ["5D"])


def test_a_seat_with_no_cards_is_skipped_once_the_pile_is_empty():
    table = survive_position(hands=[["9H"], [], ["4C"]])
    position = play_all(table, "discard 9H")
    assert (position["to_move"], position["draw_pile"]) == (2, [])


def test_the_last_player_with_cards_takes_several_turns_in_a_row():
    table = survive_position(hands=[["9H", "2S"], []])
    position = play_all(table, "common 9H", "end")
    assert (position["to_move"], position["cards_played"]) == (0, 0)


def test_play_goes_up_the_seats_and_round():
    table = survive_position(hands=[["2S", "3S"], ["2H"], ["2D"]])
    seats = [play_all(table, f"discard {card}")["to_move"] for card in ("2S", "2H", "2D")]
    assert seats == [1, 2, 0]


def test_the_game_ends_when_pile_and_hands_are_empty():
    table = survive_position(common=["9H"], pools=[[], ["2H"]], hands=[["3H"], []])
    assert list(table.returns()) == [0, 0]
    position = play_all(table, "keep 3H")
    assert (position["to_move"], position["cards_played"], table.legal_moves()) == (None, 0, [])
    assert list(table.returns()) == [1, -1]


def test_the_last_turn_is_cleaned_up_before_the_count():
    table = survive_position(common=["9H", "9S"], pools=[["2S"], ["8H"]], hands=[["3C"], []])
    table.play("common 3C over 9H")
    assert list(table.returns()) == [1, -1]


@pytest.mark.parametrize(
    ("pools", "returns"),
    [
        ([["AH"], []], [1, -1]),
        ([["JH"], ["10S", "AS"]], [0, 0]),
        ([["QH"], ["10S", "2S"]], [0, 0]),
        ([["QH"], ["6S", "4S", "3S"]], [-1, 1]),
        ([[], []], [0, 0]),
        ([["2H"], ["5H"], ["3S"]], [-0.5, 1, -0.5]),
        ([["5S"], ["5H"], ["3S"]], [0.25, 0.25, -0.5]),
        ([[], [], []], [0, 0, 0]),
        ([[], ["5H"], [], [], [], ["5S"]], [-0.2, 0.4, -0.2, -0.2, -0.2, 0.4]),
    ],
)
def test_the_highest_totals_share_the_win(pools, returns):
    hands = [["2C"]] + [[]] * (len(pools) - 1)
    table = survive_position(common=["KH", "KS"], pools=pools, hands=hands)
    table.play("discard 2C")
    assert list(table.returns()) == pytest.approx(returns)


@pytest.mark.parametrize("move", ["keep 7H", "common 7H", "common 7H over 9H"])
def test_one_card_per_turn_ends_the_turn_after_a_card(move):
    table = survive_position(common=["9H"], hands=[["7H", "2H"], ["4C"]], one_card_per_turn=True)
    table.play(move)
    assert table.to_move == 1


def test_pair_to_change_needs_a_lesser_card_also_for_an_empty_place():
    table = survive_position(hands=[["9H", "7H", "KS"], ["4C"]], pair_to_change=True)
    assert moves(table, "common") == {"common 9H"}


def test_the_lesser_card_may_be_of_any_suit_that_stays_supported():
    table = survive_position(common=["KS"], hands=[["9H", "7S"], ["4C"]], pair_to_change=True)
    assert moves(table, "common") == {"common 9H"}


def test_a_card_of_equal_rank_is_not_lesser():
    table = survive_position(common=["KS"], hands=[["9H", "9S"], ["4C"]], pair_to_change=True)
    assert moves(table, "common") == set()


def test_the_move_after_the_greater_card_must_keep_a_lesser_one():
    hand = ["9H", "7H", "3S", "QS", "2D"]
    table = survive_position(common=["KS"], hands=[hand, ["4C"]], pair_to_change=True)
    assert play_all(table, "common 9H")["pair_for"] == "9H"
    assert set(table.legal_moves()) == {"keep 7H", "keep 3S"}
    position = play_all(table, "keep 3S")
    assert (position["pair_for"], position["cards_played"], position["to_move"]) == (None, 2, 0)


def test_keeping_needs_no_pair():
    table = survive_position(common=["KS"], hands=[["7S", "2D"], ["4C"]], pair_to_change=True)
    table.play("keep 7S")
    assert table.legal_moves() == ["end"]


def test_a_pair_is_the_one_card_of_a_turn():
    table = survive_position(
        hands=[["9H", "7H", "2H"], ["4C"]], pair_to_change=True, one_card_per_turn=True
    )
    assert play_all(table, "common 9H")["to_move"] == 0
    assert play_all(table, "keep 7H")["to_move"] == 1


def test_one_per_suit_lets_a_showing_suit_only_replace_itself():
    table = survive_position(common=["4H", "5S"], hands=[["9H", "2D"], ["4C"]], one_per_suit=True)
    assert moves(table, "common 9H") == {"common 9H over 4H"}
    assert moves(table, "common 2D") == {"common 2D", "common 2D over 4H", "common 2D over 5S"}


@pytest.mark.parametrize("options", [{"cover_same_suit": True}, {"preset": "same_suit"}])
def test_cover_same_suit_limits_covers_and_not_empty_places(options):
    table = survive_position(common=["4H", "5S"], hands=[["2H", "2D"], ["4C"]], **options)
    assert moves(table, "common") == {"common 2H", "common 2H over 4H", "common 2D"}


def test_an_option_beside_a_preset_wins():
    table = Table("survive", seed=0, cover_same_suit=False, preset="same_suit")
    assert table.position()["rules"] == DEFAULTS


def test_common_places_limits_the_common_pool():
    table = survive_position(common=["4H"], hands=[["2D"], ["4C"]], common_places=1)
    assert moves(table, "common") == {"common 2D over 4H"}


@pytest.mark.parametrize(("players", "hand_size"), [(2, 1), (3, 5), (6, 7)])
def test_players_and_hand_size_set_the_deal(players, hand_size):
    position = Table("survive", seed=0, players=players, hand_size=hand_size).position()
    sizes = [len(hand) for hand in position["hands"]]
    assert sizes == [hand_size + 1] + [hand_size] * (players - 1)


def test_ranks_keeps_the_lowest_ranks():
    position = Table("survive", seed=0, ranks=3).position()
    assert sorted(cards_in(position)) == sorted(french_deck(ranks=3))


def test_the_deck_must_hold_more_cards_than_are_dealt():
    assert Table("survive", seed=0, ranks=4, players=3).position()["draw_pile"] == []
    with pytest.raises(ValueError, match="ranks"):
        Table("survive", seed=0, ranks=2, hand_size=4)
