import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

import card_agents
from card_agents.networks.agent import NetworkAgent
from card_agents.networks.checkpoint import Checkpoint, parse_tensors, read_checkpoint
from card_agents.sb3_env import CardVecEnv
from card_envs import CardEnvsError, Table
from card_envs.ruleset import Ruleset
from card_experiments import evaluate, train
from card_experiments.training.env import Episodes
from card_experiments.training.matchmaking import League
from card_experiments.training.recipes import check_request, read_request
from tests.positions import survive_position

RECIPES = Path(__file__).parents[3] / "experiments" / "recipes"
SMALL = {"games": 32, "rollout": 8}
TINY = ("--set", "games=32", "--set", "rollout=8", "--steps", "1024", "--games", "12")


def weights_of(model):
    return torch.cat([parameter.flatten() for parameter in model.policy.parameters()])


@pytest.mark.slow
def test_a_short_run_beats_random_beyond_doubt(game):
    model = train(game, opponent="random", steps=60_000, settings={"games": 128}, progress=False)
    assert isinstance(model, MaskablePPO)
    assert evaluate(game, model, "random", games=400, workers=1).low > 0.8


def test_the_seed_alone_decides_a_run():
    def run(seed):
        for scramble in (random.seed, np.random.seed, torch.manual_seed):
            scramble(time.time_ns() % 2**32)
        return weights_of(train("supply", steps=512, seed=seed, settings=SMALL, progress=False))

    assert torch.equal(run(1), run(1))
    assert not torch.equal(run(1), run(2))


def test_the_model_saves_loads_and_learns_on_as_any_other(tmp_path):
    model = train("supply", steps=256, settings=SMALL, progress=False)
    model.save(tmp_path / "model.zip")
    loaded = MaskablePPO.load(tmp_path / "model.zip", model.env)
    assert torch.equal(weights_of(loaded), weights_of(model))
    assert not torch.equal(weights_of(loaded.learn(256)), weights_of(model))


def test_the_command_leaves_a_whole_run_and_never_overwrites_it_unasked(cli, tmp_path):
    result = cli("train", "survive", "--out", tmp_path, *TINY, "--json").json()
    assert (result["steps"], result["games"]) == (1024, 12)
    assert read_checkpoint(result["checkpoint"]).training["settings"]["games"] == 32
    assert json.loads((tmp_path / "settings.json").read_text())["opponent"] == "greedy"
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert list((tmp_path / "tensorboard").glob("events.*"))

    first = (tmp_path / "agent.safetensors").read_bytes()
    (tmp_path / "notes.txt").write_text("mine")
    assert "already holds a run" in cli("train", "survive", "--out", tmp_path, *TINY).err
    assert (
        "gredy"
        in cli("train", "survive", "--out", tmp_path, "--overwrite", "--opponent", "gredy").err
    )
    assert (tmp_path / "agent.safetensors").read_bytes() == first
    assert cli("train", "survive", "--out", tmp_path, "--overwrite", "--seed", 1, *TINY).code == 0
    assert (tmp_path / "agent.safetensors").read_bytes() != first
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_runs_without_a_folder_are_numbered_and_the_last_resumes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        assert cli("train", "supply", *TINY).code == 0
    resumed = cli("train", "supply", "--resume", "--steps", 2048, "--games", 2, "--json").json()
    assert Path(resumed["checkpoint"]).parent == Path("runs/supply-2")
    assert resumed["steps"] == 2048
    refusal = cli("train", "supply", "--resume", "--rule", "health=9", "--set", "width=8").err
    assert "cannot change the rules, width" in refusal


@pytest.mark.parametrize(
    "stop", [pytest.param(signal.SIGINT, marks=pytest.mark.slow), signal.SIGKILL]
)
def test_a_stopped_run_goes_on_from_where_it_saved(cli, tmp_path, stop):
    command = [
        "train",
        "supply",
        "--out",
        str(tmp_path),
        "--set",
        "games=64",
        "--steps",
        "999999999",
    ]
    ready = tmp_path / "agent.safetensors"
    with subprocess.Popen(
        [sys.executable, "-m", "card_experiments", *command], stderr=subprocess.PIPE, text=True
    ) as process:
        while not ready.exists() and process.poll() is None:
            time.sleep(0.1)
        saved = read_checkpoint(tmp_path).training["steps"]
        time.sleep(1)
        process.send_signal(stop)
        messages = process.communicate()[1]
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "--resume" in messages
        assert "Traceback" not in messages
        assert read_checkpoint(tmp_path).training["steps"] > saved

    before = read_checkpoint(tmp_path)
    target = before.training["steps"] + 1024
    resumed = cli(
        "train", "supply", "--out", tmp_path, "--resume", "--steps", target, "--games", 2, "--json"
    )
    assert resumed.json()["steps"] == target
    old, new = (c.weights.tensors["move2.weight"] for c in (before, read_checkpoint(tmp_path)))
    assert 0 < np.abs(new - old).max() < 0.05


