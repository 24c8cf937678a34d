"""One agent against another, with each deal played from every seat."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from card_envs.engine.streams import checked_seed
from card_envs.ruleset import Rules, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike
from card_experiments.arena.chunking import Schedule, Venue
from card_experiments.arena.deals import lineups
from card_experiments.arena.entries import Entry, Member
from card_experiments.arena.jobs import Counts, Job, count_outcomes, deals_for, sum_by_block
from card_experiments.arena.outcomes import half_points
from card_experiments.arena.samples import check_replays_folder, save_replays
from card_experiments.arena.tallies import add_up
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Moments, mean_interval

DEFAULT_GAMES = 10_000


@dataclass(frozen=True)
class Match(Job[Counts]):
    """The first entry's one agent, alone among copies of the second's."""

    @property
    def return_unit(self) -> int:
        """Returns are counted in parts of this size: exactly, or for points to four decimals."""
        players = self.rules.players
        return math.lcm(*range(1, players + 1)) * (players - 1) * 10_000

    def lineups(self) -> list[list[Member]]:
        return lineups(self.rules, *(entry.members[0] for entry in self.entries))

    def play(self, numbers: range) -> Counts:
        [agent], [opponent] = (entry.members for entry in self.entries)
        deals, players = self.numbered(numbers), self.rules.players
        games = deals.from_every_seat(agent, opponent)
        by_deal = games.half_points.sum(axis=0)
        counts = {
            "outcomes": np.array([count_outcomes(seat) for seat in games.half_points]),
            "truncated": games.truncated.sum(axis=1),
            "blocks": sum_by_block(by_deal, numbers),
            "squares": np.square(by_deal).sum(),
            "returns": np.rint(games.own() * self.return_unit).astype(np.int64).sum(),
            "par": np.array(players * len(numbers)),
        }
        if players > 2:
            alike = deals.play([opponent] * players)
            counts["par"] = half_points(alike.returns(alike.rows)).sum()
        return counts


@dataclass(frozen=True)
class SeatCounts:
    """An agent's games in one seat. The truncated ones are among the draws."""

    score: float
    games: int
    wins: int
    draws: int
    losses: int
    truncated: int

    @classmethod
    def _of(cls, losses: int, draws: int, wins: int, truncated: int) -> Self:
        games = wins + draws + losses
        return cls((wins + draws / 2) / games, games, wins, draws, losses, truncated)


@dataclass(frozen=True)
class Evaluation:
    """A score (wins plus half the draws, over games), with its 95% interval `low` to `high`."""

    rules: Rules
    seed: int
    agent: dict[str, Any]
    opponent: dict[str, Any]
    score: float
    low: float
    high: float
    games: int
    deals: int
    wins: int
    draws: int
    losses: int
    truncated: int
    mean_return: float
    par: float  # what the opponent itself scores on these deals: 0.5 with two players
    seats: tuple[SeatCounts, ...]
    positions: int | None = None  # how many the games started from, if not from deals

    @classmethod
    def _of(cls, match: Match, counts: Counts) -> Self:
        by_seat = np.column_stack([counts["outcomes"], counts["truncated"]])
        in_all = SeatCounts._of(*by_seat.sum(axis=0).tolist())
        moments = Moments(match.deals, int(counts["blocks"].sum()), int(counts["squares"]))
        interval = mean_interval(moments / (2 * match.rules.players), (0, 1))
        [agent], [opponent] = (entry.identities() for entry in match.entries)
        return cls(
            match.rules.public,
            match.seed,
            agent,
            opponent,
            **asdict(in_all),
            low=interval.low,
            high=interval.high,
            deals=match.deals,
            mean_return=int(counts["returns"]) / (match.return_unit * in_all.games),
            par=int(counts["par"]) / (2 * in_all.games),
            seats=tuple(SeatCounts._of(*seat) for seat in by_seat.tolist()),
            positions=match.positions_played,
        )

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        seats = [asdict(seat) for seat in self.seats]
        origin = provenance(self.rules, self.seed)
        return {**origin, **vars(self), "rules": origin["rules"], "seats": seats}


def evaluate(
    game: str,
    agent: Any,
    opponent: Any,
    *,
    positions: Positions = None,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    replays: PathLike | None = None,
    **options: Any,
) -> Evaluation:
    """Play exactly `games` (by default about 10,000), with `opponent` in all the other seats.

    An agent is anything that `card_agents.load` takes, and `options` are those of the game.
    With `positions`, games start from each of those in turn, and not from deals.
    The folder `replays` gets the first few games. The result does not depend on `workers` or `ray`.
    """
    check_keywords(evaluate, game, options)
    rules, starts = read_starts(game, options, positions)
    deals = deals_for(games, rules.players, DEFAULT_GAMES, starts)
    entries = Entry.of_agent(agent, rules), Entry.of_agent(opponent, rules)
    match = Match(rules, checked_seed(seed), deals, entries, starts)
    [counts] = play_matches([match], Venue(workers, ray, progress), replays)
    return Evaluation._of(match, counts)


def play_matches(
    jobs: Sequence[Job[Counts]], venue: Venue, replays: PathLike | None
) -> list[Counts]:
    if replays is not None:
        check_replays_folder(replays)
    counts = add_up(Schedule(jobs, venue))
    if replays is not None:
        save_replays(jobs, replays)
    return counts
