"""Where did I lose?"""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from card_envs import CardEnvsError
from card_envs.errors import quoted, whole_number
from card_envs.rendering.phrases import counted, with_symbols
from card_envs.ruleset import Ruleset
from card_envs.storage.files import PathLike
from card_experiments.coach.curves import curves
from card_experiments.coach.judge import Judge
from card_experiments.coach.losses import Habit, Loss, Losses, find_losses
from card_experiments.coach.wording import TOO_LONG, Units
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.common.saved_game import HUMAN, SavedGame, seat_names
from card_experiments.common.statistics import Interval
from card_experiments.common.typed_game import read_game
from card_experiments.reporting import Block, Bold, Bullet, Reportable, TextTable

_FOR_CURVES = 0.27  # of the budget
_MANY_SLIPS = 5
_SUFFIXES = ("", "_low", "_high")
_PARTS = {"own": "Own play", "others": "Others' play", "luck": "Luck"}


@dataclass(frozen=True, eq=False)
class Review(Reportable):
    """What `review` found. Its frames have a row for each seat that it could judge."""

    replay: SavedGame
    mistakes: pd.DataFrame  # the fields of `Loss`; worst first
    seats: pd.DataFrame  # seat; and start, end, own, others and luck, each with _low and _high
    curves: pd.DataFrame  # step, seat, chance, low, high, measured
    unsolved: list[int]  # the steps of an endgame that were beyond the solver's budget
    judge: str
    is_over: bool  # whether the game was played to its end
    slips: dict[int, str]  # for each seat that often left the judge's play: how
    notes: list[str]  # how to read the figures, and what they leave out

    @property
    def units(self) -> Units:
        return Units(Ruleset.of(self.replay.rules).outcome)

    def to_dict(self) -> dict[str, Any]:
        seats = self.seats.astype(object).where(self.seats.notna(), None)
        return {
            "game": self.replay.game,
            "agents": list(self.replay.agents),
            "judge": self.judge,
            "mistakes": self.mistakes.to_dict("records"),
            "seats": [
                row | {"slips": self.slips.get(row["seat"])} for row in seats.to_dict("records")
            ],
            "unsolved": self.unsolved,
            "stops_early": bool(self.replay.lacking),
        }

    def report(self) -> Iterator[Block]:
        names = seat_names(self.replay.agents)
        person = _person(self.replay)
        for seat in sorted(self.seats["seat"], key=lambda seat: seat != person):
            own = self.mistakes[self.mistakes["seat"] == seat]
            who = "yours" if seat == person else names[seat]
            none = f"No turn of {who} was found to cost anything."
            yield Bold(f"Likeliest costly turns of {who}:" if len(own) else none)
            for step, mistake in zip(own["step"], own.itertuples(), strict=True):
                yield Bullet(f"{self.replay.place_of(step)}:", " ".join(self.sentences(mistake)))
            if seat in self.slips:
                yield self.slips[seat]
            if seat in self.slips or own.empty:
                yield ""
        headings, *rows = self.luck_rows()
        yield TextTable(headings, rows)
        yield from self.notes
        if self.replay.lacking:
            yield "The review stops before your last draw, which the text does not name."

    def mistakes_in_order(self) -> pd.DataFrame:
        """The person's come first."""
        person = _person(self.replay)
        return self.mistakes.sort_values("seat", key=lambda seats: seats != person, kind="stable")

    def sentences(self, mistake: Any) -> list[str]:
        """What a row of `mistakes` cost, what was better, and perhaps why."""
        line, better = ", ".join(mistake.line), ", ".join(mistake.better_line)
        cost = self.units.cost(mistake.loss, mistake.low, mistake.high)
        if mistake.sure:
            told = f"{line}. That loses {cost}{' (proven)' * mistake.proven}.", f"Better: {better}."
        else:
            told = f"{line}. Unsure: that may lose {cost}.", f"Perhaps better: {better}."
        return [*map(with_symbols, told), *[f"Why: {mistake.reason}."] * bool(mistake.reason)]

    def luck_rows(self) -> list[list[str]]:
        """How each seat came from the start to the end, under headings."""
        names, units, parts = seat_names(self.replay.agents), self.units, dict(_PARTS)
        if (person := _person(self.replay)) is not None:
            names[person] = "You"
        if self.seats["others"].isna().any():
            parts = {"own": parts["own"], "luck": "Luck and others' play"}

        def cells(row: Any) -> list[str]:
            start, *gaps, end = (
                [row[part + suffix] for suffix in _SUFFIXES] for part in ("start", *parts, "end")
            )
            middle = map(units.change, gaps)
            return [names[row["seat"]], units.within(*start), *middle, units.within(*end)]

        return [
            ["Seat", "Start", *parts.values(), "End" if self.is_over else "Now"],
            *map(cells, self.seats.to_dict("records")),
        ]

    def __repr__(self) -> str:
        return f"<Review by {self.judge}: {counted(len(self.mistakes), 'costly turn')}>"


