"""Training agents with PPO. Needs the `train` extra. Start reading at `run.py`.

Setting up    `api` has `train`. `recipes` checks what was asked for, and `defaults` completes
              its `settings`.
The loop      `run` plays a rollout in `env`, against the opponents that `matchmaking` picks, and
              then calls `advantages` and `update`. `imitation` may come first. The networks, the
              loss and the optimiser are in `card_agents.networks`.
Around it     `model` serves Stable-Baselines3's callbacks. `monitor` keeps the curve and the logs.
              `folder` and `resuming` save a run, and `scoring` gives its final score.
Many runs     `sweeps` trains `variants`, and the `sweep_*` files report on them. `exploit` trains
              a response to an agent.
"""
