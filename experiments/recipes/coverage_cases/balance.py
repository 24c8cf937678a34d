"""The measures and verdicts of `balance`, and the range that its search gives."""

import functools
import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

import card_envs
from card_agents.ladder import styles_of
from card_envs import toolkit
from card_envs.ruleset import Ruleset
from card_experiments.analysis import balance, record
from card_experiments.balance.measures import measures_of

from . import Case, Checks, holds

PLAY_OUTS = 10_000
TRUTH_SEED = 10**9  # no trial has it
RECORDED, EXACT = "recorded games", "exact sum"
Truths = Mapping[str, float]

# A race of dice has exact answers. A turn is a walk or a roll, and the last seat may start ahead.
RACE, WALK, STRIDE = "dice_race", 0, 3
RACE_OPTIONS = {"players": 2, "goal": 30, "head_start": 0}
RANDOM_STEP = np.array([0, 1, 1, 7, 1, 1, 1]) / 12


class Race(toolkit.State):
    place = toolkit.number(0, 70, per_seat=True)


def set_up(game: Any) -> None:
    game.place[game.players - 1] = game.head_start


def legal(game: Any, move: int) -> bool:
    return True


def play(game: Any, move: int) -> None:
    seat = game.to_move
    game.place[seat] += STRIDE if move == WALK else 1 + toolkit.random_below(game, 6)
    game.to_move = toolkit.GAME_OVER if game.place[seat] >= game.goal else (seat + 1) % game.players


def returns(game: Any, seat: int) -> float:
    winners = 0
    for other in range(game.players):
        if game.place[other] >= game.goal:
            winners |= toolkit.only(other)
    return toolkit.reward_of_winners(game, seat, winners)


def lead(game: Any, seat: int) -> float:
    return float(game.place[seat] / 70)


@functools.cache
def _register_race() -> None:
    options = [
        toolkit.Option("players", 2, "Seats.", 2, 6),
        toolkit.Option("goal", 30, "The place to reach.", 21, 60),
        toolkit.Option("head_start", 0, "The last seat's first place.", 0, 20),
    ]
    card_envs.register_game(
        RACE, state=Race, moves=["walk", "roll"], options=options,
        set_up=set_up, legal=legal, play=play, returns=returns, lead=lead,
    )  # fmt: skip


@functools.cache
def _race_sums(players: int, goal: int, head_start: int) -> Truths:
    """Each seat's steps are independent, so its chance to be short of the goal says all."""
    places = [np.eye(goal)[head_start * (seat == players - 1)] for seat in range(players)]
    wins, turns = np.zeros(players), 0.0
    for seat in list(range(players)) * goal:
        going_on = np.prod(np.sum(places, axis=1))
        places[seat] = np.convolve(places[seat], RANDOM_STEP)[:goal]
        wins[seat] += going_on - np.prod(np.sum(places, axis=1))
        turns += float(going_on)
    edges = (wins * players - 1) / (players - 1)
    return {"first_seat": edges[0], "last_seat": edges[-1], "draws": 0, "turns": turns}


