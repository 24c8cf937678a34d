"""Measures the coach against plain play-outs and exact answers. docs/coach.md has the figures.

python experiments/recipes/measure_coach.py advice --count 36
python experiments/recipes/measure_coach.py reviews --count 20 --only Supply
python experiments/recipes/measure_coach.py orders | endgames | time
"""

import argparse
import functools
import itertools
import math
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from coverage_cases.coach import exact_merits

import card_agents
from card_agents.endgames import solve
from card_envs import Table
from card_envs.engine.state import Array
from card_envs.ruleset import Ruleset
from card_experiments.analysis import advise, review
from card_experiments.common.statistics.intervals import Z
from card_experiments.replays import Replay

GAMES: dict[str, tuple[str, dict[str, Any]]] = {
    **{f"Survive! for {n}": ("survive", {"players": n}) for n in (2, 3, 5)},
    **{name.title(): (name, {}) for name in ("supply", "leduc", "spades")},
}
PLAYERS = ("ppo", "greedy", "random")
PLAYOUTS, GLANCE = 2000, 200  # of the truth; and of a move that is then seen to be far behind
CURVE_POINTS = 4  # checked in each review
Row = dict[str, Any]


def play(title: str, agents: Sequence[str], seed: int) -> Replay:
    """The agents take the seats in turn."""
    game, options = GAMES[title]
    start = Table(game, seed=seed, **options)
    names = [agents[seat % len(agents)] for seat in range(start.players)]
    known = card_agents.names(game)
    players = [card_agents.load(n if n in known else "random", game, seed=seed) for n in names]
    table = start.copy()
    while table.to_move is not None:
        table.play(players[table.to_move].choose(table))
    return Replay(start, [move for _, move in table.history()], names)


def truth(table: Table, seat: int, line: Sequence[str] = (), playouts: int = PLAYOUTS) -> Array:
    """The seat's merit in plain play-outs by `ppo`, made without any of the coach's code.

    In Leduc it is the one exact figure.
    """
    agent = card_agents.load("ppo", table.game)
    if table.game == "leduc":
        return exact_merits(table, seat, line, agent)[[seat]]
    tables = [table.redeal(seat, 10**9 + n) for n in range(playouts)]
    for redealt, move in itertools.product(tables, line):
        if move in redealt.legal_moves():  # a card that is seldom turned up may rule it out
            redealt.play(move)
    return Ruleset.of(table.rules).outcome.merits(agent.play_out(tables))[:, seat]


def agrees(estimate: float, low: float, high: float, truths: Array) -> bool:
    """Whether an interval holds the truth, allowing for the noise of that."""
    noise, error = Z * truths.std() / math.sqrt(len(truths)), truths.mean() - estimate
    return bool(abs(error) <= math.hypot((high if error > 0 else low) - estimate, noise) + 1e-9)


def _points(table: Table) -> float:
    """The range of a merit: 100 percentage points, or in a game for points its own."""
    outcome = Ruleset.of(table.rules).outcome
    return 2 * outcome.largest_return if outcome.counts_points else 100


def advice(title: str, seeds: Iterator[int]) -> Iterator[Row]:
    """One position of each game, at a turn's start or in its middle by turns. The solver is off."""
    for number, seed in enumerate(seeds):
        tables = list(play(title, [PLAYERS[number % 3]], seed).tables())
        steps = [n for n, table in enumerate(tables) if len(table.legal_moves()) > 1]
        in_turn = {n: n > 0 and tables[n - 1].to_move == tables[n].to_move for n in steps}
        step = random.Random(seed).choice([n for n in steps if in_turn[n] == number % 2] or steps)
        table, seat = tables[step], tables[step].to_move or 0
        moves = advise(table, solver=False, seed=seed).moves
        measured = moves[moves["measured"]]
        truths = {move: truth(table, seat, [move]) for move in measured["move"]}
        advised = truths[moves["move"][0]]
        for move in moves["move"][~moves["measured"]]:
            gaps = truth(table, seat, [move], GLANCE) - advised[:GLANCE]
            if gaps.mean() + gaps.std() / math.sqrt(GLANCE) > 0.02:
                truths[move] = truth(table, seat, [move])
        held = [agrees(m.chance, m.low, m.high, truths[m.move]) for m in measured.itertuples()]
        lost = _points(table) * (max(merits.mean() for merits in truths.values()) - advised.mean())
        yield {
            "mid-turn": [in_turn[step]], "moves agree": held, "advised agrees": held[:1],
            "advised loses": [lost], "over 10": [lost > 10],
        }  # fmt: skip


