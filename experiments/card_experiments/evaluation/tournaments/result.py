"""What a tournament found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from card_envs.ruleset import Rules
from card_experiments.arena.entries import Entry
from card_experiments.arena.fault_notes import report_faults
from card_experiments.arena.referee import FAULT_COUNTS
from card_experiments.common.provenance import provenance
from card_experiments.common.statistics import metagame
from card_experiments.evaluation.tournaments.pairing import CountedPairings, games_a_deal, rate
from card_experiments.reporting import RETURN, SCORE, Block, Bold, Reportable, TextTable, points

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

CYCLES_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Tournament(Reportable):
    """Tables are in order of rating, best first. `low` and `high` bound 95% intervals."""

    rules: Rules
    seed: int
    games: int  # for each pair of agents
    agents: dict[str, list[dict[str, Any]]]  # the members of each entry
    ratings: "DataFrame"  # by agent: rating, low, high, score, nash
    cross_table: "DataFrame"  # the row's score against the column
    pairs: "DataFrame"  # by agent and opponent: score, low, high, games, wins, draws, losses, ...
    cycles: list[list[str]]  # each beats the next, and the last the first
    failures: dict[str, str]  # what went wrong with each entry that is left out of the tables
    on_illegal: str
    time_limit: float | None
    illegal_moves: dict[str, int]  # by entry, as are the next two
    exceptions: dict[str, int]
    timeouts: dict[str, int]

    @classmethod
    def _of(
        cls, entries: Sequence[Entry], played: CountedPairings, failures: dict[str, str]
    ) -> Self:
        import pandas as pd

        any_pairing = played[0][0]
        rules, seed = any_pairing.rules, any_pairing.seed
        finishers = [entry for entry in entries if entry.name not in failures]
        ratings = pd.DataFrame(
            rate(finishers, played, seed),
            pd.Index([entry.name for entry in finishers], name="agent"),
            ["rating", "low", "high"],
        ).sort_values("rating", ascending=False, kind="stable", key=lambda column: column.round(6))
        names = ratings.index.tolist()
        order = [(agent, other) for agent in names for other in names if other != agent]
        pairs = pd.DataFrame(_both_sides(played)).set_index(["agent", "opponent"]).loc[order]
        scores, lows = (
            pairs[column].unstack().reindex(index=names, columns=names)
            for column in ("score", "low")
        )
        ratings["score"] = scores.mean(axis="columns")
        if rules.outcome.counts_points:
            ratings["mean_return"] = pairs["mean_return"].groupby("agent").mean()
        ratings["nash"] = metagame.nash_mixture(scores.fillna(0.5).to_numpy())
        cycles = metagame.cycles(lows.to_numpy() > 0.5)
        return cls(
            rules.public,
            seed,
            games=any_pairing.deals * games_a_deal(rules),
            agents={entry.name: entry.identities() for entry in entries},
            ratings=ratings,
            cross_table=scores.fillna(0.5),
            pairs=pairs,
            cycles=[[names[place] for place in cycle] for cycle in cycles],
            failures={e.name: failures[e.name] for e in entries if e.name in failures},
            on_illegal=any_pairing.referee.on_illegal,
            time_limit=any_pairing.referee.time_limit,
            **_faults(names, played),
        )

    def to_json(self) -> dict[str, Any]:
        """An object that `json` can write."""
        return {
            **provenance(self.rules, self.seed),
            "games": self.games,
            "agents": self.agents,
            "ratings": _records(self.ratings),
            "cross_table": self.cross_table.to_dict("index"),
            "pairs": _records(self.pairs),
            "cycles": self.cycles,
            "failures": self.failures,
            **{name: getattr(self, name) for name in ("on_illegal", "time_limit", *FAULT_COUNTS)},
        }

    def report(self) -> Iterator[Block]:
        yield f"{self.rules}: {self.games:,} games a pair, seed {self.seed}"
        labels = [
            f"{place} {name}" + (f" ({n} seeds)" if (n := len(self.agents[name])) > 1 else "")
            for place, name in enumerate(self.ratings.index, 1)
        ]
        yield from self._report_ratings(labels)
        scores = self.cross_table.to_numpy()
        rows = [
            [label, *("" if row == column else SCORE(s) for column, s in enumerate(scores[row]))]
            for row, label in enumerate(labels)
        ]
        yield TextTable(["against", *(str(n + 1) for n in range(len(rows)))], rows, can_split=True)
        margin = (self.pairs["high"] - self.pairs["low"]).max() / 2
        yield f"The widest 95% interval of a score is ±{SCORE(margin)}."
        for cycle in self.cycles[:CYCLES_SHOWN]:
            yield f"Cycle: {' beats '.join([*cycle, cycle[0]])}"
        if len(self.cycles) > CYCLES_SHOWN:
            yield f"--json lists {len(self.cycles) - CYCLES_SHOWN} more cycles."
        if not self.cycles:
            yield "No cycles among the clear wins."
        faults = [
            (name, {kind: getattr(self, kind)[name] for kind in FAULT_COUNTS})
            for name in self.ratings.index
        ]
        yield from report_faults(self.on_illegal, self.time_limit, faults)

    def _report_ratings(self, labels: Sequence[str]) -> Iterator[Block]:
        has_points, elo = "mean_return" in self.ratings, points(0)
        rows = [
            [label, elo(row["rating"]), elo.span(row["low"], row["high"])]
            + [SCORE(row["score"]), SCORE(row["nash"])]
            + ([RETURN(row["mean_return"])] if has_points else [])
            for label, row in zip(labels, self.ratings.to_dict("records"), strict=True)
        ]
        headings = ["agent", "rating", "95% interval", "score", "Nash"]
        yield TextTable(headings + ["mean return"] * has_points, rows)
        if has_points and self.ratings["mean_return"].notna().all():
            best = self.ratings["mean_return"].idxmax()
            yield Bold(f"This game is played for points, and {best} has the best mean return.")
            yield "Ratings, scores and the Nash mixture count only who ends highest."

    def heat_map(self) -> "Figure":
        """The cross-table as a matplotlib figure. It needs the `analysis` extra."""
        from card_experiments.evaluation.tournaments.heat_map import heat_map

        version = provenance(self.rules, self.seed)["version"]
        caption = f"{self.games:,} games a pair, seed {self.seed}, card-envs {version}"
        return heat_map(self.cross_table, self.ratings["rating"].tolist(), str(self.rules), caption)

    def __repr__(self) -> str:
        return (
            f"<Tournament of {self.rules}: {len(self.agents)} entries, {self.games} games a pair>"
        )


def _faults(names: Sequence[str], played: CountedPairings) -> dict[str, dict[str, int]]:
    found = {kind: dict.fromkeys(names, 0) for kind in FAULT_COUNTS}
    for pairing, counts in played:
        # An older version's progress has no such count, and no faults.
        for entry, own in zip(pairing.entries, counts.get("faults", ()), strict=False):
            for kind, count in zip(FAULT_COUNTS, own.tolist(), strict=True):
                found[kind][entry.name] += count
    return found


def _records(table: "DataFrame") -> list[Any]:
    """JSON has no NaN."""
    rows = table.reset_index().to_dict("records")
    return [{key: None if value != value else value for key, value in row.items()} for row in rows]


def _both_sides(played: CountedPairings) -> Iterator[dict[str, Any]]:
    columns = ("agent", "opponent", "score", "low", "high", "games", "wins", "draws", "losses")
    for pairing, counts in played:
        first, second = (entry.name for entry in pairing.entries)
        _, low, high = pairing.score(counts)
        losses, draws, wins = counts["outcomes"].tolist()
        games = wins + draws + losses
        returns = pairing.mean_returns(counts)
        for agent, opponent, won, lost, bounds, paid in (
            (first, second, wins, losses, (low, high), returns[0]),
            (second, first, losses, wins, (1 - high, 1 - low), returns[1]),
        ):
            row = agent, opponent, (won + draws / 2) / games, *bounds, games, won, draws, lost
            rest: dict[str, float] = {"truncated": int(counts["truncated"])}
            rest |= {"mean_return": paid} if pairing.rules.outcome.counts_points else {}
            yield dict(zip(columns, row, strict=True)) | rest
