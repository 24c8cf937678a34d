"""A user's list of moves, spelt out into action ids."""

from collections.abc import Sequence

import numpy as np

from card_envs.engine.cards import NO_CARD
from card_envs.engine.move_log import MAX_ACTIONS
from card_envs.engine.notation import card_names, clean_move, read_card
from card_envs.engine.reading import require
from card_envs.errors import quoted

ANY_CARD = "CARD"


class Moves:
    """A move such as "fold" has one id. One such as "play CARD" has an id for each card."""

    def __init__(self, declared: Sequence[str], deck: int) -> None:
        require(
            isinstance(declared, list | tuple)
            and declared
            and all(isinstance(move, str) and move.strip() for move in declared),
            f"moves must be a list of names, not {quoted(declared)}",
        )
        self.declared = tuple(declared)
        self.takes_card = np.array([ANY_CARD in move.split() for move in declared])
        spelt = [
            (clean_move(move.replace(ANY_CARD, card or ANY_CARD)), index, card)
            for index, move in enumerate(declared)
            for card in (card_names(deck) if self.takes_card[index] else [None])
        ]
        require(
            len(spelt) <= MAX_ACTIONS,
            f"a game has at most {MAX_ACTIONS:,} moves, counting each card, not {len(spelt):,}",
        )
        self.names = tuple(name for name, _, _ in spelt)
        seen: set[str] = set()
        for name in self.names:
            require(name not in seen, f"two moves have the name {quoted(name)}")
            require(len(name) <= 100 and name.isprintable(), f"{quoted(name)} is hard to type")
            seen.add(name)
        # By action id.
        self.indices = np.array([index for _, index, _ in spelt])
        self.cards = np.array([read_card(card) if card else NO_CARD for _, _, card in spelt])
        self.first_ids = np.searchsorted(self.indices, range(len(declared)))

    def heard(self, secret: Sequence[str]) -> dict[str, str]:
        """Each secret move's name, and its first word, which is all that the others hear."""
        for move in secret:
            require(move in self.declared, f"the secret move {quoted(move)} is not among the moves")
        moves = zip(self.names, self.indices, strict=True)
        return {name: name.split()[0] for name, index in moves if self.declared[index] in secret}
