"""A user's function that rates moves, compiled for one declared game."""

import pickle
from dataclasses import replace
from typing import Any

import numpy as np

from card_envs.declaring.fingerprints import fingerprint, source_fingerprint
from card_envs.declaring.guards import guarded_calls
from card_envs.declaring.kernels import implement_rating
from card_envs.declaring.snapshots import Snapshot
from card_envs.declaring.workers import pack
from card_envs.engine.reading import require
from card_envs.registry import Game


class Rating:
    """A bot's function `rate(game, move, card)`, compiled for one game.

    `mark` is an array of one record, whose type makes `hooks.rating` call this function. `code` is
    the function's fingerprint.
    """

    def __init__(self, game: Game, function: Any) -> None:
        require(game.declared, f"only a declared game takes a rating of moves, not {game.title}")
        self._game, self._function, snapshot = game, Snapshot().of(function), Snapshot()
        functions = snapshot.of_each({"rate": function})
        name = fingerprint((game.declared.fingerprint, functions))
        self.code, self.mark = source_fingerprint(functions), np.zeros(1, [(f"_{name}", np.int8)])
        declared = replace(
            game.declared, fingerprint=name, functions=functions, reached=snapshot.functions,
            recursive=snapshot.recursive,
        )  # fmt: skip
        calls = guarded_calls(declared, game.state, self.mark.dtype)
        implement_rating(declared, calls, self.mark.dtype)
        self.state = game.state

    def __reduce__(self) -> tuple[Any, ...]:
        files = [self._function.__code__.co_filename]
        return _rebuilt, (self._game.__reduce__()[:2], pack(self._function, files))


def _rebuilt(maker: tuple[Any, ...], function: bytes) -> Rating:
    """The game comes without its agents, of which this may be one."""
    return Rating(maker[0](*maker[1]), pickle.loads(function))
