"""A user edits their game, and no old code runs: here, in the cache, or in any worker."""

import copy
import os
import pickle
import random
import runpy
import sys

import gymnasium
import numba
import pettingzoo
import pytest

import card_agents
from card_envs import CardEnvsError, Table, load_game
from card_envs.engine import cache, loops
from card_envs.registry import find_game
from card_experiments.replays import Replay
from tests.small_games import run_python, total_of, write_game

# Each {} is a place for an edit, and every one of them counts towards `start()`.
MEDLEY = """
import enum, math
from typing import NamedTuple
import numpy as np
import neighbour

class Pair(NamedTuple):
    table: object
    bonus: int = {}

class Colour(enum.IntEnum):
    RED = {}

NESTED, SCALE, ROUND = {}, {}, math.{}
LARGE = np.zeros(2000, np.int64)
LARGE[1000] = {}
PAIR, GRID = Pair(LARGE), np.arange(6).reshape({})

def default(x={}):
    return x

def keyword(x, y=0, *, z={}):
    return x + y + z

def closure(n):
    return lambda x: x {} n

SHIFT = closure({})

def start():
    parts = (
        PAIR.bonus, int(Colour.RED.value), len(NESTED[0]), int(math.copysign(2, SCALE)),
        int(ROUND(1.5)), int(PAIR.table[1000]), GRID.shape[0], keyword(0, 1), SHIFT(5),
        default(), neighbour.helper(), int(2 in {{0, {}}}),
    )
    total = 0
    for part in parts:
        total = (total * 37 + part) % 999_999_937
    return total
"""
DIGITS = ("1", "2", "3")
CHOICES = (
    DIGITS, DIGITS, ("((0,), (1, 2))", "((0, 1), (2,))"), ("0.0", "-0.0"), ("floor", "ceil"),
    DIGITS, ("2, 3", "3, 2"), DIGITS, DIGITS, ("+", "-"), DIGITS, DIGITS, DIGITS,
)  # fmt: skip


def edited(folder, values):
    """The file of the medley, and what plain Python makes of it."""
    *own, neighbours = values
    (folder / "neighbour.py").write_text(f"N = {neighbours}\ndef helper(): return N\n")
    source = MEDLEY.format(*own)
    file = write_game(folder, top=source, set_up="game.total = start()")
    known = {"neighbour": type("Module", (), runpy.run_path(folder / "neighbour.py"))}
    exec(source.replace("import neighbour", ""), known)
    return file, known["start"]()


def test_random_edits_that_change_the_result_change_the_name_of_the_compiled_code(tmp_path):
    rng, values, results = random.Random(0), [options[0] for options in CHOICES], {}
    for _ in range(120):
        place = rng.randrange(len(values))
        values[place] = rng.choice(CHOICES[place])
        file, plain = edited(tmp_path, values)
        assert results.setdefault(find_game(load_game(file)).state, plain) == plain, values
    assert 50 < len(results) < 100  # what is unchanged keeps its name


@pytest.mark.parametrize("place", [2, 5, 8], ids=["nesting", "large array", "keyword-only"])
def test_compiled_code_follows_an_edit_as_plain_python_does(tmp_path, place):
    values = [options[0] for options in CHOICES]
    for value in CHOICES[place][:2]:
        values[place] = value
        file, plain = edited(tmp_path, values)
        assert total_of(Table(load_game(file))) == plain


def test_the_stored_hash_is_of_the_code_that_runs_and_not_of_its_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    file = write_game(tmp_path / "game", top="from far_helper import one", set_up="one()")
    codes = []
    for number, is_imported_afresh in ((1, True), (22, False), (22, True)):
        (tmp_path / "far_helper.py").write_text(f"def one():\n    return {number}\n")
        if is_imported_afresh:
            sys.modules.pop("far_helper", None)
        codes.append(find_game(load_game(file)).definition["code"])
    del sys.modules["far_helper"]
    assert codes[2] not in codes[:2]


def test_a_global_that_is_named_like_a_field_is_no_part_of_the_game(tmp_path):
    files = (write_game(tmp_path, top=f"total = {n}", set_up="game.total = 1") for n in (1, 2))
    one, other = (find_game(load_game(file)) for file in files)
    assert (one.state, one.definition) == (other.state, other.definition)


