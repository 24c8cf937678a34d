"""What is timed of one of our games, through the public interface wherever there is one.

Each function takes the game and a window's length, and gives its windows by their figures' keys.
"""

import functools
import random
import tempfile
import time

import numpy as np
import pettingzoo

import card_agents
from card_agents.search.ismcts import SearchAgent
from card_envs import Batch, Table
from card_envs.engine.threads import split_rows
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, games_of
from card_experiments import train
from card_experiments.benchmarks.timing import (
    Figures,
    Subject,
    Window,
    Work,
    aec_game,
    fastest,
    timed,
)
from card_experiments.equilibria.solving import Solver
from card_experiments.equilibria.tree import build_tree

BATCH_SIZES = (128, 256, 512, 1024, 2048, 4096, 8192)
LARGE_BATCH = 32_768
DTYPES = {"": "float32", "uint8_": "uint8"}  # by the prefix of their figures
SIMULATIONS, CFR_ITERATIONS = 1000, 300
SEARCHED_MOVE = {"leduc": 0, "hearts": -26}  # as an index into a game's moves; the peers' too
TRAINING_STEPS = 4_000_000  # for each second that a window lasts


def _stepping(batch: Batch, *, reusing: bool = False) -> Work:
    out = batch.reset() if reusing else None

    def work() -> int:
        batch.step(batch.random_actions(), out=out)
        return len(batch)

    return work


def _clearing(batch: Batch, threads: int = 1) -> Work:
    """The limit that memory sets: merely filling a step's arrays."""
    step = batch.reset()

    def clear(start: int, stop: int) -> None:
        step.observation[start:stop].view(np.uint8).fill(0)
        step.action_mask[start:stop].fill(0)

    def work() -> int:
        split_rows(clear, len(batch), threads)
        return len(batch)

    return work


def batches(game: str, seconds: float) -> Subject:
    """One core, with fresh arrays at each step."""
    step, windows = Batch(game, 1).reset(), {}
    sizes: Figures = {"features": step.observation.shape[1], "actions": step.action_mask.shape[1]}
    for prefix, dtype in DTYPES.items():
        of_size = {size: Batch(game, size, seed=0, dtype=dtype) for size in BATCH_SIZES}
        stepping = {size: _stepping(batch) for size, batch in of_size.items()}
        size = sizes[f"{prefix}batch"] = fastest(stepping.__getitem__, BATCH_SIZES, seconds)
        windows[f"{prefix}rate"] = timed(stepping[size])
        windows[f"{prefix}limit"] = timed(_clearing(of_size[size]))
    return Subject(windows, sizes)


def threads(game: str, seconds: float) -> Subject:
    windows = {}
    for count, name in ((1, "one"), (2, "rate")):
        for prefix, dtype in DTYPES.items():
            batch = Batch(game, LARGE_BATCH, seed=0, dtype=dtype, threads=count)
            windows[prefix + name] = timed(_stepping(batch, reusing=True))
        windows[f"fill_{name}"] = timed(_clearing(Batch(game, LARGE_BATCH), count))
    return Subject(windows, {"batch": LARGE_BATCH})


def million_games(game: str, seconds: float) -> Subject:
    smaller, larger = (Batch(game, size, seed=0) for size in (100_000, 1_000_000))
    kept = *vars(larger).values(), games_of(larger).states
    state = sum(array.nbytes for array in kept if isinstance(array, np.ndarray)) / len(larger)
    named = {"rate": larger, "tenth": smaller}.items()
    return Subject({name: timed(_stepping(b, reusing=True)) for name, b in named}, {"bytes": state})


def aec(game: str, seconds: float) -> Subject:
    env = pettingzoo.make("aec", f"card_envs/{game}-v0")
    env.reset(seed=0)
    return Subject({"rate": timed(functools.partial(aec_game, env))}, {})


def search(game: str, seconds: float) -> Subject:
    """Simulations a second of `ismcts`, which is not allowed to stop early."""
    games = GameArray.joined([games_of(_searched_position(game, seed)) for seed in range(16)])
    simulations = SIMULATIONS * len(games)

    def moves_simulated(settings: str) -> Work:
        agent = card_agents.load(f"ismcts:simulations={SIMULATIONS}{settings}", game)
        assert isinstance(agent, SearchAgent)
        return lambda: agent.search(games, games.rows, games.rows, hurry=False)[2]

    def simulating(search_all: Work) -> Window:
        def work() -> int:
            search_all()
            return simulations

        return timed(work)

    at_random, guided = moves_simulated(",rollouts=random"), moves_simulated("")
    windows = {"rate": simulating(at_random), "default_rate": simulating(guided)}
    return Subject(windows, {"moves_each": at_random() / simulations})


def _searched_position(game: str, seed: int) -> Table:
    """The first real choice from a point in a game: by default, half way through one of `greedy`.

    In Leduc and Hearts the point is that of the peer's searches, after random moves as theirs are.
    """
    has_greedy = game not in SEARCHED_MOVE and "greedy" in card_agents.names(game)
    greedy, chance = has_greedy and card_agents.load("greedy", game), random.Random(seed)
    table, tables = Table(game, seed=seed), []
    while table.to_move is not None:
        tables.append(table.copy())
        table.play(greedy.choose(table) if greedy else chance.choice(table.legal_moves()))
    later = tables[SEARCHED_MOVE.get(game, len(tables) // 2) :]
    return next((table for table in later if len(table.legal_moves()) > 1), tables[0])


def cfr(game: str, seconds: float) -> Subject:
    """Iterations a second. As for the peers, building the tree is not timed."""
    tree = build_tree(Ruleset(game, {}))

    def solve() -> int:
        Solver(tree).iterate(CFR_ITERATIONS)
        return CFR_ITERATIONS

    return Subject({"rate": timed(solve)}, {})


def training(game: str, seconds: float) -> Subject:
    return Subject({"rate": _training(game, 1)}, {})


def training_cores(game: str, seconds: float) -> Subject:
    return Subject({"one": _training(game, 1), "rate": _training(game, 2)}, {})


def _training(game: str, threads: int) -> Window:
    """A shortened default run, from building the model to saving and scoring the agent."""
    run = functools.partial(train, game, settings={"threads": threads}, progress=False)
    run(steps=1)

    def window(seconds: float) -> float:
        with tempfile.TemporaryDirectory() as folder:
            start, steps = time.perf_counter(), max(int(TRAINING_STEPS * seconds), 1)
            return run(steps=steps, out=folder).num_timesteps / (time.perf_counter() - start)

    return window
