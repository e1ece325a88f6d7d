"""Numbers as a reader should see them. A `place` is the power of ten to round to."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mkreport.record import Score
from mkreport.stats.rounding import magnitude as magnitude

MINUS = "−"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LARGEST_PLAIN = 1e10
_MOST_DECIMALS = 6
_ROUNDED_FROM = 7


def at_place(value: float, place: int) -> str:
    rounded = round(value, -place)
    if abs(rounded) >= _LARGEST_PLAIN or (-place > _MOST_DECIMALS and abs(rounded) < 1e-3):
        return _scientific(rounded, place) if rounded else "0"
    return f"{rounded + 0.0:,.{max(-place, 0)}f}".replace("-", MINUS)


def _scientific(value: float, place: int) -> str:
    decimals = min(max(magnitude(value) - place, 0), 15)
    mantissa, exponent = f"{value:.{decimals}e}".split("e")
    power = str(int(exponent)).translate(_SUPERSCRIPTS)
    return f"{mantissa.replace('-', MINUS)}\u00a0×\u00a010{power}"


def significant(value: float, digits: int = 3) -> str:
    """That many digits, but every digit of a whole number in the plain range."""
    place = magnitude(value) - digits + 1
    return (
        at_place(value, place if abs(value) >= _LARGEST_PLAIN else min(place, 0)) if value else "0"
    )


def whole_if_small(place: int, size: int) -> int:
    """Numbers of a few digits keep them all: rounding those would only look like an error."""
    return place if size >= _ROUNDED_FROM else min(place, 0)


def are_years(values: Iterable[float]) -> bool:
    """Such a column is written with no thousands mark."""
    return all(1800 <= value <= 2200 for value in values)


def exact(value: float, digits: int = 15) -> str:
    """A value from the data, with no trailing zeros."""
    short = float(f"{value:.{digits}g}")
    mantissa = f"{short:.{digits - 1}e}".partition("e")[0].rstrip("0")
    return at_place(short, magnitude(short) - len(mantissa.partition(".")[2]))


def common_place(values: Iterable[float | None], digits: int = 3) -> int:
    """The place that gives a column of numbers equal decimals and its largest that many digits."""
    known = [value for value in values if value is not None]
    largest = max(map(abs, known), default=0.0)
    place = magnitude(largest) - digits + 1
    if magnitude(largest) >= _ROUNDED_FROM:
        return place
    return 0 if all(value == round(value) for value in known) else min(place, 0)


def alike(values: Sequence[float]) -> list[str]:
    """One column's quantiles with equal decimals, and enough of them to differ where they do."""
    place = common_place(values)
    if spread := max(values) - min(values):
        place = max(min(place, magnitude(spread)), magnitude(max(map(abs, values))) - 14)
    if are_years(values):
        return [at_place(value, place).replace(",", "") for value in values]
    return [at_place(value, place) for value in values]


def aligned(values: Iterable[float]) -> list[str]:
    """Equal decimals, with two digits for the smallest that is not zero, within reason."""
    listed = list(values)
    sizes = [magnitude(value) for value in listed if value] or [0]
    place = max(min(min(sizes) - 1, max(sizes) - 3), max(sizes) - 5)
    return [at_place(value, whole_if_small(place, max(sizes))) for value in listed]


def odds_ratio(log_odds: float) -> str:
    if abs(log_odds) > math.log(1e6):
        return "over 10⁶" if log_odds > 0 else "under 10⁻⁶"
    ratio = math.exp(log_odds)
    # Near 1, the digits that matter are those of the difference from 1.
    return at_place(ratio, min(max(min(magnitude(ratio) - 2, magnitude(ratio - 1) - 1), -6), 0))


def count(value: float) -> str:
    return f"{round(value):,}".replace("-", MINUS)


def total(value: float, digits: int = 3) -> str:
    """A sum of counts or of exposure, with no decimals where it is a whole number."""
    return count(value) if abs(value - round(value)) < 1e-9 * value else significant(value, digits)


def weighted_count(value: float) -> str:
    """Rows that are counted by their weights make no whole number, which matters in a few."""
    return tally(round(value, 1 + (abs(value) < 1))) if abs(value) < 10 else count(value)


def tally(value: float) -> str:
    """A count to calculate with: up to two decimals, where weights or ties give it any."""
    return exact(round(value, 2))


def percent(share: float, decimals: int = 0) -> str:
    """Never rounds to 0% or 100% what is not exactly that."""
    share = 1.0 if abs(share - 1) <= 1e-12 else share
    while decimals < 2 and round(100 * share, decimals) in (0, 100) and share not in (0, 1):
        decimals += 1
    if 0 < share < 1 and round(100 * share, decimals) in (0, 100) and share > 1e-12:
        return "under 0.01%" if share < 0.5 else "over 99.99%"
    return at_place(100 * share, -decimals) + "%"


def rate(share: float) -> str:
    """A percentage, with a decimal where it is under ten."""
    return percent(share, int(0 < share < 0.095))


def as_percent(threshold: float) -> str:
    """A threshold on a probability, to three digits at most: 50%, or 16.7%."""
    return exact(100 * threshold, 3) + "%"


def hundredths(share: float) -> str:
    """A share, for a column whose heading has the per cent sign."""
    return at_place(100 * share, -1)


def two_decimals(value: float) -> str:
    return at_place(value, -2)


def p_value(value: float) -> str:
    if value < 0.001:
        return "<\u00a00.001"
    # Rounding must not carry a value across the line of significance.
    return "0.049" if 0.0495 <= value < 0.05 else f"{value:.3f}"


@dataclass(frozen=True)
class Estimate:
    """A rounded value, and the two ends of its interval if it has one."""

    value: str
    interval: tuple[str, str] | None = None

    @property
    def likely(self) -> tuple[str, str] | None:
        """The interval, unless rounding has made its ends equal."""
        return self.interval if len(set(self.interval or ())) == 2 else None


def estimate(score: Score, write: Callable[[float], str]) -> Estimate:
    if score.low is None or score.high is None:
        return Estimate(write(score.value))
    return Estimate(write(score.value), (write(score.low), write(score.high)))
