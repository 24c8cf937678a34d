"""A game's declaration, as `register_game` has checked and copied it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType

import numpy as np

from card_envs.declaring.fields import Schema
from card_envs.declaring.fingerprints import names_in
from card_envs.declaring.moves import Moves
from card_envs.engine.layout import Layout
from card_envs.engine.options import Option

IDS_PER_WORD = 32  # action ids in each word of `game.legal`


@dataclass(frozen=True)
class Declared:
    """All that compiled code is made from. It holds snapshots, so a pickle of it is complete."""

    name: str
    fingerprint: str
    schema: Schema
    moves: Moves
    options: Sequence[Option]
    most_legal_moves: int
    functions: Mapping[str, FunctionType]
    reached: Sequence[FunctionType]  # those, and all that they call
    recursive: Sequence[FunctionType]
    layouts: Mapping[str, Layout]  # by the function that writes each

    @property
    def legal_words(self) -> int:
        return -(-len(self.moves.names) // IDS_PER_WORD)

    @property
    def state(self) -> np.dtype[np.void]:
        return self.schema.dtype(self.options, self.legal_words, self.fingerprint)

    @property
    def watched(self) -> Sequence[FunctionType]:
        """The functions that get the checks of `engine/safeguards.py`, which numba lacks."""
        return self.reached if self.mentions("flat") else self.recursive

    def mentions(self, attribute: str) -> bool:
        """Whether any function may use an attribute or a field of this name."""
        codes = (function.__code__ for function in self.reached)
        return any(attribute in (*names_in(code), *code.co_consts) for code in codes)

    @property
    def files(self) -> frozenset[str]:
        return frozenset(function.__code__.co_filename for function in self.reached)
