"""Games typed as plain text."""

import itertools
import json
import random
from pathlib import Path

import pytest

from card_envs import CardEnvsError, Table, load_game
from card_experiments.coach.advice import advise
from card_experiments.common.saved_game import SavedGame
from card_experiments.common.typed_game import as_text, read_game, read_game_or_position
from tests.card_envs import kinds
from tests.card_experiments.common.eights import eights
from tests.small_games import write_game

SAMPLES = Path(__file__).parents[2] / "samples"
SURVIVE = "game: survive\nplayers: me, Ann\nhand: 9h 4s 4d Qc 2c\n"
OPENED = SURVIVE + "me: draw 7d, common 9h\n"
SUPPLY = "Supply\nplayers: Ann, Sam (me)\nrow: 2d 3d 8s kh 5c\n"
BOUGHT = SUPPLY + "Ann: play 2s 3s 4s, buy 8s, row 9d\n"
TWO_BOUGHT = BOUGHT + "me: 2c 3c 4c, buy 2d 3d, row 6d 7d, draw 2c 3c 4c 2d 3d\nAnn: 2s 3s 4s\n"
FOUR = "players: me, Ann, Bob, Cy\nhand: 2s 3s 4s 5s 2h 3h 4h 2d 3d 4d 3c 4c 5c\n"
SPADES = "game: spades\n" + FOUR + "bid 3, bid 1, bid 2, bid 3\n"
HEARTS = "game: hearts\n" + FOUR
HANABI = "game: hanabi\nplayers: me, Ann\nAnn: hand red1 red2 blue1 blue5 green3\n"
LEDUC = "game: leduc\nplayers: me, Ann\nhand: kh\nme: raise\nAnn: call\n"
SWITCHES = "one_card_per_turn", "pair_to_change", "one_per_suit", "cover_same_suit"


def random_game(game, seed, **options):
    choices, table = random.Random(seed), Table(game, seed=seed, **options)
    start, moves = table.copy(), []
    while table.to_move is not None:
        legal = table.legal_moves()
        moves.append(choices.choice([move for move in legal if move != "end"] * 2 + legal))
        table.play(moves[-1])
    return SavedGame(start, moves)


def check_round_trip(game, seed, **options):
    real = random_game(game, seed, **options)
    seat = seed % len(real.agents)
    typed = read_game(text=as_text(real, seat))
    assert typed.viewer == seat and typed.rules == real.rules
    for true, guessed, move in itertools.zip_longest(real.tables(), typed.tables(), typed.moves):
        assert guessed.view(seat) == true.view(seat)
        assert guessed.history(seat) == true.history(seat)
        assert move is None or move in guessed.legal_moves()
    assert typed.table().returns() == real.table().returns()
    return typed


GAMES = [
    *(
        ("survive", {"players": 2 + n, **dict.fromkeys(SWITCHES[n : n + 2], True)})
        for n in range(5)
    ),
    ("survive", {"hand_size": 1, "common_places": 1, "ranks": 5}),
    ("supply", {"max_turns": 16, "special_cost": 3}),
    ("supply", {"max_turns": 16, "special_cost": 3, "preset": "tweaks", "jokers": True}),
    ("hanabi", {"players": 2}),
    *((name, {}) for name in ("leduc", "leduc", "blackjack", "hearts", "spades")),
]


@pytest.mark.parametrize("number", range(len(GAMES)))
def test_a_game_typed_from_one_seat_gives_that_seats_every_view(number):
    check_round_trip(GAMES[number][0], number, **GAMES[number][1])


@pytest.mark.slow
@pytest.mark.parametrize("number", range(len(GAMES)))
def test_the_same_in_many_games(number):
    for seed in range(100, 120):
        check_round_trip(GAMES[number][0], seed, **GAMES[number][1])


@pytest.mark.slow
@pytest.mark.parametrize("register", [eights, kinds.signs, kinds.goofspiel])
def test_the_same_in_users_games_with_dice_reshuffles_copies_and_secrets(register):
    game = register()
    for seed in range(12):
        check_round_trip(game, seed)


@pytest.mark.parametrize("game", ["survive", "spades"])
def test_the_guessed_cards_are_those_of_one_whole_game(game):
    typed = read_game(text=as_text(random_game(game, 7), 1))
    table = typed.table(0)
    for move in typed.moves:
        table.play(move)
    assert table.position() == typed.table().position()


