"""Advice on a position and reviews of a game. Users import them from `analysis`."""
