"""A run's MaskablePPO, as Stable-Baselines3's callbacks expect to find it.

`Run` has its own loop and never calls `learn`. These functions do what `learn` would do for
callbacks: fill in the buffer and the locals, and apply whatever a callback changes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.utils import ConstantSchedule, FloatSchedule, LinearSchedule

from card_agents.networks.inputs import sizes_of
from card_agents.networks.policy import MoveScoringPolicy, UnpaddedBuffer
from card_agents.networks.torch_networks import own_generator
from card_envs.engine.reading import require
from card_envs.engine.streams import derived_seed
from card_envs.errors import number, whole_number
from card_experiments.training.advantages import Minibatch
from card_experiments.training.env import Episodes, RolloutStep, TrainingEnv
from card_experiments.training.recipes import Recipe
from card_experiments.training.settings import Settings

# What a callback cannot change, and the setting that decides it.
FIXED = {"n_steps": "rollout", "batch_size": "games", "env": "opponent", "policy": "network"}
# The largest value of each attribute that a callback may set. The least is 0.
RANGES = {
    "gamma": 1, "gae_lambda": 1, "ent_coef": 1e6, "vf_coef": 1e6, "max_grad_norm": np.inf,
}  # fmt: skip


def new_model(recipe: Recipe, env: TrainingEnv, device: str) -> MaskablePPO:
    settings, rules = recipe.settings, recipe.rules
    architecture = {
        "game": rules.game.name, "rules": dict(rules), "encoding": recipe.encoding,
        "width": settings.width, "move_width": settings.move_width,
        "value_unit": rules.largest_return, "network": recipe.network, "drawn": list(recipe.drawn),
        "muon": settings.muon, "weight_decay": settings.weight_decay,
        "definition": rules.game.definition,
    }  # fmt: skip
    # SB3's own `seed` would reseed the caller's generators.
    with own_generator(derived_seed(recipe.seed, "weights")):
        model = MaskablePPO(
            MoveScoringPolicy,
            env,
            learning_rate=settings.learning_rate,
            n_steps=settings.rollout,
            batch_size=settings.games,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy,
            vf_coef=settings.value_weight,
            policy_kwargs=architecture,
            rollout_buffer_class=UnpaddedBuffer,
            rollout_buffer_kwargs={"summary_size": sizes_of(rules.encoding(recipe.encoding))[0]},
            device=device,
        )
    model.policy.set_training_mode(False)
    return model


def start_learning(model: MaskablePPO, steps: int, total: int, given: Any) -> CallbackList:
    """What `learn` does first, but for resetting the games. It gives the callbacks as one."""
    listed = given if isinstance(given, list) else [] if given is None else [given]
    callback = CallbackList(
        [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in listed]
    )
    model.num_timesteps, model._last_obs = steps, np.empty(0)
    model._setup_learn(total - steps, callback, reset_num_timesteps=False)
    model._last_obs, model._last_episode_starts = None, np.ones(model.n_envs, np.bool_)
    callback.on_training_start({"self": model, "total_timesteps": total}, {})
    return callback


class Schedules:
    """The linear schedules of the learning rate and entropy bonus, until a callback sets one."""

    def __init__(self, model: MaskablePPO, settings: Settings, progress: float) -> None:
        self._model: Any = model
        self._entropy: Any = LinearSchedule(settings.entropy, settings.final_entropy, 1.0)
        model.lr_schedule = LinearSchedule(settings.learning_rate, settings.final_learning_rate, 1)
        self._fixed = {name: getattr(model, name) for name in FIXED}
        self._last = self._shown()
        self._shares = [1.0]  # of the learning rate, for each of the optimiser's parameter groups
        self.follow(progress)

    def _shown(self) -> dict[Any, Any]:
        """The values that callbacks can reach. A number is the key of a parameter group's rate."""
        model, buffer = self._model, self._model.rollout_buffer
        return {
            "learning_rate": model.learning_rate, "ent_coef": model.ent_coef,
            **{n: group["lr"] for n, group in enumerate(model.policy.optimizer.param_groups)},
            "gamma": buffer.gamma, "gae_lambda": buffer.gae_lambda,
        }  # fmt: skip

    def follow(self, progress: float) -> None:
        """Put in force what callbacks have set since the last call, and what `progress` asks."""
        model, left = self._model, 1 - progress
        for name, setting in FIXED.items():
            require(
                getattr(model, name) == self._fixed[name],
                f"a callback cannot change the model's {name}: give train another {setting}",
            )
        # By identity, since a callback may set the very value that is in force, to hold it there.
        changed = {k: now for k, now in self._shown().items() if now is not self._last.get(k)}
        if "ent_coef" in changed:
            self._entropy = None
        elif self._entropy:
            model.ent_coef = self._entropy(left)
        for name in ("gamma", "gae_lambda"):  # the buffer has copies of them
            setattr(model, name, changed.get(name, getattr(model, name)))
            setattr(model.rollout_buffer, name, getattr(model, name))
        for name, most in RANGES.items():
            setattr(model, name, number(f"the model's {name}", getattr(model, name), 0, most))
        whole_number("the model's n_epochs", model.n_epochs, 1, 10**6)

        groups = model.policy.optimizer.param_groups
        if changed.keys() & range(len(groups)):  # the fastest group's rate is then the model's
            model.lr_schedule = fastest = max(float(group["lr"]) for group in groups)
            self._shares = [float(group["lr"]) / fastest if fastest else 1 for group in groups]
        model.lr_schedule = changed.get("learning_rate", model.lr_schedule)
        for name in ("lr_schedule", "clip_range", "clip_range_vf"):
            if not (callable(given := getattr(model, name)) or given is None):
                setattr(model, name, FloatSchedule(number(f"the model's {name}", given, 0, 1e6)))
        # Loading a saved model rebuilds its schedule from `learning_rate`.
        model.learning_rate = number("the learning rate", model.lr_schedule(left), 0, 1e6)
        for group, share in zip(groups, self._shares, strict=True):
            group["lr"] = share * model.learning_rate
        model._current_progress_remaining, self._last = left, self._shown()

    def freeze(self) -> None:
        """Further learning goes on at the last rate, as it does after saving and loading."""
        self._model.lr_schedule = FloatSchedule(ConstantSchedule(self._model.learning_rate))


