import random
import runpy
from pathlib import Path

import pytest

from card_agents import read_move, rules_text
from card_envs import CardEnvsError, IllegalMoveError, Table
from card_envs.rendering.phrases import spoken, with_symbols
from card_experiments import evaluate
from tests.positions import survive_position

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "language_model.py"))


@pytest.fixture
def table():
    return survive_position(common=["9H"], hands=[["7H", "AS", "10D"], ["4C"]])


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("keep 7H", "keep 7H"),
        ("  Keep 7h.\n", "keep 7H"),
        ("discard as", "discard AS"),
        ("I will keep the seven of hearts, as it is supported.", "keep 7H"),
        ("Discard my Ace of Spades!", "discard AS"),
        ("I'd discard 10♦️ here", "discard 10D"),
        ("Cover 9 of hearts with 10 of diamonds", "common 10D over 9H"),
        ("common 7H over 9H looks good", "common 7H over 9H"),
        ("I could discard AS or keep 7H.\n\n**Move:** `discard 10D`", "discard 10D"),
        ("Move: keep 7H\nNo, wait.\nFinal answer:\ndiscard AS", "discard AS"),
        ("Move: keep 7H, then common AS", "keep 7H"),
        ('{"reason": "discard AS is worse", "move": "keep 7H"}', "keep 7H"),
        ("<move>keep 7H</move> beats discard AS", "keep 7H"),
        (r"discard AS? No: $\boxed{\text{keep 7H}}$", "keep 7H"),
        ("<think>Move: discard AS</think>keep 7H", "keep 7H"),
        ("I shouldn’t discard AS. I keep 7H, rather than discard 10D.", "keep 7H"),
        ("I keep 7H, so that I end up ahead at the end.", "keep 7H"),
        ("Either discard AS or keep 7H would do.\nkeep 7H", "keep 7H"),
        ("The best move is hard to see.\nSo I keep 7H.", "keep 7H"),
        ("I keep 7H, since that move is safe.", "keep 7H"),
        ("Move: keep", "keep 7H"),
        ("The best move is keep 7H. Then discard AS.", "keep 7H"),
        ("Move: keep 7H\nAnother move is discard AS.", "keep 7H"),
    ],
)
def test_the_move_is_found(table, reply, move):
    assert read_move(reply, table) == move


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("", "names no move"),
        ("I resign. " * 50_000, "names no move"),
        ("I keep as many as I can", "names no move"),
        ("I would not keep 7H", "names no move"),
        ("<think>keep 7H", "names no move"),
        ("I could keep 7H.\nMove: resign", "names no move"),
        (None, "must be text"),
        ("keep 7H or discard AS", "any of keep 7H and discard AS"),
        ("Move: keep 7H or discard AS", "any of"),
        ("Options:\n- keep 7H\n- discard AS", "any of"),
        ("I keep 7H.\nNext turn, discard AS.", "any of"),
        ("Move: 7H", "any of"),
        ("A bad move is discard AS. I keep 7H.", "any of"),
        ("One choice is discard AS, but keep 7H is better.", "any of"),
        ("My last move: discard AS\nNow I keep 7H.", "any of"),
        ("keep AS", "keep AS is not legal"),
        ("keep 7H is good.\nMove: keep 4C", "keep 4C is not legal"),
        ("common 7H over 3S", "over 3S is not legal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_it_says_what_was_wrong_and_does_not_guess(table, reply, problem):
    with pytest.raises(IllegalMoveError, match=problem) as refusal:
        read_move(reply, table)
    assert all(move in str(refusal.value) for move in table.legal_moves())


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("I call his raise.", "call"),
        ("I'll call the opponent's raise", "call"),
        ("He is weak so I am going to raise", "raise"),
        ("I think the best move is to call - the pot is large", "call"),
        ("Move: call (raising is too risky)", "call"),
        ("Move: call\nIf he bets again, I fold.", "call"),
        ('```json\n{"move": "call", "why": "best move: raise is risky"}\n```', "call"),
        ('{"move": "call", "others": [{"move": "raise"}]}', None),
        ("Opponent's last move: raise\nI will call.", None),
        ("Opponent's move:\nraise", None),
        ("His best move is raise.", None),
        ("Your move: raise. My response: fold.", None),
        ("Move: raise\n\nWait, actually that's too risky. I'll call instead.", None),
        ("Move: raise\nNo, too risky.", None),
        ("Move: raise\nI'll call.", None),
        ("Move: raise is bad, so match it", None),
        ("Move: I refuse to fold", None),
        ("It would be a mistake to fold.", None),
        ("I'll check. If I raise I lose.", None),
        ("If he has a King, the best move is fold.", None),
        ("I would fold, but the pot is large.", None),
        ("Should I fold?", None),
        ("Legal moves:\nfold\ncall\nraise", None),
        ("I can't help with gambling. Please call a helpline.", None),
    ],
)
def test_a_move_that_is_only_spoken_of_is_never_played(reply, move):
    table = Table("leduc", seed=0)
    table.play("raise")
    if move:
        assert read_move(reply, table) == move
    else:
        with pytest.raises(IllegalMoveError):
            read_move(reply, table)


@pytest.mark.parametrize(
    "game",
    [
        "survive",
        "supply",
        "leduc",
        *(pytest.param(g, marks=pytest.mark.slow) for g in ("spades", "hanabi")),
    ],
)
def test_every_legal_move_is_read_as_the_table_words_it(game):
    table, dice = Table(game, seed=1), random.Random(0)
    while table.to_move is not None and len(table.history()) < 6:
        lines = table.render("text").split("Legal moves:\n")[1].splitlines()
        for move, line in zip(table.legal_moves(), lines, strict=True):
            for reply in (line, f"So I {spoken(move)} now.", f"Hm.\nMove: {with_symbols(move)}"):
                assert read_move(reply, table) == move
        table.play(dice.choice(table.legal_moves()))


def test_the_rules_follow_the_options_and_not_the_deal():
    assert "from 33 to zero" in rules_text(Table("supply", health=33))
    assert "\n- players is 4: " in rules_text(Table("hanabi", players=4))
    assert "seats 0 and 2; seats 1 and 3" in rules_text(Table("spades"))
    assert rules_text(Table("survive", seed=1)) == rules_text(Table("survive", seed=2))
    assert "green dot" not in rules_text(Table("survive"))
    with pytest.raises(CardEnvsError, match="give a Table"):
        rules_text("survive")


def test_the_example_asks_again_and_its_last_failure_is_an_illegal_move():
    def play(player):
        how = {"games": 8, "on_illegal": "random", "ranks": 5, "hand_size": 2}
        return evaluate("survive", player, "greedy", **how)

    once, thrice = (play(EXAMPLE["Demo"](0.001, tries)) for tries in (1, 3))
    assert (once.illegal_moves > 0, once.exceptions, thrice.illegal_moves) == (True, 0, 0)

    def needs_telling(prompt):
        return prompt.partition("exactly one of: ")[2].split(",")[0]

    assert play(EXAMPLE["LanguagePlayer"](needs_telling, "plain")).seats == play("first").seats
