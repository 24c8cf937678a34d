"""Evaluations as terminal tables."""

import itertools
from collections.abc import Callable, Iterable, Mapping

from rich.console import Console
from rich.text import Text

from card_envs.rendering.phrases import counted, listed
from card_envs.ruleset import Ruleset
from card_experiments.arena.deals import seatings
from card_experiments.arena.referee import ERROR, FAULT_COUNTS, FORFEIT
from card_experiments.common.printing import plain_table, say, span
from card_experiments.common.statistics import Moments, mean_interval
from card_experiments.evaluation.comparison import Comparison
from card_experiments.evaluation.match import Evaluation, SeatCounts
from card_experiments.evaluation.report_cards import WATCHED_DEALS, ReportCard
from card_experiments.evaluation.suite import suite_for

COUNTS = ("wins", "draws", "losses", "truncated")
_SEQUENTIAL = "The interval is that of a confidence sequence, which allows for stopping early."


def counts_of(games: Evaluation | SeatCounts, names: Iterable[str] = COUNTS) -> list[str]:
    return [f"{getattr(games, name):,}" for name in names]


def print_faults(
    console: Console,
    on_illegal: str,
    time_limit: float | None,
    by_agent: Mapping[str, Mapping[str, int]],
) -> None:
    """Each agent's counts are under the names that results give them."""
    if on_illegal == ERROR:
        return
    nouns = dict(zip(FAULT_COUNTS, ("illegal move", "exception", "timeout"), strict=True))
    guilty = {agent: own for agent, own in by_agent.items() if any(own[name] for name in nouns)}
    for agent, own in guilty.items():
        counts = listed(counted(own[name], noun) for name, noun in nouns.items() if own[name])
        say(console, f"Faults of {agent}: {counts}.")
    ruling = "forfeited its game" if on_illegal == FORFEIT else "was replaced by a random move"
    limit = f" The time limit was {time_limit:g} s." if time_limit else ""
    say(console, (f"Each {ruling}." if guilty else "No agent had a fault.") + limit)


def print_evaluation(result: Evaluation, console: Console) -> None:
    _print_scores(result, console)
    agent, opponent = result.agent["name"], result.opponent["name"]
    if result.members:
        rows = [
            [one["name"], f"{one['score']:.3f}", f"{one['mean_return']:+z.3f}"]
            for one in result.members
        ]
        console.print(plain_table(["training seed", "score", "mean return"], rows))
        say(console, "The intervals allow for the spread between these seeds.")
    others = f"{opponent} and the partner" if result.partner else f"the opponent {opponent}"
    faults = {agent: vars(result), others: result.other_faults}
    print_faults(console, result.on_illegal, result.time_limit, faults)
    if result.verdict:
        say(console, _SEQUENTIAL)
        is_clear = result.verdict != "inconclusive"
        unclear = f"Inconclusive: these games cannot tell {agent} from {opponent}."
        say(
            console,
            f"{agent} is {result.verdict} than {opponent}." if is_clear else unclear,
            "bold",
        )


def _print_scores(result: Evaluation, console: Console) -> None:
    rules, agent, opponent = Ruleset.of(result.rules), result.agent["name"], result.opponent["name"]
    partner = f" with {result.partner['name']}" if result.partner else ""
    say(
        console, f"{rules}: {agent}{partner}" + f" against {opponent}" * (result.payoff != "shared")
    )
    starts = (
        counted(result.positions, "position") if result.positions else f"{result.deals:,} deals"
    )
    say(console, f"{result.games:,} games on {starts}, seed {result.seed}")
    mean_return = _mean_return(result)
    score = f"{result.score:.3f} (95% interval {span(result.low, result.high)})"
    if rules.outcome.is_shared:
        say(console, mean_return, "bold")
        say(console, f"On the same deals, {opponent} averages {_par_return(result)}.")
        say(console, f"Score against that, deal by deal: {score}")
        return
    held = ("+".join(map(str, seats)) for seats in seatings(rules, result.partner is not None))
    seats: list[tuple[str, Evaluation | SeatCounts]] = [*zip(held, result.seats, strict=True)]
    seats.append(("all", result))
    rows = [[label, f"{games.score:.3f}", *counts_of(games)] for label, games in seats]
    console.print(plain_table(["seat", "score", *COUNTS], rows))
    say(console, f"Score {score}", "" if rules.outcome.counts_points else "bold")
    if len(rules.outcome.sides) > 2 or result.par != 0.5:
        par = f"{result.par:.3f} ({span(result.par_low, result.par_high)})"
        say(console, f"Par is {par}: what the opponent scores against its own copies.")
    if rules.outcome.counts_points or len(rules.outcome.sides) > 2:
        say(
            console,
            f"{mean_return}; par is {_par_return(result)}.",
            "bold" if rules.outcome.counts_points else "",
        )


