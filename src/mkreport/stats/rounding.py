"""Round numbers so that they describe many rows, and give away no single one."""

import math
from collections.abc import Iterable

import numpy as np

from mkreport.stats.resamples import Array

# A value that fewer rows share might identify someone, so it is not stored for its own sake.
FEWEST_ROWS_TO_NAME = 5
# With a number, this stands in for each level of an identifier.
UNNAMED = "unnamed"
# In a long table, the nearest five rows are so near that rounding would change nothing.
_NEAR_SHARE = 0.01
_MOST_DIGITS = 17


def magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def round_step(most: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no larger."""
    return max(s for m in (0.5, 1, 2, 5) if (s := float(f"{m}e{magnitude(most)}")) <= most)


def multiple(count: float, step: float) -> float:
    """That many round steps, without the computer's rounding error: 0.3 for three of 0.1."""
    return round(float(count) * step, 1 - magnitude(step)) + 0.0


def to_digits(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")


def rounded_among(ordered: Array, wanted: Iterable[float]) -> list[float]:
    """Each number as round as the sorted values around it allow.

    One that five of them hold stays. Any other moves no further than its nearest five lie from
    it, or its nearest 1%, and keeps a digit. So sparse values are rounded most, on any scale.
    """
    near = min(max(FEWEST_ROWS_TO_NAME, int(_NEAR_SHARE * len(ordered))), len(ordered))

    def rounded(value: float) -> float:
        place = int(np.searchsorted(ordered, value))
        distances = np.sort(np.abs(ordered[max(place - near, 0) : place + near] - value))
        if not value or np.count_nonzero(distances == 0) >= FEWEST_ROWS_TO_NAME:
            return value
        if near < FEWEST_ROWS_TO_NAME:
            return to_digits(value, 1)
        step = round_step(min(2 * distances[near - 1], 10.0 ** magnitude(value)))
        return multiple(round(value / step), step)

    return [rounded(float(value)) for value in wanted]


def roundest_between(excluded: float, included: float) -> float:
    """A number with the fewest digits from one end up to, but not at, the other."""
    middle = (excluded + included) / 2
    shortened = (to_digits(v, d) for d in range(1, _MOST_DIGITS) for v in (included, middle))
    low, high = sorted((excluded, included))
    return next((s for s in shortened if low <= s <= high and s != excluded), included)
