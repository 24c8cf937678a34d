"""One agent against another, with each deal played from every seat."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from card_envs.engine.reading import require
from card_envs.engine.streams import checked_seed
from card_envs.ruleset import Rules, check_keywords
from card_envs.starts import Positions, read_starts
from card_envs.storage.files import PathLike
from card_experiments.arena.chunking import Schedule, Venue
from card_experiments.arena.deals import lineups, seatings
from card_experiments.arena.entries import Entry, Member
from card_experiments.arena.jobs import (
    Counts,
    Job,
    count_outcomes,
    deals_for,
    in_units,
    return_unit,
    share_unit,
    sum_by_block,
)
from card_experiments.arena.samples import check_replays_folder, save_replays
from card_experiments.arena.tallies import add_up
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import Moments, mean_interval

DEFAULT_GAMES = 10_000


@dataclass(frozen=True)
class Match(Job[Counts]):
    """The entries are an agent, its opponent, and any partner."""

    @property
    def agents(self) -> list[Member]:
        return [entry.members[0] for entry in self.entries]

    def lineups(self) -> list[list[Member]]:
        return lineups(self.rules, *self.agents)

    def play(self, numbers: range) -> Counts:
        deals, rules, outcome = self.numbered(numbers), self.rules, self.rules.outcome
        games = deals.from_every_seat(*self.agents)
        by_deal, returns = games.half_points.sum(axis=0), in_units(games.returns, rules)
        shares = np.rint(games.shares * share_unit(rules)).astype(np.int64).sum(axis=0)
        counts = {
            "outcomes": np.array([count_outcomes(seat) for seat in games.half_points]),
            "truncated": games.truncated.sum(axis=1),
            "total": by_deal.sum(),
            "squares": np.square(by_deal).sum(),
            "shares": sum_by_block(shares, numbers),
            "returns": np.array([sum(returns), sum(n * n for n in returns)], object),
            "par_returns": np.array([sum(in_units(games.par_returns, rules))], object),
            "par": np.array(games.half_points.size),
        }
        has_partner = len(self.agents) > 2  # it may then sit in one team more often than in another
        if not outcome.is_shared and (len(outcome.sides) > 2 or has_partner):
            alike = deals.play([self.agents[1]] * rules.players)
            paid, seats = alike.returns(alike.rows), [s[0] for s in seatings(rules, has_partner)]
            counts["par"] = outcome.half_points(paid)[:, seats].sum()
            if has_partner:
                counts["par_returns"] = np.array([sum(in_units(paid[:, seats].T, rules))], object)
        return counts


@dataclass(frozen=True)
class SeatCounts:
    """An agent's games in one seat, or as one team. The truncated ones are among the draws."""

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
    """A score (wins plus half the draws, over games), with its 95% interval `low` to `high`.

    In a game for points, or with a shared payoff, `mean_return` is the figure that matters.
    """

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
    positions: int | None  # how many the games started from, if not from deals
    mean_return_low: float
    mean_return_high: float
    par_return: float  # its mean return there: 0, but for a shared payoff or unequal teams
    payoff: str
    partner: dict[str, Any] | None

    @classmethod
    def _of(cls, match: Match, counts: Counts) -> Self:
        by_seat = np.column_stack([counts["outcomes"], counts["truncated"]])
        in_all = SeatCounts._of(*by_seat.sum(axis=0).tolist())
        rules, per_deal, largest = match.rules, len(by_seat), match.rules.largest_return
        moments = Moments(match.deals, int(counts["total"]), int(counts["squares"]))
        interval = mean_interval(moments / (2 * per_deal), (0, 1))
        returns = Moments(match.deals, *counts["returns"]) / (return_unit(rules) * per_deal)
        _, least, most = mean_interval(returns, (-largest, largest))
        agent, opponent, *partner = (member.identity() for member in match.agents)
        return cls(
            match.rules.public,
            match.seed,
            agent,
            opponent,
            **asdict(in_all),
            low=interval.low,
            high=interval.high,
            deals=match.deals,
            mean_return=counts["returns"][0] / (return_unit(rules) * in_all.games),
            par=int(counts["par"]) / (2 * in_all.games),
            seats=tuple(SeatCounts._of(*seat) for seat in by_seat.tolist()),
            positions=match.positions_played,
            mean_return_low=least,
            mean_return_high=most,
            par_return=counts["par_returns"][0] / (return_unit(rules) * in_all.games),
            payoff=rules.outcome.payoff,
            partner=partner[0] if partner else None,
        )

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        seats = [asdict(seat) for seat in self.seats]
        origin = provenance(self.rules, self.seed)
        return {**origin, **vars(self), "rules": origin["rules"], "seats": seats}


def evaluate(
    game: str,
    agent: Any,
    opponent: Any = None,
    *,
    partner: Any = None,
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
    The agent holds its whole team, unless a `partner` is named. A shared payoff needs no opponent:
    any plays the same deals by itself, for comparison.
    With `positions`, games start from each of those in turn, and not from deals.
    The folder `replays` gets the first few games. The result does not depend on `workers` or `ray`.
    """
    check_keywords(evaluate, game, options)
    rules, starts = read_starts(game, options, positions)
    require(opponent is not None or rules.outcome.is_shared, f"name an opponent for {rules}")
    has_teammates = len(rules.outcome.sides) < rules.players
    require(partner is None or has_teammates, f"{rules} has no teams, so there is no partner")
    deals = deals_for(games, len(seatings(rules, partner is not None)), DEFAULT_GAMES, starts)
    named = agent, "random" if opponent is None else opponent, *[partner] * (partner is not None)
    entries = tuple(Entry.of_agent(one, rules) for one in named)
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
