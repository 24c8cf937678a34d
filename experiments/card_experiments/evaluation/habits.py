"""How an agent plays, apart from how well: its speed, its blunders and its unused moves."""

import functools
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from card_agents.endgames import Solver
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES
from card_envs.engine.state import Array
from card_envs.rendering.phrases import SUIT_WORDS
from card_envs.seam import Chooser, GameArray
from card_experiments.arena.deals import Deals

LEAST_CHANCES = 30  # with fewer, "never" says little
_TRAITS = ("", *SUIT_WORDS.values(), *RANK_NAMES, "joker")

# A move without its cards, and a suit or rank of its first card, or "" for any: ("buy", "hearts")
Kind = tuple[str, str]


class Habits:
    """Plays as an agent does, and keeps notes on each decision that it is asked for."""

    def __init__(self, agent: Chooser) -> None:
        self._agent, self.remembers = agent, agent.remembers
        self._seconds, self._decisions = 0.0, 0
        self._chances: Counter[Kind] = Counter()
        self._used: set[Kind] = set()

    def decide(self, games: GameArray, rows: Array, seeds: Array) -> Array:
        start = time.perf_counter()
        actions = self._agent.decide(games, rows, seeds)
        self._seconds += time.perf_counter() - start
        self._decisions += len(rows)
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            legal = {id: _kinds(move) for move, id in games.legal_moves(row).items()}
            if len(legal) > 1:
                self._chances.update(set().union(*legal.values()))
                self._used |= legal[action]
        return actions

    @property
    def seconds_per_move(self) -> float:
        return self._seconds / max(self._decisions, 1)

    def unused_moves(self) -> dict[str, int]:
        """How often each kind of move that was never made was open: "skip", "buy hearts"."""
        unused = {
            kind: chances
            for kind, chances in self._chances.items()
            if kind not in self._used and chances >= LEAST_CHANCES
        }
        return {
            f"{verb} {trait}".strip(): unused[verb, trait]
            for verb, trait in sorted(unused, key=lambda kind: (kind[0], _TRAITS.index(kind[1])))
            if not trait or (verb, "") not in unused
        }


@functools.cache
def _kinds(move: str) -> frozenset[Kind]:
    words = move.split()
    verb = " ".join(word for word in words if word not in CARD_NAMES)
    card = next((word for word in words if word in CARD_NAMES), None)
    if card is None:
        return frozenset({(verb, "")})
    traits = (card[:-1], SUIT_WORDS[card[-1]]) if card[-1] in SUIT_WORDS else ("joker",)
    return frozenset((verb, trait) for trait in ("", *traits))


def watch(deals: Deals, agent: Chooser, opponents: Sequence[Chooser]) -> Habits:
    # One deal first, so that no compiling is timed.
    replace(deals, seeds=deals.seeds[:1]).from_every_seat(agent, opponents[0])
    habits = Habits(agent)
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