def test_a_league_of_four_players_resumes_with_its_pool(tmp_path):
    def pool():
        tensors, _ = parse_tensors((tmp_path / "resume.safetensors").read_bytes())
        return {name: t for name, t in tensors.items() if name.startswith("snapshot")}

    settings = {**SMALL, "snapshot_every": 2}
    train("survive", opponent="league", players=4, steps=768, settings=settings, out=tmp_path)
    before = pool()
    train("survive", steps=1536, out=tmp_path, resume=True)
    after = pool()
    assert 0 < len(before) < len(after)
    assert all(np.array_equal(after[name], tensor) for name, tensor in before.items())


def test_a_league_favours_the_opponents_that_the_learner_does_worst_against():
    two = {"snapshots": 2}
    league = League(check_request({"game": "supply", "opponent": "league", "settings": two}))
    bots = len(league.mix(None).opponents)
    easy, hard, newest = (
        card_agents.load("ppo:version=1", "supply").checkpoints[n].weights for n in (0, 1, 0)
    )
    league.admit(hard)
    league.admit(easy)
    met, scores = np.repeat([bots, bots + 1], 900), np.repeat([0.0, 1.0], 900)
    league.report(Episodes(met, met, met, scores, scores, met, met < 0, scores))
    weights = league.mix(None).weights
    assert (weights.argmax(), weights.argmin()) == (bots, bots + 1)
    league.admit(newest)
    assert league.scores[bots] < league.scores[bots + 1] == 0.5


def test_seeds_and_settings_fan_out_to_the_same_agents_as_single_runs(cli, tmp_path):
    flags = ("--seeds", 2, "--vary", "width=8,16", "--workers", 1, "--json")
    runs = cli("train", "supply", "--out", tmp_path / "all", *TINY, *flags).json()["runs"]
    assert len({run["agent"]["sha256"] for run in runs}) == 4
    cli("train", "supply", "--out", tmp_path / "one", *TINY, "--seed", 1, "--set", "width=16")
    assert (
        read_checkpoint(tmp_path / "all" / "width-16_seed-1").sha256
        == read_checkpoint(tmp_path / "one").sha256
    )


def test_a_time_limit_ends_a_run():
    model = train("supply", steps=10**12, settings={**SMALL, "minutes": 0.005}, progress=False)
    assert model.num_timesteps < 10**7


@pytest.mark.parametrize("path", sorted(RECIPES.glob("ppo*.toml")), ids=lambda path: path.stem)
def test_each_shipped_network_was_made_by_its_recipe(path, monkeypatch):
    monkeypatch.chdir(RECIPES.parents[1])
    recipe = check_request(read_request(path), is_under_way="hanabi" in path.name)  # no recording
    version = 2 if path.name.startswith("ppo2") else 1
    agent = card_agents.load(f"ppo:version={version}", recipe.rules.game.name)
    [shipped] = [c for c in agent.checkpoints if (c.rules, c.drawn) == (recipe.rules, recipe.drawn)]
    described = recipe.to_json()
    assert all(
        shipped.training.get(key) == described.get(key) for key in ("opponent", "seed", "init")
    )
    assert shipped.training["settings"].items() <= described["settings"].items()


