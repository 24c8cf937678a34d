"""Our own figures for one game, through the public interface wherever there is one."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pettingzoo

import card_agents
from card_agents.search.ismcts import SearchAgent
from card_envs import Batch, Table
from card_envs.seam import GameArray, games_of
from card_experiments.benchmarks.timing import WINDOWS, Figures, Work, aec_game, rate, rates
from card_experiments.training.api import train

BATCH_SIZES = (512, 1024, 2048, 4096, 8192)
LARGE_BATCH = 32_768
SIMULATIONS = 1000
TRAINING_STEPS = 500_000  # for each second that a window lasts


def _stepping(batch: Batch, *, reusing: bool = False) -> Work:
    out = batch.reset() if reusing else None

    def work() -> int:
        batch.step(batch.random_actions(), out=out)
        return len(batch)

    return work


def batch_rates(game: str, seconds: float) -> Figures:
    """One core, with fresh arrays at each step."""
    step = Batch(game, 1).reset()
    sizes = {"features": step.observation.shape[1], "actions": step.action_mask.shape[1]}
    return sizes | _for_each_type(_best_batch, game, seconds)


def _for_each_type(
    measure: Callable[[str, str, float], Figures], game: str, seconds: float
) -> Figures:
    floats, whole = (measure(game, dtype, seconds) for dtype in ("float32", "uint8"))
    return floats | {f"uint8_{key}": figure for key, figure in whole.items()}


def _best_batch(game: str, dtype: str, seconds: float) -> Figures:
    """The limit is the rate of merely clearing the output rows."""
    batches = [Batch(game, size, seed=0, dtype=dtype) for size in BATCH_SIZES]
    found = dict(zip(BATCH_SIZES, rates([*map(_stepping, batches)], seconds), strict=True))
    best = max(found, key=lambda size: found[size])
    step = Batch(game, best, dtype=dtype).reset()

    def clear() -> int:
        step.observation.view(np.uint8).fill(0)
        step.action_mask.fill(0)
        return best

    return {
        "rate": found[best],
        "batch": best,
        "rate_at_1024": found[1024],
        "share_of_limit": found[best] / rate(clear, seconds),
    }


def thread_rates(game: str, seconds: float) -> Figures:
    return _for_each_type(_two_threads, game, seconds)


def _two_threads(game: str, dtype: str, seconds: float) -> Figures:
    batches = [Batch(game, LARGE_BATCH, seed=0, dtype=dtype, threads=n) for n in (1, 2)]
    one, two = rates([_stepping(batch, reusing=True) for batch in batches], seconds)
    return {"rate": two, "speed_up": two / one, "batch": LARGE_BATCH}


def million_games(game: str, seconds: float) -> Figures:
    batches = [Batch(game, size, seed=0) for size in (100_000, 1_000_000)]
    smaller, larger = rates([_stepping(batch, reusing=True) for batch in batches], seconds)
    kept = *vars(batches[1]).values(), games_of(batches[1]).states
    arrays = [value for value in kept if isinstance(value, np.ndarray)]
    state = sum(array.nbytes for array in arrays) / len(batches[1])
    return {"rate": larger, "slow_down": smaller / larger, "bytes": state}


def aec_rate(game: str, seconds: float) -> Figures:
    env = pettingzoo.make("aec", f"card_envs/{game}-v0")
    env.reset(seed=0)
    return {"rate": rate(functools.partial(aec_game, env), seconds)}


def search_rates(game: str, seconds: float) -> Figures:
    """From positions half way through games of `greedy` against itself."""
    tables = [_half_way(game, seed) for seed in range(16)]
    games = GameArray.joined([games_of(table) for table in tables])
    rows = games.rows
    figures: Figures = {}
    for prefix, rollouts in (("", ",rollouts=random"), ("default_", "")):
        agent = card_agents.load(f"ismcts:simulations={SIMULATIONS}{rollouts}", game)
        assert isinstance(agent, SearchAgent)
        search = functools.partial(agent.search, games, rows, rows, hurry=False)
        moves_each = search()[2] / (SIMULATIONS * len(rows))
        moves = rate(lambda search=search: search()[2], seconds)  # type: ignore[misc]
        figures |= {f"{prefix}rate": moves / moves_each, f"{prefix}moves": moves}
    return figures


def _half_way(game: str, seed: int) -> Table:
    table, greedy, history = Table(game, seed=seed), card_agents.load("greedy", game), []
    while table.to_move is not None:
        history.append(table.copy())
        table.play(greedy.choose(table))
    return next(table for table in history[len(history) // 2 :] if len(table.legal_moves()) > 1)


def training_rate(game: str, seconds: float) -> Figures:
    """A shortened default run, from building the model to saving the agent and its curve."""
    train(game, steps=1, progress=False)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        model = train(game, steps=max(int(TRAINING_STEPS * seconds), 1), out=folder, progress=False)
        return {"rate": model.num_timesteps / (time.perf_counter() - start)}


def start_up(game: str, seconds: float) -> Figures:
    """Seconds from `import card_envs` to the end of the first move, in a new process."""
    program = (
        "import time; start = time.perf_counter(); import card_envs;"
        f"table = card_envs.Table({game!r}); table.play(table.legal_moves()[0]);"
        "print(time.perf_counter() - start)"
    )
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "CARD_ENVS_CACHE": cache}
        cold, *warm = (
            float(subprocess.check_output([sys.executable, "-c", program], env=environment))
            for _ in range(1 + WINDOWS)
        )
    return {"cold": cold, "warm": statistics.median(warm)}
