"""How an agent plays, apart from how well: its speed, its blunders and its unused moves."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from card_agents.endgames import Solver
from card_envs.engine.deck import Deck
from card_envs.engine.notation import RANK_NAMES
from card_envs.engine.state import Array
from card_envs.rendering.phrases import SUIT_WORDS
from card_envs.ruleset import Ruleset
from card_envs.seam import Chooser, GameArray
from card_experiments.arena.deals import Deals

LEAST_CHANCES = 30  # with fewer, "never" says little
_TRAITS = ("", *SUIT_WORDS.values(), *RANK_NAMES, "joker")

# A move without its cards, and a suit or rank of its first card, or "" for any: ("buy", "hearts")
Kind = tuple[str, str]


class Habits:
    """Plays as an agent does, and keeps notes on each decision that it is asked for."""

    def __init__(self, agent: Chooser, rules: Ruleset) -> None:
        self._agent, self.remembers = agent, agent.remembers
        self._seconds, self._decisions = 0.0, 0
        by_move = [_kinds_of(move, rules.game.deck) for move in rules.game.move_names]
        traits = (*_TRAITS, *rules.game.deck.names)
        self._kinds = sorted(set().union(*by_move), key=lambda k: (k[0], traits.index(k[1])))
        places = {kind: place for place, kind in enumerate(self._kinds)}
        self._places = np.array([[places[kind] for kind in kinds] for kinds in by_move])
        self._chances, self._used = np.zeros(len(places), int), np.zeros(len(places), bool)

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        start = time.perf_counter()
        actions = self._agent.decide(games, rows, seeds)
        self._seconds += time.perf_counter() - start
        self._decisions += len(rows)
        self._note(games, rows, actions)
        return actions

    def _note(self, games: GameArray, rows: Array, actions: Array) -> None:
        masks = games.observe(games.rules.encoding("cards"), rows, games.to_move(rows))[1]
        has_choice = masks.sum(axis=1) > 1
        rows, (decisions, legal) = rows[has_choice], np.nonzero(masks[has_choice])
        offered = np.zeros((len(rows), len(self._kinds)), bool)
        offered[decisions[:, None], self._places[games.name_indices(rows[decisions], legal)]] = True
        self._chances += offered.sum(axis=0)
        self._used[self._places[games.name_indices(rows, actions[has_choice])]] = True

    @property
    def seconds_per_move(self) -> float:
        return self._seconds / max(self._decisions, 1)

    def unused_moves(self) -> dict[str, int]:
        """How often each kind of move that was never made was open: "skip", "buy hearts"."""
        notes = zip(self._kinds, self._chances.tolist(), self._used, strict=True)
        unused = {kind: n for kind, n, is_used in notes if n >= LEAST_CHANCES and not is_used}
        return {
            f"{verb} {trait}".strip(): chances
            for (verb, trait), chances in unused.items()
            if not trait or (verb, "") not in unused
        }


def _kinds_of(move: str, deck: Deck) -> list[Kind]:
    """Always three, with repeats where a move has fewer."""
    words = move.split()
    verb = " ".join(word for word in words if word not in deck.names)
    card = next((word for word in words if word in deck.names), None)
    if card is None:
        return [(verb, "")] * 3
    if not deck.is_standard:
        return [(verb, trait) for trait in ("", card, card)]
    traits = (card[:-1], SUIT_WORDS[card[-1]]) if card[-1] in SUIT_WORDS else ("joker", "joker")
    return [(verb, trait) for trait in ("", *traits)]


def watch(deals: Deals, agent: Chooser, opponents: Sequence[Chooser]) -> Habits:
    # One deal first, so that no compiling is timed.
    replace(deals, seeds=deals.seeds[:1]).from_every_seat(agent, opponents[0])
    habits = Habits(agent, deals.rules)
    for opponent in opponents:
        deals.from_every_seat(habits, opponent)
    return habits


class Blunders:
    """Plays as an agent does, and notes whether each solved decision worsens its true result."""

    def __init__(self, agent: Chooser, solver: Solver) -> None:
        self._agent, self._solver, self.remembers = agent, solver, agent.remembers
        self.solved = self.blunders = 0

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        actions = self._agent.decide(games, rows, seeds)
        judged = self._solver.applies(games.states, rows)
        for row, action in zip(rows[judged].tolist(), actions[judged].tolist(), strict=True):
            has_choice = len(games.legal_moves(row)) > 1
            best = self._solver.result(games.states, row) if has_choice else None
            reached = None if best is None else self._solver.result(games.states, row, action)
            if best is not None and reached is not None:
                self.solved, self.blunders = self.solved + 1, self.blunders + (reached < best)
        return actions


def count_blunders(
    deals: Deals, agent: Chooser, opponent: Chooser, budget: int
) -> tuple[int, int] | None:
    """An agent's endgame decisions from both seats, and its blunders; None without a solver.

    Only moves are left out, as is what takes more than `budget` positions to solve.
    """
    if (solver := Solver.for_rules(deals.rules, budget)) is None:
        return None
    judged = Blunders(agent, solver)
    deals.from_every_seat(judged, opponent)
    return judged.solved, judged.blunders
