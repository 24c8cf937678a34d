"""A game's options: their declaration, and the reading of a user's values."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from card_envs.errors import CardEnvsError, quoted, typed_whole_number

Options = Mapping[str, int]  # a switch is a bool

# The keywords of `Table`, `Batch` and the environments, which take the options as keywords too.
ARGUMENT_NAMES = (
    "autoreset_mode", "dense_reward", "dtype", "encoding", "game", "keep_endings", "keep_history",
    "limit_is_ending", "max_cycles", "max_episode_steps", "num_envs", "on_illegal", "opponent",
    "positions", "preset", "render_mode", "render_seat", "seat", "seed", "size", "skip_forced",
    "threads",
)  # fmt: skip

_SWITCH_WORDS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


@dataclass(frozen=True)
class Option:
    """A whole number from `low` to `high`, or a switch if the default is a bool."""

    name: str
    default: int
    meaning: str
    low: int = 0
    high: int = 1

    def __post_init__(self) -> None:
        if self.name in ARGUMENT_NAMES:
            warnings.warn(
                f"the option {self.name!r} cannot be set through Table, Batch or an environment "
                "that has a keyword of that name. Choose another name",
                stacklevel=3,
            )

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool)

    def read(self, value: object, owner: str) -> int:
        """A user's value for this option, which may be text from a command line."""
        what = f"{owner} option {self.name!r}"
        if self.is_switch:
            is_bit = isinstance(value, int | np.bool_ | np.integer) and value in (0, 1)
            word = str(value).strip().lower() if is_bit or isinstance(value, str) else ""
            if word not in _SWITCH_WORDS:
                raise CardEnvsError(f"{what} must be true or false, not {quoted(value)}")
            return _SWITCH_WORDS[word]
        return typed_whole_number(what, value, self.low, self.high)
