import os
import subprocess
import sys
from pathlib import Path

import pytest

from card_envs import CardEnvsError
from card_envs.storage.files import read_bytes, replacing, write_file
from card_envs.storage.outputs import claim_file, claim_folder, claim_new_file, claim_new_folder


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing():
    return sorted(path.as_posix() for path in Path().rglob("*"))


def claim_run(path, **how):
    return claim_folder(path, "run", ["agent.bin", "logs/*.json"], **how)


def refused(claim, message):
    before = listing()
    with pytest.raises(CardEnvsError, match=message), claim:
        pass
    assert listing() == before


def test_a_tilde_is_the_home_folder_for_writing_and_reading(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    with claim_file("~/a/b.txt") as path:
        write_file(path, "text")
    assert read_bytes("~/a/b.txt", 10) == b"text"
    assert listing() == ["home", "home/a", "home/a/b.txt"]


@pytest.mark.parametrize("claim", [claim_file, claim_run])
def test_a_path_that_cannot_be_written_is_refused(claim):
    write_file("file", "mine")
    refused(claim("x" * 300), "too long")
    refused(claim("new/" + "x" * 300), "too long")
    refused(claim("file/below"), "file is a file")
    refused(claim("/proc/new"), "cannot write")
    refused(claim("a\0b"), "not a path")


def test_a_file_and_a_folder_do_not_take_each_others_place():
    write_file("folder/file", "mine")
    os.mkfifo("pipe")
    refused(claim_file("folder", overwrite=True), "is a folder")
    refused(claim_file("pipe", overwrite=True), "a pipe")
    refused(claim_run("folder/file", overwrite=True), "is a file")


def test_the_longest_legal_name_can_be_written():
    with claim_file("x" * 250 + ".html") as path:
        write_file(path, "text")
    assert listing() == [path.name]


def test_only_a_file_with_the_outputs_own_suffix_is_replaced_unasked():
    for name in ("old.HTML", "notes.txt", "bare"):
        write_file(name, "mine")
    Path("link.html").symlink_to("notes.txt")
    for name in ("notes.txt", "link.html"):
        refused(claim_file(name, replaces=".html"), "--overwrite")
    refused(claim_file("bare"), "--overwrite")
    with claim_file("old.HTML", replaces=".html"), claim_file("link.html", overwrite=True) as link:
        write_file(link, "new")
    assert Path("notes.txt").read_text() == "new"


def test_a_folder_is_taken_only_by_the_works_own_files():
    write_file("run/notes.txt", "mine")
    with claim_run("run") as folder:
        write_file(folder / "logs/1.json", "{}")
    refused(claim_run("run"), "already holds a run")
    with claim_run("run", overwrite=True):
        assert Path("run/logs/1.json").exists()


def test_an_input_is_never_replaced():
    write_file("run/agent.bin", "mine")
    others = [None, "greedy", "x" * 300, object()]
    refused(claim_file("run/agent.bin", overwrite=True, inputs=["run/./agent.bin"]), "an input")
    for source in ("run", Path("run/agent.bin")):
        refused(claim_run("run", overwrite=True, inputs=[*others, source]), "an input")


@pytest.mark.parametrize("claim", [claim_file, claim_run])
def test_an_output_has_one_holder_at_a_time(claim):
    with claim("deep/out"):
        refused(claim("deep/../deep/out", overwrite=True), "in use")
    with claim("deep/out"):
        pass
    assert listing() == []


def test_work_that_starts_together_gets_different_numbers():
    write_file("runs/game/notes.txt", "mine")
    write_file("game.json", "{}")
    with (
        claim_new_folder("runs/game", "run", ["agent.bin"]) as first,
        claim_new_folder("runs/game", "run", ["agent.bin"]) as second,
        claim_new_file("game.json") as third,
        claim_new_file("game.json") as fourth,
    ):
        names = [path.name for path in (first, second, third, fourth)]
    assert names == ["game-2", "game-3", "game-2.json", "game-3.json"]


def test_a_failed_write_leaves_the_old_file():
    write_file("file", "old")
    with pytest.raises(KeyboardInterrupt), replacing("file") as scratch:
        scratch.write_text("ne")
        raise KeyboardInterrupt
    assert (listing(), Path("file").read_text()) == (["file"], "old")


KILLED = """
import sys
from card_envs.storage.files import replacing
from card_envs.storage.outputs import claim_file, claim_folder
with claim_file("a[1].txt") as file, claim_folder("run", "run", []) as run:
    with replacing(file) as one, replacing(run / "logs/1.json") as other:
        one.touch(), other.touch()
        print(flush=True)
        sys.stdin.read()
"""


def test_a_killed_process_blocks_nothing_and_its_scratch_files_are_cleared():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", KILLED], **pipes) as process:
        process.stdout.readline()
        refused(claim_file("a[1].txt"), "in use")
        refused(claim_run("run"), "in use")
        process.kill()
    with claim_file("a[1].txt"), claim_run("run"):
        pass
    assert listing() == ["run", "run/logs"]