def test_a_package_beside_the_game_is_read_afresh_however_deep(tmp_path):
    (deep := tmp_path / "parts" / "deep").mkdir(parents=True)
    file = write_game(tmp_path, top="from parts.deep.consts import S", set_up="game.total = S")
    states = set()
    for start in (7, 88):
        (deep / "consts.py").write_text(f"S = {start}")
        states.add(find_game(load_game(file)).state)
    assert len(states) == 2


def test_a_worker_refuses_a_game_that_could_not_be_left_for_it(tmp_path):
    load_game(write_game(tmp_path))
    lock = "import threading; LOCK = threading.Lock()"
    load_game(write_game(tmp_path, top=lock, more="check_options=lambda options: LOCK"))
    with pytest.raises(AssertionError, match="could not be left for this process"):
        run_python("import card_envs; card_envs.Table('small')")
    load_game(write_game(tmp_path))


def test_a_comment_or_a_move_compiles_nothing_and_errors_name_the_new_line(tmp_path):
    failing = {"set_up": "game.total = 1 // game.total"}
    compiled = []
    for folder, top in [("here", "# one\n"), ("there", "# one\n# two\n\n")]:
        file = write_game(tmp_path / folder, top=top, **failing)
        line = file.read_text().splitlines().index("def set_up(game):") + 1
        with pytest.raises(CardEnvsError, match=f"{folder}.small.py, line {line}: set_up failed"):
            Table(load_game(file))
        compiled.append(len(loops.deal.signatures))
    assert compiled[0] == compiled[1]


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    def compiled(number):
        function = numba.njit(lambda: number)
        (folder := tmp_path / f"{number:016x}").mkdir(exist_ok=True)
        function.py_func.__module__ = cache.__name__
        function._cache = cache.KernelCache(folder, function.py_func)
        assert function() == number
        return [int(file.parent.name, 16) for file in sorted(tmp_path.glob("*/*.nbc"))]

    (tmp_path / "notes.txt").write_text("not ours")
    compiled(1)
    size = next(tmp_path.glob("*/*.nbc")).stat().st_size
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * size, raising=False)
    assert compiled(2) == compiled(1) == [1, 2]
    assert compiled(3) == [1, 3]
    assert (tmp_path / "notes.txt").exists()


def with_neighbour(folder, start, module="consts"):
    file = write_game(folder, top=f"from {module} import START", set_up="game.total = START")
    neighbour = folder / f"{module.replace('.', '/')}.py"
    neighbour.parent.mkdir(exist_ok=True)
    neighbour.write_text(f"START = {start}\n")
    os.utime(neighbour, (0, 0))  # as if every edit fell in the same second
    return file


@pytest.mark.parametrize("module", ["consts", "parts.consts"])
def test_each_load_reads_the_games_own_neighbours_afresh(tmp_path, monkeypatch, module):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    loads = [("one", 7), ("one", 8), ("other", 7)]
    files = (with_neighbour(tmp_path / folder, start, module) for folder, start in loads)
    assert [total_of(Table(load_game(file))) for file in files] == [7, 8, 7]
    assert module not in sys.modules


def test_a_module_that_the_caller_imported_is_neither_used_nor_disturbed(tmp_path, monkeypatch):
    with_neighbour(tmp_path / "mine", 7, "shared_consts")
    monkeypatch.syspath_prepend(tmp_path / "mine")
    mine = __import__("shared_consts")
    assert total_of(Table(load_game(with_neighbour(tmp_path / "other", 8, "shared_consts")))) == 8
    assert sys.modules.pop("shared_consts") is mine


def starting_at(folder, start):
    return load_game(write_game(folder, top=f"START = {start}", set_up="game.total = START"))


def test_the_latest_rules_stay_in_force_and_older_objects_keep_theirs(tmp_path):
    old = Table(starting_at(tmp_path, 7))
    env, replay = pettingzoo.make("aec", "card_envs/small-v0"), Replay(old, ["left"])
    stored, spec = pickle.dumps(old), pickle.dumps(gymnasium.spec("card_envs/Small-v0"))
    name = load_game(write_game(tmp_path, fields="other = flag()", set_up="game.total = 8"))

    env.reset(options={"position": old.position()})
    copies = [copy.deepcopy(old), pickle.loads(stored), copy.deepcopy(env).table(), replay.table()]
    pickle.loads(spec)
    assert [total_of(table) for table in copies] == [7] * 4
    assert total_of(Table(name)) == 8
    with pytest.raises(CardEnvsError, match="the same rules"):
        card_agents.load("first", name).play_out([old, Table(name)])


