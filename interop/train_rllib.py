"""Masked self-play PPO in RLlib, on the turn-based environment, with two workers on loopback."""

import math
import os
from unittest import mock

# Ray reads these on import: report no usage, and use loopback without looking for a route out.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import pettingzoo
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's stock networks ignore masks."""

    def setup(self):
        (features,) = self.observation_space["observation"].shape
        self.body = torch.nn.Sequential(torch.nn.Linear(features, 64), torch.nn.ReLU())
        self.logits = torch.nn.Linear(64, int(self.action_space.n))
        self.value = torch.nn.Linear(64, 1)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.logits(self.body(seen["observation"]))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.body(batch[Columns.OBS]["observation"])).squeeze(-1)


def make_env(options):
    import card_envs  # noqa: F401  (registers the ids, in each worker)

    return PettingZooEnv(pettingzoo.make("aec", "card_envs/survive-v0", **options))


# Even with reporting and the dashboard off, Ray's API server asks the metadata addresses of three
# clouds where it is running, as does its search for TPUs. Training needs neither.
with mock.patch("ray._private.node.Node.start_api_server"):
    ray.init("local", num_cpus=3, num_gpus=0, resources={"TPU": 0}, include_dashboard=False)

register_env("survive", make_env)
algorithm = (
    PPOConfig()
    # RLlib's own check plays without masks, which on_illegal="raise" would refuse.
    .environment("survive", env_config={"on_illegal": "raise"}, disable_env_checking=True)
    .env_runners(num_env_runners=2, sample_timeout_s=300)
    .fault_tolerance(restart_failed_env_runners=False)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(train_batch_size_per_learner=512, num_epochs=2, gamma=1.0, lr=1e-3)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(2):
    result = algorithm.train()
    games, loss = result["env_runners"]["num_episodes"], result["learners"]["shared"]["total_loss"]
    print(f"{games:.0f} games finished, loss {loss:.3f}")
    assert games and math.isfinite(loss)
assert algorithm.env_runner_group.num_healthy_remote_workers() == 2
algorithm.stop()
ray.shutdown()
