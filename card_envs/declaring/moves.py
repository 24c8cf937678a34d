"""A declared list of moves, spelt out into action ids."""

from collections.abc import Sequence

import numpy as np

from card_envs.engine.cards import NO_CARD
from card_envs.engine.deck import Deck
from card_envs.engine.move_log import MAX_ACTIONS
from card_envs.engine.notation import clean_move
from card_envs.engine.reading import require
from card_envs.errors import quoted

CARD_WORD = "CARD"
UNHEARD = "(secret)"


class Moves:
    """A move such as "fold" has one id. One such as "play CARD" has an id for each card."""

    def __init__(self, declared: Sequence[str], deck: Deck) -> None:
        require(
            isinstance(declared, list | tuple)
            and declared
            and all(isinstance(move, str) and move.strip() for move in declared),
            f"moves must be a list of names, not {quoted(declared)}",
        )
        self.declared = tuple(declared)
        self.takes_card = np.array([CARD_WORD in move.split() for move in declared])
        ids = len(declared) + int(self.takes_card.sum()) * (len(deck.kinds) - 1)
        require(
            ids <= MAX_ACTIONS,
            f"a game has at most {MAX_ACTIONS:,} moves, counting each card, not {ids:,}",
        )
        spelt = [
            (_spelt(move, deck.names[card]), index, card)
            for index, move in enumerate(declared)
            for card in (deck.kinds if self.takes_card[index] else [NO_CARD])
        ]
        self.names = tuple(name for name, _, _ in spelt)
        seen: set[str] = set()
        for name in self.names:
            require(name.lower() not in seen, f"two moves have the name {quoted(name)}")
            require(len(name) <= 100 and name.isprintable(), f"{quoted(name)} is hard to type")
            seen.add(name.lower())
        # By action id.
        self.indices = np.array([index for _, index, _ in spelt])
        self.cards = np.array([card for _, _, card in spelt])
        self.first_ids = np.searchsorted(self.indices, range(len(declared)))

    def heard(self, secret: Sequence[str]) -> dict[str, str]:
        """For each secret move's name, what the other seats hear.

        That is its first word, or "(secret)" if the first word would give it away.
        """
        require(not isinstance(secret, str), f"secret_moves must be a list, not {quoted(secret)}")
        for move in secret:
            require(move in self.declared, f"the secret move {quoted(move)} is not among the moves")
        heard = {
            index: clean_move(words[0]) if words[1:] and words[0] != CARD_WORD else UNHEARD
            for index, words in enumerate(map(str.split, self.declared))
            if self.declared[index] in secret
        }
        moves = zip(self.names, self.indices, strict=True)
        return {name: heard[index] for name, index in moves if index in heard}


def _spelt(move: str, card: str) -> str:
    return " ".join(card if word == CARD_WORD else clean_move(word) for word in move.split())
