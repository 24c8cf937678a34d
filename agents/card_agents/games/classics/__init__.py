"""Each classic game's `greedy`, as a rating of moves, and the weights of its `ppo`."""
