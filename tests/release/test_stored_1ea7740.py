"""What a user of release 1ea7740 saved from training still opens, whole.

Run as a module on that release, this wrote the samples, apart from the TOML recipe.
"""

import json
import shutil
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import card_agents
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, Table
from card_experiments import train
from card_experiments.cli.app import main
from tests.release.pins import SAMPLES, assert_kept, digest, plain, read_sample, write_sample
from tests.release.program_0_1 import TINY
from tests.release.program_1ea7740 import FILES, VARIANTS, load, picked_game
from tests.release.test_stored import STEPS, save_model, weights

PREDICTIONS, CHECKPOINT_PLAY = "model-1ea7740-predictions.json", "checkpoint-1ea7740-play.json"
RECIPE = "recipe-1ea7740.toml"
MODELS = {
    "survive": {"opponent": "self", "draw": "hand_size"},
    "supply": {"opponent": "greedy"},
    "tricks": {"opponent": "league", "draw": "misere"},
}
ENCODINGS = {"survive": "moves:version=2", "supply": "moves", "tricks": "moves"}
CHECKPOINTS = {"leduc": {}, "tricks": {"draw": "all"}}


def predictions(model, game):
    batch = Batch(game, 8, seed=1, encoding=ENCODINGS[game])
    for _ in range(21):
        step = batch.step(batch.random_actions())
    actions, _ = model.predict(step.observation, action_masks=step.action_mask, deterministic=True)
    values = model.policy.predict_values(model.policy.obs_to_tensor(step.observation)[0])
    return {
        "weights": digest(weights(model)),
        "steps": model.num_timesteps,
        "actions": actions,
        "values": values.detach().flatten(),
        "as an agent": card_agents.load(model, game).act(batch),
    }


def play(game):
    agent = card_agents.load(SAMPLES / f"checkpoint-1ea7740-{game}.safetensors", game)
    tables = [t for rules in VARIANTS.get(game, [{}]) for t in picked_game(game, **rules)[0][:-1]]
    return [[agent.choose(t), agent.probabilities(t), agent.value(t)] for t in tables[:20]]


@pytest.mark.parametrize("game", MODELS)
def test_a_saved_model_predicts_as_it_did_and_learns_on(game):
    envs = CardVecEnv(load(game), 8, opponent="random", encoding=ENCODINGS[game], seed=0)
    model = MaskablePPO.load(SAMPLES / f"model-1ea7740-{game}.zip", envs, device="cpu")
    assert_kept(read_sample(PREDICTIONS)[game], plain(predictions(model, game)))
    before, steps = weights(model), model.num_timesteps
    model.learn(STEPS, reset_num_timesteps=False)
    assert model.num_timesteps == steps + STEPS
    assert np.isfinite(weights(model)).all() and (weights(model) != before).any()


@pytest.mark.parametrize("game", CHECKPOINTS)
def test_a_checkpoint_of_a_users_game_plays_as_it_did_and_starts_a_run(game, tmp_path):
    with warnings.catch_warnings(action="error"):
        assert_kept(read_sample(CHECKPOINT_PLAY)[game], plain(play(load(game))))
    path, table = SAMPLES / f"checkpoint-1ea7740-{game}.safetensors", Table(game, seed=1)
    still = {**TINY, "learning_rate": 1e-9, "final_learning_rate": 1e-9}
    train(game, init=path, steps=STEPS, settings=still, out=tmp_path, progress=False)
    old, new = (card_agents.load(agent, game).value(table) for agent in (path, tmp_path))
    assert new == pytest.approx(old, abs=1e-4)


@pytest.mark.parametrize(
    ("recipe", "game"),
    [
        (RECIPE, "survive"),
        ("settings-1ea7740-survive.json", "survive"),
        ("settings-1ea7740-tricks.json", "tricks"),
    ],
)
def test_a_recipe_sets_up_the_run_that_it_did(cli, tmp_path, recipe, game):
    flags = ("--recipe", SAMPLES / recipe, "--steps", STEPS, "--games", 6, "--out", tmp_path)
    finished = cli("train", FILES.get(game, game), *flags)
    assert finished.code == 0, finished.err
    written = json.loads((tmp_path / "settings.json").read_text())
    assert_kept(read_sample(f"settings-1ea7740-{game}.json"), written)


def write_samples(folder):
    small = {"settings": TINY, "seed": 1, "progress": False}
    models = {game: train(load(game), steps=256, **run, **small) for game, run in MODELS.items()}
    write_sample(PREDICTIONS, {game: predictions(model, game) for game, model in models.items()})
    for game, model in models.items():
        save_model(model, SAMPLES / f"model-1ea7740-{game}.zip")
    for game, run in CHECKPOINTS.items():
        train(load(game), steps=8192, out=folder / game, **run, **small)
        sample = SAMPLES / f"checkpoint-1ea7740-{game}.safetensors"
        shutil.copyfile(folder / game / "agent.safetensors", sample)
    write_sample(CHECKPOINT_PLAY, {game: play(game) for game in CHECKPOINTS})

    train("tricks", steps=STEPS, draw="misere", preset="long", out=folder / "own", **small)
    shutil.copyfile(folder / "own" / "settings.json", SAMPLES / "settings-1ea7740-tricks.json")
    flags = ("--recipe", SAMPLES / RECIPE, "--steps", STEPS, "--games", 6, "--out", folder / "run")
    with pytest.raises(SystemExit):
        main(["train", "survive", *map(str, flags)])
    shutil.copyfile(folder / "run" / "settings.json", SAMPLES / "settings-1ea7740-survive.json")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_samples(Path(scratch))