def reviews(title: str, seeds: Iterator[int]) -> Iterator[Row]:
    """Games that `greedy`, in the first seat, loses. It meets the three kinds of player by turns.

    Leduc's stakes are small, so there the review must name the costliest move, if it loses 0.1.
    """
    for seed, rival in zip(seeds, itertools.cycle(PLAYERS)):
        seats = Table(GAMES[title][0], **GAMES[title][1]).players
        replay = play(title, ["greedy", *[rival] * (seats - 1)], seed)
        tables = list(replay.tables())
        if tables[-1].returns()[0] >= 0:
            continue
        found = review(replay, seed=seed)
        curves = found.curves.query("measured and low < high")
        points = curves.sample(min(CURVE_POINTS, len(curves)), random_state=seed % 2**32)
        own = list(found.mistakes.query("seat == 0").itertuples())

        @functools.cache
        def after(step: int, *line: str, tables: list[Table] = tables) -> Array:
            return truth(tables[step], 0, line)

        def costs_5(m: Any, tables: list[Table] = tables) -> bool:
            """The one move that is named, beside the one that is called better.

            `endgames` checks what is proven.
            """
            gain = 1 if m.proven else (after(m.step, m.better) - after(m.step, m.move)).mean()
            return bool(gain * _points(tables[0]) >= 5)

        if replay.game == "leduc":
            losses = {
                n: max(after(n, other)[0] for other in table.legal_moves()) - after(n, move)[0]
                for n, (table, move) in enumerate(zip(tables, replay.moves, strict=False))
                if table.to_move == 0
            }
            worst = max(losses, key=losses.__getitem__)
            is_costly = losses[worst] * _points(tables[0]) >= 0.1
            named = {"names the costliest": [worst in (m.step for m in own)] * int(is_costly)}
        else:
            named = {"names a loss of 5": [any(map(costs_5, own))]}

        yield {
            "curves agree": [
                agrees(p.chance, p.low, p.high, truth(tables[p.step], p.seat))
                for p in points.itertuples()
            ],
            "losses agree": [
                agrees(
                    m.loss, m.low, m.high, after(m.step, *m.better_line) - after(m.step, *m.line)
                )
                for m in own[:2]
                if not m.proven
            ],
            **named,
        }


def orders(title: str, seeds: Iterator[int]) -> Iterator[Row]:
    """Two neighbouring moves of a turn are swapped, if they end alike and either is charged."""
    for seed in seeds:
        replay = play(title, ["random", "greedy"], seed)
        tables, moves = list(replay.tables()), replay.moves
        for step in random.Random(seed).sample(range(len(moves) - 1), len(moves) - 1):
            table, swapped = tables[step].copy(), [moves[step + 1], moves[step]]
            for move in swapped:
                if table.to_move == tables[step].to_move and move in table.legal_moves():
                    table.play(move)
            are_both_made = len(set(swapped)) == len(table.history()) - step == 2
            if are_both_made and table.position() == tables[step + 2].position():
                start = tables[step]
                found = [
                    review(Replay(start, line), budget=0.5) for line in (swapped, swapped[::-1])
                ]
                charges = [[*x.mistakes["loss"], *x.seats["own"]] for x in found]
                if not any(len(x.mistakes) for x in found):
                    continue
                seat, seen = start.to_move or 0, tables[step + 1]
                others = (start.redeal(seat, n) for n in range(20))
                shows = any(_after(t, moves[step]).view(seat) != seen.view(seat) for t in others)
                yield {
                    "same, with a card turned up" if shows else "same": [charges[0] == charges[1]]
                }
                break
        else:
            yield {}


def _after(table: Table, move: str) -> Table:
    table.play(move)
    return table


def endgames(title: str, seeds: Iterator[int]) -> Iterator[Row]:
    """`expert` plays to the endgame. There the solver plays, but for one move that is worse."""
    for seed in seeds if title == "Survive! for 2" else ():
        tables, luck = list(play(title, ["expert"], seed).tables()), random.Random(seed)
        table = next(table for table in tables if not table.position()["draw_pile"])
        begun, wait, planted = len(table.history()), luck.randrange(4), None
        while table.to_move is not None:
            results = solve(table)
            moves = [move for move, result in results.items() if result == max(results.values())]
            worse = [move for move in results if move not in moves]
            if worse and planted is None and (wait := wait - 1) < 0:
                planted, moves = len(table.history()), worse
            table.play(luck.choice(moves))
        if planted is not None:
            found = review(Replay(tables[0], [move for _, move in table.history()]), budget=1)
            blamed = found.mistakes.query(f"step >= {begun} and proven")["step"]
            yield {"only the blunder is proven": [list(blamed) == [planted]]}


def time(title: str, seeds: Iterator[int]) -> Iterator[Row]:
    """Processor seconds of whole commands, start-up included."""
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            (replay := play(title, PLAYERS, seed)).save(file := Path(folder) / "game.json")
            yield {
                "advise": [_seconds("advise", file, "--at", len(replay.moves) // 3)],
                "review": [_seconds("review", file)],
            }


def _seconds(*words: object) -> float:
    before = os.times()
    command = [sys.executable, "-m", "card_experiments", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def summary(rows: list[Row]) -> dict[str, str]:
    """Checks are counted, and figures get their mean and their largest."""
    found = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        if values := [value for row in rows for value in row.get(name, ())]:
            is_check = isinstance(values[0], bool | np.bool_)
            figures = f"{np.mean(values):.2f}, at most {max(values):.1f}"
            found[name] = f"{sum(values)} of {len(values)}" if is_check else figures
    return found


if __name__ == "__main__":
    measures = {m.__name__: m for m in (advice, reviews, orders, endgames, time)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--count", type=int, default=36, help="positions or games of each kind")
    parser.add_argument("--only", default="", help="the kinds of game whose title holds this text")
    parser.add_argument("--seed", type=int, default=7)
    given, by_game = parser.parse_args(), {}
    for kind in (kind for kind in GAMES if given.only in kind):
        results = measures[given.measure](kind, itertools.count(given.seed * 1_000_000))
        for row in itertools.islice(results, given.count):
            by_game.setdefault(kind, []).append(row)
            print(kind, summary(by_game[kind]), file=sys.stderr, flush=True)
    print(pd.DataFrame({kind: summary(rows) for kind, rows in by_game.items()}).T.to_string())
