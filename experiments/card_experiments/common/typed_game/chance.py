"""A deal or a move, with the outcome of its chance imposed.

The outcome is a *script*: the cards that chance gives in that step, in the order in which it gives
them. A declared game runs in plain Python for this, so that whatever it works out from the cards
is right, and nothing is compiled.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from card_envs.declaring import piles
from card_envs.declaring.fields import Place
from card_envs.declaring.snapshots import Substitution
from card_envs.engine import loops
from card_envs.engine.cards import has
from card_envs.engine.plain import PlainRecord
from card_envs.engine.state import States, copy_states
from card_envs.engine.streams import scrambled
from card_envs.seam import ONLY_ROW, GameArray
from card_experiments.common.typed_game.sight import Sight, call_in_python

DEAL = -1  # as an action: the state is blank, and its stream is the deal's seed
_DEALS = 64  # enough to tell which places a deal fills at random


class Chance:
    def __init__(self, sight: Sight) -> None:
        self._sight, self._rules, self._declared = sight, sight.rules, sight.rules.game.declared
        self._wanted: list[int] = []
        self._given: list[int] = []
        if self._declared:
            shuffles = piles.shuffle, piles.shuffle_pile, piles.shuffle_deck
            substitutes: dict[Any, Any] = {shuffle: self._ordering(shuffle) for shuffle in shuffles}
            substitutes[piles.random_card] = self._random_card
            snapshot = Substitution(self._declared.reached, substitutes)
            own = self._declared.functions
            self._functions = snapshot.of_each({name: own[name] for name in ("set_up", "play")})

    def run(self, before: States, action: int, script: list[int]) -> tuple[States, list[int]]:
        """The state after, and its script. What cannot be had of `script` is left to chance."""
        after = copy_states(before)
        if action == DEAL:
            loops.deal(after, ONLY_ROW, before["stream"].copy())
        else:
            GameArray(self._rules, after).play(ONLY_ROW, np.array([action]))
        if after["stream"][0] == before["stream"][0]:
            return after, []
        if self._declared:
            self._wanted, self._given = script, []
            return self._in_python(before, action), self._given
        return self._redealt(after, script) if action == DEAL else self._reshuffled(after, script)

    def _redealt(self, after: States, script: list[int]) -> tuple[States, list[int]]:
        """A packed game's deal only lays cards out."""
        sight = self._sight
        dealt = {place: sight.cards(after, place) for place in self._dealt_places}
        usual = [card for cards in dealt.values() for card in cards]
        if sorted(script) != sorted(usual):
            return after, usual
        left = iter(script)
        laid = {place: [next(left) for _ in cards] for place, cards in dealt.items()}
        return sight.with_cards(after, laid), script

    @functools.cached_property
    def _dealt_places(self) -> list[Place]:
        deals = GameArray.dealt(self._rules, np.arange(_DEALS)).states
        return [place for place in self._sight.differing(deals) if place.field.holds_cards]

    def _reshuffled(self, after: States, script: list[int]) -> tuple[States, list[int]]:
        game, state = self._rules.game, after.view(np.recarray)[0]
        usual = [game.deck.read(name) for name in game.last_shuffle(state) or ()]
        if not script or sorted(script) != sorted(usual):
            return after, usual
        game.impose_shuffle(state, script)
        loops.find_legal_moves(after)
        return after, script

    def _in_python(self, before: States, action: int) -> States:
        after, moves = copy_states(before), self._declared.moves
        if action == DEAL:
            for name, field in self._declared.schema.fields.items():
                after[name] = field.start
            with np.errstate(over="ignore"):
                after["stream"] = scrambled(int(before["stream"][0]))
            call_in_python(self._functions["set_up"], PlainRecord(after))
        else:
            move, card = moves.indices[action], moves.cards[action]
            call_in_python(self._functions["play"], PlainRecord(after), move, card)
        loops.find_legal_moves(after)
        return after

    def _next(self, count: int) -> list[int]:
        return self._wanted[len(self._given) :][:count]

    def _random_card(self, game: Any, cards: int) -> int:
        usual = piles.random_card(game, cards)
        card = next((card for card in self._next(1) if card >= 0 and has(cards, card)), usual)
        self._given.append(card)
        return card

    def _ordering(self, shuffle: Callable[..., None]) -> Callable[..., None]:
        def ordered(game: Any, pile: Any, *cards: int) -> None:
            shuffle(game, pile, *cards)
            lying = np.asarray(pile)[1 : 1 + pile[0]]
            if sorted(wanted := self._next(len(lying))) == sorted(lying.tolist()):
                lying[:] = wanted
            self._given += lying.tolist()

        return ordered
