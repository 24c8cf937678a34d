"""The benchmark's figures as tables, and as a chart."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from card_envs.files import replacing
from card_envs.registry import GAMES

PEER_TITLES = {
    "crazy_eights": "OpenSpiel, crazy eights",
    "hearts": "OpenSpiel, hearts",
    "leduc": "Pgx, Leduc hold'em",
    "uno": "RLCard, Uno",
    "holdem": "PettingZoo, limit hold'em",
    "hearts_ismcts": "OpenSpiel ISMCTS, hearts (simulations)",
    "tutorial": "MaskablePPO on PettingZoo hold'em (steps)",
}
FAST_PEERS = ("crazy_eights", "hearts", "leduc")

# A row: its title, the part and figure that it shows, its format, and the peers to divide by.
COUNT, RATIO = "{:,.0f}", "{:.2f} ×"
ROWS = (
    ("Observation features", "batch", "features", COUNT, ()),
    ("Actions", "batch", "actions", COUNT, ()),
    ("Batch, moves a second", "batch", "rate", COUNT, (*FAST_PEERS, "uno")),
    ("  at batch size", "batch", "batch", COUNT, ()),
    ("  share of the limit", "batch", "share_of_limit", "{:.0%}", ()),
    ("Batch of 1,024, moves a second", "batch", "rate_at_1024", COUNT, ()),
    ("Batch in uint8, moves a second", "batch", "uint8_rate", COUNT, FAST_PEERS),
    ("  at batch size", "batch", "uint8_batch", COUNT, ()),
    ("  share of the limit", "batch", "uint8_share_of_limit", "{:.0%}", ()),
    ("Two threads, moves a second", "threads", "rate", COUNT, ()),
    ("  over one thread", "threads", "speed_up", RATIO, ()),
    ("Two threads in uint8, moves a second", "threads", "uint8_rate", COUNT, ()),
    ("  over one thread", "threads", "uint8_speed_up", RATIO, ()),
    ("A million games, bytes each", "million", "bytes", COUNT, ()),
    ("  time a move, over 100,000 games", "million", "slow_down", RATIO, ()),
    ("PettingZoo AEC, moves a second", "aec", "rate", COUNT, ("holdem",)),
    ("ismcts, random rollouts, simulations a second", "search", "rate", COUNT, ("hearts_ismcts",)),
    ("ismcts, random rollouts, moves a second", "search", "moves", COUNT, ("hearts_ismcts",)),
    ("ismcts, default rollouts, simulations a second", "search", "default_rate", COUNT, ()),
    ("Default training, steps a second", "training", "rate", COUNT, ("tutorial",)),
    ("Import to first move, warm cache", "startup", "warm", "{:.2f} s", ()),
    ("Import to first move, cold", "startup", "cold", "{:.1f} s", ()),
)


def tables(result: dict[str, Any]) -> Iterator[Table]:
    games, peers = result["games"], result["peers"]
    table = _table(result["machine"], *(GAMES[game].title for game in games))
    for title, part, key, form, rivals in ROWS:
        if figures := [parts[part][key] for parts in games.values() if part in parts]:
            table.add_row(title, *map(form.format, figures))
            for rival in (rival for rival in rivals if rival in peers):
                theirs = peers[rival][key.removeprefix("uint8_")]
                ratios = (f"{figure / theirs:,.1f} ×" for figure in figures)
                table.add_row(f"  over {PEER_TITLES[rival].partition(' (')[0]}", *ratios)
    yield table
    if peers:
        table = _table("Peer", "Moves a second", "Features", "Actions", "Batch")
        for peer, found in peers.items():
            keys = "rate", "features", "actions", "batch"
            table.add_row(
                PEER_TITLES[peer], *(f"{found[k]:,.0f}" if k in found else "" for k in keys)
            )
        yield table


def _table(heading: str, *columns: str) -> Table:
    table = Table(heading, box=box.MARKDOWN)
    for column in columns:
        table.add_column(column, justify="right", no_wrap=True)
    return table


def draw_chart(result: dict[str, Any], path: Path) -> None:
    """Moves a second of our batches, and of the peers' environments."""
    from matplotlib.figure import Figure

    peers = {PEER_TITLES[p]: found for p, found in result["peers"].items() if "features" in found}
    own = {
        f"card-envs, {GAMES[game].title}{note}": parts["batch"] | {"rate": parts["batch"][key]}
        for game, parts in result["games"].items()
        for note, key in (("", "rate"), (" in uint8", "uint8_rate"))
    }
    bars = sorted((peers | own).items(), key=lambda bar: bar[1]["rate"])
    figure = Figure(figsize=(8, 1.1 + 0.36 * len(bars)), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(
        [f"{title} ({found['features']:,.0f})" for title, found in bars],
        [found["rate"] / 1e6 for _, found in bars],
        color=["#1b6b4a" if title in own else "#a7adb3" for title, _ in bars],
    )
    axes.bar_label(drawn, [f"{found['rate']:,.0f}" for _, found in bars], padding=3)
    axes.set_xlabel("Millions of random moves a second on one core, with observation and mask")
    axes.set_ylabel("(observation features)")
    axes.margins(x=0.16)
    axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=120)
