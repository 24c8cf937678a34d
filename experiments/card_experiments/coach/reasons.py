"""Why one line is better than another, from what happened in their play-outs."""

import re
from typing import NamedTuple

import numpy as np

from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.coach.playouts import Playouts
from card_experiments.reporting import percent

_LEAST_DEALS = 30  # fewer do not tell a standard error
_LEAST_Z = 3  # many facts are looked at, so a difference must be well beyond chance
_RESTATES_RESULT = 0.75  # a fact that correlates so well with the result explains nothing
_PLAINLY_BAD = -0.7  # as penalty points are; a weaker correlation may only mean a long game
_LEAST_SHARE_OF_LEAD = 0.1
_LEAST_EFFECT = 0.2  # in standard deviations: a smaller difference teaches nothing, however sure
_FOR_EVENTS = 3  # how often something happens teaches more than the final score that it causes
_SHARE_OF_DRAWS = ", which are draws, then make up {0}, not {1}"


class Fact(NamedTuple):
    """A number that each play-out gives: an amount that a seat has, or whether an event happens."""

    sentence: str  # takes the two lines' means
    amount: int | None = None  # its place in the game's `AMOUNTS`
    sign: int = 1  # -1 if it is a rival's
    is_soon: bool = False  # whether it is counted at the seat's next turn, and not at the end
    is_kind_of_tie: bool = False  # then it says more than the result that it fixes


class Facts:
    """What is noted of each play-out, in the game's own terms."""

    def __init__(self, rules: Ruleset) -> None:
        self._rules, self._columns = rules, rules.game.columns
        holders = {1: "{who} then {has}"}
        if rivals := rules.players - len(rules.outcome.sides[0]):
            holders[-1] = "the opponent then has" if rivals == 1 else "the top rival then has"
        self._facts = [
            *(
                Fact(f"{holder} {words} {when} on average, not {{1}}", amount, sign, is_soon)
                for when, is_soon in (("by the next turn", True), ("at the end", False))
                for sign, holder in holders.items()
                for amount, words in enumerate(self._columns.AMOUNTS.values())
            ),
            *[Fact("{who} then {has} the last move in {0} of games, not {1}")] * bool(rivals),
            *(
                Fact(ending.title.lower() + _SHARE_OF_DRAWS, is_kind_of_tie=True)
                for ending in self._columns.ENDINGS.values()
            ),
        ]

    def amounts(self, games: GameArray, seats: Array) -> Array:
        """Each game's amounts for its seat, and the most that any rival has."""
        rules, names = self._rules, self._columns.AMOUNTS
        by_seat = np.empty((len(games), rules.players, len(names)))
        for seat in range(rules.players):
            counters = self._columns.seat_counters(rules, games.states, np.full(len(games), seat))
            for place, name in enumerate(names):
                by_seat[:, seat, place] = counters[name]
        is_rival = rules.outcome.side_of != rules.outcome.side_of[seats, None]
        rivals = [np.where(is_rival[..., None], by_seat, -np.inf).max(axis=1)] * int(is_rival.any())
        return np.hstack([by_seat[games.rows, seats], *rivals])

    def of(self, soon: Array, ends: GameArray, seats: Array, last_movers: Array) -> Array:
        """A column for each fact, from the `amounts` at the next turn and the finished games."""
        endings = (ending.applies(ends.states) for ending in self._columns.ENDINGS.values())
        is_last = [last_movers == seats] * (len(self._rules.outcome.sides) > 1)
        return np.column_stack([soon, self.amounts(ends, seats), *is_last, *endings])

    def explain(self, better: Playouts, worse: Playouts, name: str | None) -> str:
        """A clause on the next turn and one on the end, where the lines differ beyond doubt.

        `name` is the mover's, or None for the reader.
        """
        if len(better.merits) < _LEAST_DEALS:
            return ""
        weights, told = self._weights(better, worse), dict[Fact, str]()
        words = {"who": name or "you", "has": "has" if name else "have"}
        for n in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist():
            fact, means = self._facts[n], (line.facts[:, n].mean() for line in (better, worse))
            one, other = map(percent() if fact.amount is None else _amount, means)
            repeats = any(fact.is_soon == x.is_soon or fact[1:3] == x[1:3] for x in told)
            if one != other and not repeats:
                told[fact] = fact.sentence.format(one, other, **words)
        text = "; ".join(told[fact] for fact in sorted(told, key=lambda fact: not fact.is_soon))
        return re.sub(r"( ha(?:s|ve) 1 \w+)s\b", r"\1", text)  # "1 point"

    def _weights(self, better: Playouts, worse: Playouts) -> Array:
        """How much of the lead goes with each fact, by regression within the lines; or 0."""
        gaps, lead = better.facts - worse.facts, (better.merits - worse.merits).mean()
        gap, error = gaps.mean(axis=0), gaps.std(axis=0, ddof=1) / np.sqrt(len(gaps))
        facts = np.vstack([line.facts - line.facts.mean(axis=0) for line in (better, worse)])
        merits = np.concatenate([line.merits - line.merits.mean() for line in (better, worse)])
        spread, together = np.square(facts).sum(axis=0), merits @ facts
        correlations = together / np.sqrt(spread * np.square(merits).sum() + 1e-9)
        varies, good = spread > 1e-9, self._good_signs(correlations)
        # A fact that each line fixes has no slope, and counts for half of the lead.
        weights = np.where(varies, abs(gap * together) / np.where(varies, spread, 1), lead / 2)
        restates = (abs(correlations) > _RESTATES_RESULT) & [
            not x.is_kind_of_tie for x in self._facts
        ]
        least = np.maximum(_LEAST_Z * error, _LEAST_EFFECT * facts.std(axis=0))
        counts = (good * gap > least) & (weights > _LEAST_SHARE_OF_LEAD * lead)
        factors = [_FOR_EVENTS if fact.amount is None else 1 for fact in self._facts]
        return np.asarray(weights * (counts & ~restates) * factors)

    def _good_signs(self, correlations: Array) -> Array:
        """1 if more of a fact is good for the seat, -1 if it is bad, and 0 if that is unclear.

        An amount is good unless having more than the rivals at the end goes with losing.
        """
        at_end = np.zeros(len(self._columns.AMOUNTS))
        for fact, correlation in zip(self._facts, correlations, strict=True):
            if fact.amount is not None and not fact.is_soon:
                at_end[fact.amount] += fact.sign * correlation
        signs = np.select([at_end > -1e-6, at_end < _PLAINLY_BAD], [1, -1], 0)
        return np.array([
            np.sign(correlation) if fact.amount is None else fact.sign * signs[fact.amount]
            for fact, correlation in zip(self._facts, correlations, strict=True)
        ])  # fmt: skip


def _amount(mean: float) -> str:
    return f"{mean:z.1f}".removesuffix(".0")