@pytest.mark.parametrize("game", ["survive", "supply", "hearts", "hanabi"])
def test_the_samples_keep_opening(game):
    typed = read_game(SAMPLES / f"typed-v1-{game}.txt")
    views = json.loads((SAMPLES / "typed-v1-views.json").read_text())
    assert typed.table().view(typed.viewer) == views[game]


@pytest.mark.parametrize(
    "text",
    [
        SURVIVE + "me: draw Td, common 9h, end\nAnn: keep 3h, keep 4h, end\nme: draw 2s",
        SURVIVE + "me: draw 10♦, c 9♥, e, draw 2♠\nANN: keeps 3h, 4h",
        SURVIVE + "1. I draw Td, then common 9h.\n2. Ann draws, keep 3h and 4h\n- me: drew 2s # ok",
        SURVIVE + "me: drew Td and common 9h and then Ann: kept 3h then 4h\nme: draw 2s",
        "Survive!\n\nPlayers = Me and Ann\nMy hand: 9h, 4s, 4d, Qc, 2c, Td\n"
        "common 9h, end; Ann: keep 3h 4h; me: hand Td 2s 4s",
    ],
)
def test_ways_to_type_one_game(text):
    typed = read_game(text=text)
    assert typed.moves == ["common 9H", "end", "keep 3H", "keep 4H", "end"]
    assert typed.table().view(0)["hands"][0] == ["2S", "4S", "4D", "10D", "2C", "QC"]
    assert typed.agents == ("human", "Ann")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows(tmp_path, encoding):
    path = tmp_path / "game.txt"
    path.write_bytes(OPENED.replace("9h", "9♥").replace("\n", "\r\n").encode(encoding))
    assert read_game(path).moves == ["common 9H"]


def test_the_rules_are_presets_switches_and_values():
    rules = "rules: same suit, one_per_suit, hand size 4, ranks=9\nplayers: Ann, Bob, me\n"
    typed = read_game(text=f"game: survive\n{rules}hand: 2h 3h 4h 5h")
    switches = {"one_per_suit": True, "cover_same_suit": True}
    assert typed.rules.changed() == {"players": 3, **switches, "hand_size": 4, "ranks": 9}


def test_forced_moves_may_be_left_out_and_cards_typed_late():
    text = SUPPLY + "Ann: play 2s 3s, buy 2d, buy 3d, row 7d 6d\nme: play 2c 3c, buy 5c, row 9s\n"
    typed = read_game(text=text + "Ann: play 2d 3d 2s\nme: draw 2c 3c 4c 5c")
    assert typed.moves[2:8] == ["play 4S", "buy 2D", "buy 3D", "end", "play 2C", "play 3C"]
    assert (typed.agents, typed.viewer, typed.table().to_move) == (("Ann", "Sam"), 1, 1)
    assert typed.table().view(1)["row"] == ["8S", "9S", "KH", "6D", "7D"]


@pytest.mark.parametrize("name", ["Ann B.", "Dr. No", "J.R."])
def test_a_name_may_have_full_stops(name):
    text = OPENED + "Ann: keep 3h. Ann: keep 4h\nme: draw Td"
    typed = read_game(text=text.replace("Ann", name))
    assert typed.moves == ["common 9H", "end", "keep 3H", "keep 4H", "end"]


@pytest.mark.parametrize("name", ["Hand", "Common", "Drew"])
def test_a_name_may_be_a_word_of_the_game(name):
    typed = read_game(text=(OPENED + "Ann: keep 3h\nAnn:").replace("Ann", name))
    assert typed.moves == ["common 9H", "end", "keep 3H"]


def test_two_cards_are_one_move_or_two_by_where_they_lie():
    text = SURVIVE + "me: draw Ks, common Ks Qc, common 9h on Ks, c 4s 9h\nAnn: common 5d 6d\nAnn:"
    assert read_game(text=text.replace("players", "rules: common_places=4\nplayers")).moves == [
        *("common KS", "common QC", "common 9H over KS", "common 4S over 9H", "end"),
        *("common 5D", "common 6D"),
    ]
    with pytest.raises(CardEnvsError, match="9H is in the common"):
        read_game(text=SURVIVE + "me: draw 7d, common 9h\nAnn: common 9h 5d\nAnn:")


