"""A headless browser for the pages: Chromium, or Firefox if CARD_ENVS_BROWSER=firefox."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

PHONE = {"width": 390, "height": 740}
SIDEWAYS = {"width": 844, "height": 390}
LAPTOP = {"width": 1366, "height": 768}
on_both_screens = pytest.mark.parametrize("screen", [PHONE, LAPTOP], ids=["phone", "laptop"])


def _program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on PATH")
    return path


@contextmanager
def chromium():
    path = _program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def firefox():
    path = _program("firefox", "firefox-esr")
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")


chosen_browser = firefox if os.environ.get("CARD_ENVS_BROWSER") == "firefox" else chromium


@contextmanager
def watched_page(browser, address, viewport=LAPTOP, expected_error=None):
    """A page that must log no other error, and ask for nothing outside `address`."""
    context, problems = browser.new_context(viewport=viewport), []
    own = (address, "data:")
    context.set_default_timeout(60_000)
    expect.set_options(timeout=60_000)
    context.on("console", lambda line: line.type == "error" and problems.append(line.text))
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda asked: asked.url.startswith(own) or problems.append(asked.url))
    try:
        page = context.new_page()
        page.goto(address)
        yield page
        assert [p for p in problems if not (expected_error and expected_error in str(p))] == []
    finally:
        context.close()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def boxes(page, selector):
    """The rectangle of each element that shows."""
    found = page.eval_on_selector_all(
        selector, "all => all.map(e => e.getBoundingClientRect().toJSON())"
    )
    return [box for box in found if box["width"]]


def shows_whole_table(page, panel):
    """Whether the table is on the screen, and clear of the panel that goes with it."""
    [table], [panel] = boxes(page, "#picture svg"), boxes(page, panel)
    is_clear = table["bottom"] <= panel["top"] + 1 or table["right"] <= panel["left"]
    return is_clear and panel["bottom"] <= page.viewport_size["height"] + 1 and not overflows(page)
