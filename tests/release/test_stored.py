"""What a user of release 0.1.0 saved from training still opens, whole.

Run as a module on that release, this wrote the samples, apart from the TOML recipe.
"""

import io
import json
import shutil
import tempfile
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import card_agents
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch
from card_experiments import evaluate, train
from tests.release.pins import SAMPLES, assert_kept, digest, plain, read_sample, write_sample
from tests.release.program_0_1 import GAMES, TINY, greedy_game

PREDICTIONS = "model-0.1-predictions.json"
RUN_SETTINGS, RECIPE, RECIPE_SETTINGS = "settings-0.1.json", "recipe-0.1.toml", "recipe-0.1.json"
STEPS = 64


def model_path(game):
    return SAMPLES / f"model-0.1-{game}.zip"


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().numpy()


def predictions(model, game):
    batch = Batch(game, 8, seed=1, encoding="moves")
    for _ in range(21):
        step = batch.step(batch.random_actions())
    observations, masks = torch.as_tensor(step.observation), step.action_mask
    actions, _ = model.predict(step.observation, action_masks=masks, deterministic=True)
    with torch.no_grad():
        values, log_probabilities, _ = model.policy.evaluate_actions(
            observations, torch.as_tensor(actions), masks
        )
    agent = card_agents.load(model, game)
    return {
        "weights": digest(weights(model)),
        "steps": model.num_timesteps,
        "actions": actions,
        "values": values.flatten(),
        "log_probabilities": log_probabilities,
        "moves": [agent.choose(table) for table in greedy_game(game)[0][:40:4]],
    }


def test_a_saved_model_predicts_as_it_did(game):
    model = MaskablePPO.load(model_path(game), device="cpu")
    assert_kept(read_sample(PREDICTIONS)[game], plain(predictions(model, game)))
    assert evaluate(game, model, "random", games=2).games == 2


def test_a_saved_model_learns_on(game):
    envs = CardVecEnv(game, TINY["games"], opponent="random", encoding="moves", seed=0)
    model = MaskablePPO.load(model_path(game), envs, device="cpu")
    before, steps = weights(model), model.num_timesteps
    model.learn(STEPS, reset_num_timesteps=False)
    assert model.num_timesteps == steps + STEPS
    assert np.isfinite(weights(model)).all() and (weights(model) != before).any()


@pytest.mark.parametrize(
    ("recipe", "settings"), [(RUN_SETTINGS, RUN_SETTINGS), (RECIPE, RECIPE_SETTINGS)]
)
def test_a_recipe_sets_up_the_run_that_it_did(cli, tmp_path, recipe, settings):
    stored = read_sample(settings)
    stored["settings"]["steps"] = STEPS // 2
    flags = ("--steps", STEPS // 2, "--games", 6, "--out", tmp_path / "run")
    finished = cli("train", stored["game"], "--recipe", SAMPLES / recipe, *flags)
    assert finished.code == 0, finished.err
    assert_kept(stored, json.loads((tmp_path / "run" / "settings.json").read_text()))


def save_model(model, path):
    """Stable-Baselines3's file, less its optional description of the operating system."""
    whole = io.BytesIO()
    model.save(whole)
    with zipfile.ZipFile(whole) as saved, zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as out:
        for name in saved.namelist():
            if name != "system_info.txt":
                out.writestr(name, saved.read(name))


if __name__ == "__main__":
    models = {game: train(game, steps=256, seed=1, settings=TINY) for game in GAMES}
    write_sample(PREDICTIONS, {game: predictions(models[game], game) for game in GAMES})
    for game in GAMES:
        save_model(models[game], model_path(game))
    with tempfile.TemporaryDirectory() as folder:
        run = {"opponent": "builder", "seed": 5, "settings": {**TINY, "entropy": 0.05}}
        train("survive", steps=STEPS, out=f"{folder}/a", players=3, preset="same_suit", **run)
        shutil.copyfile(Path(folder, "a", "settings.json"), SAMPLES / RUN_SETTINGS)
        run = tomllib.loads((SAMPLES / RECIPE).read_text())
        options = run.pop("rules")
        train(steps=STEPS, out=f"{folder}/b", **run, **options)
        shutil.copyfile(Path(folder, "b", "settings.json"), SAMPLES / RECIPE_SETTINGS)