@pytest.mark.parametrize(
    ("text", "last", "line"),
    [
        (OPENED + "Ann: discard 3h", "end", 5),
        (OPENED + "Ann: discard 3h\nme:", "end", 5),
        (OPENED + "Ann: keep 3h", "keep 3H", 5),
        (TWO_BOUGHT + "me: 2c 3c 4c, buy 5c, row 9s\nAnn: play 2s", "buy 5C", 7),
    ],
    ids=itertools.count(),
)
def test_a_text_may_stop_before_the_next_draw_but_gets_no_advice_there(text, last, line):
    typed = read_game(text=text)
    assert typed.moves[-1] == last
    with pytest.raises(CardEnvsError, match=f"advice needs your draw: line {line}: .*draw AS"):
        advise(typed)


def test_a_move_is_found_by_its_line():
    typed = read_game(text=BOUGHT + "\n# mine\nme: 2c 3c, bought 5c, row 9s")
    assert typed.moves[4:] == ["end", "play 2C", "play 3C", "play 4C", "buy 5C"]
    assert [typed.place_of(step) for step in (4, 5, 7)] == [
        *("Line 4, move 5", "Line 7, move 6", "Line 7, move 8")
    ]
    assert not typed.lacking


def test_a_bare_name_keeps_the_turn_open():
    assert read_game(text=BOUGHT).table().to_move == 1
    assert read_game(text=BOUGHT + "Ann:").table().to_move == 0


