"""Headless Chromium, for the tests of the pages."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

PHONE = {"width": 375, "height": 740}
LAPTOP = {"width": 1366, "height": 768}


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def watched_page(browser, address, viewport=LAPTOP, expected_error=None):
    """A page that must log no other error, and ask for nothing outside `address`."""
    context, problems = browser.new_context(viewport=viewport), []
    context.set_default_timeout(60_000)
    context.on("console", lambda line: line.type == "error" and problems.append(line.text))
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("request", lambda asked: asked.url.startswith(address) or problems.append(asked.url))
    try:
        page = context.new_page()
        page.goto(address)
        yield page
        assert [p for p in problems if not (expected_error and expected_error in str(p))] == []
    finally:
        context.close()


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
