import io
import re
import signal
import sys
from unittest.mock import Mock

import pexpect
import pytest

from card_envs import Table
from card_envs.ruleset import Ruleset
from card_experiments.play.host import Host
from card_experiments.play.saving import Archive
from card_experiments.play.terminal import TerminalGame
from card_experiments.replays import Replay

QUICK = "--opponent", "first", "--hints", "first"


def heed_signals():
    """Tests that run in the background would hand ignored signals down."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def in_terminal(folder, *arguments):
    """The command, on a pseudo-terminal."""
    command = ["-m", "card_experiments", "play", *arguments, "--seed", "3", "--save", "game.json"]
    terminal = pexpect.spawn(
        sys.executable, command, cwd=folder, encoding="utf-8", timeout=300, preexec_fn=heed_signals
    )
    terminal.delaybeforesend = None
    return terminal


PROMPT = r"[\r\n](\x1b\[[0-9;?]*[a-z])*> "


@pytest.fixture
def typing(cli, monkeypatch, tmp_path):
    """Runs `play` in this process, with the given lines as its input."""
    monkeypatch.chdir(tmp_path)

    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return cli("play", *arguments)

    return run


def test_a_whole_game_through_a_real_terminal(game, tmp_path):
    terminal = in_terminal(tmp_path, game, "--opponent", "greedy")
    while terminal.expect([PROMPT, pexpect.EOF]) == 0:
        terminal.sendline("1")
    last_screen = terminal.before
    terminal.close()
    assert terminal.exitstatus == 0
    assert re.search("won|Drawn", last_screen) and "card-envs replay game.json" in last_screen
    assert Replay.load(tmp_path / "game.json").table().to_move is None


@pytest.mark.parametrize(
    "leave",
    [
        pexpect.spawn.sendintr,
        pexpect.spawn.sendeof,
        lambda terminal: terminal.kill(signal.SIGHUP),
    ],
    ids=["Ctrl-C", "Ctrl-D", "window closed"],
)
def test_leaving_saves_the_game_without_a_traceback(leave, tmp_path):
    terminal = in_terminal(tmp_path, "supply")
    terminal.expect(PROMPT)
    terminal.sendline("play 3s")
    terminal.expect(PROMPT)
    leave(terminal)
    terminal.expect(pexpect.EOF)
    assert "Traceback" not in terminal.before and "--resume game.json" in terminal.before
    assert Replay.load(tmp_path / "game.json").moves == ["play 3S"]


def test_a_typo_asks_again_and_the_commands_answer(typing):
    lines = ["plya 2s", "99", "undo", "HINT", "rules", "piles", "help", "2s", "u", "p 4♠", "quit"]
    run = typing(lines, "supply", "--save", "game.json")
    for answer in (
        "not a legal move",
        "from 1 to 3",
        "no move to undo",
        "Hint: play",
        "Ross Kelso",
    ):
        assert answer in run.out
    assert "Discard pile (You): none" in run.out and "save [FILE]: save" in run.out
    assert (run.code, Replay.load("game.json").moves) == (0, ["play 4S"])


@pytest.mark.parametrize(("typed", "move"), [("save 7h", "save 7H"), ("Undo", "undo")])
def test_a_move_that_is_named_like_a_command_can_be_typed(typed, move):
    sitting = Mock(log=[""], **{"table.legal_moves.return_value": ["save 7H", "undo"]})
    TerminalGame(sitting, Mock(), Mock())._obey(typed)
    sitting.play.assert_called_once_with(move)


def test_only_a_rival_is_called_one(typing):
    assert "Against first." in typing([], "leduc", *QUICK).out
    assert "With first." in typing([], "hanabi", *QUICK).out
    assert " first." not in typing([], "blackjack", *QUICK).out


def test_a_game_for_one_resumes_whoever_played_it(typing):
    Replay(Table("blackjack", seed=0), [], ["mine:Agent"]).save("game.json")
    assert typing(["stick"], "--resume", "game.json", "--hints", "first").code == 0
    assert Replay.load("game.json").moves == ["stick"]


def test_the_opponents_moves_are_told_and_their_hand_is_not(typing):
    run = typing([], "survive", "--seat", 1, "--seed", 3, "--save", "game.json")
    assert re.search(r"^\S+ (put|discarded) ", run.out, re.MULTILINE)
    hands = Replay.load("game.json").table().position()["hands"]
    shown = run.out.translate(str.maketrans("♠♥♦♣", "SHDC"))
    assert [[card in shown for card in hand] for hand in hands] == [
        [False] * len(hands[0]),
        [True] * len(hands[1]),
    ]


def test_a_saved_game_resumes_and_no_file_is_written_over(typing, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run = typing(["2s", "save notes.txt", "save my game.json", "3s"], "supply")
    assert "exists" in run.out and (tmp_path / "notes.txt").read_text() == "mine"
    assert "--resume 'my game.json'" in run.out
    for move in ("4s", "end"):
        assert "--resume 'my game.json'" in typing([move], "--resume", "my game.json").out
    assert Replay.load("my game.json").moves[:4] == ["play 2S", "play 3S", "play 4S", "end"]


@pytest.mark.parametrize(("agents", "seat"), [(["greedy", "random"], 0), (["human", "first"], 1)])
def test_resuming_in_a_seat_that_was_not_yours_leaves_the_file(typing, agents, seat):
    Replay(Table("supply"), ["play 2S", "play 3S"], agents).save("game.json")
    typing(["undo", "quit"], "--resume", "game.json", "--seat", seat, *QUICK)
    kept = Replay.load("game.json")
    assert (list(kept.agents), kept.moves) == (agents, ["play 2S", "play 3S"])


def test_going_on_from_earlier_leaves_the_file_and_names_the_new_one(typing):
    Replay(Table("supply"), ["play 2S", "play 3S"]).save("game.json")
    run = typing(["4s"], "--resume", "game.json", "--at", 1, *QUICK)
    assert run.out.startswith("Saved after every move, in runs/play/")
    assert Replay.load(run.out.split()[-1]).moves == ["play 2S", "play 4S"]
    assert Replay.load("game.json").moves == ["play 2S", "play 3S"]


def test_a_game_that_is_being_played_is_not_resumed_twice(typing):
    with Archive() as archive:
        sitting = Host(Ruleset("supply"), 0, "first", "first", 0).sitting()
        archive.begin(sitting)
        run = typing(["2s"], "--resume", archive.paths[sitting], *QUICK)
    assert run.code == 2 and "open in another command" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a game"),
        (["survive", "--seat", 2], "--seat must be a whole number from 0 to 1"),
        (["survive", "--opponent", "gredy"], "did you mean 'greedy'"),
        (["survive", "--at", 3], "--at needs --resume"),
        (["survive", "--web", "--port", 70000], "--port must be"),
        (["survive", "--resume", "game.json"], "is a game of supply"),
        (["--resume", "game.json", "--rule", "health=5"], "keeps its rules"),
        (["--resume", "game.json", "--at", 1], "--at must be a whole number from 0 to 0"),
        (["--resume", "missing.json"], "cannot read"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(typing, arguments, message):
    Replay(Table("supply")).save("game.json")
    run = typing([], *arguments)
    assert run.code == 2 and message in run.err


def test_a_kill_loses_no_move(tmp_path):
    terminal = in_terminal(tmp_path, "supply")
    terminal.expect(PROMPT)
    terminal.sendline("play 3s")
    terminal.expect(PROMPT)
    terminal.kill(signal.SIGKILL)
    terminal.expect(pexpect.EOF)
    assert Replay.load(tmp_path / "game.json").moves == ["play 3S"]


def test_save_replaces_a_file_only_when_told_to(typing, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run = typing(["2s"], "supply", "--save", "notes.txt")
    assert run.code == 2 and "--overwrite" in run.err
    assert (tmp_path / "notes.txt").read_text() == "mine"
    typing(["2s"], "supply", "--save", "notes.txt", "--overwrite")
    assert Replay.load("notes.txt").moves == ["play 2S"]


def test_a_resumed_game_may_grow_in_its_own_file_but_not_be_cut(typing):
    Replay(Table("supply"), ["play 2S"]).save("game.json")
    assert typing(["3s"], "--resume", "game.json", "--save", "./game.json").code == 0
    run = typing([], "--resume", "game.json", "--at", 0, "--save", "game.json")
    assert run.code == 2 and "--overwrite" in run.err
    assert Replay.load("game.json").moves == ["play 2S", "play 3S"]


def test_the_ending_has_the_scores_and_offers_the_review(typing):
    run = typing(["1"] * 20, "survive", "--rule", "ranks=3", "--opponent", "greedy")
    assert re.search(r"The cards ran out. Points: \d+ for You, \d+ for greedy", run.out)
    assert "card-envs review runs/play/survive-" in run.out and "A beginner" in run.out
