"""Policies and positions that the tests of every environment use."""

import numpy as np

from tests.positions import supply_position

SHORT = {"survive": {"ranks": 5}, "supply": {"health": 4, "max_turns": 14}}


def first_legal(observations, masks):
    return masks.argmax(axis=1)


def by_the_view(observations, masks):
    """Varied moves that depend on nothing but the observation."""
    picks = (observations > 0) @ np.arange(observations.shape[1]) % masks.sum(axis=1)
    return (masks.cumsum(axis=1) > picks[:, None]).argmax(axis=1)


def choose(observation, mask):
    return by_the_view(observation[None], mask[None])[0]


def an_illegal_action(mask):
    return np.flatnonzero(mask == 0)[0]


def before_the_winning_blow(winner):
    """The winner's only move, `play 9D`, ends the game."""
    hands = [["9D"], ["2S"]] if winner == 0 else [["2S"], ["9D"]]
    return supply_position(hands=hands, healths=[5, 5], to_move=winner).position()


def a_turn_before_losing():
    """Seat 0 can only play `2S` and end its turn; then seat 1 wins."""
    return supply_position(hands=[["2S"], ["9D"]], healths=[5, 5]).position()
