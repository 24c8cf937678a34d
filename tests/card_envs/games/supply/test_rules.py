"""A scenario for each rule, ruling, option and preset of Supply."""

import pytest

from card_envs import Table
from tests.positions import play_all, supply_position
from tests.reference.cards import canonical
from tests.reference.supply import DEFAULTS, all_cards, cards_in

MONEY_ROW = ["5S", "6S", "7C", "8D", "9H"]
SUPPLY = ["2D", "3D", "4D", "5D", "6D", "7D"]


def spending(*played, **arguments):
    """Seat 0 in the spend phase, having played these cards."""
    return supply_position(phase="spend", played=played, **arguments)


def player(table, seat):
    return canonical(table.position())["players"][seat]


def moves(table, verb):
    return {move for move in table.legal_moves() if move.startswith(verb)}


def test_the_set_up():
    position = canonical(Table("supply", seed=0).position())
    assert position["rules"] == DEFAULTS
    bare = {"health": 30, "deck": [], "discard": [], "barriers": [], "jacks": 0}
    hands = [["2S", "3S", "4S"], ["2C", "3C", "4C"]]
    assert position["players"] == [{**bare, "hand": hand, "known": hand} for hand in hands]
    assert (len(position["row"]), len(position["supply"]), position["scrap"]) == (5, 39, [])
    assert sorted(cards_in(position)) == sorted(all_cards(DEFAULTS))
    assert [position[key] for key in ("turn", "to_move", "phase", "plays_left")] == [
        0,
        0,
        "play",
        3,
    ]


def test_playing_three_cards_is_compulsory():
    table = supply_position(hands=[["2S", "3S", "4S", "5S"], []])
    assert play_all(table, "play 2S", "play 3S")["plays_left"] == 1
    assert set(table.legal_moves()) == {"play 4S", "play 5S"}
    assert play_all(table, "play 4S")["phase"] == "spend"


def test_playing_stops_early_when_the_hand_is_empty():
    position = play_all(supply_position(hands=[["2S"], []]), "play 2S")
    assert (position["phase"], position["plays_left"]) == ("spend", 0)


def test_spend_is_never_passed_over():
    table = spending()
    position = play_all(table, "end")
    assert (position["to_move"], position["phase"], table.legal_moves()) == (1, "spend", ["end"])


def test_black_cards_are_money_and_diamonds_are_attack():
    table = supply_position(hands=[["2S", "9C", "7D"], []], barriers=[[], [["10H"]]])
    position = play_all(table, "play 2S", "play 9C", "play 7D")
    assert (position["money"], position["attack"]) == (11, 7)


@pytest.mark.parametrize(
    ("card", "option", "default"),
    [
        ("AD", "ace_value", 1),
        ("JD", "jack_value", 1),
        ("QD", "queen_value", 10),
        ("KD", "king_value", 10),
    ],
)
def test_a_special_card_is_worth_its_option(card, option, default):
    for options, value in [({}, default), ({option: 0}, 0), ({option: 20}, 20)]:
        table = supply_position(hands=[[card, "2S"], []], **options)
        assert play_all(table, f"play {card}")["attack"] == value


def test_an_ace_may_scrap_a_card_from_the_hand():
    table = supply_position(hands=[["AD", "2S", "3S"], []])
    assert play_all(table, "play AD")["phase"] == "scrap"
    assert set(table.legal_moves()) == {"scrap 2S", "scrap 3S", "skip"}
    position = play_all(table, "scrap 2S")
    assert "2S" in position["scrap"]
    assert (position["plays_left"], table.legal_moves()) == (2, ["play 3S"])


def test_the_scrap_may_be_skipped():
    table = supply_position(hands=[["AH", "2S"], []])
    play_all(table, "play AH", "skip")
    assert table.legal_moves() == ["play 2S"]


