"""Which of two agents is better, from the difference that they make on the very same deals."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from card_envs import CardEnvsError
from card_envs.engine.state import Array
from card_envs.engine.streams import checked_seed
from card_envs.ruleset import Rules, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike
from card_experiments.arena.chunking import Venue
from card_experiments.arena.deals import Deals, lineups
from card_experiments.arena.entries import MAX_ENTRIES, Entry, Member
from card_experiments.arena.jobs import Counts, Job, deals_for
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval, Moments, mean_interval
from card_experiments.common.statistics.intervals import Z, seed_margin
from card_experiments.evaluation.match import DEFAULT_GAMES, play_matches
from card_experiments.evaluation.suite import suite_for

POWER = 0.8
_DIFFERENCES = (-1, 1)


@dataclass(frozen=True)
class Trial(Job[Counts]):
    """The first two entries each play all the others."""

    def lineups(self) -> list[list[Member]]:
        return [
            lineup
            for entry in self.entries[:2]
            for member in entry.members
            for opponent in self.entries[2:]
            for lineup in lineups(self.rules, member, opponent.members[0])
        ]

    def play(self, numbers: range) -> Counts:
        deals = self.numbered(numbers)
        first, second = (
            np.array([self._half_points(member, deals) for member in entry.members])
            for entry in self.entries[:2]
        )
        # The difference of the means, times both sizes so that it stays a whole number.
        difference = len(second) * first.sum(axis=0) - len(first) * second.sum(axis=0)
        return {
            "first": first.sum(axis=1),
            "second": second.sum(axis=1),
            "difference": difference.sum(),
            "squares": np.square(difference).sum(),
        }

    def _half_points(self, agent: Member, deals: Deals) -> Array:
        opponents = (entry.members[0] for entry in self.entries[2:])
        games = [deals.from_every_seat(agent, other).half_points for other in opponents]
        return np.asarray(np.sum(games, axis=(0, 1)))


@dataclass(frozen=True)
class Comparison:
    """`difference` is the first's score less the second's, with a 95% interval."""

    rules: Rules
    seed: int
    first: list[dict[str, Any]]  # one agent, or the training seeds of one method
    second: list[dict[str, Any]]
    against: list[dict[str, Any]]
    games: int  # of each agent against each opponent
    first_score: float
    second_score: float
    difference: float
    low: float
    high: float
    verdict: Literal["better", "worse", "inconclusive"]
    games_to_settle: int | None  # None if it is settled, or if no number of games would do

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        origin = provenance(self.rules, self.seed)
        return {**origin, **vars(self), "rules": origin["rules"]}


def compare(
    game: str,
    first: Any,
    second: Any,
    *,
    against: Any = None,
    suite: int | None = None,
    positions: Positions = None,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    **options: Any,
) -> Comparison:
    """Let both play the same deals `against` an opponent or a list: by default, those of `suite`.

    `first` and `second` are each an agent, or a list of the training seeds of one method.
    """
    check_keywords(compare, game, options)
    rules, starts = read_starts(game, options, positions)
    deals = deals_for(games, rules.players, DEFAULT_GAMES, starts)
    if against is None:
        against = [rung.load(rules) for rung in suite_for(rules, suite).quick_rungs]
    opponents = against if isinstance(against, list | tuple) else [against]
    if not 1 <= len(opponents) <= MAX_ENTRIES:
        raise CardEnvsError(f"against takes 1 to {MAX_ENTRIES} opponents, not {len(opponents)}")
    entries = (
        *(Entry.of_seeds(agents, rules) for agents in (first, second)),
        *(Entry.of_agent(opponent, rules) for opponent in opponents),
    )
    trial = Trial(rules, checked_seed(seed), deals, entries, starts)
    [counts] = play_matches([trial], Venue(workers, ray, progress), replays)
    return _judge(trial, counts)


def _judge(trial: Trial, counts: Counts) -> Comparison:
    first, second, *opponents = trial.entries
    players = trial.rules.players
    full_marks = 2 * players * len(opponents)
    scores = [counts[side] / (full_marks * trial.deals) for side in ("first", "second")]
    differences = Moments(trial.deals, int(counts["difference"]), int(counts["squares"]))
    unit = full_marks * len(first.members) * len(second.members)
    over_deals = mean_interval(differences / unit, _DIFFERENCES)
    between_seeds = math.hypot(*map(seed_margin, scores))
    difference, low, high = over_deals.widened([between_seeds], _DIFFERENCES)
    is_settled = low > 0 or high < 0
    needed = None if is_settled else _deals_to_settle(trial.deals, over_deals, between_seeds)
    return Comparison(
        trial.rules.public,
        trial.seed,
        first=first.identities(),
        second=second.identities(),
        against=[opponent.identities()[0] for opponent in opponents],
        games=trial.deals * players,
        first_score=float(scores[0].mean()),
        second_score=float(scores[1].mean()),
        difference=difference,
        low=low,
        high=high,
        verdict="better" if low > 0 else "worse" if high < 0 else "inconclusive",
        games_to_settle=needed and needed * players,
    )


def _deals_to_settle(deals: int, over_deals: Interval, between_seeds: float) -> int | None:
    """Enough to show a difference of the size seen, four times in five. Deals add no seeds."""
    room = over_deals.estimate**2 - between_seeds**2
    if room <= 0:
        return None
    margin = (over_deals.high - over_deals.low) / 2 * (1 + NormalDist().inv_cdf(POWER) / Z)
    return math.ceil(deals * max(margin**2 / room, 2))
