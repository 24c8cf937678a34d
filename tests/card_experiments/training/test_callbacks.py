"""What Stable-Baselines3 shows of a run is true, and a change to it is honoured or refused."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import card_agents
from card_agents.sb3_env import CardVecEnv
from card_envs import CardEnvsError, Table
from card_experiments import train
from card_experiments.training.recipes import check_request

SMALL = {"games": 16, "rollout": 8, "width": 8, "move_width": 4, "learning_rate": 0.03}
RULES = {"ranks": 4, "hand_size": 2, "preset": "same_suit"}


class Doing(BaseCallback):
    """Calls a function with itself at each event of one kind."""

    def __init__(self, deed, event="rollout_start"):
        super().__init__()
        self.deed = deed
        setattr(self, f"_on_{event}", lambda: [deed(self)])

    def _on_step(self):
        return True


def trained(deed=lambda _: None, event="rollout_start", settings=None, **more):
    how = {"opponent": "random", "steps": 512, "settings": SMALL | (settings or {})}
    return train("survive", callback=Doing(deed, event), progress=False, **RULES, **how | more)


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()


def setting(name, value):
    return lambda callback: setattr(callback.model, name, value)


@pytest.mark.parametrize("event", ["training_start", "rollout_start", "step"])
@pytest.mark.parametrize(
    ("name", "value", "same_as"),
    [
        ("clip_range", 0.01, {"clip_range": 0.01}),
        ("clip_range", lambda _: 0.01, {"clip_range": 0.01}),
        ("ent_coef", 0.5, {"entropy": 0.5, "final_entropy": 0.5}),
        ("ent_coef", 0.02, {"final_entropy": 0.02}),  # the value that is in force at the start
        ("vf_coef", 3.0, {"value_weight": 3.0}),
        ("gamma", 0.5, {"gamma": 0.5}),
        ("gae_lambda", 0.5, {"gae_lambda": 0.5}),
        ("n_epochs", 2, {"epochs": 2}),
        ("lr_schedule", lambda _: 0.5, {"learning_rate": 0.5, "final_learning_rate": 0.5}),
        ("learning_rate", 0.5, {"learning_rate": 0.5, "final_learning_rate": 0.5}),
    ],
)
def test_an_attribute_that_a_callback_sets_acts_as_its_setting_does(name, value, same_as, event):
    changed = weights(trained(setting(name, value), event))
    assert torch.equal(changed, weights(trained(settings=same_as)))
    assert not torch.equal(changed, weights(trained()))


def zero_rewards(callback):
    callback.locals["rewards"][:] = 0


@pytest.mark.parametrize(
    ("deed", "event"),
    [
        (setting("target_kl", 1e-9), "rollout_start"),
        (setting("max_grad_norm", 1e-6), "rollout_start"),
        (setting("normalize_advantage", False), "rollout_start"),
        (setting("clip_range_vf", 1e-4), "rollout_start"),
        (lambda c: setattr(c.model.rollout_buffer, "gamma", 0.5), "rollout_start"),
        (lambda c: c.model.policy.optimizer.param_groups[0].update(lr=0.5), "rollout_start"),
        (lambda c: c.model.rollout_buffer.advantages.__imul__(-1), "rollout_end"),
        (lambda c: c.model.rollout_buffer.returns.fill(0), "rollout_end"),
        (zero_rewards, "step"),
    ],
)
def test_other_changes_take_effect_too(deed, event):
    assert not torch.equal(weights(trained(deed, event)), weights(trained()))


def test_a_callback_may_bring_its_own_optimiser(tmp_path):
    def replace(callback):
        policy = callback.model.policy
        before.append(weights(callback.model))
        rates = {"value": 0.1, "score": 0.0}
        groups = [{"params": policy.layers[n].parameters(), "lr": lr} for n, lr in rates.items()]
        policy.optimizer = torch.optim.SGD(groups, momentum=0.9)

    before = []
    moved = weights(trained(replace, "training_start", out=tmp_path)) != before[0]
    assert 0 < moved.sum() <= SMALL["width"] + 1


@pytest.mark.parametrize(
    ("deed", "cause"),
    [
        (setting("n_steps", 4), "cannot change the model's n_steps"),
        (setting("batch_size", 4), "cannot change the model's batch_size"),
        (setting("gamma", 7), "gamma must be a number from 0 to 1"),
        (lambda c: c.model.set_env(CardVecEnv("survive", 16, encoding="moves", **RULES)), "env"),
        (lambda c: c.training_env.reset(), "steps its own games"),
        (lambda c: c.training_env.step(np.zeros(16, int)), "steps its own games"),
        (lambda c: c.training_env.env_method("action_masks"), "steps its own games"),
        (lambda c: c.model.rollout_buffer.observations[0], "keeps no observations"),
        (lambda c: next(c.model.rollout_buffer.get()), "no observations"),
        (lambda c: c.model.policy.requires_grad_(False), "no parameter that requires a gradient"),
    ],
)
def test_what_cannot_be_honoured_is_refused(deed, cause):
    with pytest.raises(CardEnvsError, match=cause):
        trained(deed)


def test_in_self_play_a_callback_changes_the_rewards_of_every_seat_or_none():
    with pytest.raises(CardEnvsError, match="change rewards_by_seat"):
        trained(zero_rewards, "step", opponent="self")
    model = trained(lambda c: c.locals["rewards_by_seat"].fill(0), "step", opponent="self")
    assert np.abs(model.rollout_buffer.returns).max() < 0.5


@pytest.mark.parametrize("opponent", ["random", "self", "league"])
def test_a_finished_run_resumes_to_the_same_model(opponent, tmp_path):
    first = trained(opponent=opponent, out=tmp_path)
    again = train("survive", out=tmp_path, resume=True)
    assert torch.equal(weights(again), weights(first)) and (tmp_path / "score.json").exists()
    assert again.lr_schedule(1) == first.lr_schedule(1)
    assert again.learn(128).num_timesteps == 128


@pytest.mark.parametrize("opponent", ["random", "self", "league"])
def test_a_callback_may_change_the_opponent_for_good(opponent):
    def newcomer(observations, masks):
        asked.append(model[0].num_timesteps)
        return masks.argmax(axis=1)

    def change(callback):
        if callback.model.num_timesteps == 128:
            model.append(callback.model)
            callback.training_env.env_method("set_opponent", newcomer)

    asked, model = [], []
    trained(change, opponent=opponent, steps=1024)
    assert 128 <= min(asked) < 256 and max(asked) > 900
    model[0].learn(128, reset_num_timesteps=False)
    assert max(asked) > 1024


def test_no_game_for_one_player_is_taken_for_sparring():
    infos, settings = [], SMALL | {"rollout": 1}
    callback = Doing(lambda c: infos.extend(filter(None, c.locals["infos"])), "step")
    train("blackjack", opponent="first", steps=128, settings=settings, callback=callback)
    assert {info["sparring"] for info in infos} == {False}


def test_the_buffer_and_the_environment_are_those_of_the_run():
    def check(callback):
        buffer = callback.model.rollout_buffer
        # Stable-Baselines3's own estimate agrees, up to the last game that ended in each row.
        theirs = copy.copy(buffer)
        theirs.advantages = np.zeros_like(buffer.advantages)
        theirs.compute_returns_and_advantage(torch.zeros(16), callback.locals["dones"])
        is_whole = np.flip(np.flip(buffer.episode_starts[1:], 0).cumsum(0), 0) > 0
        assert np.allclose(theirs.returns[:-1][is_whole], buffer.returns[:-1][is_whole], atol=1e-5)
        checked.append(np.abs(buffer.rewards[:-1][is_whole]).sum())
        assert (
            buffer.actions.any() and (buffer.actions[-1, :, 0] == callback.locals["actions"]).all()
        )
        assert len(callback.training_env.table(3).legal_moves()) > 1

    checked = []
    trained(check, "rollout_end", {"gamma": 0.9, "dense_reward": 0.5})
    assert min(checked) > 0


@pytest.mark.parametrize("part", ["summary1", "summary1.weight", "move2.bias"])
def test_a_frozen_layer_stays_as_it_is_while_the_others_learn(part):
    def freeze(callback):
        for name, parameter in callback.model.policy.layers.named_parameters():
            parameter.requires_grad_(not name.startswith(part))
            before[name] = parameter.clone()

    before = {}
    after = dict(trained(freeze, "training_start").policy.layers.named_parameters())
    kept = {name for name in before if torch.equal(before[name], after[name])}
    assert kept - {"score.bias"} == {name for name in before if name.startswith(part)}


def test_a_gradient_hook_holds_for_every_minibatch():
    def hook(callback):
        callback.model.policy.layers["value"].bias.register_hook(torch.zeros_like)

    assert not trained(hook, "training_start").policy.layers["value"].bias.any()


def test_a_layer_that_a_callback_replaces_learns_as_the_old_one_would():
    def learned(renewed):
        def replace(callback):
            policy = callback.model.policy
            policy.layers["value"] = renewed(policy.layers["value"])
            policy.optimizer = torch.optim.SGD(policy.layers.parameters(), lr=0.1)

        return weights(trained(replace, "training_start", steps=128))

    assert torch.allclose(learned(copy.deepcopy), learned(lambda same: same), atol=1e-5)


def test_a_saved_model_goes_on_at_the_rate_and_with_the_optimiser_that_it_had(tmp_path):
    callbacks = [CheckpointCallback(20, str(tmp_path))]
    callbacks.append(
        MaskableEvalCallback(
            CardVecEnv("survive", 2, encoding="moves", **RULES), eval_freq=20, verbose=0
        )
    )
    model = train("survive", steps=512, settings=SMALL, callback=callbacks, **RULES)
    model.save(tmp_path / "last.zip")
    loaded = MaskablePPO.load(tmp_path / "last.zip", model.env)
    midway = MaskablePPO.load(tmp_path / "rl_model_320_steps.zip")
    assert loaded.lr_schedule(1) == model.lr_schedule(1) == pytest.approx(1e-4)
    assert midway.lr_schedule(1) == pytest.approx((0.03 + 1e-4) / 2)
    moments = [m.policy.optimizer.state[m.policy.layers["move2"].weight] for m in (model, loaded)]
    assert moments[0]["momentum"].any() and torch.equal(*(m["momentum"] for m in moments))
    assert loaded.learn(128).policy.optimizer.param_groups[0]["lr"] == pytest.approx(1e-4)


@pytest.mark.parametrize("opponent", ["random", "self"])
def test_tensorboard_has_the_curve_point_for_point(opponent, tmp_path):
    trained(opponent=opponent, out=tmp_path, steps=1024)
    log = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    curve = np.loadtxt(tmp_path / "curve.csv", delimiter=",", skiprows=1)
    logged = [(event.step, event.value) for event in log.Scalars("eval/score")]
    assert np.allclose(logged, curve[:, [0, 2]], atol=1e-4) and logged[-1][0] == 1024
    assert [event.step for event in log.Scalars("train/loss")] == list(range(128, 1025, 128))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_log_on_a_full_disk_costs_one_warning_and_not_the_run(tmp_path):
    def fill(callback):
        [events] = (tmp_path / "tensorboard").iterdir()
        events.unlink()
        events.symlink_to("/dev/full")

    with pytest.warns(UserWarning, match="No space left") as caught:
        trained(fill, "training_start", out=tmp_path, steps=2048)
    assert len([warning for warning in caught if "space" in str(warning.message)]) == 1
    assert (tmp_path / "score.json").exists()


def test_a_run_from_a_live_model_leaves_a_recipe_that_repeats_it(cli, tmp_path):
    trained(init=trained(seed=1), out=tmp_path / "first")
    recipe, again = tmp_path / "first" / "settings.json", tmp_path / "again"
    assert cli("train", "survive", "--recipe", recipe, "--out", again, "--games", 2).code == 0
    agents = [(folder / "agent.safetensors").read_bytes() for folder in (recipe.parent, again)]
    assert agents[0] == agents[1]
    train("survive", init=recipe.with_name("init.safetensors"), out=again, resume=True)
    assert (
        cli("train", "survive", "--resume", "--steps", 640, "--out", again, "--games", 2).code == 0
    )


def test_a_discounted_value_is_not_passed_off_as_a_return(tmp_path):
    for name, run in {
        "plain": {}, "callback": {"deed": setting("gamma", 0.9)},
        "dense": {"settings": {"dense_reward": 1}}, "reward": {"reward": lambda table, seat: seat},
        "own": {"deed": lambda c: c.model.rollout_buffer.returns.fill(5), "event": "rollout_end"},
    }.items():  # fmt: skip
        trained(out=tmp_path / name, **run)
        value = card_agents.load(tmp_path / name, "survive").value(Table("survive", **RULES))
        assert (value is None) == (name != "plain")


@pytest.mark.parametrize("seed", range(4))
def test_with_drawn_options_every_seed_meets_the_network_that_was_trained_for_them(seed):
    request = {"game": "supply", "opponent": "ppo", "seed": seed, "draw": {"health": "5..40"}}
    recipe = check_request(request)
    [met] = recipe.pinned(recipe.opponent).checkpoints
    assert "health" in met.drawn
