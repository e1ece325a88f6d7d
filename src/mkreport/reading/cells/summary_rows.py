"""Find the statistics that people put under a table, by their numbers and in any language."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mkreport.stats.resamples import Array

_STATISTICS: tuple[Callable[[Array], Any], ...] = (
    *(np.sum, np.mean, np.std, partial(np.std, ddof=1), partial(np.var, ddof=1)),
    *(np.min, np.max, len, np.median),
    *(partial(np.quantile, q=share) for share in (0.25, 0.75)),
)
# A sorted or a padded table may well end on the least or greatest value of every column.
_UNTELLING = (np.min, np.max, len)
_MOST_ROWS, _MOST_COLUMNS = 8, 8
_FEWEST_ABOVE = 10
# Longer tables are written by programs, and each statistic of one takes a while.
_LARGEST_SHEET = 100_000
_AGREEING = 0.75
_TELLING, _NO_ACCIDENT = 0.01, 1e-6


def summary_rows(columns: Sequence[Array]) -> range:
    """The last rows, if each holds a statistic of those above. The first column must show it."""
    count = len(columns[0])
    if count > _LARGEST_SHEET:
        return range(0)
    for start in range(max(count - _MOST_ROWS, _FEWEST_ABOVE), count):
        least = 1.0
        for row in range(start, count):
            chance = _chance_of_row(columns, row, start)
            if chance is None:
                break
            least = min(least, chance)
        else:
            if least < _NO_ACCIDENT:
                return range(start, count)
    return range(0)


def _chance_of_row(columns: Sequence[Array], row: int, start: int) -> float | None:
    """That a row of data would agree so well with a statistic; None if it agrees with none."""
    filled = [values for values in columns if np.isfinite(values[row])][:_MOST_COLUMNS]
    if len(filled) < 2:
        return None
    found = []
    for statistic in _STATISTICS:
        if chance_of_match(filled[0][row], filled[0][:start], statistic) is None:
            continue
        chances = (chance_of_match(values[row], values[:start], statistic) for values in filled)
        agreeing = [chance for chance in chances if chance is not None]
        if len(agreeing) >= _AGREEING * len(filled):
            # Coarse columns go together, so that a middling row often agrees in all of them.
            telling = [chance for chance in agreeing if chance <= _TELLING]
            found.append(1.0 if statistic in _UNTELLING else float(np.prod(telling)))
    return min(found, default=None)


def chance_of_match(value: float, others: Array, statistic: Callable[[Array], Any]) -> float | None:
    """None unless the value is that statistic of the others, to the digits that it shows."""
    others = others[np.isfinite(others)]
    if len(others) < 2:
        return None
    spread = float(others.std())
    decimals = next((places for places in range(9) if round(value, places) == value), 9)
    rounding = min(0.51 * 10.0**-decimals, 0.1 * spread) + 1e-6 * abs(value)
    if abs(value - statistic(others)) > rounding:
        return None
    if spread and not others.min() - spread <= value <= others.max() + spread:
        return _TELLING**2
    as_close = float(np.mean(np.abs(others - value) <= rounding))
    return min(max(as_close, rounding / spread), 1.0) if spread else 1.0
