"""The "cards" observation holds all that a seat may know, and observations keep their bounds."""

import numpy as np
import pytest

from card_envs.ruleset import Ruleset
from tests.card_envs.games.supply import test_bounds as extremes
from tests.card_envs.playouts import ENCODINGS, EVERY_SITUATION, REFERENCES, sample_tables
from tests.positions import supply_position
from tests.reference import supply
from tests.reference.cards import RANKS, canonical, rank

PHASES = ["discard", "play", "scrap", "pick", "spend", "over"]


def by_seat(fields):
    """The blocks, which start at the observer's, in order of seat; and the seat to move."""
    blocks = fields["players"]
    players = [blocks[(seat - fields["seat"]) % len(blocks)] for seat in range(len(blocks))]
    return players, next((seat for seat, block in enumerate(players) if block["to_move"]), None)


def survive_view(fields, rules):
    players, to_move = by_seat(fields)
    suits = np.reshape(fields["place_suits"], (4, 4))
    places = [
        RANKS[number - 1] + "SHDC"[suits[place].argmax()]
        for place, number in enumerate(fields["place_ranks"])
        if number
    ]
    assert places == fields["common"]
    assert [p["points"] for p in players] == [sum(map(rank, p["pool"])) for p in players]
    return {
        **{key: fields[key] for key in ("hand", "common", "discards", "cards_played")},
        "to_move": to_move,
        "pools": [player["pool"] for player in players],
        "hand_sizes": [player["hand_size"] for player in players],
        "draw_pile_size": fields["pile_size"],
        "pair_for": None if fields["pair_place"] is None else places[fields["pair_place"]],
    }


def supply_view(fields, rules):
    blocks, to_move = by_seat(fields)
    players = [
        supply_player(block, fields["hand"] if seat == fields["seat"] else block["known"], rules)
        for seat, block in enumerate(blocks)
    ]
    placed = {*fields["played"], *fields["row"], *fields["scrap"]}
    for player in players:
        placed.update(player["seen_in_hand"], player["unseen"], player["discard"])
        placed.update(*player["barriers"])
    supply_cards = [card for card in supply.all_cards(rules) if card not in placed]
    assert len(supply_cards) == fields["supply_size"]
    plain = ("turn", "played", "plays_left", "money", "attack", "row_scrapped", "row", "scrap")
    return {
        **{key: fields[key] for key in plain},
        "to_move": to_move,
        "phase": PHASES[fields["phase"]],
        "players": players,
        "supply_cards": supply_cards,
    }


def supply_player(block, seen, rules):
    barriers = [
        [name + "H" for name, top in zip(RANKS, block["barrier_of"], strict=True) if top == number]
        for number in range(1, 14)
    ]
    assert block["strengths"] == [supply.strength(barrier, rules) for barrier in barriers]
    plain = ("health", "known", "discard", "jacks", "hand_size", "deck_size")
    return {
        **{key: block[key] for key in plain},
        "barriers": [barrier for barrier in barriers if barrier],
        "seen_in_hand": seen,
        "unseen": [card for card in block["unseen"] if card not in seen],
    }


def check_observations(table):
    as_view = {"survive": survive_view, "supply": supply_view}[table.game]
    for seat in range(table.players):
        decoded = as_view(table.decode(table.observe(seat)), table.rules)
        assert canonical(decoded) == REFERENCES[table.game].view(table.position(), seat)
        for encoding in ENCODINGS:
            observation = table.observe(seat, encoding)
            low, high = Ruleset.of(table.rules).encoding(encoding).bounds()
            assert observation.dtype == np.float32
            assert ((low <= observation) & (observation <= high)).all()


@pytest.mark.parametrize(("game", "situation"), EVERY_SITUATION)
def test_an_observation_decodes_into_all_that_the_seat_may_know(game, situation):
    for table in sample_tables(game, situation):
        check_observations(table)


def test_the_extremes_of_supply_are_observed_whole():
    check_observations(extremes.most_legal_moves())
    check_observations(extremes.seven_played_cards())
    check_observations(extremes.widest_row())
    check_observations(extremes.fullest_hand())
    check_observations(extremes.richest_turn())
    check_observations(extremes.most_money(**extremes.ALL_20))
    check_observations(extremes.most_attack(**extremes.ALL_20))
    check_observations(
        supply_position(
            phase="spend",
            barriers=[[extremes.HEARTS], []],
            healths=[1_530, 1],
            turn=9_998,
            max_turns=10_000,
            **extremes.ALL_20,
        )
    )


def test_huge_health_is_clipped_to_the_bounds():
    table = supply_position(phase="spend", healths=[300_200, 1])
    assert table.decode(table.observe(0))["players"][0]["health"] == 3_000
