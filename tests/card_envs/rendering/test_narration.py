import pytest

from card_envs import Table
from card_envs.registry import find_game
from card_envs.seam import looks_of
from tests.positions import supply_position, survive_position
from tests.scenes import VARIANTS, random_game

NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"]


def told(table, move):
    before = table.position()
    table.play(move)
    return looks_of(table).narration.narrate(before, move, table.position(), NAMES[: table.players])


def test_a_cover_is_told_with_what_it_cost():
    table = survive_position(common=["9H"], pools=[["3H"], ["7H", "8H"]], hands=[["2S"], ["4C"]])
    assert (
        told(table, "common 2S over 9H")
        == "Ann covered 9H with 2S. Ann lost 3H. Bo lost 7H and 8H."
    )


def test_a_break_is_told_with_the_damage_that_follows():
    table = supply_position(barriers=[[], [["2H", "4H"]]], played=["10D"], phase="spend")
    assert told(table, "break 4H") == (
        "Ann broke the barrier 4H for 6. The rest of the attack from 10D dealt 4 damage."
    )


def test_damage_is_credited_to_the_attack_and_not_to_the_last_card():
    table = supply_position(hands=[["9D", "2D", "3S"], ["2C"]])
    assert [told(table, f"play {card}") for card in ("9D", "2D", "3S")] == [
        "Ann played 9D.",
        "Ann played 2D.",
        "Ann played 3S. The attack from 2D and 9D dealt 11 damage.",
    ]


def test_seats_that_are_skipped_are_told():
    table = survive_position(common=["9H"], hands=[["2H", "3H"], [], ["4C"], []])
    assert [told(table, move) for move in ("keep 2H", "end", "discard 4C", "keep 3H")] == [
        "Ann kept 2H.",
        "Ann ended the turn. Bo had no cards, and missed a turn.",
        "Cy discarded 4C. Di had no cards, and missed a turn.",
        "Ann kept 3H.",
    ]
    alone = survive_position(hands=[["2H", "3H"], [], []])
    assert told(alone, "discard 2H").endswith("Bo and Cy had no cards, and missed a turn.")


def test_healing_and_new_barriers_are_told():
    table = supply_position(hands=[["KH"], ["2C"]])
    assert told(table, "play KH") == "Ann played KH and gained 5 health."
    assert told(table, "end") == "Ann ended the turn and raised a barrier of 10."


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_no_sentence_depends_on_hidden_cards(game, options):
    tables, moves = random_game(game, **options)
    words, names = looks_of(tables[0]).narration, NAMES[: tables[0].players]
    for before, move, after in zip(tables, moves, tables[1:], strict=False):
        whole = words.narrate(before.position(), move, after.position(), names)
        assert whole == words.narrate(before.view(0), move, after.view(0), names)


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_each_legal_move_has_its_own_label(game, options):
    for table in random_game(game, **options)[0][:-1]:
        view, moves = table.view(table.to_move), table.legal_moves()
        assert len({looks_of(table).narration.label(view, move) for move in moves}) == len(moves)
        assert looks_of(table).narration.prompt(view, moves)


@pytest.mark.parametrize("game", ["survive", "supply"])
def test_the_rules_text_follows_every_option(game):
    def text(**options):
        table = Table(game, **options)
        return looks_of(table).narration.rules_text(table.rules)

    for option in find_game(game).options:
        other = not option.default if option.is_switch else abs(option.default - 1)
        assert text(**{option.name: 3 if option.name == "players" else other}) != text()


def prompt(table):
    return looks_of(table).narration.prompt(table.view(table.to_move), table.legal_moves())


def test_a_prompt_offers_only_what_can_be_done():
    hands = [["2S", "3H"], ["4C"]]
    assert prompt(survive_position(hands=hands)) == (
        "Put a card in the common pool, or discard a card."
    )
    assert prompt(survive_position(hands=hands, common=["9H"])).startswith("Keep a card, put")
    spending = {"row": ["5D"], "phase": "spend"}
    assert prompt(supply_position(played=["2H"], **spending)) == (
        "There is nothing that you can buy or break: end your turn."
    )
    assert prompt(supply_position(played=["9S"], **spending)) == (
        "You may buy with your 9 money, or end your turn."
    )


def test_an_ending_gives_the_reason_and_the_scores():
    def ending(table, move):
        table.play(move)
        return looks_of(table).narration.ending(table.view(0), NAMES[:2])

    last_card = survive_position(common=["9H"], hands=[["5H"], []], pools=[[], ["3H"]])
    assert ending(last_card, "keep 5H") == "The cards ran out. Points: 5 for Ann, 3 for Bo."
    last_blow = supply_position(hands=[["9D"], ["2C"]], healths=[12, 4])
    assert ending(last_blow, "play 9D") == "Bo ran out of health. Health: 12 for Ann, -5 for Bo."
    stalled = supply_position(phase="spend", max_turns=1)
    assert ending(stalled, "end") == "Nobody had won after 1 turn. Health: 30 for Ann, 30 for Bo."
