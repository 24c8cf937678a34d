"""Masked self-play PPO in TorchRL, on the parallel environment, with a centralised critic."""

import pettingzoo
import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper, check_env_specs
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import card_envs  # noqa: F401  (registers the ids)

torch.manual_seed(0)
game = pettingzoo.make("parallel", "card_envs/survive-v0", players=3, on_illegal="raise")
env = PettingZooWrapper(game, return_state=True, use_mask=True, seed=0)
check_env_specs(env)

policy = MLP(out_features=int(game.action_space("player_0").n), num_cells=[64])
actor = ProbabilisticActor(
    TensorDictModule(policy, [("player", "observation", "observation")], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
    out_keys=[env.action_key],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
values = torch.nn.Sequential(
    MLP(out_features=game.max_num_agents, num_cells=[64]), torch.nn.Unflatten(-1, (-1, 1))
)
critic = TensorDictModule(values, ["state"], [("player", "state_value")])
critic(actor(env.reset()))  # the first call sizes the networks

loss = ClipPPOLoss(actor, critic)
loss.set_keys(
    action=env.action_key,
    reward=env.reward_key,
    value=("player", "state_value"),
    done=("player", "done"),
    terminated=("player", "terminated"),
)
loss.make_value_estimator(ValueEstimators.GAE, gamma=1.0, lmbda=0.9)
optimiser = torch.optim.Adam(loss.parameters(), 1e-3)

for steps in Collector(env, actor, frames_per_batch=256, total_frames=768):
    terms = loss(steps)
    total = terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]
    optimiser.zero_grad()
    total.backward()
    optimiser.step()
    games = int(steps["next", "done"].sum())
    print(f"{games} games finished, loss {total.item():.3f}")
    assert games and total.isfinite()