def test_an_ace_played_last_still_scraps_before_the_damage():
    table = supply_position(hands=[["AD", "2S"], []], played=["3S", "4S"])
    assert play_all(table, "play AD")["phase"] == "scrap"
    assert player(table, 1)["health"] == 30
    assert play_all(table, "skip")["phase"] == "spend"
    assert player(table, 1)["health"] == 29


def test_an_ace_with_an_empty_hand_scraps_nothing():
    assert play_all(supply_position(hands=[["AD"], []]), "play AD")["phase"] == "spend"


def test_a_jack_makes_the_opponent_discard_one_and_play_one_fewer():
    table = supply_position(hands=[["JS"], ["2C", "3C", "4C", "5C"]])
    table.play("play JS")
    assert player(table, 1)["jacks"] == 1
    position = play_all(table, "end")
    assert (position["to_move"], position["phase"], position["plays_left"]) == (1, "discard", 2)
    assert set(table.legal_moves()) == {"discard 2C", "discard 3C", "discard 4C", "discard 5C"}
    assert play_all(table, "discard 3C")["phase"] == "play"
    assert (player(table, 1)["discard"], player(table, 1)["jacks"]) == (["3C"], 0)
    assert play_all(table, "play 2C", "play 4C")["phase"] == "spend"


def test_jacks_add_up_until_nothing_is_played():
    table = supply_position(hands=[["JS", "JC", "JH"], ["2C", "3C", "4C", "5C"]])
    assert play_all(table, "play JS", "play JC", "play JH", "end")["plays_left"] == 0
    table.play("discard 2C")
    assert player(table, 1)["jacks"] == 2
    assert play_all(table, "discard 3C", "discard 4C")["phase"] == "spend"


@pytest.mark.parametrize("hand", [[], ["2C"]])
def test_discards_that_the_hand_cannot_pay_are_forgiven(hand):
    table = supply_position(hands=[["JS", "JC"], hand])
    position = play_all(table, "play JS", "play JC", "end", *(f"discard {card}" for card in hand))
    assert (position["phase"], player(table, 1)["jacks"]) == ("spend", 0)


def test_a_queen_draws_at_once_and_plays_one_more():
    table = supply_position(hands=[["QS"], []], decks=[["5D", "6D"], []])
    assert play_all(table, "play QS")["plays_left"] == 3
    assert table.legal_moves() == ["play 5D"]


def test_a_queen_reshuffles_the_discard_pile_without_the_played_cards():
    table = supply_position(hands=[["QS"], []], discards=[["5D", "6D"], []], played=["2S"])
    table.play("play QS", shuffle=["6D", "5D"])
    assert [player(table, 0)[key] for key in ("hand", "deck", "discard")] == [["6D"], ["5D"], []]


def test_nothing_is_drawn_when_deck_and_discard_pile_are_empty():
    table = supply_position(hands=[["QS", "2S"], []])
    table.play("play QS")
    assert (table.legal_moves(), table.last_shuffle()) == (["play 2S"], None)


@pytest.mark.parametrize(("options", "health"), [({}, 35), ({"king_heal": 20}, 50)])
def test_a_king_heals_with_no_cap(options, health):
    table = supply_position(hands=[["KH", "2S"], []], **options)
    table.play("play KH")
    assert player(table, 0)["health"] == health


def test_a_number_card_costs_its_number_and_a_special_card_15():
    row = ["9D", "10D", "AH", "KD"]
    assert moves(spending("9S", row=row), "buy") == {"buy 9D"}
    assert moves(spending("9S", "5S", row=row), "buy") == {"buy 9D", "buy 10D"}
    assert moves(spending("9S", "6S", row=row), "buy") == {f"buy {card}" for card in row}


def test_special_cost_prices_every_special_card():
    table = spending("2S", row=["3D", "AH", "JD", "joker1"], special_cost=2, jokers=True)
    assert moves(table, "buy") == {"buy AH", "buy JD", "buy joker1"}


def test_a_bought_card_is_discarded_and_replaced_at_once():
    table = spending("10S", row=MONEY_ROW, supply=SUPPLY)
    position = play_all(table, "buy 8D")
    assert (position["money"], position["supply"]) == (2, SUPPLY[1:])
    assert player(table, 0)["discard"] == ["8D"]
    assert moves(table, "buy") == {"buy 2D"}