def _race_comebacks(players: int, goal: int, head_start: int) -> float:
    """By 100,000 races that are run without the engine."""
    random, games = np.random.default_rng(TRUTH_SEED), np.arange(100_000)
    steps = random.choice(7, (len(games), goal // 2, players), p=RANDOM_STEP).astype(np.int8)
    start = head_start * (np.arange(players) == players - 1)
    places = np.concatenate([0 * steps[:, :1], steps], axis=1).cumsum(axis=1) + start
    last = (places[:, 1:] >= goal).reshape(len(games), -1).argmax(axis=1)
    winner, half = last % players, (last + 1) // 2
    turns_had = (half[:, None] + players - 1 - np.arange(players)) // players
    halfway = np.take_along_axis(places, turns_had[:, None], axis=1)[:, 0]
    gaps, handicaps = halfway - halfway[games, winner][:, None], start - start[winner][:, None]
    return float((gaps > np.maximum(handicaps, 0)).any(axis=1).mean())


def _games(rules: Ruleset, seats: tuple[str, ...], count: int = PLAY_OUTS) -> pd.DataFrame:
    return record(rules.game.name, seats, games=count, seed=TRUTH_SEED, workers=1, **rules).games


def _against(rules: Ruleset, agent: str, rival: str, count: int) -> Truths:
    """An agent's edge and points over a rival, from each side of the table."""
    sides, seats = rules.outcome.sides, range(rules.players)
    if rules.outcome.is_shared:
        own, par = (_games(rules, (it,) * len(seats), count)["reward_0"] for it in (agent, rival))
        return {"skill": np.sign(own - par).mean(), "skill_points": (own - par).mean()}
    shares, points = [], []
    for side in sides:
        games = _games(rules, tuple(agent if seat in side else rival for seat in seats), count)
        shares.append(games[f"share_{side[0]}"].mean())
        points.append(games[f"reward_{side[0]}"].mean())
    return {"skill": (sum(shares) - 1) / (len(sides) - 1), "skill_points": float(np.mean(points))}


@functools.cache
def _truths(game: str, agent: str, **options: Any) -> Truths:
    rules = Ruleset(game, options)
    if game == RACE:
        return {**_race_sums(**rules), "comebacks": _race_comebacks(**rules)}
    games, sides = _games(rules, (agent,) * rules.players), rules.outcome.sides
    first, last = (games[f"share_{side[0]}"].mean() for side in (sides[0], sides[-1]))
    truths = {
        "first_seat": (first * len(sides) - 1) / max(len(sides) - 1, 1),
        "last_seat": (last * len(sides) - 1) / max(len(sides) - 1, 1),
        "first_seat_points": games["reward_0"].mean(),
        "mean_return": games["reward_0"].mean(),
        "draws": (games["winner"] < 0).mean(),
        "turns": games["turns"].mean(),
    }
    return truths | ({} if agent == "random" else {**_against(rules, agent, "random", 4000)})


def _holds(row: Mapping[Any, Any], truth: float) -> bool:
    return holds(row["low"], truth, row["high"], rounding=1e-6)


def _is_true(row: Mapping[Any, Any], before: float, after: float, negligible: float) -> bool:
    change = after - before
    claims = {
        "higher": change > 0,
        "lower": change < 0,
        "about the same": abs(change) <= negligible,
        "fairer": abs(after) < abs(before),
        "less fair": abs(after) > abs(before),
        "reversed": before * after < 0,
    }
    return bool(claims[row["verdict"]] and claims.get(row["meaning"], True))


def _study(game: str, agent: str, seed: int, **more: Any) -> Any:
    if game == RACE:
        _register_race()
    return balance(game, agents=[agent], seed=seed, workers=1, **{"styles": False} | more)


def _measures(game: str, agent: str, games: int, vs: Any = None, **options: int) -> Case:
    def trial(seed: int) -> Checks:
        study = _study(game, agent, seed, vs=vs, games=games, **options)
        truths = {k: _truths(game, agent, **rules) for k, rules in study.rule_sets.items()}
        base, checks = truths["base"], dict[str, Any]()
        for row in study.measures.to_dict("records"):
            if row["measure"] in base:
                name, truth = f"balance: {row['measure']}", truths[row["rules"]][row["measure"]]
                checks[name] = (
                    None if row["is_rough"] else [*checks.get(name, []), _holds(row, truth)]
                )
        measures, held, true = measures_of(Ruleset(game, options)), [], []
        for row in study.differences.to_dict("records"):
            if (name := row["measure"]) in base and not row["is_rough"]:
                before, after = base[name], truths[row["rules"]][name]
                held.append(_holds(row, after - before))
                if row["verdict"] != "inconclusive":
                    true.append(_is_true(row, before, after, measures[name].negligible(before)))
        if held:
            checks["balance: all differences at once"] = all(held)
            checks["balance: all verdicts at once"] = all(true) if true else None
        return checks

    conditions = f"{_named(game, options)}, {agent}, {games} games"
    conditions += f", against {_named('', vs)[2:]}" if vs else ""
    truth = f"{EXACT}; comebacks simulated" if game == RACE else RECORDED
    return Case(conditions, truth, trial, is_quick=game == "blackjack")


def _styles(game: str, games: int, **options: int) -> Case:
    @functools.cache
    def edges() -> dict[tuple[str, str], float]:
        rules, pairs = Ruleset(game, options), itertools.combinations(styles_of(game), 2)
        found = {(a, b): _against(rules, a, b, 3000)["skill"] for a, b in pairs}
        return found | {(b, a): -edge for (a, b), edge in found.items()}

    def trial(seed: int) -> Checks:
        study = _study(game, "random", seed, games=games, styles=True, **options)
        by_style, verdict = pd.Series(edges()).groupby(level=0), study.dominant_styles["base"]
        unbeaten = by_style.min().idxmax() if by_style.min().max() > 0 else "none"
        [top] = study.measures.query("measure == 'top_style'").to_dict("records")
        rows = study.styles.to_dict("records")
        return {
            "balance: top_style": _holds(top, by_style.mean().max()),
            "balance: all styles' edges at once": all(
                _holds(row, edges()[row["style"], row["opponent"]]) for row in rows
            ),
            "balance: the dominant style": None
            if verdict == "inconclusive"
            else verdict == unbeaten,
        }

    return Case(f"{_named(game, options)}, {games} games", RECORDED, trial)


def _search(
    option: str, values: range, measure: str, aim: tuple[float, float], games: int, **options: int
) -> Case:
    def trial(seed: int) -> Checks:
        search = {"find": f"{option}={values[0]}..{values[-1]}", "aim": {measure: aim}}
        contenders = _study(RACE, "random", seed, games=games, **search, **options).found.contenders
        truths = {it: _race_sums(**RACE_OPTIONS | options | {option: it})[measure] for it in values}
        misses = {value: max(aim[0] - it, it - aim[1], 0) for value, it in truths.items()}
        best = [value for value, miss in misses.items() if miss == min(misses.values())]
        return {
            "balance --find: the range holds every best value": (
                contenders.low <= best[0] and best[-1] <= contenders.high
            ),
            "balance --find: no value meets the aim": (
                None if contenders.may_meet else min(misses.values()) > 0
            ),
        }

    conditions = (
        f"{_named(RACE, options)}, {option} for {measure}={aim[0]}..{aim[1]}, {games} games"
    )
    return Case(conditions, EXACT, trial)


def _named(game: str, options: Mapping[str, int]) -> str:
    return ", ".join([game, *(f"{name}={value}" for name, value in options.items())])


CASES = [
    _measures(RACE, "random", 20, {"head_start": 4}),
    _measures(RACE, "random", 1000, {"head_start": 2}),
    _measures(RACE, "random", 200, {"head_start": 6}, players=5),
    _measures("supply", "greedy", 200, {"bonus_health": 3}, health=10, max_turns=60),
    _measures("survive", "greedy", 30, players=3),
    _measures("survive", "random", 200, {"hand_size": 4}, players=6),
    _measures("leduc", "random", 10),
    _measures("hearts", "greedy", 20),
    _measures("spades", "greedy", 20),
    _measures("hanabi", "greedy", 20, players=4),
    _measures("blackjack", "greedy", 200),
    _styles("survive", 100),
    _search("head_start", range(21), "first_seat", (-0.1, 0.1), 50),
    _search("goal", range(21, 31), "last_seat", (0, 1), 50, players=4),
]
