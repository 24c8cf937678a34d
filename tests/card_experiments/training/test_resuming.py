"""A run's folder is its own, and going on with it never loses an agent."""

import shutil

import pytest

import card_agents
from card_agents.networks.checkpoint import parse_tensors
from card_envs import CardEnvsError
from card_experiments import train
from card_experiments.training import folder, variants
from card_experiments.training.folder import RunFolder
from tests.card_experiments.training import nim

SMALL = {"games": 16, "rollout": 4, "width": 8, "move_width": 4}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    for seed in (0, 1):
        train("supply", steps=256, seed=seed, settings=SMALL, out=runs / str(seed), max_turns=2)
    return runs / "0", runs / "1"


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[0], tmp_path / "run")


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("name", "swapped", "cause"),
    [
        ("resume.safetensors", False, "it is missing.*--init"),
        ("resume.safetensors", True, "of another run"),
        ("agent.safetensors", True, "not the agent that was saved with it"),
        ("settings.json", False, "no run to resume"),
    ],
)
def test_a_run_with_a_missing_or_foreign_file_is_refused_untouched(
    run, finished, name, swapped, cause
):
    shutil.copy(finished[1] / name, run) if swapped else (run / name).unlink()
    before = contents(run)
    with pytest.raises(CardEnvsError, match=cause):
        train("supply", steps=512, out=run, resume=True)
    assert contents(run) == before


def test_a_run_killed_between_its_state_and_its_agent_goes_on(run, finished):
    train("supply", steps=320, out=run, resume=True)
    shutil.copy(finished[0] / "agent.safetensors", run)
    assert train("supply", steps=384, out=run, resume=True).num_timesteps == 384


def test_a_finished_run_that_goes_on_extends_its_curve(run):
    before = (run / "curve.csv").read_text().splitlines()
    train("supply", steps=512, out=run, resume=True)
    after = (run / "curve.csv").read_text().splitlines()
    assert after[: len(before)] == before
    assert after[-1].startswith("512,")


def test_resuming_keeps_the_magnet(tmp_path):
    def saved():
        tensors = parse_tensors((tmp_path / "resume.safetensors").read_bytes())[0]
        return tensors["magnet/move2.weight"], tensors["network/move2.weight"]

    train("supply", steps=256, settings=SMALL | {"magnet": 1}, out=tmp_path, max_turns=2)
    magnet, network = saved()
    train("supply", out=tmp_path, resume=True)
    assert (saved()[0] == magnet).all() and (magnet != network).any()


def test_a_league_goes_on_after_another_bot_is_registered(tmp_path):
    train(game := nim.register(), opponent="league", steps=64, settings=SMALL, out=tmp_path)
    card_agents.register_agent(game, "perfect", nim.Perfect)
    assert train(game, steps=128, out=tmp_path, resume=True).num_timesteps == 128


def test_a_users_opponent_is_not_taken_for_the_bot_of_its_name(tmp_path):
    def expert(observations, masks):
        return masks.argmax(axis=1)

    train("supply", opponent=expert, steps=64, settings=SMALL, out=tmp_path)
    with pytest.raises(CardEnvsError, match="pass it to train again"):
        train("supply", steps=128, out=tmp_path, resume=True)
    assert (
        train("supply", opponent=expert, steps=128, out=tmp_path, resume=True).num_timesteps == 128
    )


def test_two_runs_never_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "RUNS", tmp_path)
    with RunFolder.claimed_anew("supply") as first, RunFolder.claimed_anew("supply") as second:
        assert (first.path.name, second.path.name) == ("supply", "supply-2")
        with pytest.raises(CardEnvsError, match="in use"):
            train("supply", out=first.path, overwrite=True)


def test_a_run_does_not_replace_the_agent_that_it_starts_from(run):
    with pytest.raises(CardEnvsError, match="is an input"):
        train("supply", init=run, out=run, overwrite=True)


def test_ray_is_asked_for_a_gpu_that_the_calling_machine_need_not_have(cli, tmp_path, monkeypatch):
    asked = {}
    monkeypatch.setattr(variants, "finish_chunks", lambda *_, **how: asked.update(how) or [])
    finished = cli("train", "supply", "--out", tmp_path, "--ray", "local", "--device", "cuda")
    assert asked["gpu"]
    assert "seed-0" in finished.err and "cuda" not in finished.err  # nothing trained it
