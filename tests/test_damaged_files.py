"""Every binary format that we write gives the same contents after damage, or a clear error."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import card_agents
from card_agents.networks.checkpoint import read_checkpoint
from card_envs import CardEnvsError
from card_experiments.analysis import Recording, record
from card_experiments.training.folder import RunFolder
from card_experiments.training.recipes import check_request
from tests.damage import damaged_copies

SAMPLES = Path(__file__).parent / "samples"


def count_refusals(path, check_contents):
    check_contents()
    refusals = 0
    for copy in damaged_copies(path.read_bytes()):
        path.write_bytes(copy)
        try:
            check_contents()
        except CardEnvsError as error:
            assert path.name in str(error) and "\n" not in str(error)
            refusals += 1
    return refusals


@pytest.mark.parametrize("name", ["games.parquet", "moves.parquet"])
def test_a_recording(tmp_path, name):
    whole = record("survive", "random", games=2, out=tmp_path / "whole")
    folder = shutil.copytree(tmp_path / "whole", tmp_path / "damaged")

    def check_contents():
        found = Recording.load(folder)
        assert (found.rules, found.agents) == (whole.rules, whole.agents)
        pd.testing.assert_frame_equal(found.games, whole.games)
        pd.testing.assert_frame_equal(found.moves, whole.moves)

    assert count_refusals(folder / name, check_contents) > 200


def test_a_checkpoint(tmp_path):
    whole, path = read_checkpoint(SAMPLES / "checkpoint-v1-survive.safetensors"), tmp_path / "agent"
    whole.save(path)

    def check_contents():
        found = read_checkpoint(path)
        assert (found.rules, found.training) == (whole.rules, whole.training)
        assert found.weights.tensors.keys() == whole.weights.tensors.keys()
        assert all((found.weights.tensors[k] == t).all() for k, t in whole.weights.tensors.items())

    assert count_refusals(path, check_contents) > 200


def test_the_state_that_a_run_resumes_from(tmp_path):
    folder, recipe = RunFolder(tmp_path), check_request({"game": "survive"})
    tensors, logbook = {"network/bias": np.arange(500.0)}, {"steps": 1234, "curve": []}
    folder.save(recipe, b"the agent", tensors, logbook)

    def check_contents():
        np.testing.assert_equal(folder.read_state(recipe), (tensors, logbook))

    assert count_refusals(folder.state, check_contents) > 200


def test_a_strategy(kuhn, tmp_path):
    path = Path(shutil.copy(SAMPLES / "strategy-v1-kuhn.safetensors", tmp_path))
    whole = card_agents.load(path, kuhn).table

    def check_contents():
        np.testing.assert_equal(card_agents.load(path, kuhn).table, whole)

    assert count_refusals(path, check_contents) > 200
