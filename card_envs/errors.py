"""The errors that bad input raises, and the checks that most of them share."""

import contextlib
import difflib
import math
import numbers
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"  # the spaces and joiners of French, Persian or emoji


class CardEnvsError(ValueError):
    """Input that the suite refuses, or a user's function that failed. It names the cause."""


class IllegalMoveError(CardEnvsError):
    """A move that is unknown, or that the rules do not allow in this position."""


def printable(text: str) -> str:
    """Text with whatever could steer a terminal, or turn the writing round, spelt out."""
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


def quoted(value: object, limit: int = 60) -> str:
    """A user's value, short and free of control characters, for a message."""
    try:
        text = printable(repr(value))
    except (ValueError, RecursionError):  # Python writes no number of over 4,300 digits
        return "a value that is too large to show"
    return text if len(text) <= limit else text[: limit - 1] + "…"


def unknown(kind: str, name: object, valid: Iterable[str]) -> CardEnvsError:
    """The error for a name that is not among the valid ones."""
    choices = list(valid)
    close = difflib.get_close_matches(quoted(name, 100).strip("'").lower(), choices, n=1)
    hint = f"; did you mean {close[0]!r}?" if close else "."
    offered = printable(", ".join(choices)) or "(none)"
    return CardEnvsError(f"unknown {kind} {quoted(name)}{hint} Choose from: {offered}")


def one_of(kind: str, name: object, valid: Iterable[str]) -> str:
    """The valid name that the user meant, whatever its letter case and the spaces around it."""
    choices = list(valid)
    cleaned = name.strip().lower() if isinstance(name, str) else None
    if cleaned is None or cleaned not in choices:
        raise unknown(kind, name, choices)
    return cleaned


def whole_number(what: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or not low <= (number := int(value)) <= high:  # type: ignore[call-overload]
        raise CardEnvsError(
            f"{what} must be a whole number from {low:,} to {high:,}, not {quoted(value)}"
        )
    return int(number)


def number(what: str, value: object, low: float, high: float) -> float:
    """`value`, which may be text, as a float, if it is a number from `low` to `high`."""
    try:
        found = math.nan if isinstance(value, bool) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        found = math.nan
    if not low <= found <= high:
        raise CardEnvsError(
            f"{what} must be a number from {low:g} to {high:g}, not {quoted(value)}"
        )
    return found


def typed_whole_number(what: str, value: object, low: int, high: int) -> int:
    """As `whole_number`, but as people type one, as text or not: 2000, 2_000, 2e3 or 2000.0."""
    if isinstance(value, str | float):
        with contextlib.suppress(InvalidOperation):
            exact = Decimal(value)
            if low <= exact <= high and exact == int(exact):
                return int(exact)
    return whole_number(what, value, low, high)
