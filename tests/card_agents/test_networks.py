import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch
from sb3_contrib import MaskablePPO

import card_agents
from card_agents.networks.checkpoint import Checkpoint, pack_tensors, parse_tensors
from card_agents.networks.policy import MoveScoringPolicy
from card_agents.sb3_env import CardVecEnv
from card_envs import Batch, CardEnvsError, Table
from card_envs.ruleset import Ruleset

SAMPLES = Path(__file__).parents[1] / "samples"


def untrained(game, encoding="moves", **options):
    env = CardVecEnv(game, 2, encoding=encoding, **options)
    widths = {"game": game, "width": 70, "move_width": 40, "encoding": encoding}
    model = MaskablePPO(MoveScoringPolicy, env, n_steps=32, seed=0, policy_kwargs=widths)
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.normal_(0, 0.12)
    return model


@pytest.mark.parametrize("encoding", ["moves", "moves:version=2"])
def test_the_compiled_network_computes_what_torch_does(game, encoding, tmp_path):
    options = {"hand_size": 7}
    policy, batch = (
        untrained(game, encoding, **options).policy,
        Batch(game, 16, seed=0, encoding=encoding, **options),
    )
    Checkpoint(Ruleset.of(batch.rules), policy.network.frozen(), {}).save(
        tmp_path / "agent.safetensors"
    )
    agent, step = card_agents.load(tmp_path, game), batch.reset()
    for _ in range(8):
        observations = torch.as_tensor(step.observation)
        with torch.no_grad():
            chances = policy.get_distribution(observations, step.action_mask).distribution.probs
            values = policy.predict_values(observations).clamp(-1, 1)
        for row in range(16):
            ours = list(agent.probabilities(batch.table(row)).values())
            assert ours == pytest.approx(chances[row, : len(ours)].tolist(), abs=1e-5)
            assert agent.value(batch.table(row)) == pytest.approx(values[row].item(), abs=1e-5)
        step = batch.step(batch.random_actions())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_exported_policy_follows_each_mask():
    class Chooser(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = untrained("survive").policy

        def forward(self, observations, masks):
            return self.policy(observations, deterministic=True, action_masks=masks)[0]

    chooser, batch = Chooser(), Batch("survive", 16, seed=0, encoding="moves")
    step = batch.reset()
    example = torch.tensor(step.observation), torch.tensor(step.action_mask)
    exported = torch.jit.trace(chooser, example), torch.export.export(chooser, example).module()
    for _ in range(9):
        step = batch.step(batch.random_actions())
    inputs = torch.tensor(step.observation), torch.tensor(step.action_mask)
    assert not torch.equal(inputs[1], example[1])
    assert all(torch.equal(module(*inputs), chooser(*inputs)) for module in exported)


def test_a_processor_without_fused_multiply_add_calls_no_library_for_it():
    program = """
import numba, numpy as np
from card_agents.networks.dense import dense_block
block, square = dense_block(1, 8, rectified=False), np.ones((8, 64), np.float32)
layer = numba.njit(lambda *arguments: block(*arguments))
layer(outputs := square.copy(), square, square, square[0], 0, 8)
assert (outputs[0, :8] == 9).all() and "fmaf" not in layer.inspect_asm(layer.signatures[0])
"""
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 0


def test_a_temperature_draws_moves_by_their_probabilities():
    agent, table = (
        card_agents.load("ppo:version=1,temperature=8", "survive"),
        Table("survive", seed=0),
    )
    moves = [agent.choose(table) for _ in range(2000)]
    for move, chance in agent.probabilities(table).items():
        assert moves.count(move) / 2000 == pytest.approx(chance, abs=0.04)


def test_a_frozen_copy_does_not_change_with_the_model():
    policy = untrained("supply").policy
    frozen = policy.network.frozen()
    before = frozen.tensors["score.weight"].copy(), frozen.packed(Ruleset("supply")).matrices.copy()
    with torch.no_grad():
        policy.layers["score"].weight += 1
    assert np.array_equal(frozen.tensors["score.weight"], before[0])
    assert np.array_equal(frozen.packed(Ruleset("supply")).matrices, before[1])


def test_predicting_without_masks_fails_with_the_fix():
    model = untrained("supply")
    with pytest.raises(CardEnvsError, match="action_masks="):
        model.predict(model.env.reset())


@pytest.mark.parametrize(
    ("game", "preset"),
    [("survive", None), ("survive", "same_suit"), ("supply", None), ("supply", "tweaks")],
)
def test_ppo_ships_for_the_default_rules_and_the_presets(game, preset):
    with warnings.catch_warnings(action="error"):
        table = Table(game, seed=0, preset=preset)
        assert card_agents.load("ppo", game).choose(table) in table.legal_moves()


def test_shipped_networks_are_small():
    sizes = [
        path.stat().st_size for path in Path(card_agents.__file__).parent.rglob("*.safetensors")
    ]
    assert len(sizes) == 13
    assert sum(sizes) < 5_000_000


def test_under_other_rules_ppo_plays_with_a_warning():
    table = Table("survive", seed=0, players=4, preset="same_suit")
    with pytest.warns(
        UserWarning, match=r"trained for Survive! \(cover_same_suit=true\).*players=4"
    ):
        assert card_agents.load("ppo:version=1", "survive").choose(table) in table.legal_moves()


def test_playing_a_network_needs_no_torch():
    program = (
        "import sys, card_agents, card_envs;"
        "card_agents.load('ppo', 'supply').choose(card_envs.Table('supply'));"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_checkpoint_still_plays_as_it_did(game, version):
    agent = card_agents.load(SAMPLES / f"checkpoint-v{version}-{game}.safetensors", game)
    for case in json.loads((SAMPLES / f"checkpoint-v{version}-{game}.json").read_text()):
        table = Table.from_position(case["position"])
        assert agent.probabilities(table) == pytest.approx(case["probabilities"], abs=1e-5)
        assert agent.value(table) == pytest.approx(case["value"], abs=1e-5)


def edited(about=None, **changes):
    def write(path, data):
        tensors, metadata = parse_tensors(data)
        replaced = {name.replace("_", "."): tensor for name, tensor in changes.items()}
        path.write_bytes(pack_tensors(tensors | replaced, metadata | (about or {})))

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path, data: path.write_bytes(data[:-9]), "cut short"),
        (lambda path, data: path.write_bytes(b""), "cut short"),
        (lambda path, data: path.write_bytes(b"PK\3\4" + data), "would run code"),
        (lambda path, data: path.write_bytes(bytes(2**26 + 1)), "too large"),
        (lambda path, data: safetensors.numpy.save_file({"w": np.ones(2)}, path), "did not write"),
        (edited({"version": 4}), "format version 4"),
        (edited({"encoding": "cards"}), "'cards' version 1.*'moves' version 1"),
        (edited({"encoding_version": 9}), "version 9.*version 1"),
        (edited({"game": "chess"}), "unknown game 'chess'"),
        (edited({"game": "survive", "rules": {}}), "summary1.weight is float32"),
        (edited(score_bias=np.float32([np.nan])), "not finite"),
        (edited(extra_layer=np.ones(1, np.float32)), "not those of"),
    ],
)
def test_a_bad_checkpoint_gets_an_error_that_names_it_and_the_cause(tmp_path, write, cause):
    path = tmp_path / "bad.safetensors"
    write(path, (SAMPLES / "checkpoint-v1-supply.safetensors").read_bytes())
    with pytest.raises(CardEnvsError, match=f"bad.safetensors.*{cause}"):
        card_agents.load(path, "supply")


def test_a_checkpoint_for_another_game_is_refused_with_both_names():
    with pytest.raises(CardEnvsError, match="plays supply, not survive"):
        card_agents.load(SAMPLES / "checkpoint-v1-supply.safetensors", "survive")
