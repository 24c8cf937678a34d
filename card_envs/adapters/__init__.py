"""PettingZoo and Gymnasium environments, written once for any game."""
