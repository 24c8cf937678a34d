"""After stepping on threads, a fork, a spawned process and other threads get the same games."""

import dataclasses
import hashlib
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from card_envs import Batch
from tests.card_envs.playouts import GAMES

PATIENCE = 300  # seconds: a hang fails instead of blocking the run


def digest_of_play(batch):
    digest = hashlib.sha256()
    for _ in range(100):
        for array in dataclasses.astuple(batch.step(batch.random_actions())):
            digest.update(array)
    return digest.hexdigest()


def new_batches():
    return [Batch(game, 64, seed=0, threads=2) for game in GAMES]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_plays_the_same_games(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    expected = [digest_of_play(batch) for batch in new_batches()]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(digest_of_play, new_batches()).get(PATIENCE) == expected


def test_threads_with_a_batch_each_play_the_same_games():
    expected = [digest_of_play(batch) for batch in new_batches()]
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(digest_of_play, new_batches() + new_batches(), timeout=PATIENCE)
        assert list(found) == expected * 2
