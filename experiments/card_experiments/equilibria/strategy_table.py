"""A strategy as a table in plain words.

A situation is told as the moves that a seat heard, and between them whatever it saw that those
moves do not imply: just enough to tell its information state from every other.
"""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from card_envs.declaring.fields import Place
from card_envs.declaring.information import DEAL
from card_envs.declaring.positions import PositionFormat
from card_envs.engine.state import Array, Record, States, take_states
from card_envs.rendering.phrases import counted
from card_experiments.equilibria.solving import plan_of, reach_of
from card_experiments.equilibria.tree import Level, Tree, visit_histories

LEAST_TOLD = 0.005  # a move's probability
COLUMNS = "seat", "situation", "strategy", "reached"

Teller = Callable[[Record, Record | None], str]  # of a game, given how it stood a move before


def strategy_table(tree: Tree, policy: Array) -> pd.DataFrame:
    actions, columns = np.unique(tree.actions[1:], return_inverse=True)
    names = [tree.rules.game.move_names[action] for action in actions]
    chances = np.full((tree.size, len(names)), np.nan)
    chances[tree.owners, columns] = policy[1:]
    situations, depths = _situations(tree)
    told = [
        ", ".join(f"{names[m]} {row[m]:.0%}" for m in order[: max(1, (row >= LEAST_TOLD).sum())])
        for row, order in zip(chances, (-chances).argsort(axis=1, kind="stable"), strict=True)
    ]
    parts = tree.seats.astype(np.int64), situations, told, reach_of(tree, plan_of(tree, policy))
    table = pd.DataFrame(dict(zip(COLUMNS, parts, strict=True)))
    moves = pd.DataFrame(chances, columns=[f"move {n}" if n in COLUMNS else n for n in names])
    order = np.lexsort([np.array(situations), tree.seats, np.array(depths)])
    return table.join(moves).iloc[order].reset_index(drop=True)


def _situations(tree: Tree) -> tuple[list[str], list[int]]:
    """Each information state in words, and the number of moves that lead to it."""
    by_seat = [_SeatStates(tree, seat) for seat in range(tree.rules.players)]

    def watch(level: Level) -> None:
        for own in by_seat:
            own.add(level)

    visit_histories(tree, watch)
    stories = [own.stories() for own in by_seat]
    found = [stories[seat][key] for seat, key in zip(tree.seats, tree.keys.tolist(), strict=True)]
    return [words or "at the start" for words, _, _ in found], [depth for _, _, depth in found]


