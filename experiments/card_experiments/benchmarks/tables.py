"""The benchmark's figures as tables, and as a chart."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from card_envs.registry import find_game
from card_envs.storage.files import replacing
from card_experiments.benchmarks.parts import PARTS
from card_experiments.reporting import TextTable

PEER_TITLES = {
    "crazy_eights": "OpenSpiel, crazy eights",
    "hearts": "OpenSpiel, Hearts",
    "open_spiel_hanabi": "OpenSpiel, Hanabi",
    "jaxmarl_hanabi": "JaxMARL, Hanabi",
    "leduc": "Pgx, Leduc hold'em",
    "open_spiel_leduc": "OpenSpiel, Leduc hold'em",
    "rlcard_leduc": "RLCard, Leduc hold'em",
    "uno": "RLCard, Uno",
    "holdem": "PettingZoo, limit hold'em",
    "hearts_ismcts": "OpenSpiel ISMCTS, Hearts (simulations)",
    "leduc_ismcts": "OpenSpiel ISMCTS, Leduc (simulations)",
    "leduc_cfr": "OpenSpiel CFR+, Leduc (iterations)",
    "leduc_lite_efg": "LiteEFG DCFR, Leduc (iterations)",
    "tutorial": "MaskablePPO on PettingZoo hold'em (steps)",
}
OWN_TITLES = {
    "limit": "merely clearing its arrays",
    "one": "one thread",
    "tenth": "100,000 games",
    "release": "the release",
}


class Row(NamedTuple):
    title: str
    part: str
    key: str
    over: tuple[str, ...] = ()  # peers, and other figures of the same game
    form: str = "{:,.0f}"


_SAME_GAME = ("leduc", "open_spiel_leduc", "hearts", "open_spiel_hanabi", "jaxmarl_hanabi")
_OTHERS = ("rlcard_leduc", "crazy_eights", "uno")
_SEARCHERS, _RELEASE, _SECONDS = ("leduc_ismcts", "hearts_ismcts"), ("release",), "{:.2f} s"
ROWS = (
    Row("Observation features", "batch", "features"),
    Row("Actions", "batch", "actions"),
    Row("Batch, moves a second", "batch", "rate", (*_SAME_GAME, *_OTHERS, "limit")),
    Row("… at batch size", "batch", "batch"),
    Row("Batch in uint8, moves a second", "batch", "uint8_rate", (*_SAME_GAME, "limit")),
    Row("… at batch size", "batch", "uint8_batch"),
    Row("Two threads, moves a second", "threads", "rate", ("one",)),
    Row("Two threads in uint8, moves a second", "threads", "uint8_rate", ("one",)),
    Row("Two threads merely clearing, rows a second", "threads", "fill_rate", ("one",)),
    Row("A million games, moves a second", "million", "rate", ("tenth",)),
    Row("… bytes each", "million", "bytes"),
    Row("PettingZoo AEC, moves a second", "aec", "rate", ("holdem",)),
    Row("ismcts, random rollouts, simulations a second", "search", "rate", _SEARCHERS),
    Row("… moves in each", "search", "moves_each"),
    Row("ismcts, default rollouts, simulations a second", "search", "default_rate"),
    Row("Discounted CFR, iterations a second", "cfr", "rate", ("leduc_cfr", "leduc_lite_efg")),
    Row("Default training, steps a second", "training", "rate", ("tutorial",)),
    Row("Training on two cores, steps a second", "cores", "rate", ("one",)),
    Row("From an edit to the first search, processor time", "edit", "search", (), "{:.1f} s"),
    Row("Import to first move, warm cache", "startup", "warm", _RELEASE, _SECONDS),
    Row("Import to first move, empty cache", "cold", "move", _RELEASE, _SECONDS),
    Row("First match of ppo and expert, empty cache", "cold", "match", _RELEASE, _SECONDS),
    Row("Report card of greedy, suite 1", "waits", "card", _RELEASE, _SECONDS),
    Row("A move of champion:version=1", "waits", "champion", _RELEASE, "{:.1f} ms"),
    Row("Batch of 1,024, moves a second", "steps", "batch", _RELEASE),
    Row("AEC, first legal moves a second", "steps", "aec", _RELEASE),
)


def tables(result: dict[str, Any]) -> Iterator[TextTable]:
    """Our figures with their ratios, a column for each game; then the peers' own figures."""
    games, peers, lines = result["games"], result["peers"], []
    for row in ROWS:
        parts = {game: found.get(row.part) for game, found in games.items()}
        if any(parts.values()):
            figures = (row.form.format(part[row.key]) if part else "" for part in parts.values())
            lines.append([row.title, *figures])
        for rival in row.over:
            ratios = [_ratio(row, rival, game, part, peers) for game, part in parts.items()]
            if any(ratios):
                title = OWN_TITLES.get(rival) or PEER_TITLES[rival].partition(" (")[0]
                lines.append([f"… over {title}", *ratios])
    titles = (find_game(game).title for game in games)
    yield TextTable([result["machine"], *titles], lines, can_split=True)
    if peers:
        keys = "rate", "features", "actions", "batch"
        lines = [
            [PEER_TITLES[peer], *(f"{found[key]:,.0f}" if key in found else "" for key in keys)]
            for peer, found in peers.items()
        ]
        yield TextTable(["Peer", "Moves a second", "Features", "Actions", "Batch"], lines)


