"""How figures and their intervals are written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NumberFormat:
    """Call it to write one figure: `percent()(0.62)` is "62%"."""

    spec: str  # as `format` takes it
    scale: int = 1

    def __call__(self, value: float) -> str:
        return format(self.scale * value, self.spec)

    def span(self, low: float, high: float) -> str:
        """For a column of intervals: "58% to 66%"."""
        return f"{self(low)} to {self(high)}"

    def with_interval(self, estimate: float, low: float, high: float) -> str:
        """Where the reader has been told what brackets hold: "62% (58% to 66%)"."""
        return f"{self(estimate)} ({self.span(low, high)})"

    def in_full(self, estimate: float, low: float, high: float, remark: str = "") -> str:
        """For a sentence that stands alone: "62% (95% interval 58% to 66%; remark)"."""
        return f"{self(estimate)} (95% interval {self.span(low, high)}{remark and f'; {remark}'})"


def percent(decimals: int = 0, *, signed: bool = False) -> NumberFormat:
    """A share or a chance: 0.62 is "62%"."""
    return NumberFormat(f"{'+' * signed}z.{decimals}%")


def percentage_points(decimals: int = 0, *, signed: bool = True) -> NumberFormat:
    """A difference between two shares: 0.04 is "+4". The text around it names the unit."""
    return NumberFormat(f"{'+' * signed}z.{decimals}f", 100)


def points(decimals: int = 2, *, signed: bool = True) -> NumberFormat:
    """A figure in its own unit, such as a game's points: 1.5 is "+1.50"."""
    return NumberFormat(f"{'+' * signed}z.{decimals}f")


SCORE = points(3, signed=False)  # wins plus half the draws, over games
RETURN = points(3)  # a mean return
