"""How an agent plays, apart from how well: its speed, and the moves that it passes over."""

import functools
import time
from collections import Counter
from collections.abc import Sequence

from card_agents import Agent
from card_envs import game_array
from card_envs.engine.notation import CARD_NAMES, RANK_NAMES, SUIT_NAMES
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_experiments.arena.jobs import play_every_seat

LEAST_CHANCES = 30  # with fewer, "never" says little
_SUITS = dict(zip(SUIT_NAMES, ("spades", "hearts", "diamonds", "clubs"), strict=True))
_TRAITS = ("", *_SUITS.values(), *RANK_NAMES, "joker")

# A move without its cards, and a suit or rank of its first card, or "" for any: ("buy", "hearts")
Kind = tuple[str, str]


class Habits(Agent):
    """Plays as an agent does, and keeps notes on each decision that has more than one move."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent.name, agent.game)
        self._agent = agent
        self._seconds, self._decisions = 0.0, 0
        self._chances: Counter[Kind] = Counter()
        self._used: set[Kind] = set()

    def _decide(self, rules: Ruleset, states: States, rows: Array, seeds: Array) -> Array:
        start = time.perf_counter()
        actions = self._agent._decide(rules, states, rows, seeds)
        self._seconds += time.perf_counter() - start
        self._decisions += len(rows)
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            legal = {
                id: _kinds(move) for move, id in game_array.legal_moves(rules, states, row).items()
            }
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
    traits = (card[:-1], _SUITS[card[-1]]) if card[-1] in _SUITS else ("joker",)
    return frozenset((verb, trait) for trait in ("", *traits))


def watch(rules: Ruleset, agent: Agent, opponents: Sequence[Agent], seeds: Array) -> Habits:
    play_every_seat(rules, agent, opponents[0], seeds[:1])  # so that no compiling is timed
    habits = Habits(agent)
    for opponent in opponents:
        play_every_seat(rules, habits, opponent, seeds)
    return habits
