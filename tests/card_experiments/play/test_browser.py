import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from card_experiments.replays import Replay
from tests.browsing import PHONE, chromium, overflows, watched_page

SHORT_GAME = {"survive": "ranks=5", "supply": "health=2"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def serving(folder, game):
    """The address of `card-envs play --web`, which is then stopped with Ctrl-C."""
    arguments = ["play", game, "--web", "--seed", "1", "--rule", SHORT_GAME[game]]
    command = [sys.executable, "-m", "card_experiments", *arguments, "--opponent", "greedy"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()
    assert server.returncode == 0


@pytest.fixture(scope="module")
def supply(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("supply"), "supply") as address:
        yield address


def settled(page):
    """Wait for the person's turn or the end, and say which it is."""
    waiting = page.wait_for_selector('body:not([data-turn="theirs"]):has(main[aria-busy="false"])')
    return waiting.get_attribute("data-turn")


def log(page):
    settled(page)
    return page.locator("#log li").all_inner_texts()[::-1]


def play_by_clicks(page, card):
    page.click(f'.target[data-key="{card}"]')
    page.click(".destination")
    settled(page)


def test_a_whole_game_by_clicking(browser, game, tmp_path):
    with serving(tmp_path, game) as address, watched_page(browser, address) as page:
        page.select_option("#pace", "instant")
        while settled(page) == "mine":
            if page.locator(".target").count():
                page.locator(".target").last.click()
                page.locator(".destination").first.click()
            else:
                page.get_by_role("button", name="End turn").click()
        assert re.search("won|Drawn", page.inner_text("#prompt"))
        with page.expect_download() as download:
            page.click("#download")
        replay = Replay.load(download.value.path())
        assert replay.table().to_move is None and len(replay.moves) == len(log(page))
    (kept,) = tmp_path.glob("runs/play/*.json")
    assert Replay.load(kept).moves == replay.moves


def test_the_keyboard_plays_hints_and_undoes_at_a_phones_width(browser, supply):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            settled(page)

    with watched_page(browser, supply, PHONE) as page:
        settled(page)
        press("ArrowRight", "Enter", "Escape", "ArrowRight", "Enter", "Enter")
        assert log(page) == ["You played 3♠."]
        press("h")
        hinted = page.inner_text("#prompt").removeprefix("Hint: Play ")
        press("Enter")
        assert log(page)[1:] == [f"You played {hinted}."]
        press("u", "u")
        assert log(page) == []
        assert not overflows(page)
        assert page.get_attribute("#picture svg", "width") == "400"


def test_a_reload_keeps_the_game_and_a_second_tab_has_its_own(browser, supply):
    with watched_page(browser, supply) as page:
        play_by_clicks(page, "2S")
        other = page.context.new_page()
        other.goto(supply)
        play_by_clicks(other, "4S")
        page.reload()
        assert (log(page), log(other)) == (["You played 2♠."], ["You played 4♠."])


def test_a_double_click_counts_once_and_a_stale_one_not_at_all(browser, supply):
    with watched_page(browser, supply, expected_error="409") as page:
        settled(page)
        twin = page.context.new_page()
        twin.goto(page.url)
        settled(twin)
        page.dblclick('.target[data-key="2S"]')
        page.dblclick(".destination")
        play_by_clicks(twin, "3S")
        assert log(page) == log(twin) == ["You played 2♠."]


def test_the_rules_can_be_read_and_a_new_game_chosen(browser, supply):
    with watched_page(browser, supply) as page:
        page.select_option("#pace", "instant")
        page.click("#show-rules")
        assert "health from 2 to zero" in page.inner_text("#rules")
        page.keyboard.press("Escape")
        page.click("#show-new-game")
        page.select_option("#opponent", "random")
        page.select_option("#seat", "1")
        page.click("#deal")
        assert log(page)[-1] == "random ended the turn."
