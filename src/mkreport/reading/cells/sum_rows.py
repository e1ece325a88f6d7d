"""Find totals, subtotals and means among the rows by adding up, and so in any language.

Each function takes the numeric columns, with the target first if it is one of them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mkreport.stats.resamples import Array

# The sum of rounded figures may differ a little from their rounded sum.
_ROUNDING = 1e-3
_FEWEST_ADDED = 5
_NO_ACCIDENT = 1e-6
# These bound the time that the search for subtotals takes on a table without any.
_LARGEST_GROUP, _MOST_COLUMNS, _TRIAL_GROUPS = 20_000, 12, 20
_MOST_TOTALLED = 50
# Longer tables are written by programs, which label their means.
_LARGEST_SHEET = 100_000
_TELLING = 0.01


def is_sum(value: float, addends: Array, fewest: int = 2) -> bool:
    """Whether the value is their sum, and too large to be one of them."""
    addends = addends[np.isfinite(addends)]
    return bool(
        _equals(value, addends.sum(), _ROUNDING / 10)
        and np.count_nonzero(addends) >= fewest
        and abs(value) > np.abs(addends).max()
    )


def is_total(columns: Sequence[Array], row: int, others: slice, fewest_columns: int = 1) -> bool:
    """Whether at least half of the row's numbers are the sums of those other rows."""
    filled = _filled(columns, row, _MOST_TOTALLED)
    needed = max(len(filled) / 2, min(fewest_columns, len(filled)), 1)
    # Looking at a few rows rules out most columns, at no cost in a long table.
    large = [v for v in filled if not np.any(np.abs(v[others][:1_000]) >= abs(v[row]))]
    return (
        len(large) >= needed
        and sum(is_sum(values[row], values[others], _FEWEST_ADDED) for values in large) >= needed
    )


def is_mean(columns: Sequence[Array], row: int, others: slice) -> bool:
    """Whether the row holds the means of those rows, more exactly than data would by chance."""
    if len(columns[0]) > _LARGEST_SHEET:
        return False
    filled = _filled(columns, row, _MOST_COLUMNS)
    if len(filled) < 2 or chance_of_mean(filled[0][row], filled[0][others]) is None:
        return False
    chances = [chance_of_mean(values[row], values[others]) for values in filled]
    agreeing = [chance for chance in chances if chance is not None]
    # Coarse columns go together, so that a middling row often agrees in all of them.
    telling = [chance for chance in agreeing if chance <= _TELLING]
    return 4 * len(agreeing) >= 3 * len(filled) and bool(np.prod(telling) < _NO_ACCIDENT)


def chance_of_mean(value: float, others: Array) -> float | None:
    """The chance that a row of data is as near their mean; None if the value is not that mean."""
    others = others[np.isfinite(others)]
    if len(others) < 2:
        return None
    spread = float(others.std())
    decimals = next((places for places in range(9) if round(value, places) == value), 9)
    rounding = min(0.51 * 10.0**-decimals, 0.1 * spread) + 1e-6 * abs(value)
    if abs(value - others.mean()) > rounding:
        return None
    as_close = float(np.mean(np.abs(others - value) <= rounding))
    return min(max(as_close, rounding / spread), 1.0) if spread else 1.0


def subtotals(columns: Sequence[Array]) -> list[int]:
    """The rows that add up the group above them, or below them, and those that add up such rows."""
    count = len(columns[0])
    for place in range(min(len(columns), _MOST_COLUMNS)):
        for step in (1, -1):
            ordered = [values[::step] for values in columns[:_MOST_COLUMNS]]
            # The grand total may stand at the other end from the subtotals.
            for start in (0, 1):
                if rows := _subtotals_from(ordered, place, start):
                    return sorted(row if step == 1 else count - 1 - row for row in rows)
    return []


@dataclass(frozen=True)
class _Group:
    """The rows from `start` to just before `end`, which holds their sum."""

    start: int
    end: int
    # The rows right after it that add up several groups.
    higher: int

    @property
    def sum_rows(self) -> range:
        return range(self.end, self.end + self.higher + 1)


def _subtotals_from(columns: Sequence[Array], place: int, start: int) -> list[int]:
    """The sums that divide most of the table into groups, going by the column at that place."""
    values = columns[place]
    groups: list[_Group] = []
    for group in _groups(values, start):
        groups.append(group)
        if len(groups) == _TRIAL_GROUPS and not _are_no_accident(columns, place, groups):
            return []
    if not groups or 2 * groups[-1].end < len(values):
        return []
    if not _are_no_accident(columns, place, groups[:_TRIAL_GROUPS]):
        return []
    rows = [row for group in groups for row in group.sum_rows]
    if start and _equals(values[0], values[[group.end for group in groups]].sum()):
        rows.append(0)
    return rows + _with_the_same_blanks(columns, rows, slice(start, groups[-1].end))


