"""PettingZoo's environments: an agent in every seat."""
