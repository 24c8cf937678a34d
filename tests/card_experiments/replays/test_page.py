import functools
import sys

import pytest
from playwright.sync_api import expect

from card_envs import CardEnvsError, Table
from card_experiments.replays import Replay
from tests.browsing import (
    PHONE,
    boxes,
    chosen_browser,
    on_both_screens,
    overflows,
    shows_whole_table,
    watched_page,
)
from tests.card_experiments.replays.test_replay import SAMPLE
from tests.positions import survive_position
from tests.scenes import random_game


@pytest.fixture(scope="module")
def browser():
    with chosen_browser() as browser:
        yield browser


def cards_shown(page):
    names = page.eval_on_selector_all("#picture svg > use", "all => all.map(u => u.href.baseVal)")
    return {name.partition("-")[2] for name in names}


def test_stepping_through_a_page(browser, cli, tmp_path):
    assert cli("replay", SAMPLE, "--html", tmp_path / "game.html", "--budget", 0.05).code == 0
    last = len(Replay.load(SAMPLE).moves)
    with watched_page(browser, (tmp_path / "game.html").as_uri()) as page:
        page.click("#next")
        assert page.inner_text("#sentence") == "human played 2♠."
        for key in ("ArrowRight", "End", "ArrowLeft", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        assert page.inner_text("#count") == f"Move {last} of {last}"
        assert "human won" in page.inner_text("#choices")
        assert page.locator("#legend span").all_inner_texts() == ["human: 100%", "random: 0%"]
        page.fill("#slider", "6")
        page.click("#back")
        assert page.locator(".choice span:last-child").all_inner_texts() == ["33%"] * 3
        assert page.inner_text(".made span") == "Play 3♣ (played)"
        assert page.locator("#curve polyline").count() == 2
        page.set_viewport_size(PHONE)
        page.wait_for_selector('#picture svg[width="400"]')
        assert not overflows(page)


@pytest.fixture(scope="module")
def thrown_game(tmp_path_factory):
    """A page of a won endgame that seat 0 throws away at its second move, under long names."""
    hands = [["AS", "2S", "3S", "5H"], ["2D", "3D"]]
    start = survive_position(common=["9H", "2C"], hands=hands, pools=[[], ["AH"]])
    moves = ["discard AS", "discard 2D", "discard 2S", "discard 3D", "discard 5H", "discard 3S"]
    names = [f"runs/{name * 12}/agent.safetensors" for name in ("first", "second")]
    file = tmp_path_factory.mktemp("page") / "game.html"
    file.write_text(Replay(start, moves, names).html("random", budget=0.05), encoding="utf-8")
    return file.as_uri()


@on_both_screens
def test_the_review_is_shown_and_all_fits(browser, thrown_game, screen):
    with watched_page(browser, thrown_game, screen) as page:
        assert page.locator("#curve text").all_text_contents()[:5] == [
            "100%", "50%", "0%", "moves made", "0",
        ]  # fmt: skip
        choices, [panel] = boxes(page, ".choice"), boxes(page, "#choices")
        assert len(choices) == 17 and choices[-1]["bottom"] <= panel["bottom"] + 1
        assert page.locator("#log li").count() == 6
        marked = page.locator("#log .mistake").all_inner_texts()
        assert page.locator("#curve circle").count() == len(marked) > 0
        worst = page.locator("#mistakes button").first.inner_text()
        assert "proven" in worst and "Luck" in page.inner_text("#luck")
        page.click("#next-mistake")
        step = int(page.get_attribute('#log [aria-current="true"]', "data-step"))
        title = page.inner_text('#mistakes [aria-current="true"] b')
        assert title.startswith(f"Move {step + 1}, by ")
        assert page.inner_text("#verdict").startswith(title) and page.is_hidden("#to-table")
        assert page.inner_text("#count") == f"Before move {step + 1} of 6"
        assert (
            boxes(page, ".outline.played")[0]["width"] > boxes(page, ".outline.better")[0]["width"]
        )
        assert page.locator("#picture .outline.better").count() > 0
        assert page.locator('#log [aria-current="true"]').inner_text() in marked
        page.evaluate("scrollTo(0, 0)")
        assert shows_whole_table(page, "#transport")
        assert min(box["height"] for box in boxes(page, "button, select")) >= 44


@on_both_screens
def test_the_controls_keep_the_place(browser, thrown_game, screen):
    with watched_page(browser, thrown_game, screen) as page:
        page.click("#run")
        page.click("#back")
        assert page.inner_text("#run") == "Play"
        page.focus("#viewpoint")
        page.select_option("#viewpoint", "0")
        for key in ("Home", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        page.reload()
        expect(page.locator("#slider")).to_have_value("2")
        assert page.input_value("#viewpoint") == "0" and page.is_visible("#play-on")
        page.keyboard.press("End")
        assert page.is_hidden("#play-on") and "cards ran out" in page.inner_text("#verdict")


def test_a_seats_view_hides_the_other_hands_and_their_choices(browser, tmp_path):
    tables, moves = random_game("survive", players=3)
    (tmp_path / "game.html").write_text(
        Replay(tables[0], moves[:3]).html(budget=0.05), encoding="utf-8"
    )
    hands = [set(hand) for hand in tables[0].position()["hands"]]
    with watched_page(browser, (tmp_path / "game.html").as_uri()) as page:
        assert [hand <= cards_shown(page) for hand in hands] == [True, True, True]
        assert page.locator("#curve polygon").count() == 0
        page.select_option("#viewpoint", "1")
        assert page.locator("#curve polygon").count() == 1
        assert [bool(hand & cards_shown(page)) for hand in hands] == [False, True, False]
        assert page.inner_text("#choices") == "Hidden in this view."
        assert page.locator("#legend span").count() == 1


def test_names_stay_text_in_a_notebook(browser, tmp_path, monkeypatch):
    names = ['</script><b class="x">$style', "</text></title><b>'&amp;"]
    replay = Replay(Table("supply", seed=0), ["play 2S"], names)
    monkeypatch.setattr(replay, "html", functools.partial(replay.html, budget=0.01))
    shown = replay._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{shown}", encoding="utf-8")
    with watched_page(browser, (tmp_path / "notebook.html").as_uri()) as page:
        frame = page.frame_locator("iframe")
        frame.locator("#next").click()
        assert frame.locator("#sentence").inner_text() == f"{names[0]} played 2♠."
        assert frame.locator("h1").inner_text() == f"Supply: {names[0]} v {names[1]}"
        assert frame.locator("b.x, b:not(#luck b)").count() == page.locator("b").count() == 0


def test_a_page_imports_nothing_that_the_file_names(tmp_path, monkeypatch):
    (tmp_path / "named_in_replay.py").write_text("policy = None")
    monkeypatch.syspath_prepend(tmp_path)
    page = Replay(Table("supply"), ["play 2S"], ["named_in_replay:policy", "human"]).html(
        budget=0.01
    )
    assert "named_in_replay:policy" in page and "named_in_replay" not in sys.modules


def test_a_game_too_long_for_a_page_is_refused():
    start = Table("supply", seed=0, max_turns=2000)
    table, moves = start.copy(), []
    while len(moves) <= 5000:
        moves.append(table.legal_moves()[-1])
        table.play(moves[-1])
    with pytest.raises(CardEnvsError, match="at most 5,000 moves"):
        Replay(start, moves).html()
