"""The rivals' latest turns of Survive!, as they would have stood in each redeal."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from card_agents.knowledge import Moves
from card_envs.engine import loops
from card_envs.engine.cards import DECK, NO_CARD, SUITS
from card_envs.engine.notation import CARD_NAMES
from card_envs.engine.state import GAME_OVER
from card_envs.games.survive.rules import supported_by
from card_envs.seam import GameArray

TURNS = 3
_CARDS = {name: 1 << card for card, name in enumerate(CARD_NAMES)}


class PastTurn(NamedTuple):
    """A seat's moves in a row, and the open cards before them."""

    seat: int
    moves: list[str]
    played: int
    pools: list[int]
    common: int
    discards: int


def recall(
    worlds: GameArray, moves: Moves, seat: int, generator: np.random.Generator
) -> Iterator[tuple[GameArray, list[str]]]:
    rules, hands, recalled = worlds.rules, worlds.states["hands"].copy(), 0
    undealt = SUITS * rules["ranks"] - rules.players * rules["hand_size"]
    for number, turn in reversed(list(enumerate(_turns(worlds, moves)))):
        hands[:, turn.seat] |= turn.played
        if int(hands[0, turn.seat]).bit_count() > rules["hand_size"] + 1:
            return  # the moves began at a position that no deal gives
        if turn.seat != seat and turn.moves:
            past = worlds.take(worlds.rows)
            states = past.states
            states["hands"], states["pools"][:, : rules.players] = hands, turn.pools
            states["common"], states["discards"] = turn.common, turn.discards
            states["to_move"], states["cards_played"], states["pair_for"] = turn.seat, 0, NO_CARD
            states["pile_size"] = max(undealt - number - 1, 0)
            loops.find_legal_moves(states)
            yield past, turn.moves
            if (recalled := recalled + 1) == TURNS:
                return
        if number < undealt:  # the turn began with a draw, which may have been any card in hand
            held = hands[:, turn.seat, None] >> np.arange(DECK) & 1
            hands[:, turn.seat] &= ~(1 << (held * generator.random(held.shape)).argmax(axis=1))


def _turns(worlds: GameArray, moves: Moves) -> list[PastTurn]:
    """Every turn since the deal. There are none if the moves began at a later position."""
    turns, pools, common, shown = [], [0] * worlds.rules.players, 0, 0
    for seat, group in itertools.groupby(moves, key=lambda move: move[0]):
        pools = [pool & supported_by(common) for pool in pools]
        before = list(pools), common, shown & ~common & ~sum(pools)
        names, played = [name for _, name in group], 0
        for verb, *words in map(str.split, names):
            card = _CARDS[words[0]] if words else 0
            played |= card
            if verb == "keep":
                pools[seat] |= card
            elif verb == "common":
                common = common & ~_CARDS[words[-1]] | card
        shown |= played
        turns.append(PastTurn(seat, names, played, *before))
    now = worlds.states[0]
    if turns and now["to_move"] not in (turns[-1].seat, GAME_OVER):  # it has drawn, and no more
        turns.append(PastTurn(int(now["to_move"]), [], 0, pools, common, int(now["discards"])))
    return turns if shown == now["common"] | now["discards"] | now["pools"].sum() else []