def test_a_recipe_takes_whole_numbers_as_people_write_them_and_no_name_twice(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text('game = "supply"\n[rules]\nhealth = 20.0\n[settings]\nsteps = 1e6')
    recipe = check_request(read_request(path))
    assert (recipe.rules["health"], recipe.settings.steps) == (20, 10**6)
    for table in ("[rules]\nhealth = 9\nHealth = 8", "[settings]\nwidth = 9\nWidth = 8"):
        path.write_text(f'game = "supply"\n{table}')
        with pytest.raises(CardEnvsError, match="twice"):
            read_request(path)


def test_a_run_leaves_the_callers_generators_alone(tmp_path):
    def draws(work):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(3)
        work()
        return random.random(), np.random.random(), torch.rand(1).item()

    run = {"opponent": "league", "steps": 256, "settings": SMALL, "out": tmp_path, "device": "auto"}
    assert draws(lambda: train("supply", **run)) == draws(lambda: None)


@pytest.mark.parametrize("rollout", [1, 8])
def test_the_model_learns_on_in_a_single_environment(tmp_path, rollout):
    train("supply", steps=64, settings={**SMALL, "rollout": rollout}).save(tmp_path / "model.zip")
    model = MaskablePPO.load(tmp_path / "model.zip", CardVecEnv("supply", 1, encoding="moves"))
    before = weights_of(model)
    after = weights_of(model.learn(16))
    assert after.isfinite().all() and not torch.equal(before, after)


def test_callbacks_see_every_step_and_episode_and_may_stop_a_run():
    class Watcher(BaseCallback):
        episodes = 0

        def _on_step(self):
            ended = ["episode" in info for info in self.locals["infos"]]
            assert ended == self.locals["dones"].tolist()
            self.episodes += sum(ended)
            return self.n_calls < 40

    watcher = Watcher()
    model = train("supply", opponent="self", settings=SMALL, callback=watcher, max_turns=4)
    assert model.num_timesteps == 40 * SMALL["games"]
    assert watcher.episodes > SMALL["games"]
    model.learn(256, watcher := Watcher())
    assert watcher.n_calls == 8


def test_a_run_that_starts_from_a_network_plays_as_that_does_even_if_it_is_wider():
    frozen = {**SMALL, "learning_rate": 0, "final_learning_rate": 0, "width": 130, "move_width": 70}
    settings = {**frozen, "encoding_version": 2}
    model = train(
        "supply", opponent="self", init="ppo:version=1", steps=1, settings=settings, health=9
    )
    checkpoint = Checkpoint(Ruleset("supply"), model.policy.network.frozen(), {})
    grown, first = (
        NetworkAgent("grown", "supply", (checkpoint,)),
        card_agents.load("ppo:version=1", "supply"),
    )
    table = Table("supply", seed=1)
    for _ in range(30):
        assert grown.probabilities(table) == first.probabilities(table)
        table.play(first.choose(table))


def test_a_run_from_positions_goes_on_from_them_without_their_file(cli, tmp_path):
    # Only covering the 9 of hearts wins, and it ends the game.
    position = survive_position(hands=[["2S"], []], pools=[[], ["3H"]], common=["9H"]).position()
    (tmp_path / "start.json").write_text(json.dumps([position]))
    flags = ("--out", tmp_path / "run", *TINY, "--json")
    assert cli("train", "survive", "--positions", tmp_path / "start.json", *flags).code == 0
    (tmp_path / "start.json").unlink()
    resumed = cli("train", "survive", "--resume", *flags, "--steps", 2048).json()
    assert (resumed["positions"], resumed["seats"][0]["losses"]) == (1, 0)


def test_an_opponent_with_a_memory_is_asked_at_every_move_and_knows_the_history():
    class Counting(card_agents.Player):
        def start(self, seat, seed):
            self.seat, self.asked = seat, 0

        def choose(self, table):
            assert self.asked == sum(seat == self.seat for seat, _ in table.history())
            self.asked += 1
            asked.append(len(table.legal_moves()))
            return table.legal_moves()[0]

    asked = []
    train("supply", opponent=Counting, steps=512, settings=SMALL, max_turns=4)
    assert 1 in asked and max(asked) > 1


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_recipe_reads_as_editors_save_it(tmp_path, codec):
    path = tmp_path / "recipe.toml"
    path.write_bytes('Game = "Supply"\r\n[Settings]\r\nWidth = 8\r\n'.encode(codec))
    assert check_request(read_request(path, "supply")).settings.width == 8
    with pytest.raises(CardEnvsError, match="a recipe for supply, not for survive"):
        read_request(path, "survive")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train", "chess"), "unknown game 'chess'"),
        (("train", "supply", "--rule", "helth=3"), "did you mean 'health'"),
        (("train", "supply", "--rule", "health"), "NAME=VALUE"),
        (("train", "supply", "--set", "entropi=1"), "did you mean 'entropy'"),
        (("train", "supply", "--set", "entropy=nan"), "entropy must be a number"),
        (("train", "supply", "--steps", "0"), "steps must be"),
        (("train", "supply", "--games", "7"), "multiple of 2"),
        (("train", "supply", "--device", "abacus"), "device 'abacus'"),
        (("train", "supply", "--resume"), "no run to resume"),
        (("train", "supply", "--vary", "width=8,8"), "must all differ"),
        (("train", "supply", "--init", "greedy"), "init must be a checkpoint"),
        (("train", "supply", "--init", "ppo", "--set", "width=8"), "at least the init's, 128"),
        (("train", "supply", "--set", "encoding_version=9"), "moves:version=9"),
        (("train", "supply", "--draw", "helth"), "did you mean 'health'"),
        (("train", "supply", "--draw", "health=9..3"), "from low to high"),
        (("train", "supply", "--draw", "health=9"), "must be A..B"),
        (("train", "supply", "--draw", "all", "--opponent", "ismcts"), "a bot, a network"),
        (("train", "survive", "--draw", "ranks=2..2"), "go together"),
        (("train", "supply", "--out", "x" * 300), "cannot write"),
        (("exploit", "supply", "ppo", "--minutes", "0"), "above 0"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    cli, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments)
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert cause in result.err


def test_the_settings_of_an_earlier_release_gain_no_new_penalty(leduc, tmp_path):
    recipe = check_request({"game": leduc}).to_json()
    assert recipe["settings"].pop("magnet") and recipe["settings"].pop("exploration")
    (tmp_path / "settings.json").write_text(json.dumps(recipe))
    settings = check_request(read_request(tmp_path / "settings.json")).settings
    assert settings.magnet == settings.exploration == 0