def test_the_row_shrinks_when_the_supply_is_empty():
    assert len(play_all(spending("10S", row=MONEY_ROW), "buy 8D")["row"]) == 4


def test_attack_lands_on_entering_spend():
    table = supply_position(hands=[["7D", "5D"], []])
    table.play("play 7D")
    assert player(table, 1)["health"] == 30
    assert play_all(table, "play 5D")["attack"] == 0
    assert player(table, 1)["health"] == 18


def test_a_barrier_takes_no_partial_damage():
    table = supply_position(hands=[["8D"], []], barriers=[[], [["4H", "5H"]]])
    table.play("play 8D")
    assert table.legal_moves() == ["end"]
    table.play("end")
    assert (player(table, 1)["health"], player(table, 1)["barriers"]) == (30, [["4H", "5H"]])


def test_a_barrier_is_named_by_its_highest_rank_whatever_the_values():
    table = spending("10D", barriers=[[["3H"]], [["9H", "JH"], ["AH", "2H"]]])
    assert set(table.legal_moves()) == {"break JH", "break 2H", "end"}


def test_what_is_left_lands_after_the_last_barrier_breaks():
    table = spending("10D", barriers=[[], [["2H"], ["3H"]]])
    assert play_all(table, "break 3H")["attack"] == 7
    assert player(table, 1)["health"] == 30
    assert play_all(table, "break 2H")["attack"] == 0
    assert (player(table, 1)["health"], player(table, 1)["discard"]) == (25, ["2H", "3H"])


def test_a_barrier_of_strength_0_blocks_and_breaks_for_nothing():
    table = supply_position(hands=[["8D"], []], barriers=[[], [["AH"]]], ace_value=0)
    table.play("play 8D")
    assert player(table, 1)["health"] == 30
    table.play("break AH")
    assert player(table, 1)["health"] == 22
    assert "break AH" in spending(barriers=[[], [["AH"]]], ace_value=0).legal_moves()


@pytest.mark.parametrize("health", [7, 3])
def test_the_winning_blow_ends_the_game_with_no_clean_up(health):
    table = supply_position(hands=[[], ["7D"]], played=["2C", "5H"], healths=[health, 9], to_move=1)
    position = canonical(play_all(table, "play 7D"))
    assert (position["phase"], position["to_move"], table.legal_moves()) == ("over", None, [])
    assert [position[key] for key in ("turn", "money", "attack")] == [1, 2, 0]
    assert (position["played"], player(table, 0)["health"]) == (["2C", "5H", "7D"], health - 7)
    assert list(table.returns()) == [-1, 1]


def test_a_break_can_win():
    table = spending("10D", barriers=[[], [["2H"]]], healths=[30, 8])
    table.play("break 2H")
    assert list(table.returns()) == [1, -1]


@pytest.mark.parametrize(
    ("row", "is_legal"),
    [
        (["5S", "6S", "7C", "8D", "9H"], True),
        (["AD", "JH", "KD", "8D", "9H"], True),
        (["5S", "6C", "JH", "KD", "9H"], False),
        (["5S", "6C", "KS", "8D", "9H"], True),
        (["AD", "JH", "KS", "8D", "9H"], True),
        (["joker1", "joker2", "KD", "8D", "9H"], True),
        (["joker1", "joker2", "5S", "6S", "9H"], False),
    ],
)
def test_the_row_may_be_scrapped_for_three_money_or_three_special_cards(row, is_legal):
    table = spending(row=row, supply=SUPPLY, jokers=True)
    assert ("scrap row" in table.legal_moves()) == is_legal


