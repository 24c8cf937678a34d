"""The games' pages are twins, and their examples work."""

import json
import re
from pathlib import Path

import pytest

from card_envs import Table
from tests.card_envs.playouts import GAMES

DOCS = Path(__file__).parents[2] / "docs"


def page(game):
    return (DOCS / f"{game}.md").read_text(encoding="utf-8")


def example(game, language):
    return re.search(f"```{language}\n(.*?)```", page(game), re.DOTALL)[1]


@pytest.mark.parametrize("game", GAMES)
def test_the_examples_work(game):
    names = {}
    exec(example(game, "python"), names)
    assert names["table"].game == game
    assert Table.from_position(json.loads(example(game, "json"))).game == game


def test_the_pages_have_the_same_headings():
    assert len({tuple(re.findall("^##.*", page(game), re.MULTILINE)) for game in GAMES}) == 1
