"""The coach's figures and remarks, for the terminal, notebooks and pages alike."""

from collections.abc import Sequence
from html import escape

from card_envs.ruleset import Ruleset


def percent(share: float) -> str:
    return f"{share:.0%}"


def percent_span(low: float, high: float) -> str:
    return f"{low:.0%} to {high:.0%}"


def points(share: float, signed: bool = False) -> str:
    """A difference between two chances, in percentage points."""
    whole = round(100 * share)
    return f"{whole:+}" if signed and whole else str(whole)


def points_within(share: float, low: float, high: float, signed: bool = False) -> str:
    figure, *ends = (points(value, signed) for value in (share, low, high))
    return figure if low == high else f"{figure} ({' to '.join(ends)})"


def verdict(judge: str, rules: Ruleset) -> list[str]:
    """Who judged, and what a chance means."""
    outcome, most = rules.outcome, rules.largest_return
    if outcome.counts_points:
        scale = f"the mean return, on a scale from 0% for {-most:g} to 100% for {most:g}"
        return [f"Judged by {judge}. This game pays points, so a chance stands for {scale}."]
    whose = "a team's" if outcome.has_teams else "a"
    return [f"Judged by {judge}. A chance is {whose} share of the win: a draw between two is 50%."]


def html_of(lines: Sequence[str], *tables: Sequence[Sequence[str]]) -> str:
    """Paragraphs, and then tables whose first row has the headings."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return "".join(f"<p>{escape(line)}</p>" for line in lines) + "".join(
        f"<table>{row('th', headings)}{''.join(row('td', cells) for cells in rows)}</table>"
        for headings, *rows in tables
        if rows
    )
