"""How each column that moved between two runs did so. `diagnostics.drift` decides which did."""

from bisect import bisect_left
from itertools import accumulate

from mkreport.results.changes import Shift
from mkreport.results.data import Distribution
from mkreport.results.report import Results
from mkreport.results.stability import ColumnStability
from mkreport.text import match_key


def shifts_since(earlier: Results, results: Results) -> tuple[Shift, ...]:
    """The score is among them only where it is a column of the table."""
    stability, after = results.stability, results.profile.distributions
    if stability is None:
        return ()
    before = {match_key(name): found for name, found in earlier.profile.distributions.items()}
    shifts = []
    for column in stability.moved:
        if column is not stability.score:
            shifts.append(_shift(column, before[match_key(column.name)], after[column.name]))
        elif results.models[column.name].kind == "supplied":
            assert earlier.score_distribution and results.score_distribution
            shifts.append(_shift(column, earlier.score_distribution, results.score_distribution))
    return tuple(sorted(shifts, key=lambda shift: -shift.distance))


def _shift(column: ColumnStability, old: Distribution, new: Distribution) -> Shift:
    """It is told by its gaps or by its values, whichever moved more rows."""
    if column.psi is None:
        return Shift(column=column.name, aspect="kind", distance=1.0)
    was, now = old.missing / old.rows, new.missing / new.rows
    gaps = Shift(column=column.name, aspect="gaps", distance=abs(now - was), before=was, after=now)
    if 1 in (was, now):
        return gaps
    filled = [part for part in column.bins if part.kind != "gap"]
    moves = [part.after / (1 - now) - part.before / (1 - was) for part in filled]
    is_number = filled[0].kind == "range"
    has_medians = is_number and bool(old.cuts and new.cuts)
    values = Shift(
        column=column.name,
        aspect="values",
        distance=max(map(abs, accumulate(moves) if is_number else moves)),
        before=_median(old) if has_medians else None,
        after=_median(new) if has_medians else None,
    )
    return max(values, gaps, key=lambda shift: shift.distance)


def _median(column: Distribution) -> float:
    return column.cuts[min(bisect_left(column.share_up_to_cut, 0.5), len(column.cuts) - 1)]