def _par_return(result: Evaluation) -> str:
    low, high = result.par_return_low, result.par_return_high
    return f"{result.par_return:+z.3f} ({span(low, high, '+z.3f')})" if low < high else "0"


def print_report_card(card: ReportCard, console: Console) -> None:
    say(console, f"{card.rules}: report card of {card.agent['name']}")
    departure = "" if card.standard else ", but not the standard card: do not compare it with one"
    say(console, f"Suite {card.suite}, seed {card.seed}{departure}")
    rules = Ruleset.of(card.rules)
    outcome = rules.outcome
    columns: dict[str, Callable[[Evaluation], str]] = {
        "opponent": lambda rung: str(rung.opponent["name"]),
        "score": lambda rung: f"{rung.score:.3f}",
        "95% interval": lambda rung: span(rung.low, rung.high),
    }
    if len(outcome.sides) > 2:
        columns["par"] = lambda rung: f"{rung.par:.3f}"
    if outcome.is_shared:
        say(console, _mean_return(card.rungs[0]), "bold")
        columns["its mean return"] = lambda rung: f"{rung.par_return:+z.2f}"
    elif outcome.counts_points:
        columns["mean return"] = lambda rung: f"{rung.mean_return:+z.2f}"
        columns["its interval"] = lambda r: span(r.mean_return_low, r.mean_return_high, "+z.2f")
    counts = () if outcome.counts_points else COUNTS
    rows = [[*(cell(r) for cell in columns.values()), *counts_of(r, counts)] for r in card.rungs]
    console.print(plain_table([*columns, *counts], rows))
    if card.rating is None or card.low is None or card.high is None:
        say(console, "No rating: the ladder is anchored under the default rules only.")
    else:
        interval = f"95% interval {span(card.low, card.high, 'z,.0f')}; random is 0"
        say(console, f"Rating {card.rating:z,.0f} ({interval})", "bold")
        if sum(rung.rating is not None for rung in suite_for(rules, card.suite).rungs) == 1:
            say(console, "It counts only the games against random. A tournament ranks agents.")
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
    first = card.rungs[0]
    print_faults(console, first.on_illegal, first.time_limit, {card.agent["name"]: vars(card)})


def _mean_return(result: Evaluation) -> str:
    limits = span(result.mean_return_low, result.mean_return_high, "+z.3f")
    return f"Mean return {result.mean_return:+z.3f} (95% interval {limits})"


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
    headings, gap = ["agent", "score"], (result.difference, result.low, result.high)
    label = "Difference"
    if Ruleset.of(result.rules).outcome.counts_points:
        headings.append("mean return")
        rows[0].append(f"{result.first_mean_return:+z.4f}")
        rows[1].append(f"{result.second_mean_return:+z.4f}")
        gap = result.return_difference, result.return_low, result.return_high
        label += " in mean return"
    console.print(plain_table(headings, rows))
    interval = f"95% interval {span(gap[1], gap[2], '+.4f')}, seed {result.seed}"
    say(console, f"{label} {gap[0]:+.4f} ({interval})")
    sides = {"first": first, "second": second, "against": "the opponents"}
    faults = {
        name: {kind: getattr(result, kind)[side] for kind in FAULT_COUNTS}
        for side, name in sides.items()
    }
    print_faults(console, result.on_illegal, result.time_limit, faults)
    if result.sequential:
        say(console, _SEQUENTIAL)
    if result.verdict != "inconclusive":
        say(console, f"{first} is {result.verdict} than {second}.", "bold")
        return
    if result.games_to_settle:
        advice = f"A gap of this size needs about --games {result.games_to_settle}, on a new seed."
    elif gap[0]:
        advice = "The training seeds differ more than the methods do: train more seeds."
    else:
        advice = "They scored exactly the same."
    say(console, f"Inconclusive. {advice}", "bold")