CLASSES = """
import enum
from typing import NamedTuple

class Start(NamedTuple):
    total: int

class Step(enum.IntEnum):
    ONE = 1
"""
WITH_CLASSES = {
    "top": "from kinds import Start, Step\nSTART = Start(6)",
    "set_up": "game.total = START.total + Step.ONE.value",
}
WORKERS = """
import json, multiprocessing, sys
import gymnasium, loky, card_envs

def total(_=None):
    return card_envs.Table("small").position()["total"]

def total_by_id():
    return gymnasium.make("card_envs/Small-v0").unwrapped.spec.kwargs["game"] == "small" and total()

if __name__ == "__main__":
    found = {}
    card_envs.load_game(sys.argv[1])
    envs = gymnasium.make_vec(
        "card_envs/Small-v0", 1, vectorization_mode="async", vector_kwargs={"context": "spawn"}
    )
    envs.reset()
    found["gymnasium"] = envs.call("table")[0].position()["total"]
    envs.close()
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        found["pool"] = pool.apply(total_by_id)
        with multiprocessing.get_context("fork").Pool(1) as forked:
            found["loky"] = loky.get_reusable_executor(1).submit(total).result()
            card_envs.load_game(sys.argv[2])
            found["after an edit"] = [pool.apply(total), forked.apply(total)]
    print(json.dumps(found))
"""


@pytest.mark.slow
def test_a_game_reaches_the_workers_of_any_library(tmp_path):
    first = write_game(tmp_path / "first", **WITH_CLASSES)
    (first.parent / "kinds.py").write_text(CLASSES)
    second = write_game(tmp_path / "second", set_up="game.total = 8")
    (tmp_path / "script.py").write_text(WORKERS)
    found = run_python(tmp_path / "script.py", first, second, NUMBA_DISABLE_JIT="1")
    assert found == {"gymnasium": 7, "pool": 7, "loky": 7, "after an edit": [8, 8]}


ALONE = {"NUMBA_DISABLE_JIT": "1", "CARD_ENVS_PARENTS": ""}  # it inherits no game
ON_ANOTHER_MACHINE = """
import pickle, sys, gymnasium
env = gymnasium.make(pickle.load(sys.stdin.buffer))
env.reset()
print(env.unwrapped.table().position()["total"])
"""


def test_a_spec_carries_the_game_with_the_classes_beside_its_file(tmp_path, monkeypatch):
    write_game(tmp_path, **WITH_CLASSES)
    (tmp_path / "kinds.py").write_text(CLASSES)
    monkeypatch.syspath_prepend(tmp_path)
    runpy.run_module("small")
    spec = pickle.dumps(gymnasium.spec("card_envs/Small-v0"))
    del sys.modules["kinds"]
    assert run_python(ON_ANOTHER_MACHINE, given=spec, **ALONE) == 7


@pytest.mark.parametrize(
    "first", ["card_agents", "card_experiments.evaluation", "packaged_bots", "card_envs"]
)
def test_an_installed_game_is_found_whatever_is_imported_first(tmp_path, first):
    top = "from card_agents import Player\nfrom packaged_bots import START"
    write_game(tmp_path, top=top, set_up="game.total = START")
    (tmp_path / "packaged_bots.py").write_text("import card_envs\nSTART = 7\n")
    (about := tmp_path / "mine-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[card_envs.games]\nsmall = small\n")
    script = f"""
import sys, warnings
sys.path.append(sys.argv[1])
warnings.filterwarnings("error", "cannot load")
import {first}, pettingzoo
print(pettingzoo.make("aec", "card_envs/small-v0").table().position()["total"])
"""
    assert run_python(script, tmp_path, **ALONE) == 7


def test_what_cannot_be_hashed_is_never_taken_for_the_same(tmp_path):
    file = write_game(tmp_path, top="ODD = (n for n in ())", set_up="game.total = len(ODD)")
    states = {find_game(load_game(file)).state for _ in range(2)}
    assert len(states) == 2
