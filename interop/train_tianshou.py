"""Masked DQN in Tianshou, on the turn-based environment, against a random player."""

import pettingzoo
import torch
from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import card_envs  # noqa: F401  (registers the ids)


def make_env() -> PettingZooEnv:
    return PettingZooEnv(pettingzoo.make("aec", "card_envs/survive-v0", on_illegal="raise"))


torch.manual_seed(0)
env = make_env()
network = Net(
    state_shape=env.observation_space["observation"].shape,
    action_shape=int(env.action_space.n),
    hidden_sizes=[64],
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=50)
opponent = MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space)
both = MultiAgentOffPolicyAlgorithm(algorithms=[learner, opponent], env=env)

buffer = VectorReplayBuffer(10_000, 4)
result = both.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(
            both, DummyVectorEnv([make_env] * 4), buffer, exploration_noise=True
        ),
        test_collector=Collector(both, DummyVectorEnv([make_env] * 4)),
        max_epochs=2,
        epoch_num_steps=1000,
        collection_step_num_env_steps=200,
        update_step_num_gradient_steps_per_sample=0.05,
        test_step_num_episodes=8,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
        show_progress=False,
    )
)
print(f"{result.train_episode} games played, best test return {result.best_reward:.2f}")
assert result.train_episode and result.update_step