def _groups(values: Array, start: int) -> Iterator[_Group]:
    """One group after another, for as long as each ends in its own sum."""
    reach, step = _LARGEST_GROUP, _resolution(values[:_LARGEST_GROUP])
    total, total_at_level = 0.0, [0.0] * 3
    while True:
        length = _length_of_group(values[start : start + reach], step)
        if not length and reach == _LARGEST_GROUP:
            return
        if not length:
            reach = _LARGEST_GROUP
            continue
        end, higher = start + length, 0
        total += values[end]
        for value in values[end + 1 : end + 1 + len(total_at_level)]:
            if not _equals(value, total - total_at_level[higher]):
                break
            total_at_level[higher] = total
            higher += 1
        yield _Group(start, end, higher)
        start, reach = end + higher + 1, min(4 * length + 200, _LARGEST_GROUP)


def _length_of_group(values: Array, step: float) -> int:
    """How many of the first values add up to the next one, or 0."""
    values = np.nan_to_num(values)
    sums, sizes = values[1:], np.abs(values)
    totals = np.cumsum(values[:-1])
    found = np.flatnonzero((sums != 0) & _equals(sums, totals))
    # Errors of rounding grow with the root of the number of rows.
    rounding = step * np.sqrt(found + 1) + 1e-6 * sizes[found + 1]
    found = found[np.abs(sums[found] - totals[found]) <= rounding]
    # A group may begin 1, 2, 3 by chance, so the longest is taken. Where signs differ, sums
    # stay small and chance repeats them, so it is the shortest.
    outstanding = found[sizes[found + 1] >= np.maximum.accumulate(sizes)[found]]
    return 1 + int(outstanding[-1] if len(outstanding) else found[0] if len(found) else -1)


def _are_no_accident(columns: Sequence[Array], place: int, groups: Sequence[_Group]) -> bool:
    """Whether the first column, or most of those filled in, add up too well for chance."""
    filled = [v for v in columns if any(np.isfinite(v[group.end]) for group in groups)]
    chances = [chance for v in filled if (chance := _chance_of_sums(v, groups)) is not None]
    is_enough = place == 0 or 2 * len(chances) > len(filled)
    # A copy or a multiple of a column has the same chance, and adds no evidence. Nor does any
    # second column in short groups, where both may rise steadily.
    distinct = sorted({float(f"{chance:.3g}") for chance in chances})
    are_short = all(group.end - group.start < _FEWEST_ADDED for group in groups)
    return is_enough and math.prod(distinct[:1] if are_short else distinct) < _NO_ACCIDENT


def _chance_of_sums(values: Array, groups: Sequence[_Group]) -> float | None:
    """Roughly the chance that data would add up so; None if they do not add up."""
    values = np.nan_to_num(values[: groups[-1].end + 1])
    step = _resolution(values)
    # By the largest row's share, as a steady rise such as 7, 14, 21 repeats one coincidence.
    chances = {}
    for group in groups:
        value, addends = values[group.end], values[group.start : group.end]
        if not _equals(value, total := addends.sum()):
            return None
        # A single row and its copy prove nothing.
        if value and (count := np.count_nonzero(addends)) > 1:
            closeness = max(step, 2 * abs(value - total)) / abs(value)
            largest = np.abs(addends).max()
            chance = 4 * closeness * (1 / count if abs(value) > largest else count)
            chances[f"{largest / value:.2g}"] = chance
    return float(math.prod(chances.values()))


def _with_the_same_blanks(columns: Sequence[Array], rows: list[int], known: slice) -> list[int]:
    """The other rows that leave blank what only sums do: a sum may be zero, or out of date."""
    blank = [values for values in columns if np.isnan(values[rows]).all()]
    if not blank:
        return []
    alike = np.logical_and.reduce([np.isnan(values) for values in blank])
    alike[rows] = False
    return np.flatnonzero(alike).tolist() if alike[known].sum() < len(rows) / 2 else []


def _filled(columns: Sequence[Array], row: int, most: int) -> list[Array]:
    return list(islice((values for values in columns if np.isfinite(values[row])), most))


def _resolution(values: Array) -> float:
    """The least difference between two of the values."""
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return float(steps.min()) if len(steps) else 0.0


def _equals(value: Array | float, total: Array | float, rounding: float = _ROUNDING) -> Array:
    return np.asarray(np.abs(value - total) <= rounding * np.abs(value))