def review(
    replay: SavedGame | PathLike,
    *,
    top: int = 5,
    agent: Any = None,
    budget: float = REVIEW_SECONDS,
    seed: int | None = 0,
    solver: bool = True,
) -> Review:
    """Each seat's `top` likeliest costly turns, and how much of the result was play or luck.

    `replay` is a replay, or the path of one or of a game typed as text. `budget` is in seconds.
    """
    if isinstance(replay, str | os.PathLike):
        replay = read_game(replay)
    if not isinstance(replay, SavedGame):
        raise CardEnvsError(f"expected a Replay or its path, not {quoted(replay)}")
    top, rules = whole_number("top", top, 1, 1000), Ruleset.of(replay.rules)
    judge, tables = Judge(rules, agent, seed, budget, solver), list(replay.tables())
    units = Units(rules.outcome)
    names = {
        seat: None if seat == _person(replay) else name
        for seat, name in enumerate(seat_names(replay.agents))
        if replay.viewer in (None, seat)
    }
    losses = find_losses(judge, tables, replay.moves, names, top, (1 - _FOR_CURVES) * judge.budget)
    along = curves(judge, tables, list(names), judge.seconds_left)
    slips = {seat: _slips(seat, name, losses, units) for seat, name in names.items()}
    return Review(
        replay,
        units.with_returns(pd.DataFrame(losses.listed, columns=Loss._fields)),
        pd.DataFrame([_play_and_luck(seat, along, losses, rules.players) for seat in names]),
        units.with_returns(along),
        losses.unsolved,
        judge.credit,
        tables[-1].to_move is None,
        {seat: sentence for seat, sentence in slips.items() if sentence},
        list(_notes(judge, losses, units, is_partial=len(names) < rules.players)),
    )


def _person(replay: SavedGame) -> int | None:
    """The reader's seat, if the game tells it."""
    if replay.viewer is None and replay.agents.count(HUMAN) == 1:
        return replay.agents.index(HUMAN)
    return replay.viewer


def _play_and_luck(
    seat: int, along: pd.DataFrame, losses: Losses, players: int
) -> dict[str, float]:
    """Luck is what the seats' play leaves unexplained. Unseen play is counted with it."""
    curve = along.loc[along["seat"] == seat, ["chance", "low", "high"]].to_numpy().tolist()
    start, end = Interval(*curve[0]), Interval(*curve[-1])
    play = {mover: effects[seat] for mover, effects in losses.effects.items()}
    luck = _sum([end, *map(_negated, [start, *play.values()])] if len(curve) > 1 else [])
    own, others = play.pop(seat), _sum(list(play.values()))
    if len(losses.effects) < players:
        others = Interval(math.nan, math.nan, math.nan)
    parts = {"start": start, "end": end, "own": own, "others": others, "luck": luck}
    return {"seat": seat} | {
        name + suffix: figure + 0.0  # never -0.0
        for name, part in parts.items()
        for suffix, figure in zip(_SUFFIXES, part, strict=True)
    }


def _negated(part: Interval) -> Interval:
    return Interval(-part.estimate, -part.high, -part.low)


def _sum(parts: Sequence[Interval]) -> Interval:
    """Of independent estimates."""
    total = sum(part.estimate for part in parts)
    below = math.hypot(*(part.estimate - part.low for part in parts))
    above = math.hypot(*(part.high - part.estimate for part in parts))
    return Interval(total, total - below, total + above)


def _slips(seat: int, name: str | None, losses: Losses, units: Units) -> str:
    """What a seat's many departures from the judge's play share, and whether they add up."""
    habit, who = losses.habits.get(seat), name or "you"
    if habit is None or habit.departures < _MANY_SLIPS:
        return ""
    lost = _negated(losses.effects[seat][seat])
    worst = max((loss.loss for loss in losses.listed if loss.seat == seat), default=0)
    if lost.low > worst and lost.estimate > 2 * worst:
        opening = f"Most of what {who} lost went in many small slips: they cost"
        return f"{opening} {units.cost(*lost)} in all. {_shared(habit, who)}"
    opening = f"In {habit.departures} turns {who} did not play as the judge does."
    return f"{opening} {_shared(habit, who)}"


def _shared(habit: Habit, who: str) -> str:
    departures, alike, verb, judges_verb = habit
    chosen = f"'{verb}' where the judge chooses '{judges_verb}'"
    if verb == judges_verb:
        chosen = f"'{verb}' as the judge does, but with another card or number"
    return f"In {alike} of those {departures} turns {who} chose {chosen}."


def _notes(judge: Judge, losses: Losses, units: Units, *, is_partial: bool) -> Iterator[str]:
    yield f"Play and luck are in {units.unit}. Brackets hold 95% intervals."
    if any(abs(effect.estimate) > 1 for own in losses.effects.values() for effect in own):
        yield "A total can exceed a whole game: a seat that is handed the lead can lose it again."
    if is_partial:
        yield "The other hands are not known, so only your own moves are judged."
    if losses.skipped:
        left_out = counted(losses.skipped, "move")
        yield f"The budget paid for a sample of the turns, which leaves out {left_out}."
    if losses.unsolved:
        count = counted(len(losses.unsolved), "move")
        yield f"The solver needs more budget for {count} of the endgame, so play-outs judged those."
    if judge.has_cut:
        yield TOO_LONG
    yield units.meaning(judge.credit, judge.name)
