"""What a user waits for, in new processes. Any release can run these programs."""

import os
import subprocess
import sys
import tempfile
from importlib import resources
from pathlib import Path

from card_envs import CardEnvsError
from card_experiments.benchmarks.timing import Window

_TIMING = """
import sys, time
start, game, window = time.perf_counter(), sys.argv[1], float(sys.argv[2])
def taken():
    return time.perf_counter() - start
"""
_RATE = """
work()
start, units = time.perf_counter(), 0
while taken() < window:
    units += work()
print(units / taken())
"""

FIRST_MOVE = """
import card_envs
table = card_envs.Table(game)
table.play(table.legal_moves()[0])
print(taken())
"""
FIRST_MATCH = """
from card_experiments import evaluate
evaluate(game, "ppo", "expert", games=1000)
print(taken())
"""
# The first release has only suite 1, and only version 1 of each agent.
REPORT_CARD = """
import inspect
from card_experiments import report_card
suite = {"suite": 1} if "suite" in inspect.signature(report_card).parameters else {}
report_card(game, "greedy", games=2, workers=1, **suite)
start = time.perf_counter()
report_card(game, "greedy", workers=1, **suite)
print(taken())
"""
CHAMPION = """
import card_agents, card_envs
has_versions = hasattr(card_agents, "Player")
champion = card_agents.load("champion" + ":version=1" * has_versions, game)
times = []
for seed in range(3):
    table = card_envs.Table(game, seed=seed)
    while table.to_move is not None:
        start = time.perf_counter()
        move = champion.choose(table)
        if seed and len(table.legal_moves()) > 1:  # the first game is the warm-up
            times.append(taken())
        table.play(move)
print(1000 * sum(times) / len(times))
"""
FIRST_SEARCH = """
import card_agents, card_envs
from card_envs.declaring.game_files import game_named
table = card_envs.Table(game_named(game), seed=0)
table.play(table.legal_moves()[0])
card_agents.load("ismcts", table.game).choose(table)
print(time.process_time())
"""
BATCH = f"""
import card_envs
batch = card_envs.Batch(game, 1024, seed=0)
def work():
    return len(batch.step(batch.random_actions()).to_move)
{_RATE}"""
AEC = f"""
import card_envs, pettingzoo
env = pettingzoo.make("aec", f"card_envs/{{game}}-v0")
def work():
    env.reset(seed=0)
    for moves, agent in enumerate(env.agent_iter(), 1):
        seen, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else seen["action_mask"].argmax())
    return moves
{_RATE}"""


def after_an_edit(seconds: float) -> float:
    """The processor's seconds up to the first search, after an edit to a copy of Hearts."""
    source = resources.files("card_envs.games").joinpath("hearts.py").read_text()
    edited = source.replace("13 * t.count", "12 * t.count")  # the Queen of spades' points
    assert edited != source, "with no edit, this would time a warm cache"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "hearts.py")
        path.write_text(source)
        _figure_of(FIRST_SEARCH, str(path), seconds, None, folder)  # fills the cache
        path.write_text(edited)
        return _figure_of(FIRST_SEARCH, str(path), seconds, None, folder)


def running(program: str, game: str, release: Path | None, *, cold: bool = False) -> Window:
    """The figure that a program prints: with this card-envs, or the checkout `release`."""

    def window(seconds: float) -> float:
        with tempfile.TemporaryDirectory() as empty:
            return _figure_of(program, game, seconds, release, empty if cold else None)

    return window


def _figure_of(
    program: str, game: str, seconds: float, release: Path | None, cache: str | None
) -> float:
    environment = dict(os.environ) | ({"CARD_ENVS_CACHE": cache} if cache else {})
    if release is not None:
        roots = release, release / "agents", release / "experiments"
        environment["PYTHONPATH"] = os.pathsep.join(str(root.resolve()) for root in roots)
    command = [sys.executable, "-P", "-c", _TIMING + program, game, str(seconds)]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    if finished.returncode:
        cause = finished.stderr.strip().rpartition("\n")[2]
        raise CardEnvsError(f"a timed program failed with {release or 'this release'}: {cause}")
    return float(finished.stdout)
