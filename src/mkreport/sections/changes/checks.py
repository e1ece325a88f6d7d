"""Checks on what has moved: since an earlier run or a saved model, or beyond the training rows."""

from mkreport.results.report import Results
from mkreport.sections.changes.record import ChangedSinceLast, DataChanged, WorseThanSaved
from mkreport.sections.checks import check
from mkreport.sections.prediction.record import NewRowsDiffer
from mkreport.sections.stability.record import LARGE_PSI, HoldoutDiffers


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


@check(95, section="saved")
def worse_than_saved(results: Results) -> list[WorseThanSaved] | None:
    if results.saved is None or not results.saved.scores:
        return None
    worse = (change for change in results.saved.scores if change.direction == "worse")
    return [WorseThanSaved(change=change) for change in worse][:1]


@check(270, section="stability")
def holdout_differs(results: Results) -> list[HoldoutDiffers] | None:
    """A warning only where a column is empty there, or a fixed model's score has moved a lot."""
    comparisons = results.stability.comparisons if results.stability else ()
    stability = next((part for part in comparisons if part.between == "holdout"), None)
    if stability is None or results.protocol.holdout_is_random:
        return None
    if not stability.moved:
        return []
    score = stability.score
    score_psi = score.psi if score and score.moved else None
    emptied = tuple(
        column.name
        for column in stability.columns
        if any(part.kind == "gap" and part.after == 1 for part in column.bins)
    )
    is_fixed = results.models[results.examined].was_made_elsewhere
    is_grave = emptied or (is_fixed and (score_psi or 0) >= LARGE_PSI)
    return [
        HoldoutDiffers(
            severity="warning" if is_grave else "note",
            columns=tuple(column.name for column in stability.moved if column is not score),
            emptied=emptied,
            score_psi=score_psi,
        )
    ]


@check(265, section="prediction")
def new_rows_differ(results: Results) -> list[NewRowsDiffer] | None:
    """A column that the predictions hardly rest on is only listed in the section."""
    if results.prediction is None:
        return None
    columns = results.prediction.moved_drivers
    return [NewRowsDiffer(columns=columns)] if columns else []
