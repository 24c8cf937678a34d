"""The report card: one agent against a fixed suite of opponents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from card_agents.ladder import beginner
from card_agents.loading import load_for
from card_envs.engine.streams import checked_seed, derived_seed
from card_envs.ruleset import Rules, Ruleset, check_keywords
from card_envs.storage.files import PathLike
from card_experiments.arena.chunking import Venue
from card_experiments.arena.entries import Entry
from card_experiments.arena.jobs import Counts, block_sizes, deals_for, share_unit
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Interval, ratings
from card_experiments.evaluation.habits import Habits, count_blunders, watch
from card_experiments.evaluation.match import Evaluation, Match, play_matches
from card_experiments.evaluation.suite import suite_for

# The deals that are played again, in this process, for a closer look.
WATCHED_DEALS = 50  # against each rung; fewer say nothing of what is never used
ENDGAME_SHARE, MOST_ENDGAME_DEALS = 1 / 50, 100
# For one question. The few endgames that need more would take nearly all of a report's time.
ENDGAME_POSITIONS = 50_000


@dataclass(frozen=True)
class ReportCard:
    """All but `seconds_per_move` is the same for everybody who runs it."""

    rules: Rules
    seed: int
    agent: dict[str, Any]
    suite: int  # its version
    standard: bool  # whether rules, deals and games were the suite's own
    rungs: tuple[Evaluation, ...]
    rating: float | None  # None under other rules, where the rungs' own ratings are unknown
    low: float | None
    high: float | None
    seconds_per_move: float
    endgame_decisions: int | None  # None where there is no solver
    endgame_blunders: int | None
    unused_moves: dict[str, int]  # how often each could have been made
    unused_moves_known: bool  # False, with none listed, if too few deals were played to tell

    @property
    def blunder_rate(self) -> float | None:
        if not self.endgame_decisions or self.endgame_blunders is None:
            return None
        return self.endgame_blunders / self.endgame_decisions

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        origin = provenance(self.rules, self.seed)
        rungs = [rung.to_json() for rung in self.rungs]
        plain = {"rules": origin["rules"], "rungs": rungs, "blunder_rate": self.blunder_rate}
        return {**origin, **vars(self), **plain}


def report_card(
    game: str,
    agent: Any,
    *,
    full: bool = False,
    suite: int | None = None,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    **options: Any,
) -> ReportCard:
    """Play a version of the suite, by default the newest, and with `full` its search agents too.

    `games` (against each rung), `seed` and the game's `options` depart from the standard card.
    """
    check_keywords(report_card, game, options)
    rules, seed = Ruleset(game, options), checked_seed(seed)
    fixed = suite_for(rules, suite)
    entry = Entry.of_agent(agent, rules)
    rungs = fixed.rungs if full else fixed.quick_rungs
    deals = [deals_for(games, len(rules.outcome.sides), rung.games) for rung in rungs]
    matches = [
        Match(rules, seed, count, (entry, Entry.of_agent(rung.load(rules), rules)))
        for rung, count in zip(rungs, deals, strict=True)
    ]
    counts = play_matches(matches, Venue(workers, ray, progress), replays)
    results = tuple(map(Evaluation._of, matches, counts))

    quick = matches[: len(fixed.quick_rungs)]
    rating: Sequence[float | None] = (None, None, None)
    if rules == Ruleset(game, fixed.rules):
        pairs = zip(rungs, counts, strict=True)
        rating = _anchored_rating(
            quick[0], [(r.rating, c) for r, c in pairs if r.rating is not None]
        )
    can_tell = quick[0].deals >= WATCHED_DEALS
    habits = _habits(quick, WATCHED_DEALS if can_tell else 1)
    decisions, blunders = _endgame_record(quick[0]) or (None, None)
    played = [(result.opponent, result.games) for result in results]
    standard = [(rung.agent, rung.games) for rung in rungs]
    return ReportCard(
        rules.public,
        seed,
        agent=results[0].agent,
        suite=fixed.version,
        standard=(rules, seed, played) == (Ruleset(game, fixed.rules), fixed.seed, standard),
        rungs=results,
        rating=rating[0],
        low=rating[1],
        high=rating[2],
        seconds_per_move=habits.seconds_per_move,
        endgame_decisions=decisions,
        endgame_blunders=blunders,
        unused_moves=habits.unused_moves() if can_tell else {},
        unused_moves_known=can_tell,
    )


def _anchored_rating(match: Match, rungs: Sequence[tuple[float, Counts]]) -> Interval:
    """The rating that best explains the shares of the win, with each rung held at its own.

    A loss to several rivals is split among them, so that a fair share rates as they do.
    """
    anchors, outcome = np.array([rating for rating, _ in rungs]), match.rules.outcome
    won = np.array([counts["shares"] for _, counts in rungs]) / share_unit(match.rules)
    lost = (block_sizes(match.deals) * len(outcome.sides) - won) / (outcome.contenders - 1)
    by_block = np.array([won, lost])
    resampled = ratings.resampled_totals(by_block, derived_seed(match.seed, "bootstrap"))
    return ratings.percentile_interval(
        float(ratings.rating_against(anchors, *ratings.totals(by_block))),
        ratings.rating_against(anchors, *resampled.swapaxes(0, 1)),
    )


def _habits(matches: Sequence[Match], deals: int) -> Habits:
    first = matches[0]
    opponents = [match.entries[1].members[0] for match in matches]
    return watch(first.numbered(range(deals)), first.entries[0].members[0], opponents)


def _endgame_record(match: Match) -> tuple[int, int] | None:
    agent, opponent = match.agents[0], load_for(beginner(match.rules.game.name), match.rules)
    deals = match.numbered(range(min(math.ceil(ENDGAME_SHARE * match.deals), MOST_ENDGAME_DEALS)))
    return count_blunders(deals, agent, opponent, ENDGAME_POSITIONS)
