"""A game's whole tree, as flat arrays in sequence form.

A sequence is one seat's moves so far, and is numbered by the last of them: an information state
and a move there. Sequence 0 is that of no moves. A plan gives each sequence the chance that its
seat makes all of those moves, if it gets the opportunity. Of the histories, only the endings stay.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from card_agents.tabular import StrategyTable, TabularAgent
from card_envs import CardEnvsError
from card_envs.declaring.guards import FunctionError
from card_envs.declaring.information import DEAL, InformationStates
from card_envs.declaring.successors import SuccessorLister
from card_envs.engine.move_log import History
from card_envs.engine.reading import require
from card_envs.engine.state import GAME_OVER, Array, States, take_states
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.common.progress import Advance, progress_bar
from card_experiments.equilibria.size import (
    MOST_HISTORIES,
    TooLargeError,
    estimate_histories,
    in_words,
    legal_steps,
    refuse_at_a_glance,
)

AT_ONCE = 4096  # histories whose moves are made together
MOST_EXAMPLE_BYTES = 2**30
REAL_GAMES = 256  # that are played to check the tree


class Level(NamedTuple):
    """Some histories. All but the last two arrays have a column for each seat."""

    earlier_keys: Array
    heard: Array  # of the move that led here
    keys: Array
    views: Array
    sequences: Array
    states: States
    chances: Array  # of chance's part in them


@dataclass(frozen=True)
class Tree:
    """An information state comes after the one in which its seat last moved."""

    rules: Ruleset
    lister: SuccessorLister
    histories: int
    # By information state.
    seats: Array
    parents: Array  # the seat's sequence on arriving
    firsts: Array  # the sequence of its first move; one more entry ends the last
    keys: Array
    views: Array
    # By sequence.
    actions: Array
    # By ending.
    sequences: Array  # by seat
    chances: Array  # of chance's part in getting there
    payoffs: Array  # by seat: the return, times that
    is_constant_sum: bool
    examples: "Examples | None"

    @property
    def size(self) -> int:
        """The number of information states."""
        return len(self.seats)

    @property
    def owners(self) -> Array:
        """The information state of each sequence from 1 on."""
        return np.repeat(np.arange(self.size), np.diff(self.firsts))

    def agent(self, name: str, policy: Array) -> TabularAgent:
        table = StrategyTable(self.keys, self.views, self.firsts - 1, policy[1:])
        return TabularAgent(name, self.rules, table)


@dataclass(frozen=True)
class Examples:
    """One history of each information state, to ask an agent about."""

    rules: Ruleset
    states: States
    nodes: Array  # each one's row in `trail`
    trail: Array  # for each decision of the tree: the one before, its seat and its action

    def games(self, chosen: Array, *, with_pasts: bool) -> GameArray:
        games = GameArray(self.rules, take_states(self.states, chosen))
        if with_pasts:
            pasts = {number: self._past(number) for number in set(chosen.tolist())}
            games.pasts = {row: pasts[number] for row, number in enumerate(chosen.tolist())}
        return games

    def _past(self, number: int) -> History:
        moves, (node, seat, action) = [], self.trail[self.nodes[number]].tolist()
        while action != DEAL:
            moves.append((seat, self.rules.game.move_names[action]))
            node, seat, action = self.trail[node].tolist()
        return History().then(reversed(moves))


def build_tree(rules: Ruleset, *, with_examples: bool = False, progress: bool = False) -> Tree:
    refuse_at_a_glance(rules)
    # Shuffles are settled late unless that goes wrong, as when a game reads a pile's cells itself.
    for settles_at_once in (False, True):
        lister = SuccessorLister(rules, settles_at_once=settles_at_once)
        builder = _Builder(rules, lister, with_examples)
        try:
            estimate = int(estimate_histories(rules, lister))
            with progress_bar("Listing histories" if progress else None, estimate) as advance:
                builder.walk(estimate, advance)
        except FunctionError:
            if settles_at_once:
                raise
            continue
        if builder.holds_real_games():
            return builder.tree()
    raise CardEnvsError(
        f"the outcomes of {rules} cannot be listed, since a game that was dealt and played is not "
        "among them. It must take all its chance from the toolkit: shuffle, shuffle_deck, "
        "shuffle_pile, random_card and random_below"
    )


def visit_histories(tree: Tree, watch: Callable[[Level], None]) -> None:
    """Show `watch` every history in which the game goes on, with its state made playable."""
    with progress_bar(None, tree.histories) as advance:
        _Builder(tree.rules, tree.lister, False, watch).walk(tree.histories, advance)


class _Builder:
    def __init__(
        self,
        rules: Ruleset,
        lister: SuccessorLister,
        with_examples: bool,
        watch: Callable[[Level], None] | None = None,
    ) -> None:
        self._rules, self._lister, self._with_examples = rules, lister, with_examples
        self._information, self._watch = InformationStates(rules), watch
        self._histories = self._decisions = 0
        self._firsts: dict[int, int] = {}  # by key
        self._next_sequence = 1
        self._parts: dict[str, list[Array]] = {}
        self._sums = [np.inf, -np.inf]  # the least and the most that the seats get together

    def walk(self, estimate: int, advance: Advance) -> None:
        """Depth first, so that few states are held at a time."""
        rules, nothing = self._rules, np.zeros((1, self._rules.players), np.int64)
        start = Level(
            nothing, nothing, nothing, nothing, nothing, rules.blank_states(1), np.ones(1)
        )
        deal = np.full(1, DEAL)
        pending = [self._below(start, deal, np.zeros(1, np.int64), deal, deal, nothing)]
        while pending:
            if (found := next(pending[-1], None)) is None:
                pending.pop()
                continue
            level, nodes, counted = found
            self._histories += counted
            advance(counted)
            if self._histories > MOST_HISTORIES:
                raise TooLargeError(rules, in_words(max(estimate, MOST_HISTORIES), is_least=True))
            if len(nodes):
                pending.append(self._after_moves(level, nodes))

    def _after_moves(self, level: Level, nodes: Array) -> Iterator[tuple[Level, Array, int]]:
        rows, places, actions = legal_steps(self._rules, level.states)
        movers = level.states["to_move"].astype(np.int64)
        firsts = self._first_sequences(level, nodes, movers, rows, actions)
        sequences = level.sequences[rows]
        sequences[np.arange(len(rows)), movers[rows]] = firsts[rows] + places
        return self._below(level, nodes, rows, movers[rows], actions, sequences)

    def _first_sequences(
        self, level: Level, nodes: Array, movers: Array, rows: Array, actions: Array
    ) -> Array:
        """That of each history's information state. New ones are added to the tree."""
        own = np.arange(len(movers)), movers
        keys, examples, inverse = np.unique(level.keys[own], return_index=True, return_inverse=True)
        firsts = np.array([self._firsts.get(key, 0) for key in keys.tolist()])
        new = np.sort(examples[firsts == 0])
        counts = np.bincount(rows, minlength=len(movers))[new]
        firsts[inverse[new]] = self._next_sequence + counts.cumsum() - counts
        self._next_sequence += int(counts.sum())
        self._firsts.update(
            zip(level.keys[own][new].tolist(), firsts[inverse[new]].tolist(), strict=True)
        )
        self._add(
            seats=movers[new].astype(np.int8),
            parents=level.sequences[own][new].astype(np.int32),
            firsts=firsts[inverse[new]].astype(np.int32),
            keys=level.keys[own][new],
            views=level.views[own][new],
            actions=actions[np.isin(rows, new)].astype(np.int16),
        )
        if self._with_examples:
            states = self._lister.playable(take_states(level.states, new))
            self._add(states=states.view(np.uint8), nodes=nodes[new])
            require(
                len(self._firsts) * states.itemsize <= MOST_EXAMPLE_BYTES,
                f"{self._rules} has too many information states to ask an agent about: the limit "
                f"is {MOST_EXAMPLE_BYTES // states.itemsize:,} for a game with its fields",
            )
        return np.asarray(firsts[inverse])

    def _below(
        self,
        level: Level,
        nodes: Array,
        rows: Array,
        movers: Array,
        actions: Array,
        sequences: Array,
    ) -> Iterator[tuple[Level, Array, int]]:
        """Where these moves lead: the histories that go on, their nodes, and a count of all."""
        heard = self._information.heard(movers, actions)
        for found in self._lister.of(level.states, rows, actions, MOST_HISTORIES):
            if found.stands_for > 1:
                raise TooLargeError(self._rules, in_words(MOST_HISTORIES, is_least=True))
            for start in range(0, len(found.steps), AT_ONCE):
                part = np.arange(start, min(start + AT_ONCE, len(found.steps)))
                steps, views = found.steps[part], found.views[part]
                earlier, chances = level.keys[rows[steps]], level.chances[rows[steps]]
                keys = self._information.after(earlier, heard[steps], views)
                chances = chances * found.chances[part]
                ends = found.states["to_move"][part] == GAME_OVER
                self._add_endings(
                    keys[ends], sequences[steps[ends]], chances[ends], found.returns[part[ends]]
                )
                on, steps = ~ends, steps[~ends]
                below = Level(
                    earlier[on], heard[steps], keys[on], views[on], sequences[steps],
                    take_states(found.states, part[on]), chances[on],
                )  # fmt: skip
                if self._watch:
                    self._watch(below._replace(states=self._lister.playable(below.states)))
                if self._with_examples:
                    trail = nodes[rows[steps]], movers[steps], actions[steps]
                    self._add(trail=np.column_stack(trail).astype(np.int32))
                self._decisions += len(steps)
                yield below, np.arange(self._decisions - len(steps), self._decisions), len(part)

    def _add_endings(self, keys: Array, sequences: Array, chances: Array, returns: Array) -> None:
        sums = returns.sum(axis=1)
        self._sums = [sums.min(initial=self._sums[0]), sums.max(initial=self._sums[1])]
        self._add(
            sequences=sequences.astype(np.int32),
            chances=chances,
            payoffs=returns * chances[:, None],
            endings=self._ending_keys(keys, returns),
        )

    def _ending_keys(self, keys: Array, returns: Array) -> Array:
        paid = (returns * 2**20).round().astype(np.int64)
        return np.asarray(self._information.after(keys, paid, keys).sum(axis=1))

    def _add(self, **arrays: Array) -> None:
        for name, array in arrays.items():
            self._parts.setdefault(name, []).append(array)

    def _joined(self, name: str) -> Array:
        return np.concatenate(self._parts.pop(name))

    def holds_real_games(self) -> bool:
        """Whether games that the engine deals, played at random, all end in the tree."""
        seeds, generator = np.arange(REAL_GAMES), np.random.default_rng(0)
        games = GameArray.dealt(self._rules, seeds, logged=True)
        while len(rows := games.rows[games.to_move(games.rows) != GAME_OVER]):
            moves = generator.integers(games.count_moves(rows))
            games.play(rows, games.legal_ids(self._rules.encoding("moves"), rows, moves))
        _, keys = self._information.replayed(seeds, games.log.actions, games.log.lengths)
        real = set(self._ending_keys(keys, games.returns(games.rows)).tolist())
        wanted = np.array([*real])
        for listed in self._parts.pop("endings"):
            real -= set(listed[np.isin(listed, wanted)].tolist())
        return not real

    def tree(self) -> Tree:
        require(self._firsts, f"{self._rules} ends at the deal, so there is nothing to solve")
        rules, examples = self._rules, None
        if self._with_examples:
            states = self._joined("states").view(rules.game.state)
            examples = Examples(rules, states, self._joined("nodes"), self._joined("trail"))
        self._firsts.clear()
        return Tree(
            rules=rules,
            lister=self._lister,
            histories=self._histories,
            firsts=np.append(self._joined("firsts"), self._next_sequence).astype(np.int32),
            actions=np.append(DEAL, self._joined("actions")).astype(np.int16),
            is_constant_sum=bool(np.ptp(self._sums) <= 1e-6 * rules.largest_return),
            examples=examples,
            **{name: self._joined(name) for name in _JOINED},
        )


_JOINED = "seats", "parents", "keys", "views", "sequences", "chances", "payoffs"