def test_the_row_is_scrapped_once_a_turn():
    next_row = ["8S", "9S", "10S", "8C", "9C"]
    table = spending(row=MONEY_ROW, supply=next_row + SUPPLY)
    position = play_all(table, "scrap row")
    assert set(MONEY_ROW) <= set(position["scrap"])
    assert (set(position["row"]), position["row_scrapped"]) == (set(next_row), True)
    assert table.legal_moves() == ["end"]
    table.play("end")
    assert "scrap row" in table.legal_moves()


def test_a_short_supply_deals_a_short_row():
    assert play_all(spending(row=MONEY_ROW, supply=["2D"]), "scrap row")["row"] == ["2D"]


def test_the_row_is_not_scrapped_when_the_supply_is_empty():
    assert spending(row=MONEY_ROW).legal_moves() == ["end"]


def test_the_row_is_not_scrapped_outside_spend():
    table = supply_position(hands=[["AD", "2S"], []], row=MONEY_ROW, supply=SUPPLY)
    assert moves(table, "scrap") == set()
    table.play("play AD")
    assert moves(table, "scrap") == {"scrap 2S"}


def test_a_turns_hearts_become_a_barrier_of_their_own():
    table = spending("4H", "5H", barriers=[[["9H"]], []])
    assert player(table, 0)["barriers"] == [["9H"]]
    table.play("end")
    assert player(table, 0)["barriers"] == [["4H", "5H"], ["9H"]]


def test_end_discards_the_played_cards_loses_the_pools_and_draws_up_to_five():
    table = spending(
        "2S",
        "3D",
        hands=[["8S", "9S"], ["2C"]],
        decks=[["5C", "6C", "7C", "8C"], []],
        barriers=[[], [["9H"]]],
    )
    position = play_all(table, "end")
    assert [position[key] for key in ("played", "money", "attack", "turn")] == [[], 0, 0, 1]
    assert player(table, 0)["hand"] == ["5C", "6C", "7C", "8S", "9S"]
    assert (player(table, 0)["deck"], player(table, 0)["discard"]) == (["8C"], ["2S", "3D"])


def test_an_empty_deck_is_not_reshuffled_until_a_card_is_needed():
    table = spending("2S", hands=[["6S", "7S", "8S", "9S"], []], decks=[["5C"], []])
    table.play("end")
    assert (player(table, 0)["discard"], table.last_shuffle()) == (["2S"], None)


def test_the_draw_finishes_the_deck_then_reshuffles_with_the_cards_just_played():
    table = spending(
        "2S", hands=[["7S", "8S", "9S"], []], decks=[["5C"], []], discards=[["6C"], []]
    )
    table.play("end", shuffle=["2S", "6C"])
    assert (player(table, 0)["hand"], player(table, 0)["deck"]) == (
        ["2S", "5C", "7S", "8S", "9S"],
        ["6C"],
    )
    assert table.last_shuffle() == ["2S", "6C"]


@pytest.mark.parametrize(("options", "limit"), [({}, 200), ({"max_turns": 2}, 2)])
def test_the_turn_limit_is_a_draw_after_the_clean_up(options, limit):
    table = spending(
        "JS", "4H", healths=[1, 30], jacks=[1, 0], to_move=1, turn=limit - 1, **options
    )
    position = play_all(table, "end")
    assert (position["phase"], position["to_move"], position["turn"]) == ("over", None, limit)
    assert [position[key] for key in ("played", "plays_left", "money", "attack")] == [[], 0, 0, 0]
    assert (player(table, 0)["jacks"], player(table, 1)["barriers"]) == (1, [["4H"]])
    assert list(table.returns()) == [0, 0]


def test_a_blow_in_the_last_turn_still_wins():
    table = supply_position(hands=[["7D"], []], health=7, max_turns=1)
    table.play("play 7D")
    assert list(table.returns()) == [1, -1]


def test_a_drawn_card_is_unknown_while_the_deck_lasts():
    table = supply_position(hands=[["QS", "2S"], []], decks=[["5D", "6D"], []], known=[["2S"], []])
    table.play("play QS")
    assert player(table, 0)["known"] == ["2S"]


