import itertools
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from urllib.request import urlretrieve

import pytest
import uvicorn
from playwright.sync_api import expect

from card_envs.ruleset import Ruleset
from card_experiments.play import server
from card_experiments.play.host import Earlier, Host
from card_experiments.play.saving import Archive
from card_experiments.replays import Replay
from tests.browsing import (
    PHONE,
    SIDEWAYS,
    boxes,
    chosen_browser,
    on_both_screens,
    overflows,
    shows_whole_table,
    watched_page,
)
from tests.positions import survive_position

SHORT_GAME = {"survive": "ranks=5", "supply": "health=2"}


@pytest.fixture(scope="module")
def browser():
    with chosen_browser() as browser:
        yield browser


@contextmanager
def serving(folder, game):
    """The address of `card-envs play --web`, which is then stopped with Ctrl-C."""
    arguments = ["play", game, "--web", "--seed", "1", "--rule", SHORT_GAME[game]]
    command = [sys.executable, "-m", "card_experiments", *arguments, "--opponent", "greedy"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    assert process.returncode == 0


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serves a host's table from a thread of this process, and gives its address."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "REVIEW_SECONDS", 0.05)
    running = []

    def start(host):
        app = server.create_app(host, server.OpenGames(host, Archive()))
        listener = socket.create_server(("127.0.0.1", 0))
        table = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
        running.append((table, threading.Thread(target=table.run, args=[[listener]])))
        running[-1][1].start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    yield start
    for table, thread in running:
        table.should_exit = True
        thread.join()


@pytest.fixture
def supply(serve):
    return serve(Host(Ruleset("supply", {"health": 2}), 0, "greedy", "greedy", 1))


def host_at(table, moves=(), seat=0, opponent="first"):
    earlier = Earlier(list(Replay(table, moves).tables()), list(moves))
    return Host(Ruleset.of(table.rules), seat, opponent, "greedy", 1, earlier)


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
        if browser.browser_type.name == "firefox":  # its driver does not find the file
            replay = Replay.load(urlretrieve(download.value.url, tmp_path / "game.json")[0])
        else:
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


@on_both_screens
def test_a_double_click_counts_once_and_a_stale_one_is_refused_in_words(browser, supply, screen):
    with watched_page(browser, supply, screen, expected_error="409") as page:
        settled(page)
        twin = page.context.new_page()
        twin.goto(page.url)
        settled(twin)
        # Firefox's driver can only send two single clicks.
        click = page.click if browser.browser_type.name == "firefox" else page.dblclick
        click('.target[data-key="2S"]')
        click(".destination")
        play_by_clicks(twin, "3S")
        assert log(page) == log(twin) == ["You played 2♠."]
        assert "that click changed nothing" in twin.inner_text("#problem")


@on_both_screens
def test_all_is_explained_and_a_new_game_has_the_focus_and_keeps_the_old(browser, serve, screen):
    with watched_page(browser, serve(Host(Ruleset("survive"), 0, None, None, 1)), screen) as page:
        page.select_option("#pace", "instant")
        assert settled(page) and "Keep" not in page.inner_text("#prompt")
        page.locator(".target").first.click()
        page.locator(".destination").first.click()
        old = log(page)
        page.click("#show-rules")
        for words in ("green dot", "card of its own suit. To play it, add --preset same_suit"):
            assert words in page.inner_text("#rules")
        page.keyboard.press("Escape")
        page.click("#show-new-game")
        page.select_option("#opponent", "dumper")
        assert "whole hand" in page.inner_text("#about")
        page.select_option("#seat", "1")
        page.click("#deal")
        assert log(page)[-1].startswith("dumper")
        expect(page.locator("#prompt:focus, #targets :focus")).to_have_count(1)
        page.go_back()
        expect(page.locator("#log li")).to_have_text(old[::-1])


@on_both_screens
def test_the_news_and_the_ending_are_told_and_the_review_is_offered(browser, serve, screen):
    table = survive_position(common=["9H"], hands=[["8H"], ["AS", "2S"]], pools=[["7H"], []])
    moves = ["keep 8H", "common AS over 9H"]
    host = host_at(table, moves, opponent="last")
    with watched_page(browser, serve(host), screen, expected_error="Failed to load") as page:
        expect(page.locator("#notice")).to_have_text("Your saved game goes on, after move 2.")
        assert settled(page) == "over"
        news = page.inner_text("#news")
        assert "covered 9♥" in news and "2♠" in news
        assert page.inner_text("#toll") == "That cost you 15 points: 7♥ and 8♥."
        assert page.inner_text("#ending") == "The cards ran out. Points: 0 for You, 0 for last."
        page.route("**/replay", lambda route: route.abort())
        page.click("#download")
        expect(page.locator("#problem")).to_contain_text("does not answer")
        page.get_by_role("button", name="Review this game").click()
        page.wait_for_selector("#curve polyline", state="attached")
        assert "the solver" in page.inner_text("#notes")
        page.click("#to-table")
        assert settled(page) == "over"


@on_both_screens
def test_a_failed_reply_is_asked_for_again_and_quick_undos_all_count(browser, supply, screen):
    with watched_page(browser, supply, screen, expected_error="Failed to load") as page:
        page.select_option("#pace", "instant")
        for card in ("2S", "3S", "4S"):
            play_by_clicks(page, card)
        assert page.inner_text("#prompt").startswith("You may buy with your 9 money")
        page.route("**/reply", lambda route: route.abort(), times=1)
        page.get_by_role("button", name="End turn").click()
        expect(page.get_by_role("button", name="Try again")).to_be_visible()
        assert log(page)[-1] == "greedy ended the turn." and not page.inner_text("#problem")
        page.click("#undo", click_count=3)
        assert log(page) == ["You played 2♠."]


@on_both_screens
def test_six_players_fit_with_their_seats_numbers(browser, serve, screen):
    hands = [[f"{rank}{suit}" for suit in "SD"] for rank in (2, 3, 4, 5, 6, 7)]
    pools = [[], *([f"{rank}H", f"{rank}C", f"{rank + 6}S"] for rank in (2, 3, 4)), [], []]
    pools[4] = ["5H", "6H", "7H", "8H", "9H", "10H"]
    table = survive_position(hands=hands, pools=pools, common=["KH", "KC", "KS"])
    with watched_page(browser, serve(host_at(table, opponent="saboteur")), screen) as page:
        settled(page)
        texts = page.locator("#picture svg > text").all_text_contents()
        assert [text[-1] for text in texts if text.startswith("sab")] == list("12345")
        assert shows_whole_table(page, "#turn")
        assert min(box["height"] for box in boxes(page, "button:not(.target), select")) >= 44
        if screen == PHONE:
            cards = boxes(page, '#picture svg > use[href^="#plain"]')
            faces = [box for box in cards if box["left"] > 150 and box["top"] < 270]
            assert len(faces) == 15
            for one, other in itertools.combinations(faces, 2):
                assert one["right"] <= other["left"] + 1 or one["bottom"] <= other["top"]


@pytest.mark.slow
def test_a_round_of_six_is_told_whole_and_a_phone_may_lie_sideways(browser, serve):
    host = Host(Ruleset("survive", {"players": 6}), 5, "greedy", "greedy", 1)
    with watched_page(browser, serve(host), PHONE) as page:
        page.select_option("#pace", "instant")
        assert len(log(page)) == page.locator("#news p").count() >= 5
        page.evaluate("scrollTo(0, 0)")
        assert boxes(page, "#news p")[-1]["bottom"] <= PHONE["height"]
        page.set_viewport_size(SIDEWAYS)
        page.wait_for_selector('#picture svg[width="960"]')
        [table] = boxes(page, "#picture svg")
        assert table["width"] >= 540 and table["bottom"] <= SIDEWAYS["height"]
        assert shows_whole_table(page, "#turn")


@pytest.mark.slow
def test_an_open_tab_outlives_the_command(browser, tmp_path):
    def play():
        page.locator(".target").first.click()
        page.locator(".destination").first.click()

    with ExitStack() as tab:
        with serving(tmp_path, "supply") as address:
            page = tab.enter_context(watched_page(browser, address, expected_error="Failed to"))
            play()
            settled(page)
            page.click("#undo")
            settled(page)
            play()
            settled(page)
        with serving(tmp_path, "supply") as again:
            assert again == address
            play()
            assert log(page) == ["You played 2♠.", "You played 3♠."]
        with serving(tmp_path, "survive"):
            play()
            expect(page.locator("#notice")).to_contain_text("for --resume. Here is a new one.")
            assert page.title() == "Survive!"
