"""What the agents know of one game, beyond its rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from card_envs.engine.state import Array, States
from card_envs.ruleset import Ruleset

Styles = Sequence[Any]  # a bot's: one for the whole game, or one for each stage


class Solving(NamedTuple):
    """The exact solver of a game's two-player endgames."""

    is_endgame: Callable[[States, Array], Array]
    new_room: Callable[[Ruleset], Any]
    solve: Callable[[States, int, int, Any, int], int]  # beyond -1 to 1 if it is out of budget


@dataclass(frozen=True)
class Kit:
    """A game of which nothing is known still gets the trivial agents, and `ismcts`."""

    styles: Mapping[str, Any] = field(default_factory=dict)  # of the bots that have one each
    experts: Sequence[Styles] = ()  # each version of `expert`
    rollout_bot: str = "random"  # plays out the games of `ismcts`
    weights: Path | None = None  # the folder of `ppo`'s networks
    champion_simulations: int = 0
    champion_turns: int = 0
    solving: Solving | None = None
