import itertools
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from card_envs import CardEnvsError, Table
from card_envs.engine.notation import CARD_NAMES
from card_envs.rendering import faces
from card_envs.rendering.pixels import to_pixels
from card_envs.rendering.scene import Placed, Scene
from card_envs.rendering.svg import to_svg
from card_envs.seam import looks_of, viewpoint_of
from tests.positions import supply_position, survive_position
from tests.scenes import CROWDED, VARIANTS, random_game

GAMES = ["survive", "supply"]


def cards_drawn(svg):
    return set(re.findall(r'href="#(?:card|plain)-(\w+)"', svg)) - {"back"}


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_nothing_that_a_seat_cannot_see_changes_its_view_or_pictures(game, options):
    for number, table in enumerate(random_game(game, **options)[0][::3]):
        seat = number % table.players
        other = table.redeal(seat, seed=number)
        assert other.view(seat) == table.view(seat)
        for mode in ("ansi", "svg", "text"):
            assert other.render(mode, seat) == table.render(mode, seat)


@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_the_text_is_plain_and_lists_the_moves_to_the_mover_alone(game, options):
    for table in random_game(game, **options)[0][:-1:5]:
        words, listing = table.render("text").split("Legal moves:\n")
        assert [line.split(" (")[0].strip() for line in listing.splitlines()] == table.legal_moves()
        assert words.isascii() and words.replace("\n", "").isprintable()
        assert "Legal moves" not in table.render("text", (table.to_move + 1) % table.players)


def test_the_text_names_what_a_seat_sees_and_counts_what_it_does_not():
    table = survive_position(hands=[["QH"], ["2S", "3S"]], pools=[[], ["7D"]], common=["9D"])
    own, rival = table.render("text").split("Seat 1:")
    assert "Common pool: 9 of diamonds" in own and "Hand: Queen of hearts" in own
    assert "Hand: 2 hidden cards\n  Own pool: 7 of diamonds\n  Points: 7" in rival
    assert "Hand: 2 of spades, 3 of spades" in table.render("text", "all")


@pytest.mark.parametrize("game", GAMES)
def test_frames_keep_their_size_and_change_with_each_move(game):
    tables, _ = random_game(game, **({"max_turns": 4} if game == "supply" else {"ranks": 4}))
    frames = [table.render("rgb_array", 0) for table in tables]
    assert {(frame.shape, frame.dtype) for frame in frames} == {
        (frames[0].shape, np.dtype("uint8"))
    }
    assert frames[0].shape[2] == 3
    assert len({frame.tobytes() for frame in frames}) == len(frames)


def test_a_frame_is_the_callers_own():
    table = Table("survive", seed=1)
    table.render("rgb_array")[:] = 0
    assert table.render("rgb_array").any()


def test_the_mover_is_shown_by_default_and_all_turns_the_hands_up():
    table = survive_position(hands=[["2S"], ["QH"]], common=["9D"], draw_pile=["5C"], to_move=1)
    assert cards_drawn(table.render("svg")) == {"QH", "9D"}
    assert cards_drawn(table.render("svg", 0)) == {"2S", "9D"}
    assert cards_drawn(table.render("svg", "all")) == {"2S", "QH", "9D"}
    assert table._repr_svg_() == table.render("svg")


def test_a_view_has_none_for_each_hidden_card():
    view = survive_position(hands=[["2S"], ["QH", "3C"]], draw_pile=["5C"]).view(0)
    assert (view["hands"], view["draw_pile"]) == ([["2S"], [None, None]], [None])


def test_a_supply_view_keeps_what_is_known_of_the_other_hand():
    table = supply_position(
        hands=[["2S"], ["3H", "9C"]], known=[[], ["9C"]], decks=[["8S", "4S"], ["2D"]]
    )
    mine, theirs = table.view(0)["players"]
    assert (mine["hand"], mine["deck"], mine["unseen"]) == (["2S"], [None, None], ["4S", "8S"])
    assert (theirs["hand"], theirs["unseen"]) == (["9C", None], ["3H", "2D"])


