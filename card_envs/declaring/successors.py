"""Every state that a deal or a move can lead to, with its chance.

The game's functions are compiled a second time, with the toolkit's chance replaced by a script.
"""

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from card_envs.declaring import kernels
from card_envs.declaring import scripted_chance as chance
from card_envs.declaring.cells import CELL, KIND, PILE, VIEWERS, WIDTH, cells_of
from card_envs.declaring.fingerprints import fingerprint
from card_envs.declaring.guards import guarded_calls
from card_envs.declaring.information import (
    DEAL,
    InformationStates,
    implement_own_observations,
    mixed,
    mixed_with_floats,
    view_of,
)
from card_envs.declaring.snapshots import Substitution
from card_envs.engine import hooks
from card_envs.engine.jit import entry_point
from card_envs.engine.reading import require
from card_envs.engine.state import Array, Floats, States, copy_states, take_states
from card_envs.registry import Game
from card_envs.ruleset import Ruleset

USUAL_RUNS, USUAL_ROOM = 4096, 16_384  # a step that needs more is first measured on a sample
MOST_BYTES = 2**30  # of one step's states
SAMPLE = 31
# A step is taken to loop if it needs this many runs for each outcome, and this many in all.
RUNS_A_WAY, RUNS_OF_A_LOOP = 1000, 2_000_000


class Successors(NamedTuple):
    """Different outcomes of some steps. Their shuffled piles may still hold loose cards."""

    steps: Array  # the index of the step that led to each
    states: States
    chances: Array  # given the step
    returns: Array  # by seat
    views: Array  # by seat: see `InformationStates`
    stands_for: float = 1.0  # above 1 if they are a sample of a step with too many to list


