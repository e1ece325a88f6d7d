"""Checks against the earlier run."""

from mkreport.results.report import Results
from mkreport.sections.changes.record import ChangedSinceLast, DataChanged
from mkreport.sections.checks import check


@check(90)
def data_changed(results: Results) -> list[DataChanged] | None:
    """A column that the earlier run used is lost, or the rows have fallen by a third."""
    changes, rows = results.changes, results.data.rows_used
    if changes is None or changes.rows_before is None:
        return None
    rows_fell = 3 * rows <= 2 * changes.rows_before
    if not rows_fell and not changes.used_columns_lost:
        return []
    return [
        DataChanged(
            severity="note" if changes.accepted == "asked" else "warning",
            columns=changes.used_columns_lost,
            rows_fell=rows_fell,
            rows_before=changes.rows_before,
            rows=rows,
        )
    ]


@check(100)
def changed_since_last(results: Results) -> list[ChangedSinceLast] | None:
    if results.changes is None or not results.changes.scores:
        return None
    change = results.changes.scores[0]
    if change.direction == "noise":
        return []
    is_fault = change.direction == "worse" and not results.changes.accepted
    return [
        ChangedSinceLast(
            severity="warning" if is_fault else "note",
            metric=change.metric,
            before=change.before.value,
            after=change.after.value,
            direction=change.direction,
            shifted=tuple(dict.fromkeys(shift.column for shift in results.changes.shifts)),
        )
    ]