def _ratio(row: Row, rival: str, game: str, part: Any, peers: dict[str, Any]) -> str:
    """The median of the ratios of windows that were taken side by side, and their range."""
    if not part:
        return ""
    if rival in OWN_TITLES:
        key = f"release_{row.key}" if rival == "release" else row.key.replace("rate", rival)
        theirs = part["windows"].get(key)
    else:
        is_rival = rival in peers and rival in PARTS[row.part].peers_of(game)
        theirs = is_rival and peers[rival]["windows"]["rate"]
    if not theirs:
        return ""
    ratios = [own / other for own, other in zip(part["windows"][row.key], theirs, strict=True)]
    middle = statistics.median(ratios)
    form = ",.0f" if middle >= 30 else ".1f" if middle >= 3 else ".2f" if middle >= 0.1 else ".2g"
    spread = f" ({min(ratios):{form}} to {max(ratios):{form}})" if len(ratios) > 1 else ""
    return f"{middle:{form}} ×{spread}"


def draw_chart(result: dict[str, Any], path: Path) -> None:
    """Moves a second of our batches, and of the peers' environments, game by game."""
    from card_experiments.reporting.figures import Plot

    bars = {
        **{PEER_TITLES[p]: found for p, found in result["peers"].items() if "features" in found},
        **{f"card-envs, {find_game(g).title}": own["batch"] for g, own in result["games"].items()},
    }
    ranked = sorted(bars, key=lambda title: bars[title]["rate"])
    shared = "Leduc hold'em", "Hearts", "Hanabi"
    panels = {game: [t for t in ranked if t.lower().endswith(game.lower())] for game in shared}
    panels["Different games"] = [t for t in ranked if not any(t in own for own in panels.values())]
    panels = {heading: titles for heading, titles in panels.items() if titles}
    figure = Plot(figsize=(8, 0.8 * len(panels) + 0.4 + 0.34 * len(bars)), layout="constrained")
    heights = list(map(len, panels.values()))
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (heading, titles) in zip(grid, panels.items(), strict=True):
        drawn = axes.barh(
            [f"{title} ({bars[title]['features']:,.0f})" for title in titles],
            [bars[title]["rate"] / 1e6 for title in titles],
            color=["#1b6b4a" if title.startswith("card-envs") else "#a7adb3" for title in titles],
        )
        axes.bar_label(drawn, [f"{bars[title]['rate']:,.0f}" for title in titles], padding=3)
        axes.set_title(heading, loc="left", fontsize=11)
        axes.margins(x=0.18)
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(
        "Millions of random moves a second on one core, with observation (its size) and mask",
        size=10,
    )
    figure.keep_text_as_text()
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=120)
