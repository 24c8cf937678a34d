"""Every stored format meets every kind of edit to its game.

Each edit would compile the game again, so one process in plain Python does all the work.
"""

import contextlib
import json
import re
import shutil
import sys
import warnings
from pathlib import Path

import pytest
from sb3_contrib import MaskablePPO

import card_agents
from card_envs import CardEnvsError, Table, load_game
from card_experiments import tournament, train
from card_experiments.analysis import Recording, record
from card_experiments.replays import Replay
from tests.release.pins import SAMPLES
from tests.release.program_0_1 import TINY
from tests.samples.checkpoint_v3_network import Listener
from tests.small_games import run_python

TRICKS = SAMPLES / "game-1ea7740-tricks.py"
SMALL = {**TINY, "games": 2, "rollout": 2}
# What is replaced, and by what. The constant changes no result here, and the helper flips them.
EDITS = {
    "a move": ('["pass CARD", "play CARD"]', '["play CARD", "pass CARD"]'),
    "a field": ("leader", "first"),
    "the deck": ("ranks_below(4)", "ranks_below(5)"),
    "a constant": ("MOST = 9", "MOST = 8"),
    "a helper": ("game.tricks[game.leader] += 1", "game.tricks[1 - game.leader] += 1"),
    "a comment": (
        "def take_trick(game):",
        '# New.\n\ndef take_trick(game):  # too\n    """Too."""',
    ),
    "the file's place": ("", ""),
}

SAME, CODE = "opens", "the code of Pass and play has changed since it was stored"
MEANING = (
    "refused: .*the move 'play CARD' now stands where 'pass CARD' stood",
    r"refused: .*the field 'leader = number\(0, 3\)' is now 'first = number\(0, 3\)'",
    "refused: .*the card '5S' is new",
)
WARNS, REFUSED = f"warns: .*{CODE}", f"refused: .*{CODE}"
PLAYS = (*MEANING, WARNS, WARNS, SAME, SAME)
EXPECTED = {
    **dict.fromkeys(["checkpoint", "init", "saved model", "loaded agent", "live model"], PLAYS),
    "run": (*MEANING, REFUSED, REFUSED, SAME, SAME),
    "tournament": (*MEANING, REFUSED, REFUSED, SAME, SAME),
    "recording": (*MEANING, WARNS, f"{REFUSED}, and winner in game 0 is now", SAME, SAME),
    "replay": (*MEANING, WARNS, f"{REFUSED}, and the result is not the one", SAME, SAME),
    # A position names its fields and cards, and holds no moves.
    "position": (
        SAME,
        "refused: unknown key .*'leader'",
        "refused: .*cards are missing: 5S",
        *[SAME] * 4,
    ),
}


def play_tournament(**more):
    tournament("tricks", ["first", "last"], games=4, out="tournament", workers=1, **more)


def train_briefly(**more):
    return train("tricks", opponent="first", steps=4, settings=SMALL, progress=False, **more)


def play(agent):
    card_agents.load(agent, "tricks").choose(Table("tricks", seed=0))


def store():
    (model := train_briefly(out="run")).save("model.zip")
    LIVE.update(model=model, agent=card_agents.load("run", "tricks"))
    play_tournament()
    recording = record("tricks", "random", games=2, seed=1, out="recording")
    start = recording.table(0, 0)
    Replay(start, recording.moves.query("game == 0")["move"]).save("replay.json")
    Path("position.json").write_text(json.dumps(start.position()))


LIVE = {}  # what a notebook would still hold
OPEN = {
    "checkpoint": lambda: play("run"),
    "init": lambda: train_briefly(init="run"),
    "saved model": lambda: play(MaskablePPO.load("model.zip", device="cpu")),
    "loaded agent": lambda: play(LIVE["agent"]),
    "live model": lambda: play(LIVE["model"]),
    "run": lambda: train_briefly(out="run", resume=True),
    "tournament": lambda: play_tournament(resume=True),
    "recording": lambda: Recording.load("recording").arrays(),
    "replay": lambda: Replay.load("replay.json"),
    "position": lambda: Table.from_position(json.loads(Path("position.json").read_text())),
}


