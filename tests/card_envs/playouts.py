"""Seeded games under random options, in several styles of play, and positions taken from them."""

import functools
import random

from card_envs import Table
from card_envs.registry import find_game
from tests.reference import supply, survive

REFERENCES = {"survive": survive, "supply": supply}
GAMES = list(REFERENCES)
ENCODINGS = ["cards", "moves"]

# Uniform play seldom hoards, wins or builds barriers, so each seat favours moves with these words.
STYLES = {
    "survive": [
        (),
        ("keep", "end"),
        ("discard", "end"),
        ("keep", "common K", "common Q"),
        ("over",),
    ],
    "supply": [
        (),
        ("buy", "break", "skip"),
        ("buy", "break", "D"),
        ("buy", "H", "skip"),
        ("buy A", "buy J", "buy Q", "buy K", "buy j", "play", "break"),
        ("buy", "scrap", "break"),
    ],
}


def random_options(game, rng):
    """Each option is at its default, at either end of its range, or anywhere in it."""
    options = {}
    for option in find_game(game).options:
        anywhere = rng.randint(option.low, option.high)
        value = rng.choice([option.default, option.default, option.low, option.high, anywhere])
        options[option.name] = rng.random() < 0.35 if option.is_switch else value
    if game == "survive":
        options["ranks"] = max(options["ranks"], options["players"] * options["hand_size"] // 4 + 1)
    else:
        options["max_turns"] = rng.choice([1, 30, 60, 60, 100])
        options["special_cost"] = rng.choice([options["special_cost"], 1, 5])
    return options


def playout(game, seed):
    """Yield a table, and the move to make on it, until its game is over; the last move is None."""
    rng = random.Random(seed)
    table = Table(game, seed=seed, **random_options(game, rng))
    styles = [rng.choice(STYLES[game]) for _ in range(table.players)]
    while table.to_move is not None:
        moves = table.legal_moves()
        weights = [8 ** sum(word in move for word in styles[table.to_move]) for move in moves]
        yield table, rng.choices(moves, weights)[0]
    yield table, None


def situation(position):
    """The kind of decision at which a position stands."""
    if position["game"] == "supply":
        return position["phase"]
    if position["to_move"] is None:
        return "over"
    return "pair" if position["pair_for"] else "mid-turn" if position["cards_played"] else "start"


SITUATIONS = {
    "survive": ["start", "mid-turn", "pair", "over"],
    "supply": ["discard", "play", "scrap", "pick", "spend", "over"],
}
EVERY_SITUATION = [(game, name) for game in GAMES for name in SITUATIONS[game]]


def sample_tables(game, name):
    """Fresh tables in one situation, each from a different game."""
    return [table.copy() for table in _samples(game)[name]]


@functools.cache
def _samples(game, each=8):
    found = {name: [] for name in SITUATIONS[game]}
    for seed in range(1000):
        rng, seen = random.Random(seed), {}
        for table, move in playout(game, seed):
            if move is None or rng.random() < 0.3:
                seen.setdefault(situation(table.position()), []).append(table.copy())
            if move:
                table.play(move)
        for name, tables in seen.items():
            if len(found[name]) < each:
                found[name].append(rng.choice(tables))
        if all(len(tables) == each for tables in found.values()):
            return found
    raise AssertionError(f"play does not reach every situation of {game}")