def show_step(model: Any, callback: CallbackList, index: int, step: RolloutStep) -> bool:
    """Put a step in the buffer, and show it to the callbacks. They may change its rewards."""
    decisions, episodes, buffer = step.decisions, step.episodes, model.rollout_buffer
    movers, dones = (np.arange(model.n_envs), step.movers), np.zeros(model.n_envs, np.bool_)
    dones[episodes.rows] = True
    buffer.rewards[index], buffer.episode_starts[index] = (
        step.rewards[movers],
        model._last_episode_starts,
    )
    buffer.values[index], buffer.log_probs[index] = decisions.values, decisions.log_probs
    model._last_episode_starts = dones
    buffer.actions[index, :, 0] = step.actions
    counted = episodes.where(np.flatnonzero(~episodes.is_sparring)[-model.ep_info_buffer.maxlen :])
    model.ep_info_buffer.extend(_episode_infos(counted))
    if not callback.callbacks:
        return True

    infos: list[dict[str, Any]] = [{} for _ in range(model.n_envs)]
    about = (c.tolist() for c in (episodes.seats, episodes.opponents, episodes.is_sparring))
    for row, *values in zip(episodes.rows.tolist(), _episode_infos(episodes), *about, strict=True):
        infos[row] = dict(zip(("episode", "seat", "opponent", "sparring"), values, strict=True))
    shown = buffer.rewards[index].copy()
    callback.update_locals({
        "dones": dones, "infos": infos, "rewards": shown, "rewards_by_seat": step.rewards,
        "actions": step.actions, "values": decisions.values, "log_probs": decisions.log_probs,
        "n_steps": index, "rollout_buffer": buffer,
    })  # fmt: skip
    goes_on, changes = callback.on_step(), shown - buffer.rewards[index]
    require(
        not (changes.any() and model.env.mix.self_play),
        "in self-play a callback cannot change rewards, which are only the movers': change "
        "rewards_by_seat",
    )
    step.rewards[movers] += changes
    buffer.rewards[index] = step.rewards[movers]
    return goes_on


def _episode_infos(episodes: Episodes) -> list[dict[str, float]]:
    ended = zip(episodes.rewards.tolist(), episodes.lengths.tolist(), strict=True)
    return [{"r": reward, "l": length} for reward, length in ended]


def show_rollout(
    model: MaskablePPO, callback: BaseCallback, minibatches: Sequence[Minibatch]
) -> list[Minibatch]:
    """Show callbacks the advantages and returns, and give the minibatches with their changes."""
    buffer, steps = model.rollout_buffer, minibatches[: model.n_steps]
    buffer.advantages[:] = [batch.advantages for batch in steps]
    buffer.returns[:] = [batch.returns for batch in steps]
    buffer.pos, buffer.full = model.n_steps, True
    callback.on_rollout_end()
    columns = zip(steps, buffer.advantages, buffer.returns, strict=True)
    shown = [batch._replace(advantages=a, returns=r) for batch, a, r in columns]
    return [*shown, *minibatches[model.n_steps :]]