def outcome(open_it):
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as notes:
        try:
            open_it()
        except CardEnvsError as error:
            return f"refused: {error}"
    notes = [note.message for note in notes if note.category is UserWarning]
    return f"warns: {notes[0]}" if notes else SAME


def try_every_edit(folder):
    source = TRICKS.read_text().replace("PASS, PLAY =", "MOST = 9\nPASS, PLAY =")
    source = source.replace("game.stock, game.hand_size", "game.stock, min(game.hand_size, MOST)")
    (folder / "stored").mkdir()
    (folder / "tricks.py").write_text(source)
    load_game(folder / "tricks.py")
    with contextlib.chdir(folder / "stored"):
        store()
    outcomes = {}
    for edit, (old, new) in EDITS.items():
        file = folder / ("tricks.py" if old else "stored/moved.py")
        assert old in source
        file.write_text(source.replace(old, new))
        load_game(file)
        with contextlib.chdir(shutil.copytree(folder / "stored", folder / edit)):
            outcomes[edit] = {kind: outcome(open_it) for kind, open_it in OPEN.items()}
    return outcomes


def test_what_an_edit_changes_is_refused_or_flagged_and_all_else_opens(tmp_path):
    program = "import runpy; runpy.run_module('tests.test_edited_games', run_name='__main__')"
    outcomes = run_python(program, tmp_path, NUMBA_DISABLE_JIT="1")
    wrong = [
        (kind, edit, outcomes[edit][kind])
        for kind, expected in EXPECTED.items()
        for edit, pattern in zip(EDITS, expected, strict=True)
        if not re.match(pattern, outcomes[edit][kind])
    ]
    assert wrong == []


@pytest.mark.parametrize("stored", ["1ea7740", "with-definition"])
def test_the_samples_of_a_users_game_open_in_silence(stored, tmp_path):
    load_game(TRICKS)
    out = shutil.copytree(SAMPLES / f"tricks-tournament-{stored}", tmp_path / "out")
    # A game that is played again would be written to these.
    before = {path: path.stat().st_mtime_ns for path in out.glob("progress/*")}
    with warnings.catch_warnings(action="error", category=UserWarning):
        recording = Recording.load(SAMPLES / f"tricks-recording-{stored}")
        replay = Replay.load(SAMPLES / f"tricks-replay-{stored}.json")
        tournament("tricks", ["first", "last"], games=4, out=out, workers=1, resume=True)
    assert recording.arrays().reward.tolist() == recording.moves["reward"].tolist()
    assert replay.table().position() == recording.table(0).position()
    assert before == {path: path.stat().st_mtime_ns for path in out.glob("progress/*")}


def test_a_recording_that_lacks_the_definition_is_still_not_misread(tmp_path):
    flipped = TRICKS.read_text().replace("if game.misere else", "if not game.misere else")
    (tmp_path / "tricks.py").write_text(flipped)
    load_game(tmp_path / "tricks.py")
    recording = Recording.load(SAMPLES / "tricks-recording-1ea7740")
    for play_again in (recording.arrays, lambda: recording.table(0)):
        with pytest.raises(CardEnvsError, match=r"must have changed .* winner in game 0 is now"):
            play_again()


def test_the_options_ranges_matter_only_to_a_network_that_reads_them(tmp_path):
    (tmp_path / "tricks.py").write_text(TRICKS.read_text().replace('each.", 1, 5', 'each.", 2, 5'))
    load_game(tmp_path / "tricks.py")
    card_agents.load(
        SAMPLES / "checkpoint-v3-tricks-listener.safetensors", "tricks", network=Listener
    )
    with pytest.raises(CardEnvsError, match=r"'hand_size = 1\.\.5' is now 'hand_size = 2\.\.5'"):
        card_agents.load(SAMPLES / "checkpoint-v3-tricks-built-in.safetensors", "tricks")


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        found = try_every_edit(Path(sys.argv[1]))
    print(json.dumps(found))
