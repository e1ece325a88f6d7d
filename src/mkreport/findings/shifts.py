"""Which columns' distributions moved between two runs, judged from their stored summaries."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from math import erfc, exp, sqrt

from mkreport.results.changes import Shift
from mkreport.results.data import Distribution

# A shift must move this share of the rows, and be this unlikely by chance in any column.
SHIFT_DISTANCE = 0.1
SHIFT_P_VALUE = 0.01


def shifts_between(
    before: Mapping[str, Distribution], after: Mapping[str, Distribution]
) -> tuple[Shift, ...]:
    shared = [name for name in after if name in before]
    tests = [test for name in shared for test in _tests(name, before[name], after[name])]
    found = [
        shift
        for shift, p_value in tests
        if shift.distance >= SHIFT_DISTANCE and p_value * len(tests) < SHIFT_P_VALUE
    ]
    return tuple(sorted(found, key=lambda shift: -shift.distance))


def _tests(name: str, old: Distribution, new: Distribution) -> list[tuple[Shift, float]]:
    tests = []
    if old.missing or new.missing:
        was, now = old.missing / old.rows, new.missing / new.rows
        shift = Shift(column=name, aspect="gaps", distance=abs(now - was), before=was, after=now)
        tests.append((shift, _shares_p_value(old.missing, old.rows, new.missing, new.rows)))
    old_rows, new_rows = old.rows - old.missing, new.rows - new.missing
    if not (old_rows and new_rows):
        return tests
    if bool(old.cuts) != bool(new.cuts):
        tests.append((Shift(column=name, aspect="kind", distance=1.0), 0.0))
    elif old.cuts:
        distance = max(_least_distance(old, new), _least_distance(new, old))
        shift = Shift(
            column=name, aspect="values", distance=distance, before=_median(old), after=_median(new)
        )
        # Kolmogorov and Smirnov's bound.
        tests.append((shift, 2 * exp(-2 * distance**2 / (1 / old_rows + 1 / new_rows))))
    else:
        tests.append(_level_test(name, old, new))
    return tests


def _median(column: Distribution) -> float:
    return column.cuts[min(bisect_left(column.share_up_to_cut, 0.5), len(column.cuts) - 1)]


def _least_distance(known: Distribution, other: Distribution) -> float:
    """The gap between the two cumulative shares, as far as the stored cuts prove it."""
    distance = 0.0
    for cut, share in zip(known.cuts, known.share_up_to_cut, strict=True):
        reached = bisect_right(other.cuts, cut)
        at_least = other.share_up_to_cut[reached - 1] if reached else 0.0
        at_most = other.share_below_cut[reached] if reached < len(other.cuts) else 1.0
        if reached and other.cuts[reached - 1] == cut:
            at_most = at_least
        distance = max(distance, at_least - share, share - at_most)
    return distance


def _level_test(name: str, old: Distribution, new: Distribution) -> tuple[Shift, float]:
    """The level whose share moved most. One too rare to store gets the benefit of the doubt."""
    old_rows, new_rows = old.rows - old.missing, new.rows - new.missing
    levels = {**old.level_counts, **new.level_counts}
    distance, p_value = 0.0, 1.0
    for level in levels:
        was = old.level_counts.get(
            level, min(old.unnamed_at_most, new.level_counts.get(level, 0) * old_rows / new_rows)
        )
        now = new.level_counts.get(level, min(new.unnamed_at_most, was * new_rows / old_rows))
        if (moved := abs(now / new_rows - was / old_rows)) > distance:
            distance, p_value = moved, _shares_p_value(was, old_rows, now, new_rows) * len(levels)
    return Shift(column=name, aspect="values", distance=distance), p_value


def _shares_p_value(first: float, first_rows: int, second: float, second_rows: int) -> float:
    pooled = (first + second) / (first_rows + second_rows)
    variance = pooled * (1 - pooled) * (1 / first_rows + 1 / second_rows)
    gap = abs(first / first_rows - second / second_rows)
    return erfc(gap / sqrt(2 * variance)) if variance else 1.0
