"""The seam through which agents play many games at once. Not public interface."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from card_envs import game_array
from card_envs.engine import loops
from card_envs.engine.state import Array, States
from card_envs.engine.streams import branch_seeds
from card_envs.engine.threads import split_rows, threads_worth_using
from card_envs.engine.turn_order import group_by_chooser
from card_envs.errors import CardEnvsError
from card_envs.ruleset import Ruleset

# (rules, states, rows, a seed for each row) -> a legal action id for each row
Chooser = Callable[[Ruleset, States, Array, Array], Array]
# What users write: (observations, masks) -> actions
Policy = Callable[[Array, Array], Any]
# (states, rows, action ids), called just before those moves are made
Watcher = Callable[[States, Array, Array], None]


@dataclass(frozen=True)
class PolicyChooser:
    """A user's policy as a chooser: it sees only observations, and its actions are checked."""

    policy: Policy
    encoding: str
    name: str

    def __call__(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        encoding = rules.encoding(self.encoding)
        seats = states["to_move"][rows].astype(np.int64)
        observations, masks = game_array.observe(encoding, states, rows, seats)
        try:
            return game_array.legal_ids(
                rules, encoding, states, rows, self.policy(observations, masks)
            )
        except CardEnvsError as error:
            raise type(error)(f"agent {self.name!r}: {error}") from None
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise CardEnvsError(f"agent {self.name!r} failed with {problem}") from error


def threaded(chooser: Chooser, threads: int) -> Chooser:
    """The same chooser, sharing its rows among threads."""

    def choose(rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        def part(start: int, stop: int) -> Array:
            return chooser(rules, states, rows[start:stop], seeds[start:stop])

        return np.concatenate(split_rows(part, len(rows), threads_worth_using(len(rows), threads)))

    return chooser if threads == 1 else choose


def seat_streams(rules: Ruleset, seeds: Array) -> Array:
    """A random stream for each seat of each deal, apart from the stream of the game itself."""
    return branch_seeds(seeds, "seats", rules.players)


def play_on(
    rules: Ruleset,
    states: States,
    rows: Array,
    choosers: Sequence[Chooser],
    seating: Array,
    streams: Array,
    *,
    skip_forced: bool = False,
    watcher: Watcher | None = None,
) -> None:
    """Play the games in `rows` until each is over, or waits for a seat that NOBODY holds.

    `seating` and `streams` are int64 of shape (all records, players): each seat's index into
    `choosers`, and its random stream. With `skip_forced`, an only move is made without asking
    anybody or telling the watcher.
    """
    while len(rows):
        grouped, seeds = np.empty((2, len(rows)), np.int64)
        ends = np.zeros(len(choosers), np.int64)
        group_by_chooser(states, rows, seating, streams, skip_forced, grouped, seeds, ends)
        start = 0
        for chooser, end in zip(choosers, ends.tolist(), strict=True):
            if end > start:
                own = grouped[start:end]
                actions = chooser(rules, states, own, seeds[start:end])
                if watcher is not None:
                    watcher(states, own, actions)
                loops.play(states, own, actions)
            start = end
        rows = grouped[:start]
