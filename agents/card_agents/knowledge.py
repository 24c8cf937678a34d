"""What the agents know of one game, beyond its rules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset
from card_envs.seam import GameArray

Styles = Sequence[Any]  # a bot's weights: one set for the whole game, or one for each stage
Moves = Sequence[tuple[int, str]]  # the seat and the name of each move of a game so far
# Given a seat's redeals, it yields for each of the other seats' latest turns those games as they
# stood at the start of that turn, and the turn's moves.
Recall = Callable[
    [GameArray, Moves, int, np.random.Generator], Iterator[tuple[GameArray, list[str]]]
]


class Effort(NamedTuple):
    """How hard a network's search works for one move."""

    simulations: int
    turns: int  # of its own, after which the network's value judges a simulation
    weighed: int = 0  # redeals weighed by the rivals' play, for each that is used
    solves: bool = True  # whether it uses the endgame solver


FOR_ANY_GAME = Effort(120, turns=3)


class Solving(NamedTuple):
    """The exact solver of a game's two-player endgames."""

    is_endgame: Callable[[States, Array], Array]
    new_room: Callable[[Ruleset], Any]
    # The result, which is beyond -1 to 1 if it is out of budget, and the budget that is left.
    solve: Callable[[States, int, int, Any, int], tuple[int, int]]


@dataclass(frozen=True)
class Knowledge:
    """A game of which nothing is known still gets the trivial agents, and `ismcts`."""

    styles: Mapping[str, Any] = field(default_factory=dict)  # or a rating, for each simple bot
    experts: Sequence[Styles] = ()  # each version of `expert`
    rollout_bot: str = "random"  # plays out the games of `ismcts`
    weights: Path | None = None  # the folder of `ppo`'s networks
    champions: Sequence[Effort] = ()  # one for each version of `champion`, and of `ppo`
    temperature: float = 0.0  # at which `ppo` plays
    recall: Recall | None = None
    solving: Solving | None = None
