"""A tournament as terminal tables."""

from rich.console import Console

from card_experiments.arena.referee import FAULT_COUNTS
from card_experiments.common.printing import plain_table, say, span
from card_experiments.evaluation.printing import print_faults
from card_experiments.evaluation.tournaments.result import Tournament

CYCLES_SHOWN = 10
_COLUMN_WIDTH, _NAMES_WIDTH = 7, 24


def print_tournament(result: Tournament, console: Console) -> None:
    say(console, f"{result.rules}: {result.games:,} games a pair, seed {result.seed}")
    labels = [
        f"{place} {name}" + (f" ({seeds} seeds)" if (seeds := len(result.agents[name])) > 1 else "")
        for place, name in enumerate(result.ratings.index, 1)
    ]
    has_points = "mean_return" in result.ratings
    rows = [
        [label, f"{row['rating']:+z.0f}", span(row["low"], row["high"], "+z.0f")]
        + [f"{row[column]:.3f}" for column in ("score", "nash")]
        + ([f"{row['mean_return']:+z.3f}"] if has_points else [])
        for label, row in zip(labels, result.ratings.to_dict("records"), strict=True)
    ]
    headings = ["agent", "rating", "95% interval", "score", "Nash", *["mean return"] * has_points]
    console.print(plain_table(headings, rows))
    if has_points and result.ratings["mean_return"].notna().all():
        best = result.ratings["mean_return"].idxmax()
        say(
            console, f"This game is played for points, and {best} has the best mean return.", "bold"
        )
        say(console, "Ratings, scores and the Nash mixture count only who ends highest.")
    _print_cross_table(result, labels, console)
    for ring in result.cycles[:CYCLES_SHOWN]:
        say(console, f"Cycle: {' beats '.join([*ring, ring[0]])}")
    if len(result.cycles) > CYCLES_SHOWN:
        say(console, f"--json lists {len(result.cycles) - CYCLES_SHOWN} more cycles.")
    if not result.cycles:
        say(console, "No cycles among the clear wins.")
    faults = {
        name: {kind: getattr(result, kind)[name] for kind in FAULT_COUNTS}
        for name in result.ratings.index
    }
    print_faults(console, result.on_illegal, result.time_limit, faults)


def _print_cross_table(result: Tournament, labels: list[str], console: Console) -> None:
    """In several parts, if it is wider than the terminal."""
    scores = result.cross_table.to_numpy()
    names_width = min(max(map(len, labels)), _NAMES_WIDTH)
    fitting = max((console.width - names_width - 2) // _COLUMN_WIDTH, 1)
    for start in range(0, len(labels), fitting):
        columns = range(len(labels))[start : start + fitting]
        rows = [
            [label, *("" if row == column else f"{scores[row, column]:.3f}" for column in columns)]
            for row, label in enumerate(labels)
        ]
        console.print(plain_table(["against", *(str(column + 1) for column in columns)], rows))
    margin = (result.pairs["high"] - result.pairs["low"]).max() / 2
    say(console, f"The widest 95% interval of a score is ±{margin:.3f}.")
