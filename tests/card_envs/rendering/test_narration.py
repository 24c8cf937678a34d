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
    assert told(table, "break 4H") == "Ann broke the barrier 4H for 6 and dealt 4 damage."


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
        assert looks_of(table).narration.prompt(view)


@pytest.mark.parametrize("game", ["survive", "supply"])
def test_the_rules_text_follows_every_option(game):
    def text(**options):
        table = Table(game, **options)
        return looks_of(table).narration.rules_text(table.rules)

    for option in find_game(game).options:
        other = not option.default if option.is_switch else option.default - 1
        assert text(**{option.name: 3 if option.name == "players" else other}) != text()