class _SeatStates:
    """An example of each state of knowledge that one seat passes through, to move or not."""

    def __init__(self, tree: Tree, seat: int) -> None:
        self._tree, self._seat, self._seen = tree, seat, set[int]()
        self._links: list[Array] = []  # the key before, the move heard, and the key
        self._states: list[Array] = []
        self._format = PositionFormat(tree.rules.game.declared.schema, False)

    def add(self, level: Level) -> None:
        keys, rows = np.unique(level.keys[:, self._seat], return_index=True)
        rows = rows[[key not in self._seen for key in keys.tolist()]]
        self._seen.update(keys.tolist())
        parts = level.earlier_keys, level.heard, level.keys
        self._links.append(np.column_stack([part[rows, self._seat] for part in parts]))
        self._states.append(take_states(level.states, rows).view(np.uint8))

    def stories(self) -> dict[int, tuple[str, bool, int]]:
        """By key: the words so far, whether they end in a move, and the number of moves."""
        links, names = np.concatenate(self._links), self._tree.lister.information.heard_names
        states = np.concatenate(self._states).view(self._tree.rules.game.state)
        before = pd.Index(links[:, 2]).get_indexer(pd.Index(links[:, 0]))  # -1 at the deal
        sights = self._sights(states, before, _numbered(links[:, :2]))
        stories = {0: ("", False, -1)}
        for (earlier, heard, key), sight in zip(links.tolist(), sights, strict=True):
            words, ends_in_move, depth = stories[earlier]
            if heard != DEAL:
                words += ", " * bool(words) + "after " * (not ends_in_move) + names[heard]
            if sight:
                words += "; " * bool(words) + ", ".join(sight)
            stories[key] = words, heard != DEAL and not sight, depth + 1
        return stories

    def _sights(self, states: States, before: Array, families: Array) -> list[list[str]]:
        """What tells each state from the others of its family, which share all their past."""
        sights: list[list[str]] = [[] for _ in range(len(states))]
        groups = families  # of states that read alike so far
        for cells, tell in self._facts(states):
            unsettled = np.flatnonzero(np.isin(families, families[np.bincount(groups)[groups] > 1]))
            if not len(unsettled):
                return sights
            change = np.column_stack([cells, cells[before], before < 0])[unsettled]
            _, examples, kinds = np.unique(change, axis=0, return_index=True, return_inverse=True)
            said = [
                tell(states[row], None if before[row] < 0 else states[before[row]])
                for row in unsettled[examples]
            ]
            words = np.array(said, object)[kinds]
            marks = np.full(len(states), -1)
            marks[unsettled] = pd.factorize(words)[0]
            finer = _numbered(np.column_stack([groups, marks]))
            is_split = np.bincount(finer)[finer] < np.bincount(groups)[groups]
            is_told = np.isin(families[unsettled], families[is_split])
            for row, word in zip(unsettled[is_told], words[is_told], strict=True):
                sights[row].append(word)
            groups = finer
        # Only a game's own observation, or its legal moves, can differ still.
        cases = pd.Series(groups).groupby(groups).cumcount() + 1
        for row in np.flatnonzero(np.bincount(groups)[groups] > 1):
            sights[row].append(f"case {cases[row]}")
        return sights

    def _facts(self, states: States) -> list[tuple[Array, Teller]]:
        """The cells of each thing that the seat sees, and its words. Its own cards come first."""
        schema, seat = self._format.schema, self._seat
        cells = np.ndarray((len(states), states.itemsize // 8), np.int64, states)
        places = sorted(
            (
                place
                for place in schema.places()
                if (place.is_seen_by(seat) or place.field.holds_cards)
                and (place.owner or 0) < self._tree.rules.players
            ),
            key=lambda p: (not p.is_seen_by(seat), not p.field.holds_cards, p.owner != seat),
        )
        facts = [
            (
                cells[:, place.cell : place.cell + schema.width(place.field)],
                functools.partial(self._words, place),
            )
            for place in places
        ]
        return [
            *facts,
            (states["to_move"][:, None], lambda game, _: f"seat {game['to_move']} to move"),
        ]

    def _words(self, place: Place, game: Record, earlier: Record | None) -> str:
        whose = {None: "", self._seat: "own "}.get(place.owner, f"seat {place.owner}'s ")
        name = whose + place.name.replace("_", " ")
        name += "" if place.entry is None else f"[{place.entry}]"
        if not place.is_seen_by(self._seat):
            return f"{counted(len(self._format.cards_at(game, place)), 'card')} in {name}"
        now = self._format.written(game, place)
        if isinstance(now, list) and earlier is not None:
            new, old = Counter(now), Counter(self._format.written(earlier, place))
            changes = {"gains": new - old, "loses": old - new}
            told = [
                f"{verb} {' '.join(cards.elements())}" for verb, cards in changes.items() if cards
            ]
            if old and told:
                return f"{name} {' and '.join(told)}"
        label = "holding" if name in ("own hand", "own hands", "own card", "own cards") else name
        return f"{label} {_in_words(now)}"


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return (" ".join(value) if isinstance(value, list) else str(value)) or "nothing"


def _numbered(rows: Array) -> Array:
    """Equal rows get equal numbers."""
    return np.asarray(np.unique(rows, axis=0, return_inverse=True)[1])
