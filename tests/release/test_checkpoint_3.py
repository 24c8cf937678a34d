"""Checkpoints of version 3 play as they did. Run as a module then, this wrote the samples."""

import shutil
import tempfile
import warnings
from pathlib import Path

import pytest

import card_agents
from card_experiments import train
from tests.release.pins import SAMPLES, assert_kept, plain, read_sample, write_sample
from tests.release.program_1ea7740 import load, picked_game
from tests.samples.checkpoint_v3_network import Listener

PLAY = "checkpoint-v3-tricks-play.json"
RUNS = {
    "built-in": {"draw": "misere", "settings": {"games": 8, "width": 8, "move_width": 4}},
    "listener": {"network": Listener, "settings": {"games": 8, "gamma": 0.9}},
}


def path_of(kind):
    return SAMPLES / f"checkpoint-v3-tricks-{kind}.safetensors"


def play(kind):
    agent = card_agents.load(path_of(kind), load("tricks"), network=RUNS[kind].get("network"))
    tables = picked_game("tricks")[0][:-1]
    return [[agent.choose(t), agent.probabilities(t), agent.value(t)] for t in tables]


@pytest.mark.parametrize("kind", RUNS)
def test_a_checkpoint_of_version_3_plays_as_it_did(kind):
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert_kept(read_sample(PLAY)[kind], plain(play(kind)))


if __name__ == "__main__":
    for kind, run in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            train(load("tricks"), opponent="random", steps=4096, out=folder, **run)
            shutil.copyfile(Path(folder, "agent.safetensors"), path_of(kind))
    write_sample(PLAY, {kind: play(kind) for kind in RUNS})