def test_text_shows_support_and_the_cards_that_lack_it():
    table = survive_position(
        hands=[["2S"], ["QH"]], pools=[["3H", "4D"], []], common=["9H", "2C"], cards_played=1
    )
    coloured = table.render()
    text = re.sub("\x1b\\[[0-9;]*m", "", coloured)
    assert text != coloured
    assert "♥ A–8   ♣ A\n" in text
    assert "4♦ !" in text and "3♥ !" not in text


def test_prices_and_strengths_follow_the_options():
    table = supply_position(
        hands=[["2S"], []],
        row=["KS"],
        barriers=[[], [["QH", "4H"]]],
        special_cost=23,
        queen_value=17,
    )
    texts = [node.text for node in ElementTree.fromstring(table.render("svg")).iter()]
    assert {"$23", "21"} <= set(texts)


def test_a_finished_game_says_how_it_ended():
    table = survive_position(hands=[["2S"], []], pools=[[], ["3H"]], common=["9H"])
    table.play("discard 2S")
    assert "Seat 1 won" in table.render("svg")
    assert "Drawn at the turn limit" in random_game("supply", max_turns=1)[0][-1].render("svg")


def assert_playable_by_clicks(table, narrow):
    scene = viewpoint_of(table, None).scene(narrow)
    clicks = [
        keys for move in table.legal_moves() if (keys := looks_of(table).clicks(table.rules, move))
    ]
    assert len(set(clicks)) == len(clicks)
    assert {key for keys in clicks for key in keys} <= {target.key for target in scene.targets}
    cards = [mark.area for mark in scene.marks if isinstance(mark, Placed)]
    for area in cards + [target.area for target in scene.targets]:
        assert 0 <= area.x < area.right <= scene.width
        assert 0 <= area.y < area.bottom <= scene.height


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize(("game", "options"), VARIANTS)
def test_every_move_has_its_own_clicks_and_all_lies_on_the_table(game, options, narrow):
    for table in random_game(game, **options)[0]:
        assert_playable_by_clicks(table, narrow)


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("build", CROWDED)
def test_the_most_crowded_tables_fit(build, narrow):
    assert_playable_by_clicks(build(), narrow)


@pytest.mark.parametrize("face", [faces.face, faces.plain_face])
def test_every_card_looks_different_even_without_colour(face):
    def ink(card):
        scene = Scene(faces.WIDTH, faces.HEIGHT, [Placed(face(card), 0, 0)])
        return (to_pixels(scene).min(axis=2) < 128).tobytes()

    assert len({ink(card) for card in CARD_NAMES[:53]}) == 53


def test_names_stay_text_in_svg():
    viewpoint = viewpoint_of(Table("supply", seed=0), 0, ["<b>&</b>", "'\""])
    root = ElementTree.fromstring(to_svg(viewpoint.scene()))
    assert "<b>&</b>" in [node.text for node in root.iter()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["png"], "ansi, rgb_array, svg"), (["svg", 2], "from 0 to 1"), (["svg", "al"], "'all'")],
)
def test_a_wrong_mode_or_seat_is_refused_with_the_choices(arguments, message):
    with pytest.raises(CardEnvsError, match=message):
        Table("supply", seed=0).render(*arguments)


def test_importing_the_games_loads_no_drawing_library():
    check = "import sys, card_envs; print([m for m in ('PIL', 'rich') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_no_card_of_a_hand_in_two_rows_is_clicked_through_another():
    scene = viewpoint_of(Table("spades", seed=1), 0).scene(narrow=True)
    areas = [target.area for target in scene.targets]
    assert len(areas) == 13 and len({area.y for area in areas}) == 2
    for one, other in itertools.combinations(areas, 2):
        across = min(one.right, other.right) - max(one.x, other.x)
        down = min(one.bottom, other.bottom) - max(one.y, other.y)
        assert min(across, down) < 0.01
