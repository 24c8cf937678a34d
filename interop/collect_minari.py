"""Collect a Minari dataset, recover its environment, and play every episode again in that."""

import os
import tempfile

import gymnasium
import minari
import numpy as np

import card_envs  # noqa: F401  (registers the ids)

with tempfile.TemporaryDirectory() as folder:
    os.environ["MINARI_DATASETS_PATH"] = folder  # by default, ~/.minari/datasets
    env = gymnasium.make("card_envs/Supply-v0", opponent="greedy", health=20, on_illegal="raise")
    collector = minari.DataCollector(env, record_infos=True)
    for _ in range(20):
        _, info = collector.reset()  # Minari draws a 64-bit seed, and stores it
        over = False
        while not over:
            action = env.action_space.sample(info["action_mask"])
            _, _, terminated, truncated, info = collector.step(action)
            over = terminated or truncated
    collector.create_dataset("card_envs/supply/random-v0", eval_env=env, algorithm_name="random")
    collector.close()

    dataset = minari.load_dataset("card_envs/supply/random-v0")
    recovered = dataset.recover_environment()
    stored = dataset.storage.get_episode_metadata(dataset.episode_indices)
    for episode, about in zip(dataset, stored, strict=True):
        first, _ = recovered.reset(seed=about["seed"])
        observations, rewards, *_ = zip(*map(recovered.step, episode.actions), strict=True)
        assert np.array_equal([first, *observations], episode.observations)
        assert np.array_equal(rewards, episode.rewards)
        assert episode.infos["action_mask"][range(len(episode)), episode.actions].all()
    print(f"{dataset.total_episodes} episodes and {dataset.total_steps} steps replayed exactly")
