"""The columns of the recorded tables. They are a stored format: only ever add to them."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from card_envs.engine.cards import DECK, RANKS
from card_envs.engine.columns import STAGES, Columns, of_seats, sizes
from card_envs.engine.deck import Deck
from card_envs.engine.notation import RANK_NAMES
from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.arena.referee import FAULT_COUNTS, RANDOM
from card_experiments.arena.transcripts import Transcript
from card_experiments.common.replay_format import FAULTS, Fault

SUIT_NAMES = ("spades", "hearts", "diamonds", "clubs")

_ROWS_IN_CACHE = 4096  # records are read many times, a field at a time


def game_rows(transcript: Transcript, lineups: Sequence[Sequence[str]]) -> pd.DataFrame:
    """The games take the `lineups` in turn, each of which names the agent of every seat."""
    rules, endings, source = transcript.rules, transcript.endings, transcript.rules.game.columns
    columns: dict[str, Any] = {
        "game": transcript.numbers,
        "seed": transcript.seeds,
        "moves": transcript.lengths.astype(np.int32),
        "turns": transcript.turns_taken.astype(np.int16),
        "winner": rules.outcome.winners(transcript.returns),
        "truncated": endings["truncated"],
    }
    columns |= source.table_counters(rules, endings)
    shares = rules.outcome.shares(transcript.returns)
    for seat, agents in enumerate(zip(*lineups, strict=True)):
        seated = pd.Categorical(agents, [*dict.fromkeys(agents)])
        own = {
            "agent": seated.take(transcript.numbers % len(agents)),
            "reward": transcript.returns[:, seat],
            "share": shares[:, seat],
            **source.seat_counters(rules, endings, np.full(len(endings), seat)),
        }
        columns |= {f"{name}_{seat}": column for name, column in own.items()}
    return pd.DataFrame(columns)


def fault_columns(transcript: Transcript, faults: Mapping[int, Sequence[Fault]]) -> Columns:
    """More for `games`, from the faults by game, and the `drawn_for` of `moves`."""
    counts = np.zeros((len(FAULTS), len(transcript.numbers)), np.int32)
    kinds = np.full(len(transcript), -1)
    for place, game in enumerate(transcript.numbers.tolist()):
        for fault in faults.get(game, ()):
            counts[FAULTS.index(fault.kind), place] += 1
            if fault.ruling == RANDOM:
                kinds[transcript.firsts[place] + fault.at] = FAULTS.index(fault.kind)
    by_kind = dict(zip(FAULT_COUNTS, counts, strict=True))
    return {"forfeited_by": transcript.forfeits, **by_kind, "drawn_for": _category(kinds, FAULTS)}


def move_rows(transcript: Transcript) -> pd.DataFrame:
    rules, games = transcript.rules, transcript.games
    place, counters = position_columns(transcript, np.arange(len(transcript)))
    legal, most_moves = transcript.field("legal").T, rules.encoding("moves").actions
    return pd.DataFrame(
        {
            **place,
            **move_names(transcript.before, transcript.actions),
            "action": transcript.actions.astype(np.int16),
            "choices": sizes(legal).sum(axis=0, dtype=np.min_scalar_type(-most_moves - 1)),
            **counters,
            "reward": transcript.returns[games, place["seat"]],
            "share": rules.outcome.shares(transcript.returns)[games, place["seat"]],
            **dict(zip(offer_columns(rules), legal, strict=True)),
        },
        copy=False,
    )


def position_columns(transcript: Transcript, rows: Array) -> tuple[dict[str, Any], Columns]:
    """The columns that say where in its game each row stands, and its counters."""
    blocks = np.array_split(rows, len(rows) // _ROWS_IN_CACHE + 1)
    read = [_read(transcript.rules, transcript.before.take(block).states) for block in blocks]
    counters = {name: np.concatenate([block[name] for block in read]) for name in read[0]}
    games = transcript.games[rows]
    place = {
        "game": transcript.numbers[games],
        "step": (rows - transcript.firsts[games]).astype(np.int32),
        "turn": transcript.turns[rows].astype(np.int16),
        "seat": counters.pop("seat"),
        "stage": _category(counters.pop("stage"), STAGES),
        "phase": _category(counters.pop("phase"), transcript.rules.game.columns.PHASES),
    }
    return place, counters


def move_names(games: GameArray, actions: Array) -> dict[str, Any]:
    """The name of an action in each game, and its parts."""
    names = games.name_indices(games.rows, np.array(actions, np.int64))
    parts = _parts_of(games.rules.game.move_names, games.rules.game.deck)
    return {key: part.take(names) for key, part in parts.items()}


def games_as_recorded(rules: Ruleset, moves: pd.DataFrame) -> GameArray:
    """As much of each row's game as its columns hold, which is enough to name its moves."""
    states = rules.blank_states(len(moves))
    counters = rules.game.columns.table_counters(rules, states)
    for name in counters.keys() & set(states.dtype.names or ()):
        states[name] = moves[name]
    return GameArray(rules, states)


