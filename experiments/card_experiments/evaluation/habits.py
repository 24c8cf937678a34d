"""How an agent plays, apart from how well: its speed, its blunders and its unused moves."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from card_agents.endgames import EndgameSolver
from card_envs.engine.columns import sizes
from card_envs.engine.deck import Deck
from card_envs.engine.notation import RANK_NAMES
from card_envs.engine.state import Array
from card_envs.rendering.phrases import SUIT_WORDS
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray
from card_experiments.arena.match import Match
from card_experiments.arena.results import Results
from card_experiments.arena.transcripts import GameLogs, transcripts

LEAST_CHANCES = 30  # with fewer, "never" says little
_TRAITS = ("", *SUIT_WORDS.values(), *RANK_NAMES, "joker")

# A move without its cards, and a suit or rank of its first card, or "" for any: ("buy", "hearts")
MoveKind = tuple[str, str]


class Decisions(NamedTuple):
    games: GameArray
    rows: Array
    actions: Array


def decisions_in(match: Match, results: Results) -> Iterator[Decisions]:
    """The first entry's own moves in some logged games, where it had a choice."""
    is_own, each = _own_seats(match), match.games_a_deal
    for transcript in transcripts([GameLogs.of_results(match, results)]):
        numbers, before = transcript.numbers[transcript.games], transcript.before
        is_chosen = is_own[numbers % each, before.to_move(before.rows)]
        is_chosen &= sizes(transcript.field("legal")).sum(axis=1) > 1
        steps = before.rows - transcript.firsts[transcript.games]
        for (lineup, deal), faults in results.faults.items():
            if lineup < each:
                is_drawn = np.isin(steps, [fault.at for fault in faults])
                is_chosen[is_drawn & (numbers == deal * each + lineup)] = False
        yield Decisions(before, np.flatnonzero(is_chosen), transcript.actions[is_chosen])


def _own_seats(match: Match) -> Array:
    """By lineup and seat, whether the first entry sits there."""
    return np.array([[one in match.entries[0].members for one in row] for row in match.lineups()])


def seconds_per_move(watched: Iterable[tuple[Match, Results]]) -> float:
    """The first entry's. The very first lineup pays for any compiling, so it is left out."""
    by_lineup = [
        seconds[:, seats]
        for match, results in watched
        for seconds, seats in zip(results.seconds, _own_seats(match), strict=True)
        if seconds[:, seats].any()
    ]
    times = np.concatenate([[0.0], *(part.ravel() for part in by_lineup[1:] or by_lineup)])
    return float(times.sum() / max(np.count_nonzero(times), 1))


def unused_moves(rules: Ruleset, decisions: Iterable[Decisions]) -> dict[str, int]:
    """How often each kind of move that was never made was open: "skip", "buy hearts"."""
    by_move = [_kinds_of(move, rules.game.deck) for move in rules.game.move_names]
    traits = (*_TRAITS, *rules.game.deck.names)
    kinds = sorted(set().union(*by_move), key=lambda kind: (kind[0], traits.index(kind[1])))
    numbers = {kind: place for place, kind in enumerate(kinds)}
    places = np.array([[numbers[kind] for kind in own] for own in by_move])
    chances, used = np.zeros(len(kinds), int), np.zeros(len(kinds), bool)
    for games, rows, actions in decisions:
        masks = games.observe(rules.encoding("cards"), rows, games.to_move(rows))[1]
        asked, legal = np.nonzero(masks)
        offered = np.zeros((len(rows), len(kinds)), bool)
        offered[asked[:, None], places[games.name_indices(rows[asked], legal)]] = True
        chances += offered.sum(axis=0)
        used[places[games.name_indices(rows, actions)]] = True
    notes = zip(kinds, chances.tolist(), used, strict=True)
    unused = {kind: n for kind, n, is_used in notes if n >= LEAST_CHANCES and not is_used}
    return {
        f"{verb} {trait}".strip(): count
        for (verb, trait), count in unused.items()
        if not trait or (verb, "") not in unused
    }


def _kinds_of(move: str, deck: Deck) -> list[MoveKind]:
    """Always three, with repeats where a move has fewer."""
    words = move.split()
    verb = " ".join(word for word in words if word not in deck.names)
    card = next((word for word in words if word in deck.names), None)
    if card is None:
        return [(verb, "")] * 3
    if not deck.is_standard:
        return [(verb, trait) for trait in ("", card, card)]
    traits = (card[:-1], SUIT_WORDS[card[-1]]) if card[-1] in SUIT_WORDS else ("joker", "joker")
    return [(verb, trait) for trait in ("", *traits)]


def count_blunders(solver: EndgameSolver, decisions: Iterable[Decisions]) -> tuple[int, int]:
    """The decisions that the solver can solve, and those that worsen the mover's true result."""
    solved = blunders = 0
    for games, rows, actions in decisions:
        judged = solver.applies(games.states, rows)
        for row, action in zip(rows[judged].tolist(), actions[judged].tolist(), strict=True):
            best = solver.result(games.states, row)
            reached = None if best is None else solver.result(games.states, row, action)
            if best is not None and reached is not None:
                solved, blunders = solved + 1, blunders + (reached < best)
    return solved, blunders
