"""What is measured. Each measure is a number for each deal, so that rule sets pair up by deal."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from card_agents.ladder import beginner
from card_envs.engine.outcome import NO_WINNER
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.analysis.estimates import SHARE, SIGNED
from card_experiments.arena.transcripts import Transcript
from card_experiments.common.statistics.intervals import Bounds
from card_experiments.reporting import NumberFormat, percent, percentage_points, points

NEGLIGIBLE = 0.05
GAMES_A_SKILL_DEAL, GAMES_A_STYLE_DEAL = 2, 5  # how much of a study's `games` these get
USUAL_STAKE = 0.1  # of a game's largest return
ENOUGH_FOR_LENGTHS = 200  # fewer games often hold none of the rare long ones
ROUNDING = 1e-6  # a lead is a float, so two equal gaps may differ by this much
PICKING = 0.25  # the share of the styles' deals on which the top one is picked

# For a game, other things being equal.
LOWER_IS_BETTER, NEITHER_IS_BETTER, HIGHER_IS_BETTER = -1, 0, 1


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    bounds: Bounds | None
    fall: str = ""  # what a fall means, in a designer's words
    rise: str = ""
    better: int = LOWER_IS_BETTER
    seat: str = ""  # whose edge it is, if it is best at 0
    games_a_deal: float = 1
    unit: str = ""  # of a measure without bounds
    size: float = 0  # of a large value, if the value itself is no guide
    most_points: float = 0  # either way, in one deal

    def limits(self, samples: Iterable[Array]) -> Bounds | None:
        """What one deal can give, so that an interval allows for what these seldom showed.

        No rule tells of the longest game, so the longest among the samples stands in.
        """
        if self.bounds or self.most_points:
            return self.bounds or (-self.most_points, self.most_points)
        ends = [float(end) for sample in samples for end in (sample.min(), sample.max())]
        return (min(ends), max(ends)) if min(ends) < max(ends) else None

    def is_rough(self, deals: int) -> bool:
        """Whether so few deals give no honest interval."""
        return not (self.bounds or self.most_points) and deals < ENOUGH_FOR_LENGTHS

    def scale(self, value: float) -> float:
        """What changes are large or small against: half the range, or else the value itself."""
        if self.bounds is None:
            return self.size or value
        return (self.bounds[1] - self.bounds[0]) / 2

    def negligible(self, base: float) -> float:
        """The largest change, either way, that counts as none."""
        return NEGLIGIBLE * self.scale(base)

    def is_slight(self, base: float, change: float) -> bool:
        return abs(change) <= self.negligible(base)

    @property
    def format(self) -> NumberFormat:
        if self.bounds is None:
            return points() if self.size else points(1, signed=False)
        return percent(1, signed=self.bounds == SIGNED)

    def change_format(self, *, signed: bool = True) -> NumberFormat:
        """In percentage points, or in the measure's unit."""
        if self.bounds is None:
            return points(2 if self.size else 1, signed=signed)
        return percentage_points(1, signed=signed)


def measures_of(rules: Ruleset) -> dict[str, Measure]:
    def flaw(title: str, meaning: str) -> Measure:
        noun = title.lower()
        return Measure(title, meaning, SHARE, f"fewer {noun}", f"more {noun}")

    over = beginner(rules.game.name).replace("greedy", "greedy; for greedy itself, over random")
    # Where returns are points, winning often and winning much can part ways.
    most, stake = rules.largest_return, rules.largest_return * USUAL_STAKE
    in_points = {
        "first_seat_points": Measure(
            "First-seat points", "The mean return of the player who starts.", None,
            seat="first", unit="points", size=stake, most_points=most,
        ),
        "skill_points": Measure(
            "Skill in points", f"The agent's mean return above par, against {over}.", None,
            "skill earns less", "skill earns more", HIGHER_IS_BETTER,
            games_a_deal=GAMES_A_SKILL_DEAL, unit="points", size=stake,
            most_points=most * (2 if rules.outcome.is_shared else 1),  # par may be as large
        ),
    }  # fmt: skip
    measures = {
        "first_seat": Measure(
            "First-seat edge", "The edge of the player who starts.", SIGNED, seat="first"
        ),
        "last_seat": Measure(
            "Last-seat edge", "The edge of the last player to start.", SIGNED, seat="last"
        ),
        "draws": flaw("Draws", "Games that no player or team won alone, for any reason."),
        **{name: flaw(end.title, end.meaning) for name, end in rules.game.columns.ENDINGS.items()},
        "turns": Measure(
            "Turns", "The length of a game, counting every player's turns.", None,
            "shorter games", "longer games", unit="turns",
        ),
        "comebacks": Measure(
            "Comebacks", "Games won by a player who was behind after half of the moves. "
            "A player who starts behind must have fallen further behind.", SHARE,
            "fewer comebacks", "more comebacks", HIGHER_IS_BETTER,
        ),
        "skill": Measure(
            "Skill", f"The agent's edge over {over}.", SIGNED,
            "skill counts for less", "skill counts for more", HIGHER_IS_BETTER,
            games_a_deal=GAMES_A_SKILL_DEAL,
        ),
        "top_style": Measure(
            "Top-style edge", "The mean edge over the others of the scripted style that did best "
            "on some trial deals.", SIGNED,
            "styles are more even", "one style stands out more",
            games_a_deal=GAMES_A_STYLE_DEAL / (1 - PICKING),
        ),
        **(in_points if rules.outcome.counts_points else {}),
    }  # fmt: skip
    if not rules.outcome.is_shared:
        return measures
    mean_return = Measure(
        "Mean return", "What the players get.", None, "lower returns", "higher returns",
        NEITHER_IS_BETTER, unit="points", size=stake, most_points=most,
    )  # fmt: skip
    return {"mean_return": mean_return} | {
        n: measures[n] for n in ("turns", "skill", "skill_points")
    }


def self_play_measures(transcript: Transcript) -> dict[str, Array]:
    source, outcome = transcript.rules.game.columns, transcript.rules.outcome
    winner = outcome.winners(transcript.returns)
    edges = outcome.edge_of(outcome.shares(transcript.returns))

    def leads_over_winner(moves: Array | int) -> Array:
        standings = source.standings(transcript.before.take(transcript.firsts + moves).states)
        is_winner = outcome.side_of == outcome.side_of[winner][:, None]
        own = np.where(is_winner, standings, -np.inf).max(axis=1, keepdims=True)
        return np.asarray(np.maximum(standings - own, 0))

    # To start behind is a handicap, and to make that up is no comeback.
    lost_ground = leads_over_winner(transcript.lengths // 2) - leads_over_winner(0)
    fell_behind = (lost_ground > ROUNDING).any(axis=1)
    return {
        "first_seat": edges[:, 0],
        "first_seat_points": transcript.returns[:, 0],
        "mean_return": transcript.returns[:, 0],
        "last_seat": edges[:, outcome.sides[-1][0]],
        "draws": winner == NO_WINNER,
        **{name: np.array(end.applies(transcript.endings)) for name, end in source.ENDINGS.items()},
        "turns": transcript.turns_taken,
        "comebacks": (winner != NO_WINNER) & fell_behind,
    }