def offer_columns(rules: Ruleset) -> list[str]:
    return [f"offer_{name}" for name in rules.game.columns.OFFERS]


def legal_actions(rules: Ruleset, legal: Array) -> tuple[Array, Array]:
    """The row and the id of each action that rows of `legal` words allow, in order."""
    rows, words = np.nonzero(legal)
    as_bytes = legal[rows, words].astype("<i8").view(np.uint8).reshape(-1, 8)
    sets, cards = np.nonzero(np.unpackbits(as_bytes, axis=1, bitorder="little"))
    return rows[sets], words[sets] * rules.game.columns.IDS_PER_OFFER + cards


def _read(rules: Ruleset, states: States) -> Columns:
    """The public numbers of the table, of the mover, and of the mover's best-placed rival."""
    source, seats = rules.game.columns, states["to_move"].astype(np.int64)
    others = (seats[:, None] + np.arange(1, rules.players)) % rules.players
    side_of = rules.outcome.side_of
    rivals = (seats + 1) % rules.players
    if rules.players > 2:
        standings = np.take_along_axis(source.standings(states), others, axis=1)
        standings = np.where(side_of[others] == side_of[seats, None], -np.inf, standings)
        rivals = of_seats(others, standings.argmax(axis=1))
    columns = {
        "seat": states["to_move"],
        "stage": source.stages(states),
        "phase": source.phases(states),
        **source.table_counters(rules, states),
        **source.seat_counters(rules, states, seats),
        **{f"rival_{k}": v for k, v in source.seat_counters(rules, states, rivals).items()},
    }
    return {name: np.ascontiguousarray(column) for name, column in columns.items()}


@functools.cache
def _parts_of(moves: tuple[str, ...], deck: Deck) -> dict[str, Any]:
    """For each of a game's moves: "common 9H over 4S" is the verb common, with two cards."""
    words, numbers = [move.split() for move in moves], {n: c for c, n in enumerate(deck.names)}
    named = [[numbers[word] for word in move if word in numbers] for move in words]
    verbs = [move[0] if cards else " ".join(move) for move, cards in zip(words, named, strict=True)]
    card, covered = np.array([[*cards, -1, -1][:2] for cards in named]).T
    standard = card if deck.is_standard else np.full_like(card, -1)
    is_joker = standard >= DECK
    ranks = np.select([standard < 0, is_joker], [-1, RANKS], card % RANKS)
    parts = {
        "move": pd.Categorical(moves, moves),
        "verb": pd.Categorical(verbs, list(dict.fromkeys(verbs))),
        "card": _category(card, deck.names),
        "rank": _category(ranks, (*RANK_NAMES, "joker")),
        "suit": _category(np.where(is_joker, -1, standard // RANKS), SUIT_NAMES),
    }
    return parts | ({"covered": _category(covered, deck.names)} if covered.max() >= 0 else {})


def _category(codes: Array, names: Sequence[str]) -> Any:
    """A code of -1 is a missing value."""
    return pd.Categorical.from_codes(codes.astype(np.int8), pd.Index(names))
