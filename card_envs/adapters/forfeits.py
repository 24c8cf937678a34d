"""What an illegal action costs in the environments whose checkers play without masks."""

import warnings

from card_envs.errors import IllegalMoveError, one_of


class ForfeitRule:
    """`on_illegal` is "forfeit" or "raise". `advice` tells a user where the mask is."""

    def __init__(self, on_illegal: str, advice: str) -> None:
        self._raises = one_of("on_illegal", on_illegal, ["forfeit", "raise"]) == "raise"
        self._advice = advice
        self._has_warned = False

    def raise_or_warn(self, offence: IllegalMoveError, *, in_space: bool) -> None:
        """Raise, or return if the offender is to forfeit. No checker leaves the action space."""
        if self._raises or not in_space:
            raise IllegalMoveError(f"{offence}. {self._advice}")
        if not self._has_warned:
            warnings.warn(
                f"{offence}. {self._advice}. The offender forfeits, now and from here on without "
                "a warning; on_illegal='raise' makes it an error",
                stacklevel=4,
            )
            self._has_warned = True
