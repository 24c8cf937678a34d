"""Measures the coach: planted blunders, calibration and time. docs/coach.md has the figures.

python experiments/recipes/measure_coach.py endgame --games 100
python experiments/recipes/measure_coach.py midgame --game supply --games 50
python experiments/recipes/measure_coach.py calibration --game survive --games 40000
python experiments/recipes/measure_coach.py time --game survive --games 3
"""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import card_agents
from card_agents.endgames import solve
from card_envs import Batch, Table
from card_experiments.analysis import chances, review
from card_experiments.common.budgets import REVIEW_SECONDS
from card_experiments.common.statistics.intervals import Z
from card_experiments.replays import Replay

Choose = Callable[[Table], str]
MOST_MOVES = 120  # before a position of the calibration
ROUGH_REDEALS = 12


def play(table: Table, choose: Choose, until: Callable[[Table], bool] = lambda _: False) -> None:
    while table.to_move is not None and not until(table):
        table.play(choose(table))


def replay_of(start: Table, end: Table) -> Replay:
    return Replay(start, [move for _, move in end.history()])


def mistakes_of(start: Table, end: Table, options: argparse.Namespace) -> pd.DataFrame:
    replay, solver = replay_of(start, end), options.measure == "endgame"
    return review(replay, agent=options.judge, budget=options.budget, solver=solver).mistakes


def deals(options: argparse.Namespace) -> Iterator[tuple[Table, Table, random.Random]]:
    for seed in itertools.count(options.seed * 1_000_000):
        yield *(Table(options.game, seed=seed) for _ in range(2)), random.Random(seed)


def endgame(options: argparse.Namespace) -> None:
    """The players play to the endgame. There the solver plays, but for one move that is worse."""
    agent, first, wronged, games = card_agents.load(options.players, "survive"), 0, 0, 0
    for start, table, luck in deals(options):
        play(table, agent.choose, lambda table: not table.position()["draw_pile"])
        begun, wait, planted = len(table.history()), luck.randrange(4), None
        while table.to_move is not None:
            results = solve(table)
            best = max(results.values())
            moves = [move for move, result in results.items() if result == best]
            worse = [move for move in results if move not in moves]
            if worse and planted is None and (wait := wait - 1) < 0:
                planted, moves = len(table.history()), worse
            table.play(luck.choice(moves))
        if planted is None:
            continue
        found = mistakes_of(start, table, options)
        first += list(found["step"][:1]) == [planted]
        wronged += int(((found["step"] >= begun) & (found["step"] != planted)).sum())
        if list(found["step"][:1]) != [planted]:
            print(f"planted at {planted}, endgame from {begun}:\n{found.head(2)}", file=sys.stderr)
        if (games := games + 1) == options.games:
            break
    print(f"First in {first} of {games} games. Proven best moves called mistakes: {wronged}.")


