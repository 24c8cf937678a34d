"""A match is a series of deals, and the lineups that each play all of them."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from card_agents import Agent
from card_agents.agent_calls import ASYNC_CONCURRENCY
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray, table_at
from card_experiments.arena.deals import Deals, Rotation, lineups
from card_experiments.arena.entries import Entry, Member
from card_experiments.arena.overlapping import overlapped
from card_experiments.arena.referee import ERROR, LineupGames, Referee, Saver, Steps
from card_experiments.arena.results import FinishedGame, Key, Results
from card_experiments.common.replay_format import FAULTS

USUAL_MOVES = 50  # of a game, for plans

Lineup = tuple[Member, ...]  # by seat
Meeting = tuple[Member, ...]  # an agent, its opponent, and any partner
Known = Mapping[Key, FinishedGame]


def meetings_of(entries: Sequence[Entry]) -> list[Meeting]:
    """Each member of an entry with each of every other's."""
    return list(itertools.product(*(entry.members for entry in entries)))


@dataclass(frozen=True, eq=False)
class Match:
    rules: Ruleset
    seed: int
    deals: int
    entries: tuple[Entry, ...]
    starts: States | None = None
    seated: Mapping[Lineup, int] = field(default_factory=dict)  # each one's row of the results
    for_par: int = 0  # this many last lineups are played only to find par
    referee: Referee = field(default_factory=Referee)
    logged: int = 0  # the moves of this many first deals are kept

    @classmethod
    def of_lineups(
        cls,
        rules: Ruleset,
        seed: int,
        deals: int,
        entries: Sequence[Entry],
        seated: Iterable[Sequence[Member]],
        **more: Any,
    ) -> Self:
        rows = {lineup: row for row, lineup in enumerate(dict.fromkeys(map(tuple, seated)))}
        return cls(rules, seed, deals, tuple(entries), seated=rows, **more)

    @classmethod
    def of_meetings(
        cls,
        rules: Ruleset,
        seed: int,
        deals: int,
        entries: Sequence[Entry],
        meetings: Iterable[Meeting] | None = None,
        *,
        with_par: bool = False,
        **more: Any,
    ) -> Self:
        """Each meeting is played from every seating. By default they are all those of the entries.

        `with_par`, or with a shared payoff, the opponent also plays the deals by itself.
        """
        held = meetings_of(entries) if meetings is None else list(meetings)
        seated = [lineup for meeting in held for lineup in lineups(rules, *meeting)]
        alike = dict.fromkeys(m[1] for m in held if with_par or rules.outcome.is_shared)
        seated += [[opponent] * rules.players for opponent in alike]
        return cls.of_lineups(rules, seed, deals, entries, seated, for_par=len(alike), **more)

    def lineups(self) -> list[Lineup]:
        return [*self.seated]

    @property
    def games_a_deal(self) -> int:
        """Those that count."""
        return len(self.lineups()) - self.for_par

    def numbered(self, numbers: range) -> Deals:
        return Deals.numbered(self.rules, self.seed, numbers, self.starts)

    def play(
        self, numbers: range, concurrency: int | None = None, known: Known | None = None
    ) -> Results:
        """The games of some deals. With `known`, all are logged, and those not played again."""
        singly = self.waiting_games(concurrency) > 1
        task = self.begin(numbers, concurrency, known, singly=singly)
        terms = self.waiting_games(concurrency), self.referee.time_limit
        with closing(overlapped([task], *terms)) as finished:
            results, failure = next(finished)
        if failure:
            raise failure
        return results

    def begin(
        self,
        numbers: range,
        concurrency: int | None,
        known: Known | None,
        save: Saver | None = None,
        *,
        singly: bool,
    ) -> tuple[Results, list[Steps]]:
        """Results, and the parts of play that fill them in.

        `singly`, players' games each go at their own pace, unless a policy needs them in batches.
        """
        logged = known is not None or numbers.start < self.logged
        logged |= self.is_custom and self.referee.on_illegal != ERROR
        results = Results.blank(numbers, len(self.seated), self.rules.players, logged=logged)
        results.put((known or {}).values())
        deals, parts = self.numbered(numbers), []

        def overlaps(agent: Member) -> bool:
            return agent.is_async or (agent.is_player and (concurrency or 1) > 1)

        for lineup, index in self.seated.items():
            places = np.arange(len(numbers))
            if known:
                places = places[[(index, deal) not in known for deal in numbers]]
            kinds = {agent.is_player for agent in lineup if agent.can_fault}
            for own in places[:, None] if singly and kinds == {True} and places.size else [places]:
                dealt = replace(deals, seeds=deals.seeds[own])
                games = LineupGames(dealt, lineup, self.referee, results, index, own, save)
                parts.append(games.steps(overlaps))
        return results, parts

    def rotation(self, results: Results, meeting: Meeting | None = None) -> Rotation:
        """The games of one meeting, as its agent saw them."""
        agents = meeting or meetings_of(self.entries)[0]
        rows = [self.seated[tuple(lineup)] for lineup in lineups(self.rules, *agents)]
        games = results.returns[rows], results.truncated[rows], self.par(results, agents[1])
        return Rotation.of(self.rules, *games, has_partner=len(agents) > 2)

    def par(self, results: Results, opponent: Member) -> Array | None:
        """The returns by deal and seat of an opponent among its own copies, if it played so."""
        row = self.seated.get((opponent,) * self.rules.players)
        return None if row is None else results.returns[row]

    def count_faults(self, results: Results) -> Array:
        """By entry, and by kind of fault. With a shared payoff, par's games are the opponent's."""
        counts, seated = np.zeros((len(self.entries), len(FAULTS)), np.int64), self.lineups()
        places = {one: place for place, entry in enumerate(self.entries) for one in entry.members}
        counted = len(seated) if self.rules.outcome.is_shared else self.games_a_deal
        for (row, _), faults in results.faults.items():
            for fault in faults if row < counted else ():
                counts[places[seated[row][fault.seat]], FAULTS.index(fault.kind)] += 1
        return counts

    def waiting_games(self, concurrency: int | None) -> int:
        """How many wait for a player at once."""
        usual = ASYNC_CONCURRENCY if any(agent.is_async for agent in self.members) else 1
        return (concurrency or usual) if self.has_players else 1

    @property
    def members(self) -> list[Member]:
        return [member for entry in self.entries for member in entry.members]

    def positions(self) -> list[dict[str, Any]] | None:
        if self.starts is None:
            return None
        games = GameArray(self.rules, self.starts)
        return [table_at(games, row).position() for row in range(len(games))]

    @property
    def positions_played(self) -> int | None:
        return None if self.starts is None else min(len(self.starts), self.deals)

    @property
    def is_custom(self) -> bool:
        return any(entry.is_custom for entry in self.entries)

    @property
    def is_costly(self) -> bool:
        """Whether a game may be worth more than the keeping of it."""
        return any(agent.is_custom or agent.is_slow for agent in self.members)

    @property
    def has_players(self) -> bool:
        return any(agent.is_player for agent in self.members)

    @property
    def policies(self) -> list[Member]:
        """The users' agents that take whole batches."""
        return [agent for agent in self.members if agent.can_fault and not agent.is_player]

    @property
    def seconds_per_deal(self) -> float:
        """By what the agents say that a move costs them."""
        costs = (agent.seconds_per_move for lineup in self.lineups() for agent in lineup)
        return sum(costs) * USUAL_MOVES / self.rules.players


def quick_match(
    rules: Ruleset,
    seed: int,
    numbers: range,
    agent: Agent,
    opponent: Agent,
    partner: Agent | None = None,
    *,
    starts: States | None = None,
) -> Rotation:
    """Some deals from every seat, in this process. The agents must have been checked."""
    entries = [Entry.of_checked(one) for one in (agent, opponent, partner) if one is not None]
    match = Match.of_meetings(rules, seed, numbers.stop, entries, starts=starts)
    return match.rotation(match.play(numbers))
