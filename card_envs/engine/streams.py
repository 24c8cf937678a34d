"""Random numbers (SplitMix64). A stream is one int64, so it is copied with whatever holds it."""

import hashlib
import numbers
import secrets
from typing import Any

import numpy as np

from card_envs.engine.cards import first, without_first
from card_envs.engine.jit import entry_point, kernel
from card_envs.engine.state import Array, GameState
from card_envs.errors import CardEnvsError, quoted

MAX_SEED = 2**63 - 1
_STEP = np.uint64(0x9E3779B97F4A7C15)
_ROW_STEP = 0x2545F4914F6CDD1D
_MIX_1, _MIX_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@kernel
def advanced(stream: int) -> int:
    """The stream one number later."""
    return int(np.int64(np.uint64(np.int64(stream)) + _STEP))


@kernel
def scrambled(stream: int) -> int:
    """The number at which a stream stands: 63 random bits. It can seed another stream."""
    bits = np.uint64(np.int64(stream))
    bits = (bits ^ bits >> np.uint64(30)) * _MIX_1
    bits = (bits ^ bits >> np.uint64(27)) * _MIX_2
    return int(np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1)))


@kernel
def number_below(stream: int, limit: int) -> int:
    """The stream's number, as one of 0 to `limit - 1`."""
    return (scrambled(stream) >> 31) * limit >> 32


@kernel
def fraction(stream: int) -> float:
    """The stream's number, as a fraction from 0 up to 1."""
    return (scrambled(stream) >> 10) * 2.0**-53


@kernel
def shuffle_into(game: GameState, pile: Any, cards: int) -> int:
    """Lay a set of cards out in random order at the start of `pile`, and return how many."""
    size, stream = 0, game.stream
    while cards:
        stream = advanced(stream)
        place = number_below(stream, size + 1)
        pile[size] = pile[place]
        pile[place] = first(cards)
        cards = without_first(cards)
        size += 1
    game.stream = stream
    return size


@kernel
def wipe(pile: Any) -> None:
    """Drawing leaves cards behind in a pile's array, where they would outlast a redeal."""
    for place in range(len(pile)):
        pile[place] = 0


def checked_seed(seed: object) -> int:
    """The user's seed, hashed to 63 bits if it is larger, or a fresh one for None."""
    if seed is None:
        return secrets.randbits(63)
    if not isinstance(seed, numbers.Integral) or isinstance(seed, bool) or int(seed) < 0:
        raise CardEnvsError(f"seed must be a whole number from 0 up, not {quoted(seed)}")
    return int(seed) if int(seed) <= MAX_SEED else derived_seed(0, "large seed", hex(int(seed)))


def derived_seed(seed: int, *purpose: object) -> int:
    """A seed that is unrelated to `seed` and to those derived from it for other purposes."""
    digest = hashlib.blake2b(" ".join(map(str, (seed, *purpose))).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") & MAX_SEED


def row_seeds(seed: int, rows: Array) -> Array:
    """The seed of each numbered game of a series. Game 0 has `seed` itself."""
    return (seed + rows.astype(np.int64) * _ROW_STEP) & MAX_SEED


@entry_point
def _branch(seeds: Array, purpose: int, branches: Array) -> None:
    for row in range(branches.shape[0]):
        for branch in range(branches.shape[1]):
            branches[row, branch] = scrambled(scrambled(seeds[row] ^ purpose) + branch)


def branch_seeds(seeds: Array, purpose: str, count: int) -> Array:
    """For each seed, `count` more that are unrelated to it and to those for other purposes."""
    branches = np.empty((len(seeds), count), np.int64)
    _branch(np.ascontiguousarray(seeds), derived_seed(0, purpose), branches)
    return branches
