"""examples/leduc.py against OpenSpiel's leduc_poker, over every deal and every line of play."""

import itertools
from pathlib import Path

import pyspiel

import card_envs

CARDS = ["JS", "JH", "QS", "QH", "KS", "KH"]  # in the order of OpenSpiel's chance outcomes
MOVES = ["fold", "call", "raise"]  # and of its actions
INFORMATION_STATES, WITHOUT_SUITS = 936, 288


def dealt(game, cards):
    """Our table, with two hands and the card that will be turned up."""
    position = card_envs.Table(game, seed=0).position()
    for player, card in zip(position["players"], cards, strict=False):
        player["hand"] = card
    position["deck"] = [cards[2], *(card for card in CARDS if card not in cards)]
    return card_envs.Table.from_position(position)


def walk(table, state, board):
    """Yield both games at each decision and each ending from here on."""
    if state.is_chance_node():
        state = state.child(CARDS.index(board))
    yield table, state
    if state.is_terminal():
        assert table.to_move is None and table.returns() == state.returns(), state
        return
    assert table.to_move == state.current_player(), state
    assert table.legal_moves() == [MOVES[action] for action in state.legal_actions()], state
    for action in state.legal_actions():
        following = table.copy()
        following.play(MOVES[action])
        yield from walk(following, state.child(action), board)


def without_suits(table):
    fields = table.decode(table.observe(table.to_move))
    return str(fields | {key: [card[0] for card in fields[key]] for key in ("hand", "board")})


def main():
    game = card_envs.load_game(Path(__file__).parents[1] / "examples" / "leduc.py")
    theirs = pyspiel.load_game("leduc_poker")
    deals, endings, pairs, merged = list(itertools.permutations(CARDS, 3)), 0, set(), set()
    for cards in deals:
        start = theirs.new_initial_state().child(CARDS.index(cards[0])).child(CARDS.index(cards[1]))
        for table, state in walk(dealt(game, cards), start, cards[2]):
            if state.is_terminal():
                endings += 1
            else:
                pairs.add(
                    (table.observe(table.to_move).tobytes(), state.information_state_string())
                )
                merged.add(without_suits(table))

    # As many pairs as there are of either half: the two games tell the same positions apart.
    counts = len(pairs), *(len(set(half)) for half in zip(*pairs, strict=True))
    assert counts == (INFORMATION_STATES,) * 3, counts
    assert len(merged) == WITHOUT_SUITS, len(merged)
    print(
        f"{len(deals)} deals and {endings:,} endings: the same legal moves, the same returns, and "
        f"the same {len(pairs)} information states ({len(merged)} with suits merged)."
    )


if __name__ == "__main__":
    main()
