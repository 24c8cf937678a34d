"""Evaluations as terminal tables."""

import itertools
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from card_envs.rendering.phrases import counted
from card_experiments.common.printing import plain_table, say, span
from card_experiments.common.statistics import Moments, mean_interval
from card_experiments.evaluation.comparison import Comparison
from card_experiments.evaluation.match import Evaluation, SeatCounts
from card_experiments.evaluation.report_cards import WATCHED_DEALS, ReportCard

COUNTS = ("wins", "draws", "losses", "truncated")


def counts_of(games: Evaluation | SeatCounts) -> list[str]:
    return [f"{getattr(games, name):,}" for name in COUNTS]


def print_evaluation(result: Evaluation, console: Console) -> None:
    names = f"{result.agent['name']} against {result.opponent['name']}"
    say(console, f"{result.rules}: {names}")
    starts = (
        counted(result.positions, "position") if result.positions else f"{result.deals:,} deals"
    )
    say(console, f"{result.games:,} games on {starts}, seed {result.seed}")
    seats: list[tuple[str, Evaluation | SeatCounts]] = [
        *((str(number), seat) for number, seat in enumerate(result.seats)),
        ("all", result),
    ]
    rows = [[label, f"{games.score:.3f}", *counts_of(games)] for label, games in seats]
    console.print(plain_table(["seat", "score", *COUNTS], rows))
    interval = f"95% interval {span(result.low, result.high)}"
    say(console, f"Score {result.score:.3f} ({interval})", "bold")
    if len(result.seats) > 2:
        say(console, f"Par is {result.par:.3f}: what the opponent scores against its own copies.")
        say(console, f"Mean return {result.mean_return:+.3f} (par is 0).")


def print_report_card(card: ReportCard, console: Console) -> None:
    say(console, f"{card.rules}: report card of {card.agent['name']}")
    departure = "" if card.standard else ", but not the standard card: do not compare it with one"
    say(console, f"Suite {card.suite}, seed {card.seed}{departure}")
    has_par = len(card.rungs[0].seats) > 2
    rows = [
        [rung.opponent["name"], f"{rung.score:.3f}", span(rung.low, rung.high)]
        + [f"{rung.par:.3f}"] * has_par
        + counts_of(rung)
        for rung in card.rungs
    ]
    console.print(
        plain_table(["opponent", "score", "95% interval", *["par"] * has_par, *COUNTS], rows)
    )
    if card.rating is None or card.low is None or card.high is None:
        say(console, "No rating: the ladder is anchored under the default rules only.")
    else:
        interval = f"95% interval {span(card.low, card.high, 'z,.0f')}; random is 0"
        say(console, f"Rating {card.rating:z,.0f} ({interval})", "bold")
    say(console, f"Time a move: {_duration(card.seconds_per_move)}")
    solved, blunders = card.endgame_decisions, card.endgame_blunders or 0
    if solved:
        rate, low, high = mean_interval(Moments(solved, blunders, blunders), (0, 1))
        share = (
            f"{blunders:,} of {solved:,} solved decisions; 95% interval {span(low, high, '.1%')}"
        )
        say(console, f"Endgame blunders: {rate:.1%} ({share})")
    elif solved == 0:
        say(console, "Endgame blunders: cannot tell, as no decision was solved. Play more games.")
    unused = _grouped(card.unused_moves) or "none"
    if not card.unused_moves_known:
        enough = WATCHED_DEALS * len(card.rungs[0].seats)
        unused = f"cannot tell from so few games; --games {enough} would"
    console.print(Text(f"Never used: {unused}"))


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:,.1f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.1f} µs"


def _grouped(moves: Iterable[str]) -> str:
    """Without repeating a verb: "buy hearts, A; skip"."""
    by_start = itertools.groupby(moves, key=lambda move: move.rpartition(" ")[0] or move)
    return "; ".join(
        ", ".join([first, *(move.rpartition(" ")[2] for move in rest)])
        for _, (first, *rest) in by_start
    )


def print_comparison(result: Comparison, console: Console) -> None:
    first, second = (
        agents[0]["name"] + (f" and {len(agents) - 1} more" if agents[1:] else "")
        for agents in (result.first, result.second)
    )
    opponents = ", ".join(opponent["name"] for opponent in result.against)
    say(console, f"{result.rules}: the same {result.games:,} games against {opponents}")
    rows = [[first, f"{result.first_score:.4f}"], [second, f"{result.second_score:.4f}"]]
    console.print(plain_table(["agent", "score"], rows))
    interval = f"95% interval {span(result.low, result.high, '+.4f')}, seed {result.seed}"
    say(console, f"Difference {result.difference:+.4f} ({interval})")
    if result.verdict != "inconclusive":
        say(console, f"{first} is {result.verdict} than {second}.", "bold")
        return
    if result.games_to_settle:
        advice = f"A gap of this size needs about --games {result.games_to_settle}, on a new seed."
    elif result.difference:
        advice = "The training seeds differ more than the methods do: train more seeds."
    else:
        advice = "They scored exactly the same."
    say(console, f"Inconclusive. {advice}", "bold")
