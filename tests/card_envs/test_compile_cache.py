"""Cached code is never stale, never the other game's, and never required.

Each cold compile costs seconds, so the tests share one copy of the package and one cache.
"""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import card_envs
from card_envs.engine.cache import _fingerprint, _sources
from card_envs.registry import find_game
from tests.card_envs.playouts import GAMES
from tests.reference.survive import cards_in

# numba numbers types as it meets them, so two games' records can get the same number in two
# processes. That clash is the danger, and the script forces it.
PLAY = """
import json, pickle, sys, numba
first_record = numba.from_dtype(pickle.load(sys.stdin.buffer))
first_record._code = 100_000
import card_envs
positions = []
for game in sys.argv[2:]:
    table = card_envs.Table(game, seed=0)
    for _ in range(int(sys.argv[1])):
        table.play(table.legal_moves()[0])
    positions.append(table.position())
print(json.dumps(positions))
"""
DROP_THE_KINGS = """
_ranks_below = ranks_below

@kernel
def ranks_below(rank):
    return _ranks_below(rank - 1)
"""


def install(folder):
    source = Path(card_envs.__file__).parent
    shutil.copytree(source, folder / "card_envs", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def play_in_new_process(folder, cache, games, moves=10):
    """The positions reached with the package in `folder`."""
    process = subprocess.run(
        [sys.executable, "-c", PLAY, str(moves), *games],
        env={**os.environ, "PYTHONPATH": str(folder), "CARD_ENVS_CACHE": str(cache)},
        cwd=folder,
        capture_output=True,
        input=pickle.dumps(find_game(games[0]).state),
        check=False,
    )
    assert process.returncode == 0, process.stderr.decode()
    return json.loads(process.stdout)


def compiled_files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.nbc")}


@pytest.fixture(scope="module")
def warm(tmp_path_factory):
    """A package, a cache that a process for each game has filled at once, and what they played."""
    folder, cache = install(tmp_path_factory.mktemp("package")), tmp_path_factory.mktemp("cache")
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda game: play_in_new_process(folder, cache, [game]), GAMES)
    played = [position for [position] in runs]
    assert compiled_files(cache)
    return folder, cache, played


def test_games_compiled_apart_follow_their_own_rules_in_one_process(warm):
    folder, cache, played = warm
    compiled = compiled_files(cache)
    assert play_in_new_process(folder, cache, ["survive", "supply"]) == played
    assert play_in_new_process(folder, cache, ["supply", "survive"]) == played[::-1]
    assert compiled_files(cache) == compiled


def test_the_games_share_no_symbol_for_a_kernel_over_their_records(warm):
    # Whether a shared name runs the wrong code depends on inlining, so play alone may not show it.
    _, cache, _ = warm
    one, other = (
        set(re.findall(rb"_ZN\w*Record\w*", path.read_bytes()))
        for path in sorted(cache.rglob("*.deal-*.nbc"), key=os.path.getmtime)[:2]
    )
    assert one and other
    assert not one & other


def test_damaged_files_are_compiled_again(warm):
    folder, cache, _ = warm
    flipped, cut = sorted(cache.rglob("*.deal-*.nbc"))
    code = bytearray(flipped.read_bytes())
    code[len(code) // 2] ^= 1
    flipped.write_bytes(code)
    cut.write_bytes(cut.read_bytes()[:1000])
    dealt = [card_envs.Table(game, seed=0).position() for game in GAMES]
    assert play_in_new_process(folder, cache, GAMES, moves=0) == dealt
    assert flipped.read_bytes() != code and cut.stat().st_size > 1000


def test_an_edit_to_a_helper_in_another_file_takes_effect(warm):
    folder, cache, _ = warm
    helpers = folder / "card_envs" / "engine" / "cards.py"
    original = helpers.read_bytes()
    try:
        helpers.write_bytes(original + DROP_THE_KINGS.encode())
        [position] = play_in_new_process(folder, cache, ["survive"], moves=0)
    finally:
        helpers.write_bytes(original)
    assert len(cards_in(position)) == 48


def test_an_edit_to_an_agents_kernel_recompiles_the_trainers_that_calls_it(monkeypatch):
    before = _fingerprint("card_experiments")
    monkeypatch.setitem(_sources("card_agents"), "card_agents.networks.dense", b"# edited")
    assert _fingerprint("card_experiments") != before


def test_games_run_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops even the superuser, whom permissions would not.
    for package in install(tmp_path).rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (tmp_path / "file").touch()
    [position] = play_in_new_process(tmp_path, tmp_path / "file" / "cache", ["survive"], moves=0)
    assert position == card_envs.Table("survive", seed=0).position()
    assert not compiled_files(tmp_path)


def test_a_warm_start_does_not_load_the_compiler():
    program = "import sys, card_envs; card_envs.Table('supply').play('play 2S'); "
    program += "print('numba.np.arrayobj' in sys.modules)"
    for _ in range(2):  # the first fills the cache
        loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert loaded.strip() == "False"