class SuccessorLister:
    """Lists the outcomes of deals and moves, for exact solvers.

    With `settles_at_once`, a shuffle gives every order, for a game that reads piles directly.
    """

    def __init__(self, rules: Ruleset, *, settles_at_once: bool = False) -> None:
        self.information, self._settles_at_once = InformationStates(rules), settles_at_once
        self._rules, self._state = rules, _scripted_state(rules.game)

    def of(self, states: States, rows: Array, actions: Array, most: int) -> Iterator[Successors]:
        """A step is an action in one of the states, or DEAL in a blank one.

        One that chance can take in over `most` ways is only sampled.
        """
        start = 0
        while start < len(rows):
            done, found = self._list(states, rows[start:], actions[start:], USUAL_RUNS, USUAL_ROOM)
            if not done:
                done, found = 1, self._of_large_step(states, rows[start], actions[start], most)
            yield found._replace(steps=found.steps + start)
            start += done

    def playable(self, states: States) -> States:
        """Copies that any agent can take: loose cards lie in some order that they could have."""
        copies = copy_states(states)
        cells = np.ndarray((len(copies), copies.itemsize // 8), np.int64, copies)
        for kind, cell, width, *_ in self.information.places.tolist():
            pile = cells[:, cell : cell + width * (kind == PILE)]
            pile[pile > chance.LOOSE // 2] -= chance.LOOSE
        return copies

    def _of_large_step(self, states: States, row: int, action: int, most: int) -> Successors:
        rows, actions = np.full(SAMPLE, row), np.full(SAMPLE, action)
        _, sample = self._list(states, rows, actions, 1, SAMPLE, at_random=True)
        ways = float(np.median(1 / sample.chances))
        if ways <= most:
            room = min(most, MOST_BYTES // states.itemsize)
            runs = min(2 * most, max(int(ways * RUNS_A_WAY), RUNS_OF_A_LOOP))
            done, found = self._list(states, rows[:1], actions[:1], runs, room)
            if done:
                return found
            require(
                runs > RUNS_OF_A_LOOP,
                f"the outcomes of {self._rules} cannot be listed: it seems to draw again and again "
                "until it is content. Draw once, among what is allowed, as random_card(game, "
                "allowed) does",
            )
        steps, ways = np.zeros(SAMPLE, np.int64), max(ways, most, USUAL_RUNS)
        return sample._replace(steps=steps, stands_for=ways / SAMPLE)

    def _list(
        self,
        states: States,
        rows: Array,
        actions: Array,
        most_runs: int,
        room: int,
        at_random: bool = False,
    ) -> tuple[int, Successors]:
        """How many of the steps fitted, and their successors."""
        known, shape = self.information, (room, self._rules.players)
        found = (
            np.empty(room, np.int64), np.empty(room, self._state), np.empty(room), np.empty(shape),
            np.empty(shape, np.int64),
        )  # fmt: skip
        keys, slots = np.empty(room, np.int64), np.zeros(2 << room.bit_length(), np.int32)
        least = chance.ALWAYS_RANDOM if at_random else chance.NEGLIGIBLE
        with chance.SCRIPT_LOCK:
            chance.SCRIPT[chance.LEAST_SCRIPTED] = least
            chance.SCRIPT[chance.SETTLES_AT_ONCE] = self._settles_at_once
            chance.SCRIPT[chance.RANDOM_COUNT] = 0
            done, size = _list_successors(
                states.view(self._state), rows, actions, most_runs, known.places,
                known.observation, known.summary, keys, slots, *found,
            )  # fmt: skip
        steps, reached, chances, returns, views = found
        kept = take_states(reached, np.arange(size)).view(states.dtype)
        return done, Successors(steps[:size], kept, chances[:size], returns[:size], views[:size])


@functools.cache
def _scripted_state(game: Game) -> np.dtype[np.void]:
    """A record like the game's own, for which the engine's hooks follow the script."""
    snapshot = Substitution(game.declared.reached, chance.SUBSTITUTES)
    given, needed = game.declared.functions, ("set_up", "legal", "play", "returns")
    functions = snapshot.of_each(
        {name: given[name] for name in (*needed, "observe", "summarise") if name in given}
    )
    declared = replace(
        game.declared, fingerprint=fingerprint((game.declared.fingerprint, "scripted")),
        functions=functions, reached=snapshot.functions, recursive=snapshot.recursive,
    )  # fmt: skip
    calls = guarded_calls(declared, declared.state, declared.state)
    kernels.implement_rules(declared, calls, chance)
    kernels.implement_encodings(declared, calls)
    implement_own_observations(declared)
    return declared.state  # type: ignore[no-any-return]


@entry_point
def _list_successors(
    parents: States, rows: Array, actions: Array, most_runs: int, places: Array,
    observation: Floats, summary: Floats, keys: Array, slots: Array,
    steps: Array, states: States, chances: Array, returns: Array, views: Array,
) -> tuple[int, int]:  # fmt: skip
    """Run each step under every script. `slots` is a hash table, by which equal states merge."""
    size = 0
    for step in range(len(rows)):
        start, runs, goes_on = size, 0, True
        chance.clear_script()
        while goes_on:
            if size == len(states) or runs == most_runs:
                return step, start
            chance.begin_run()
            states[size] = parents[rows[step]]
            game, cells = states[size], cells_of(states[size])
            if actions[step] == DEAL:
                hooks.set_up(game)
            else:
                hooks.play(game, actions[step])
            for index in range(len(places)):
                if places[index, KIND] == PILE and places[index, VIEWERS]:
                    cell = places[index, CELL]
                    chance.settle_pile(cells[cell : cell + places[index, WIDTH]])
            for seat in range(views.shape[1]):
                returns[size, seat] = hooks.reward(game, seat)
                views[size, seat] = view_of(game, seat, places, observation, summary)
            steps[size], chances[size] = step, chance.run_probability()
            runs, goes_on = runs + 1, chance.advance_script()
            if runs > 1 or goes_on:
                keys[size] = mixed_with_floats(0, returns[size])
                for cell in range(len(cells)):
                    keys[size] = mixed(keys[size], cells[cell])
                slot = keys[size] & len(slots) - 1
                while slots[slot] > start and keys[slots[slot] - 1] != keys[size]:
                    slot = slot + 1 & len(slots) - 1
                if slots[slot] > start:
                    chances[slots[slot] - 1] += chances[size]
                    continue
                slots[slot] = size + 1
            size += 1
    return len(rows), size
