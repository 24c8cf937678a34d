"""Version 2 of each agent that has one plays as it did when it shipped.

Run as a module then, this wrote the samples of that play, and of version 2 of the checkpoint.
"""

import shutil
import tempfile
from pathlib import Path

import pytest

import card_agents
from card_envs import Table
from card_experiments import train
from tests.release.pins import SAMPLES, read_sample, write_sample
from tests.release.test_agent_versions import RULES, play_digest

PLAY = "agents-v2-play.json"
SETTINGS = {"expert": ":version=2", "ppo": ":version=2", "champion": ":version=2,simulations=24"}


def play(game, name):
    return {
        label: play_digest(game, name, options, SETTINGS[name])
        for label, options in RULES[game].items()
    }


@pytest.mark.parametrize("name", SETTINGS)
def test_version_2_plays_as_it_did(game, name):
    assert play(game, name) == read_sample(PLAY)[game][name]


def write_checkpoint(game):
    with tempfile.TemporaryDirectory() as folder:
        small = {"games": 64, "rollout": 4, "width": 8, "move_width": 4}
        train(game, opponent="self", draw="hand_size", steps=8192, settings=small, out=folder)
        path = SAMPLES / f"checkpoint-v2-{game}.safetensors"
        shutil.copyfile(Path(folder, "agent.safetensors"), path)
    agent, table, cases = card_agents.load(path, game), Table(game, seed=1), []
    for move in range(21):
        if move % 10 == 0:
            figures = {"probabilities": agent.probabilities(table), "value": agent.value(table)}
            cases.append({"position": table.position(), **figures})
        table.play(card_agents.load("greedy", game).choose(table))
    write_sample(f"checkpoint-v2-{game}.json", cases)


if __name__ == "__main__":
    write_sample(PLAY, {game: {name: play(game, name) for name in SETTINGS} for game in RULES})
    for game in RULES:
        write_checkpoint(game)
