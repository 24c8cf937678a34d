"""The opponent's last plays in Supply, roughly as they would have stood in each redeal.

They tell which cards were kept back. The moves do not say what the row and the barriers were, so
today's stand in for them.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from card_agents.knowledge import Moves
from card_envs.engine import loops
from card_envs.engine.cards import DECK_WITH_JOKERS, QUEENS
from card_envs.engine.notation import CARD_NAMES
from card_envs.games.supply.state import PLAY
from card_envs.seam import GameArray

_CARDS = {name: 1 << card for card, name in enumerate(CARD_NAMES)}


def recall(
    worlds: GameArray, moves: Moves, seat: int, generator: np.random.Generator
) -> Iterator[tuple[GameArray, list[str]]]:
    opponent, latest_first = 1 - seat, reversed(moves)
    earlier = itertools.dropwhile(lambda move: move[0] == seat, latest_first)
    names = [name for _, name in itertools.takewhile(lambda move: move[0] != seat, earlier)][::-1]
    if names[-1:] != ["end"]:
        return

    def cards(verb: str) -> list[int]:
        named = (name.partition(" ") for name in names)
        return [_CARDS[card] for first, _, card in named if first == verb and card in _CARDS]

    used, discards = sum({*cards("play"), *cards("scrap")}), len(cards("discard"))
    kept = worlds.rules["hand_size"] - discards - (used & ~QUEENS).bit_count()
    past = worlds.take(worlds.rows)
    states = past.states
    held = (states["hands"][:, opponent, None] & ~used) >> np.arange(DECK_WITH_JOKERS) & 1
    chosen = np.argsort(-held * generator.random(held.shape), axis=1)[:, : max(kept, 0)]
    hand = (np.take_along_axis(held, chosen, axis=1) << chosen).sum(axis=1) | used
    for place in ("discards", "deck_cards"):
        states[place][:, opponent] &= ~hand
    states["discards"][:, opponent] |= states["hands"][:, opponent] & ~hand
    states["hands"][:, opponent] = hand
    states["known"][:, opponent] &= hand
    states["discards"][:, seat] |= states["played"]
    states["row"] |= sum(set(cards("buy")))
    states["played"] = states["money"] = states["attack"] = states["jacks"] = 0
    states["to_move"], states["phase"] = opponent, PLAY
    states["plays_left"] = max(worlds.rules["plays"] - discards, 1)
    loops.find_legal_moves(states)
    # A Queen would draw a card that this hand already holds.
    plays = (name for name in names if name.startswith("play"))
    yield past, list(itertools.takewhile(lambda name: not _CARDS[name[5:]] & QUEENS, plays))