def midgame(options: argparse.Namespace) -> None:
    """One move in the middle third is replaced by a random one that costs 20 points or more.

    The solver is off.
    """
    agent, costs, hits = card_agents.load(options.players, options.game), [], 0
    for start, table, luck in deals(options):
        play(usual := start.copy(), agent.choose)
        length = len(usual.history())
        step = luck.randrange(length // 3, 2 * length // 3)
        for _, move in usual.history()[:step]:
            table.play(move)
        moves = agent.choose(table), luck.choice(table.legal_moves())
        # The cost is measured again on other luck, or one that only seemed large would pass.
        if moves[0] == moves[1] or cost(table, *moves, playouts=40, seed=1) < 0.15:
            continue
        if (loss := cost(table, *moves, playouts=600, seed=2)) < 0.2:
            continue
        table.play(moves[1])
        play(table, agent.choose)
        found = mistakes_of(start, table, options)
        hits += step in list(found["step"][:3])
        costs.append(loss)
        listed = found[["step", "loss", "proven"]].round(2).to_numpy().tolist()
        print(f"{loss:.2f} planted at {step}; listed: {listed}", file=sys.stderr)
        if len(costs) == options.games:
            break
    print(
        f"Among the first three in {hits} of {len(costs)} games. "
        f"The median blunder cost {100 * statistics.median(costs):.0f} points."
    )


def cost(table: Table, good: str, bad: str, playouts: int, seed: int) -> float:
    """By `ppo`'s play to the end, on plain redeals: it shares no code with the review's search."""
    agent, seat, totals = card_agents.load("ppo", table.game), table.to_move or 0, []
    for move in (good, bad):
        tables = [table.redeal(seat, seed * 10**6 + n) for n in range(playouts)]
        for redealt in tables:
            redealt.play(move)
        totals.append(sum(returns[seat] for returns in agent.play_out(tables)))
    return float(totals[0] - totals[1]) / playouts / 2


def positions(options: argparse.Namespace, agent: card_agents.Agent) -> list[Table]:
    """One of each game, at a move whose number does not hint at the game's length or result."""
    batch = Batch(options.game, options.games, seed=options.seed, keep_history=True)
    steps, tables = np.random.default_rng(options.seed).integers(MOST_MOVES, size=len(batch)), []
    for step in range(MOST_MOVES):
        tables += map(batch.table, np.flatnonzero(steps == step).tolist())
        made = batch.step(agent.act(batch))
        steps[made.terminated | made.truncated] = -1
    return tables


def rough_chance(agent: card_agents.Agent, table: Table, seat: int) -> float:
    """By the network's value alone, from what the seat can see."""
    if seat == table.to_move:
        return (1 + (agent.value(table) or 0)) / 2
    values = [agent.value(table.redeal(seat, seed)) or 0 for seed in range(ROUGH_REDEALS)]
    return (1 - statistics.mean(values)) / 2


def calibration(options: argparse.Namespace) -> None:
    """Positions of games that the judge's own agent plays, with the solver off.

    Most are near even. So they are thinned by a rough chance, and weighed to undo that.
    """
    agent, luck = card_agents.load("ppo", options.game), np.random.default_rng([options.seed, 1])
    games = pd.DataFrame({"table": positions(options, agent)})
    games["seat"] = luck.integers(2, size=len(games))
    seen = zip(games["table"], games["seat"].tolist(), strict=True)
    strata = _tenths(pd.Series([rough_chance(agent, table, seat) for table, seat in seen]))
    games["weight"] = (strata.map(strata.value_counts()) / options.each).clip(lower=1)
    games = games[luck.random(len(games)) * games["weight"] < 1].copy()
    for seat, own in games.groupby("seat"):
        found = chances(own["table"], seat=seat, playouts=options.playouts, solver=False)
        games.loc[own.index, "chance"] = chance = found["chance"].to_numpy()
        games.loc[own.index, "error"] = (agent.play_out(own["table"])[:, seat] + 1) / 2 - chance
    errors = games.groupby(_tenths(games["chance"])).apply(_mean_error)
    print(errors.round(3).to_string())
    largest = 100 * errors["error"].abs().max()
    print(f"The largest error is {largest:.1f} points, on {len(games):,} positions.")


def _tenths(chances: pd.Series) -> pd.Series:
    return (10 * chances).astype(int).clip(upper=9).rename("tenth")


def _mean_error(games: pd.DataFrame) -> pd.Series:
    shares = games["weight"] / games["weight"].sum()
    mean = shares @ games["error"]
    margin = Z * np.linalg.norm(shares * (games["error"] - mean))
    return pd.Series({"error": mean, "margin": margin, "positions": len(games)})


def time(options: argparse.Namespace) -> None:
    """CPU seconds of whole commands, start-up included, on games between the players."""
    agent, seconds = card_agents.load(options.players, options.game), []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "game.json"
        for start, table, _ in itertools.islice(deals(options), options.games):
            play(table, agent.choose)
            replay_of(start, table).save(file)
            commands = {
                "advise": ["advise", file, "--at", len(table.history()) // 2],
                "review": ["review", file],
                "page": ["replay", file, "--html", file.with_suffix(".html")],
            }
            seconds.append({name: cpu_seconds(words) for name, words in commands.items()})
    print(pd.DataFrame(seconds).agg(["median", "max"]).round(1))


def cpu_seconds(words: list[object]) -> float:
    before = os.times()
    command = [sys.executable, "-m", "card_experiments", *map(str, words)]
    subprocess.run(command, check=True, capture_output=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (endgame, midgame, calibration, time)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--game", default="survive")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--players", default="expert", help="the agent that plays the games")
    parser.add_argument("--judge", help="of the planted blunders; by default the strongest")
    parser.add_argument("--budget", type=float, default=REVIEW_SECONDS)
    parser.add_argument("--playouts", type=int, default=200, help="of each chance, in calibration")
    parser.add_argument("--each", type=int, default=400, help="positions a tenth, in calibration")
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)