def test_what_only_rare_hands_allow():
    typed = read_game(text=SPADES.replace("2s 3s 4s 5s", "6c 7c 8c 9c") + "2h Ah 5h 6h\nAnn: As")
    assert {card[-1] for card in typed.table().view(1)["players"][1]["hand"]} == {"S"}
    no_points = HEARTS.replace("2h 3h 4h", "2c 6c 7c") + "direction: none\n"
    typed = read_game(text=no_points + "me: 2c; Ann: 5h; Bob: 9c")
    assert all(c[-1] == "H" or c == "QS" for c in typed.table().view(1)["players"][1]["hand"])
    typed = read_game(text=HANABI + "me: hint red\nAnn: hint 5, pointed 1 2 3 4")
    assert typed.table().view(0)["players"][0]["pointed"] == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "line 1: start with the game's name"),
        ("game: survive\nplayers: Sam, Ann", "line 2: mark one player as yourself"),
        ("game: supply\nplayers: me", "line 2: Supply has 2 players, not 1"),
        ("game: supply\nrules: helth=4\nplayers: me, Ann", "line 2: .* did you mean 'health'"),
        (SURVIVE + "me: keep 9h", "line 3: .* 6 cards .* only 5 are named.*'me: draw AS'"),
        (SURVIVE + "me: draw 9h", r"line 4: 9H cannot come here: it is named twice \(see line 3"),
        (SURVIVE + "me: draw 7d 8d, common 9h", "line 4: 8D is wrong, or one too many"),
        (SURVIVE + "me: draw 7x", "line 4: unknown card '7x'"),
        (OPENED + "me: kepe 4h", "line 5: unknown word 'kepe'; did you mean 'keep'"),
        (OPENED + "me: common 4h", "line 5: .* you do not hold 4H. You can play 'common 4S"),
        (OPENED + "me: common 4s on 4d", "line 5: .* 4D is in your hand"),
        (OPENED + "me: common 4s under 9h", "line 5: unknown word 'under'"),
        (SURVIVE + "me: draw 7d keep 9h", "line 4: put a comma before 'keep'"),
        (SURVIVE + "me: draw 7d, keep 9h", "no 'keep' is allowed .* 'discard 9H' or 'common 9H'$"),
        (OPENED + "Ann: discard ?", "line 5: .* Every card that was shown must be named"),
        (OPENED + "Ann: discard kc, discard 5d", "line 5: after 'discard KC', 1 card came"),
        (BOUGHT + "me: 2c 3c 4c, buy kh", "here. The game tells you: .* 9 money.* play 'buy 2D'"),
        (BOUGHT + "me: buy 2d", "here: no 'buy' is allowed .*Play a card.* play 'play 2C'"),
        (BOUGHT + "me: 2c 3c 4c, buy 7d", "here: 7D is not in the row"),
        (SUPPLY + "Ann: 2s 3s 4s, buy kh", "Ann holds. The game tells Ann: .* 9 money"),
        (SUPPLY + "Ann: 2s 3s 4s, attack 9", "line 4: 'attack 9' is not needed"),
        (HEARTS + "direction: none\nAnn: 2c; Bob: 5h", "line 5: Bob cannot play '5H'"),
        (OPENED + "An: discard kc", "line 5: unknown player 'An'"),
        (OPENED + "Ann: 3h", "line 5: '3H' fits 'keep 3H', 'discard 3H', .* Which one"),
        (OPENED + "Ann: keep kh", "line 5: Ann cannot .* Ann might play .*'keep 8H', 'discard KH'"),
        (OPENED + "Ann: discard 4s", r"line 5: Ann cannot .* 4S is in your hand \(see line 3"),
        (OPENED + "Ann: draw 5d, discard kc", "line 5: 5D does not come into your sight"),
        (OPENED + "Ann: discard kc\nme: discard 4s", "line 5: after 'discard KC', 1 card came"),
        (OPENED + "Ann: discard kc\nme: draw kc", r"line 6: .* in the discards \(see line 5"),
        (OPENED + "rules: same_suit", "line 5: 'rules' belongs at the top"),
        (
            SURVIVE + "me: draw 7d, discard 9h, keep 4s",
            "line 4: it is Ann's turn, not yours, since",
        ),
        (SUPPLY + "Ann: play 2s 5s", "line 4: .* 5S is in the supply. .* 'play 3S' or 'play 4S'"),
        (SUPPLY + "Ann: play 2s 3s, buy 8s\nme: 2c", "line 4: .* into the row, .* 'row AS'"),
        (BOUGHT + "me: play 2c 3c 4c, end, draw 2c 3c 9s", "line 5: 9S is wrong"),
        (SPADES + "2h 9d 5h 6h\nCy: 7h; me: 3h; Ann: 8h", "line 6: .* Ann cannot hold 8H"),
        (HEARTS, "line 3: before the first move, .*'direction left'"),
        (HANABI + "me: hint red\nAnn: hint red", "line 5: .* as in 'pointed "),
        (HANABI + "me: play 1 blue5", "line 4: Blue5 cannot come here"),
        (LEDUC + "board: qs\ncall, call", "line 7: after 'call', 1 card came into sight"),
        (LEDUC + "board: qs\nraise, fold, call", "line 7: the game is over before 'call'"),
        (OPENED + "x" * 2000, "line 5: it is longer than 1,000 characters"),
        (OPENED + "end\n" * 5000, "line 5004: a typed game has at most 5,000 moves"),
        ("\n" * 200_000, "at most 100,000 characters"),
    ],
    ids=itertools.count(),
)
def test_a_slip_is_named_by_its_line(text, problem):
    with pytest.raises(CardEnvsError, match=problem):
        read_game(text=text)


def test_a_game_that_writes_its_own_positions_is_refused(tmp_path):
    game = load_game(write_game(tmp_path, more="write_position=lambda game: {},"))
    with pytest.raises(CardEnvsError, match=r"line 1: .* it writes its own positions"):
        read_game(text=f"game: {game}\nplayers: me, Ann")


def test_a_guess_is_never_saved_as_a_replay(tmp_path):
    typed = read_game(text=OPENED)
    typed.save(tmp_path / "game.json")
    assert (tmp_path / "game.json").read_text() == OPENED
    assert read_game(tmp_path / "game.json").viewer == 0
    with pytest.raises(CardEnvsError, match="is a typed game, which lacks the hidden cards"):
        SavedGame.load(tmp_path / "game.json")
    with pytest.raises(CardEnvsError, match="only guessed"):
        typed.to_json()
    with pytest.raises(CardEnvsError, match="only seat 0's view"):
        as_text(typed, 1)


def test_replays_and_positions_come_through_the_same_door():
    path = SAMPLES / "replay-v1.json"
    replay = read_game(path)
    assert (replay.viewer, replay.file, replay.moves) == (None, path, SavedGame.load(path).moves)
    assert read_game_or_position(SAMPLES / "survive-position-v1.json")["game"] == "survive"
    with pytest.raises(CardEnvsError, match="not a replay"):
        read_game(SAMPLES / "survive-position-v1.json")