def test_the_whole_hand_is_known_once_the_deck_is_empty():
    table = supply_position(hands=[["QS", "2S"], []], decks=[["5D"], []])
    table.play("play QS")
    assert player(table, 0)["known"] == ["2S", "5D"]


def test_cards_held_just_before_a_reshuffle_stay_known():
    table = spending(
        hands=[["7S", "8S", "9S"], []], decks=[["5C"], []], discards=[["2S", "6C"], []]
    )
    table.play("end")
    assert player(table, 0)["known"] == ["5C", "7S", "8S", "9S"]


def test_a_known_card_is_forgotten_when_it_leaves_the_hand():
    table = supply_position(hands=[["2S"], []], known=[["2S"], []], decks=[SUPPLY, []])
    play_all(table, "play 2S", "end")
    assert player(table, 0)["known"] == []


def test_jack_picks_shows_the_hand_and_costs_no_play():
    table = supply_position(hands=[["JS", "2S"], ["2C", "3C"]], decks=[[], ["4C"]], jack_picks=True)
    position = play_all(table, "play JS")
    assert (position["phase"], position["to_move"]) == ("pick", 0)
    assert player(table, 1)["known"] == ["2C", "3C"]
    assert set(table.legal_moves()) == {"pick 2C", "pick 3C"}
    table.play("pick 3C")
    assert [player(table, 1)[key] for key in ("known", "discard", "jacks")] == [["2C"], ["3C"], 0]
    position = play_all(table, "play 2S", "end")
    assert (position["phase"], position["plays_left"]) == ("play", 3)


def test_there_is_no_pick_from_an_empty_hand():
    table = supply_position(hands=[["JS", "2S"], []], jack_picks=True)
    assert play_all(table, "play JS")["phase"] == "play"


def test_health_sets_the_start():
    table = Table("supply", seed=0, health=200)
    assert [player(table, seat)["health"] for seat in (0, 1)] == [200, 200]


def test_jokers_join_the_supply():
    position = Table("supply", seed=0, jokers=True).position()
    assert {"joker1", "joker2"} <= set(position["row"] + position["supply"])


def test_a_joker_uses_up_a_play_and_does_nothing():
    table = supply_position(hands=[["joker1", "joker2", "2S"], ["2C"]], jokers=True)
    position = play_all(table, "play joker1", "play joker2")
    assert [position[key] for key in ("phase", "plays_left", "money", "attack")] == [
        "play",
        1,
        0,
        0,
    ]
    play_all(table, "play 2S", "end")
    assert player(table, 0)["barriers"] == []


def test_merge_barriers_adds_hearts_to_the_standing_barrier():
    table = spending("4H", "5H", barriers=[[["9H"]], []], merge_barriers=True)
    table.play("end")
    assert player(table, 0)["barriers"] == [["4H", "5H", "9H"]]


def test_scrap_barriers_takes_a_broken_barrier_out_of_the_game():
    table = spending("10D", barriers=[[], [["2H", "3H"]]], scrap_barriers=True)
    assert {"2H", "3H"} <= set(play_all(table, "break 3H")["scrap"])


def test_the_preset_tweaks_and_an_option_beside_it():
    tweaks = {**DEFAULTS, "jack_picks": True, "jack_value": 10, "queen_value": 10}
    assert Table("supply", seed=0, preset="tweaks").position()["rules"] == tweaks
    table = Table("supply", seed=0, jack_value=4, preset="tweaks")
    assert table.position()["rules"] == {**tweaks, "jack_value": 4}


def test_the_second_seat_gets_its_bonuses_once():
    table = Table("supply", seed=0, bonus_health=7, bonus_money=4, plays=1, row_size=3, hand_size=3)
    position = table.position()
    assert [player["health"] for player in position["players"]] == [30, 37]
    assert (position["money"], position["plays_left"], len(position["row"])) == (0, 1, 3)
    assert play_all(table, "play 2S", "end")["money"] == 4
    assert play_all(table, "play 2C")["money"] == 6
    assert play_all(table, "end", "play 2S", "end")["money"] == 0
