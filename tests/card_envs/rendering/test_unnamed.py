"""A view's picture shows no card that was guessed."""

import re

import pytest

from card_envs import Table
from card_envs.rendering.modes import picture
from card_envs.rendering.unnamed import without_guesses
from card_envs.seam import viewpoint_of

SURVIVE = {"game": "survive", "hands": ["9h 4s", 5], "common": "Kh 1", "pools": ["3h 1", 2]}
SUPPLY = {
    "game": "supply",
    "row": "2d 4",
    "players": [{"hand": "2s"}, {"hand": 4, "deck": 0, "discard": 2}],
}
LEDUC = {
    "game": "leduc", "to_move": 0, "deck": 3, "board": None, "rounds_done": 1,
    "players": [{"hand": hand, "stake": 1, "folded": False} for hand in ("KH", None)],
    "checked": [True, False], "raises": [0, 0],
}  # fmt: skip


@pytest.mark.parametrize(
    ("view", "named"),
    [(SURVIVE, "9♥ 4♠ K♥ 3♥"), (SUPPLY, "2♦ 2♠"), (LEDUC, "K♥")],
)
def test_only_named_cards_lie_face_up(view, named):
    readings = [viewpoint_of(Table.from_view(view, seed), 0) for seed in range(24)]
    one, other = without_guesses(readings[:12]), without_guesses(readings[12:])

    def face_up(viewpoint):
        return set(re.findall(r"(?:10|[2-9AJQK])[♠♥♦♣]", viewpoint.text().plain))

    named = set(named.split())
    assert face_up(readings[0]) > named
    assert face_up(one) == face_up(other) == named
    assert picture(one, "svg") == picture(other, "svg")
