"""The engine against the plain statement of the rules, move for move.

For a long run: `python -m tests.card_envs.test_reference GAME MOVES`.
"""

import sys

import pytest

from card_envs import Table
from tests.card_envs.playouts import REFERENCES, SITUATIONS, playout, situation
from tests.reference.cards import canonical

# A turn plays a card and may add an `end`; a turn of Supply has no more moves than there are cards.
MOST_MOVES = {"survive": lambda rules: 2 * 52, "supply": lambda rules: 54 * rules["max_turns"]}
RARE_EVENTS = {
    "survive": {"win", "shared win", "two turns in a row"},
    "supply": {
        *("win", "truncation", "reshuffle by play", "reshuffle by end", "empty supply"),
        *("three barriers", "barrier of three", "break", "two jacks"),
    },
}


def events(table, move, before, after):
    """What makes a move notable, so that the test can prove that it was compared."""
    found = {
        situation(after): True,
        "win": 1 in table.returns(),
        "shared win": 0 < max(table.returns()) < 1,
        "truncation": table.truncated,
        f"reshuffle by {move.split()[0]}": table.last_shuffle(),
        "two turns in a row": move == "end" and before["to_move"] == after["to_move"],
        "empty supply": after.get("supply") == [],
        "break": move.startswith("break"),
    }
    for player in after.get("players", []):
        found["three barriers"] = len(player["barriers"]) >= 3
        found["barrier of three"] = any(len(barrier) >= 3 for barrier in player["barriers"])
        found["two jacks"] = player["jacks"] >= 2
    return {name for name, happened in found.items() if happened}


def compare_game(game, seed, seen=None):
    """Return the number of moves, and add their events to `seen`."""
    reference, position, deck = REFERENCES[game], None, None
    for number, (table, move) in enumerate(playout(game, seed)):
        position = position or canonical(table.position())
        deck = deck or sorted(reference.all_cards(table.rules))
        where = f"seed {seed}, move {number}: {move}"
        assert number <= MOST_MOVES[game](table.rules), where
        assert sorted(table.legal_moves()) == sorted(reference.legal_moves(position)), where
        assert table.to_move == position["to_move"], where
        if move is None:
            break
        table.play(move)
        before, position = position, canonical(reference.play(position, move, table.last_shuffle()))
        assert canonical(table.position()) == position, where
        assert sorted(reference.cards_in(position)) == deck, where
        assert table.returns() == pytest.approx(reference.returns(position)), where
        assert table.truncated == reference.is_truncated(position), where
        if seen is not None:
            seen |= events(table, move, before, position)
    assert sum(table.returns()) == pytest.approx(0)
    assert Table.from_position(position).returns() == table.returns()
    return number


@pytest.mark.parametrize(("game", "games"), [("survive", 120), ("supply", 40)])
def test_the_engine_plays_as_the_reference_does(game, games):
    seen = set()
    for seed in range(games):
        compare_game(game, seed, seen)
    assert seen >= {*SITUATIONS[game], *RARE_EVENTS[game]}


if __name__ == "__main__":
    games = moves = 0
    while moves < int(sys.argv[2]):
        games, moves = games + 1, moves + compare_game(sys.argv[1], games)
        print(f"They agree over {moves:,} moves in {games:,} games.", end="\r", flush=True)
    print()
